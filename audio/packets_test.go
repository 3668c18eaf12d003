package audio

import (
	"bytes"
	"encoding/binary"
	"log"
	"math"
	"os"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/whisper/whisper/audio/internal/vector"
)

var builtInFormats = map[string]string{
	"wav":            "-ar 44100 -ac 2 -f wav",
	"flac":           "-ar 24000 -f flac",
	"mp3":            "-ar 44100 -ac 2 -f mp3",
	"mp3 of MPEG-2":  "-b:a 24k -f mp3",
	"mp3 at 8 kHz":   "-ar 8000 -b:a 24k -f mp3",
	"vorbis":         "-c:a libvorbis -f ogg",
	"aiff":           "-ar 22050 -f aiff",
	"opus":           "-b:a 64k -f opus",
	"opus for voice": "-b:a 24k -application voip -frame_duration 60 -f opus",
}

func wantOnTimeline(t *testing.T, got, sound []float32, from int) {
	t.Helper()
	if len(got) != len(sound) {
		t.Fatalf("got %d samples, want %d", len(got), len(sound))
	}
	// A sweep that is one sample late correlates by less than 0.9.
	got, sound = got[from:], sound[from:]
	if correlation := float64(vector.Dot(got, sound)) / math.Sqrt(sumOfSquares(got)*sumOfSquares(sound)); !(correlation > 0.95) {
		t.Errorf("the samples correlate with the original by %.2f", correlation)
	}
}

func TestBuiltInFormats(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	sound := sweep(SampleRate, 12)
	for name, options := range builtInFormats {
		t.Run(name, func(t *testing.T) {
			file := encode(t, sound, options)
			t.Setenv("PATH", "")
			whole, warnings := mustDecode(t, file, Options{})
			wantWarning(t, warnings, "")
			wantOnTimeline(t, whole, sound, 0)
			if piped, _, err := decodeAll(t, trickle(file), Options{}); err != nil || !slices.Equal(piped, whole) {
				t.Errorf("a pipe gives other samples, or %v", err)
			}

			part := Options{Start: 8500 * time.Millisecond, End: 11 * time.Second}
			if got, _ := mustDecode(t, file, part); !slices.Equal(got, whole[8.5*SampleRate:11*SampleRate]) {
				t.Errorf("a part gives %d other samples", len(got))
			}
			reader, err := Open(t.Context(), bytes.NewReader(file), Options{Start: time.Second})
			if err != nil {
				t.Fatal(err)
			}
			if duration, known := reader.Duration(); !known || duration != 11*time.Second {
				t.Errorf("the duration from 1s is %v (%v)", duration, known)
			}
		})
	}
	if logged.Len() > 0 {
		t.Errorf("a library logged %.80q", logged.String())
	}
}

func TestDamageKeepsTime(t *testing.T) {
	sound := sweep(SampleRate, 6)
	for _, name := range []string{"flac", "mp3", "mp3 of MPEG-2", "opus"} {
		t.Run(name, func(t *testing.T) {
			file := encode(t, sound, builtInFormats[name])
			damaged := slices.Clone(file)
			copy(damaged[len(file)/3:], floatBytes(noise(len(file)/50)))
			got, warnings := mustDecode(t, damaged, Options{})
			wantWarning(t, warnings, "replaced by silence")
			wantOnTimeline(t, got, sound, 4*SampleRate)

			got, warnings = mustDecode(t, file[:len(file)*3/5], Options{})
			if len(warnings) == 0 || len(got) < 2*SampleRate {
				t.Errorf("a cut-off file gave %d samples and the warnings %q", len(got), warnings)
			}
		})
	}
}

func TestAFLACFrameEndsAtOnePlaceHoweverTheBytesArrive(t *testing.T) {
	file := encode(t, sweep(SampleRate, 0.05), "-frame_size 192 -metadata_header_padding 0 -f flac")
	frames := bytes.SplitAfter(file, []byte{0xff, 0xf8})
	// A stray frame and a long hole come before the one that should follow the first.
	frames[1] = slices.Concat(frames[1], frames[3][:20], make([]byte, 20000), []byte{0xff, 0xf8})
	file = slices.Concat(frames...)
	want, _ := mustDecode(t, file, Options{})
	if got, _, err := decodeAll(t, iotest.OneByteReader(bytes.NewReader(file)), Options{}); err != nil || !slices.Equal(got, want) {
		t.Errorf("a pipe gives %d samples and %v, a file %d", len(got), err, len(want))
	}
}

