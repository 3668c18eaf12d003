package audio

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

const picture = "-f lavfi -i color=size=32x32:rate=2:duration=5 "

func saved(t *testing.T, name string, data []byte) *os.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestForeignFormatsFromFilesAndPipes(t *testing.T) {
	sound := sweep(SampleRate, 3)
	for what, options := range map[string]string{
		"an M4A file":                  "-c:a alac -f ipod",
		"a Matroska or WebM file":      "-c:a flac -f matroska",
		"a compressed WAV file":        "-c:a adpcm_ms -f wav",
		"an Ogg file":                  "-c:a flac -f ogg",
		"an MP4, M4A, MOV or 3GP file": "-c:a alac -frag_duration 500000 -f mp4",
		"a compressed AIFF file":       "-c:a adpcm_ima_qt -f aiff",
	} {
		t.Run(what, func(t *testing.T) {
			file, temporary := encode(t, sound, options), t.TempDir()
			onDisk := saved(t, "-i concat:a|b.m3u8", file)
			t.Setenv("TMPDIR", temporary)
			for _, source := range []io.Reader{onDisk, trickle(file)} {
				got, warnings, err := decodeAll(t, source, Options{End: 3 * time.Second})
				if err != nil {
					t.Fatal(err)
				}
				wantWarning(t, warnings, "")
				wantOnTimeline(t, got, sound, 0)
			}
			if left, _ := os.ReadDir(temporary); len(left) > 0 {
				t.Errorf("%v was left behind", left)
			}
			t.Setenv("PATH", "")
			_, _, err := decodeAll(t, bytes.NewReader(file), Options{})
			wantError(t, err, "this is "+what)
			wantError(t, err, "install ffmpeg")
		})
	}
}

func TestSoundThatStartsAfterThePicture(t *testing.T) {
	for _, format := range []string{"mp4", "matroska", "mpegts"} {
		file := encode(t, sweep(SampleRate, 1), picture+"-af asetpts=PTS+2/TB -c:v mpeg2video -c:a aac -f "+format)
		got, _ := mustDecode(t, file, Options{})
		start := slices.IndexFunc(got, func(sample float32) bool { return sample > 0.2 })
		if start < 1.9*SampleRate || start > 2.1*SampleRate {
			t.Errorf("%s: the sound starts at sample %d, not at 2 s", format, start)
		}
	}
}

func TestTracks(t *testing.T) {
	sound := sweep(SampleRate, 1)
	file := encode(t, sound, "-f lavfi -i anullsrc=d=1:cl=mono -map 1 -map 0 -c:a flac -f matroska")
	got, warnings := mustDecode(t, file, Options{Track: 2})
	if wantWarning(t, warnings, ""); !slices.Equal(got, sound) {
		t.Error("track 2 is not the sweep")
	}
	_, warnings = mustDecode(t, file, Options{})
	wantWarning(t, warnings, "2 audio tracks")
	_, _, err := decodeAll(t, bytes.NewReader(file), Options{Track: 3})
	wantError(t, err, "no audio track 3: the input has 2")
}

func TestWhatFFmpegCannotRead(t *testing.T) {
	sound := sweep(SampleRate, 1)
	memo := encode(t, sound, "-f ipod")
	other := saved(t, "other.m4a", memo).Name()
	for want, file := range map[string][]byte{
		"there is no audio track":       encode(t, sound, picture+"-map 1 -c:v mpeg4 -f mp4"),
		"the index (moov) is missing":   memo[:len(memo)/2],
		"headerless PCM":                int16Bytes(sound),
		"not audio or video in a known": []byte("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#\x01\n#EXTINF:1,\n" + other + "\n#EXT-X-ENDLIST\n"),
	} {
		_, _, err := decodeAll(t, saved(t, "input", file), Options{})
		wantError(t, err, want)
	}
}

func TestAudioThatFFmpegPassesOverIsNotSilence(t *testing.T) {
	au, empty := encode(t, beep(3), "-f au"), encode(t, beep(3), "-t 0 "+fragmentedMP4)
	for want, file := range map[string][]byte{
		"ffmpeg decoded none of the pcm_s16be audio": au[:len(au)-2*3*SampleRate],                                       // the header gives a length
		"has none of its aac audio":                  slices.Concat(empty, []byte("\x00\x01\x00\x08mdat"), junk(1<<16)), // only the size tells
	} {
		for _, source := range []io.Reader{saved(t, "input", file), trickle(file)} {
			_, _, err := decodeAll(t, source, Options{})
			wantError(t, err, want)
		}
	}
	if got, warnings := fromFileAndPipe(t, empty); len(got)+len(warnings) > 0 {
		t.Errorf("a recording of no length gave %d samples and %q", len(got), warnings)
	}
	got, warnings := fromFileAndPipe(t, encode(t, beep(3), "-map 0 -map 0 -filter:a:1 atrim=start=9 -c:a pcm_s16le -f matroska"))
	wantWarning(t, warnings, "nothing of 1 of the audio tracks")
	wantSoundAt(t, got, 1)
}