func TestJoinedFiles(t *testing.T) {
	sound := sweep(SampleRate, 2)
	for name, pair := range map[string][2]string{
		"mp3":  {builtInFormats["mp3"], builtInFormats["mp3 of MPEG-2"]},
		"opus": {builtInFormats["opus"], "-ac 2 -f opus"},
		"flac": {builtInFormats["flac"], builtInFormats["flac"]},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := mustDecode(t, slices.Concat(encode(t, sound, pair[0]), encode(t, sound, pair[1])), Options{})
			wantOnTimeline(t, got, slices.Concat(sound, sound), 0)
		})
	}
}

// withOggChecksums lets changes to an Ogg file reach the parsers behind the checksum.
func withOggChecksums(file []byte) []byte {
	file = slices.Clone(file)
	for at := 0; ; {
		page, _ := parseOggPage(peekInto(file), at)
		if page.size == 0 {
			return file
		}
		clear(file[at+22:][:4])
		binary.LittleEndian.PutUint32(file[at+22:], oggChecksum.of(file[at:][:page.size]))
		at += page.size
	}
}

// Each fuzz target starts from one format, and checks that a file and a pipe agree.
func fuzzFormat(f *testing.F, options ...string) {
	for _, option := range options {
		f.Add(encode(f, sweep(SampleRate, 0.2), option))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		t.Setenv("PATH", "")
		file = withOggChecksums(file)
		Recognize(file)
		first := Options{End: 10 * time.Second}
		got, _, err := decodeAll(t, bytes.NewReader(file), first)
		piped, _, pipeErr := decodeAll(t, trickle(file), first)
		// A pipe cannot see ahead that the boxes account for what looks like the start of another file.
		holds := func(m mark) bool { return m.find(file, 1)+len(m.pattern) <= len(file) }
		if isOneMP4(bytes.NewReader(file), int64(len(file))) && slices.ContainsFunc(marks, holds) {
			return
		}
		if !slices.Equal(got, piped) || (err == nil) != (pipeErr == nil) {
			t.Errorf("a file gave %d samples and %v, a pipe %d and %v", len(got), err, len(piped), pipeErr)
		}
	})
}

func FuzzWAV(f *testing.F) {
	fuzzFormat(f, "-t 0.01 -rf64 always -f wav", "-t 0.01 -ac 3 -ar 8000 -c:a pcm_f32le -f wav", "-t 0.01 -c:a pcm_u8 -f wav")
}

func FuzzFLAC(f *testing.F) {
	fuzzFormat(f, "-t 0.05 -frame_size 192 -metadata_header_padding 0 -f flac", "-t 0.02 -ac 2 -ar 24000 -metadata_header_padding 0 -f flac")
}
func FuzzMP3(f *testing.F) {
	fuzzFormat(f, "-ar 22050 -b:a 24k -f mp3", "-ar 32000 -ac 2 -b:a 32k -f mp3", "-ar 8000 -ac 2 -b:a 8k -f mp3")
}
func FuzzOpus(f *testing.F) {
	fuzzFormat(f, "-b:a 12k -page_duration 40000 -f opus", "-ac 2 -b:a 48k -f opus")
}

func FuzzVorbis(f *testing.F) {
	fuzzFormat(f, "-ar 8000 -c:a libvorbis -page_duration 50000 -f ogg", "-ac 2 -strict -2 -c:a vorbis -f ogg")
}

func FuzzAIFF(f *testing.F) {
	fuzzFormat(f, "-t 0.01 -metadata title=x -f aiff", "-t 0.01 -ac 2 -c:a pcm_f32be -f aiff", "-t 0.01 -c:a pcm_s8 -f aiff")
}

func FuzzMP4(f *testing.F) {
	fuzzFormat(f, "-b:a 12k -f ipod", "-map 0 -map 0 -b:a 8k -movflags faststart -f mov",
		"-c:a libopus -b:a 8k -frag_duration 80000 -movflags empty_moov+default_base_moof -f mp4", "-b:a 8k -frag_duration 80000 -f mp4")
}

func FuzzMatroska(f *testing.F) {
	fuzzFormat(f, "-b:a 8k -cluster_time_limit 60 "+liveWebM, "-map 0 -map 0 -c:a aac -b:a 8k -f matroska", "-ar 8000 -c:a libvorbis -f webm")
}
