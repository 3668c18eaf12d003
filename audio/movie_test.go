package audio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whisper/whisper/internal/testenv"
)

// exactAAC has no bands of noise, which each decoder makes up for itself.
const exactAAC = "-c:a aac -aac_coder fast -aac_pns 0 "

func hello(t *testing.T, seconds int) []float32 {
	speech, _ := mustDecode(t, readFile(t, testenv.Sample(t, "hello.wav")), Options{})
	return speech[:seconds*SampleRate]
}

// ffmpegTimeline is ffmpeg's decoding of a file, with silence for a late start and for gaps.
func ffmpegTimeline(t *testing.T, file []byte) []float32 {
	samples, _ := mustDecode(t, ffmpeg(t, nil, slices.Concat([]string{"-i", saved(t, "input", file).Name()},
		strings.Fields("-af aresample=async=1:first_pts=0 -c:a pcm_f32le -f wav -"))...), Options{})
	return samples
}

// withoutFFmpeg decodes a sound file from a disk and from a pipe.
func withoutFFmpeg(t *testing.T, file []byte, warning string) (samples []float32) {
	t.Helper()
	t.Run("built in", func(t *testing.T) {
		t.Setenv("PATH", "")
		var warnings []string
		samples, warnings = fromFileAndPipe(t, file)
		wantWarning(t, warnings, warning)
	})
	return samples
}

// Each table of bands is used up to its last by loud noise, and clicks call for short windows.
func TestAACAtEveryRate(t *testing.T) {
	for _, rate := range []int{96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			sound := noise(20 * 1024)
			for i := range sound {
				sound[i] *= float32(math.Exp(-float64(i%5000) / 700))
			}
			got, path := decodeVariant(t, encode(t, sound, fmt.Sprintf("-af asetrate=%d %s-cutoff %d -b:a %d -f ipod", rate, exactAAC, rate/2, 3*rate)), rate, 1)
			wantSamples(t, got, ffmpegSamples(t, path), 1e-5)
		})
	}
}

func TestAACNoiseHasFFmpegsLevel(t *testing.T) {
	got, path := decodeVariant(t, encode(t, noise(2*SampleRate), "-b:a 12k -cutoff 8000 -f ipod"), SampleRate, 1)
	want := ffmpegSamples(t, path)
	if ratio := sumOfSquares(got) / sumOfSquares(want); relativeError(got, want) < 0.1 || math.Abs(ratio-1) > 0.02 {
		t.Errorf("the samples differ by %.2f, and have %.3f times the power", relativeError(got, want), ratio)
	}
}

func TestContainersKeepFFmpegsTimeline(t *testing.T) {
	const late, gap = "-af asetpts=PTS+0.7/TB -c:v mpeg4 ", `-af asetpts=PTS+gte(T\,1)*1.5/TB `
	speech := hello(t, 2)
	for _, options := range []string{
		exactAAC + "-ar 44100 -ac 2 -f ipod", exactAAC + "-use_editlist 0 -f mp4", exactAAC + "-ar 96000 -f mov",
		picture + late + exactAAC + "-f mp4", picture + late + exactAAC + "-movflags faststart -f mov", gap + exactAAC + "-f mp4",
		exactAAC + "-output_ts_offset -0.6 -f mp4", exactAAC + "-output_ts_offset 3 -f mp4",
		exactAAC + fragmentedMP4, exactAAC + "-frag_duration 500000 -f mp4", exactAAC + "-frag_duration 500000 -f ismv",
		picture + "-c:v mpeg4 " + exactAAC + "-frag_duration 500000 -movflags empty_moov+default_base_moof -f mp4",
		picture + "-c:v mpeg4 " + exactAAC + "-frag_duration 500000 -movflags empty_moov+omit_tfhd_offset -f mp4",
		picture + late + exactAAC + "-frag_duration 500000 -movflags delay_moov+separate_moof -f mp4",
		exactAAC + "-f matroska", picture + late + exactAAC + "-f matroska", gap + exactAAC + "-live 1 -f matroska",
		"-c:a libvorbis -f webm", "-ar 44100 -ac 2 -c:a libvorbis -f ogg",
	} {
		t.Run(options, func(t *testing.T) {
			file := encode(t, speech, options)
			wantSamples(t, withoutFFmpeg(t, file, ""), ffmpegTimeline(t, file), 1e-5)
		})
	}
}

func TestVorbisThatJoinsABroadcastLateStartsAtZero(t *testing.T) {
	sound := sweep(SampleRate, 2)
	wantOnTimeline(t, withoutFFmpeg(t, encode(t, sound, "-c:a libvorbis -output_ts_offset 50 -f ogg"), ""), sound, 0)
}

func TestAGapInOggVorbisBecomesSilence(t *testing.T) {
	file := encode(t, slices.Concat(beep(3), beep(3)), `-af asetpts=PTS+gte(T\,3)*4/TB -c:a libvorbis -page_duration 100000 -f ogg`)
	wantSoundAt(t, withoutFFmpeg(t, file, missingAudio), 1, 8)
}

func TestOpusIsTheSameInEveryContainer(t *testing.T) {
	ogg := saved(t, "opus", encode(t, hello(t, 2), "-f opus")).Name()
	want, _ := mustDecode(t, readFile(t, ogg), Options{})
	for _, options := range []string{"-f webm", "-live 1 -f webm", "-f mp4", fragmentedMP4} {
		t.Run(options, func(t *testing.T) {
			got := withoutFFmpeg(t, encode(t, nil, "-i "+ogg+" -map 1 -c copy "+options), "")
			// The encoder's delay is there, as silence, unless the container gives it. So is the last packet's padding.
			if options == fragmentedMP4 {
				got = got[104:]
			}
			if len(got) >= len(want) && strings.HasSuffix(options, "mp4") {
				got = got[:len(want)]
			}
			wantSamples(t, got, want, 0)
		})
	}
}

func TestPartsAndDurationsOfContainers(t *testing.T) {
	sound := sweep(SampleRate, 24)
	for _, options := range []string{"-aac_coder fast -f ipod", "-aac_coder fast " + fragmentedMP4,
		"-aac_coder fast -frag_duration 5000000 -f mp4", "-compression_level 0 -f webm", "-map 0 -map 0 -c:a libvorbis -f webm"} {
		t.Run(options, func(t *testing.T) {
			file := encode(t, sound, options)
			t.Setenv("PATH", "")
			whole, _ := fromFileAndPipe(t, file)
			for _, source := range []io.Reader{bytes.NewReader(file), trickle(file)} {
				got, _, err := decodeAll(t, source, Options{Start: 14500 * time.Millisecond, End: 22 * time.Second})
				if err != nil || !slices.Equal(got, whole[14.5*SampleRate:22*SampleRate]) {
					t.Errorf("a part gives %d other samples, or %v", len(got), err)
				}
			}
			reader, err := Open(t.Context(), bytes.NewReader(file), Options{})
			if err != nil {
				t.Fatal(err)
			}
			if duration, known := reader.Duration(); !known || (duration-24*time.Second).Abs() > time.Second/10 {
				t.Errorf("the duration is %v (%v)", duration, known)
			}
		})
	}
}

func box(name string, parts ...any) []byte {
	data := append(make([]byte, 4), name...)
	for _, part := range parts {
		data, _ = binary.Append(data, binary.BigEndian, part)
	}
	binary.BigEndian.PutUint32(data, uint32(len(data)))
	return data
}

// withBox replaces the last box of a path in a file whose index comes last.
func withBox(file, replacement []byte, path ...string) []byte {
	file = slices.Clone(file)
	at := bytes.LastIndex(file, []byte(path[len(path)-1])) - 4
	size := int(binary.BigEndian.Uint32(file[at:]))
	for _, name := range path[:len(path)-1] {
		parent := file[bytes.LastIndex(file[:at], []byte(name))-4:]
		binary.BigEndian.PutUint32(parent, binary.BigEndian.Uint32(parent)+uint32(len(replacement)-size))
	}
	return slices.Replace(file, at, at+size, replacement...)
}

func TestEditsAndApplesDelay(t *testing.T) {
	const delay, second, speed = 1024, SampleRate, 1 << 16
	file := encode(t, sweep(SampleRate, 4), exactAAC+"-f ipod")
	whole := withoutFFmpeg(t, file, "")

	edits := box("elst", []int32{0, 4, 500, delay + 3*second, speed, 250, -1, speed, 1000, delay + second/2, speed, 500, delay + 2*second, speed})
	want := slices.Concat(whole[3*second:][:second/2], make([]float32, second/4), whole[second/2:][:second], whole[2*second:][:second/2])
	got := withoutFFmpeg(t, withBox(file, edits, "moov", "trak", "edts", "elst"), "")
	if wantSamples(t, got[:min(len(got), len(want))], want, 0); len(got) >= len(want)+1024 {
		t.Errorf("%d samples follow the last edit", len(got)-len(want))
	}

	tag := box("----", box("mean", []byte("\x00\x00\x00\x00com.apple.iTunes")), box("name", []byte("\x00\x00\x00\x00iTunSMPB")),
		box("data", []int32{1, 0}, []byte(" 00000000 00000840 000001C0 000000000000F400")))
	tagged := withBox(withBox(file, nil, "moov", "trak", "edts"), box("ilst", tag), "moov", "udta", "meta", "ilst")
	wantSamples(t, withoutFFmpeg(t, tagged, ""), whole[0x840-delay:], 0)
}

func TestAnEditThatEndsWithAPacketTakesNoMore(t *testing.T) {
	const packets, milliseconds, frames = 88, 2003, 88332 // and 0.3
	file := encode(t, sweep(SampleRate, 3), exactAAC+"-ar 44100 -f ipod")
	for _, later := range []int32{0, 1} {
		edited := withBox(file, box("elst", []int32{0, 1, milliseconds, packets*1024 - frames + later, 1 << 16}), "moov", "trak", "edts", "elst")
		wantSamples(t, withoutFFmpeg(t, edited, ""), ffmpegTimeline(t, edited), 1e-5)
	}
}

// Chromium's recorder has Opus skip 80 ms, and gives no edit that would take them out of the timeline.
func TestOpusThatSkipsItsStartKeepsItsPlace(t *testing.T) {
	file := encode(t, sweep(SampleRate, 2), "-c:a libopus "+fragmentedMP4)
	plain := withoutFFmpeg(t, file, "")
	binary.BigEndian.PutUint16(file[bytes.Index(file, []byte("dOps"))+6:], 3840)
	const skipped = SampleRate * 80 / 1000
	wantSamples(t, withoutFFmpeg(t, file, ""), slices.Concat(make([]float32, skipped), plain[skipped:]), 0)
}

func TestHEAACIsNeverDecodedAsItsCore(t *testing.T) {
	file := encode(t, beep(3), exactAAC+"-f ipod")
	// The encoder signs its first packet in a fill element, which here becomes band replication.
	at, hidden := bytes.Index(file, []byte("mdat"))+4, slices.Clone(file)
	hidden[at+1], hidden[at+2] = hidden[at+1]|1, 0xa0
	t.Setenv("PATH", "")
	for _, file := range [][]byte{hidden, bytes.Replace(file, []byte("\x56\xe5\x00"), []byte("\x56\xe5\xa8"), 1)} {
		for _, source := range []io.Reader{bytes.NewReader(file), trickle(file)} {
			_, _, err := decodeAll(t, source, Options{})
			wantError(t, err, "an M4A file with HE-AAC, which needs ffmpeg")
		}
	}
}

func TestOnlyTheChosenTrackMustBeBuiltIn(t *testing.T) {
	file := twoTracks(t, beep(3), beep(3), "-ar 48000 -c:a:0 aac -c:a:1 ac3 -f mp4")
	wantSoundAt(t, withoutFFmpeg(t, file, "track 2 is another finished mix"), 1)
	t.Setenv("PATH", "")
	_, _, err := decodeAll(t, bytes.NewReader(file), Options{Track: 2})
	wantError(t, err, "with ac3 audio, which needs ffmpeg")
	_, _, err = decodeAll(t, trickle(file), Options{Track: 3})
	wantError(t, err, "no audio track 3: the input has 2")
}

func TestABuiltInPartMayStartLateOrBeEmpty(t *testing.T) {
	const tracks = "-itsoffset 45 -f lavfi -i sine=d=1:r=8000 -f lavfi -i anullsrc=d=80:r=8000:cl=mono -map 0 -map 1 -map 2 "
	for _, format := range []string{"mp4", "matroska"} {
		wantSoundAt(t, withoutFFmpeg(t, encode(t, beep(3), tracks+exactAAC+"-f "+format), "are mixed"), 1, 45)
	}
	wantSoundAt(t, withoutFFmpeg(t, encode(t, beep(3), "-map 0 -map 0 -filter:a:1 atrim=start=9 -f webm"), "nothing of 1 of the audio tracks"), 1)
}

func TestDamagedContainersKeepTime(t *testing.T) {
	sound := sweep(SampleRate, 6)
	for options, warning := range map[string]string{
		"-movflags faststart -f ipod":         "replaced by silence",
		fragmentedMP4:                         "is skipped",
		"-cluster_time_limit 500 -f webm":     "is skipped",
		"-cluster_time_limit 500 " + liveWebM: "is skipped",
		"-c:a libvorbis -q:a 9 -f ogg":        "replaced by silence",
	} {
		t.Run(options, func(t *testing.T) {
			file := encode(t, sound, options)
			whole := withoutFFmpeg(t, file, "")
			for _, filler := range [][]byte{junk(len(file) / 9), make([]byte, len(file)/9)} {
				damaged := slices.Clone(file)
				copy(damaged[len(file)*2/5:], filler)
				got := withoutFFmpeg(t, damaged, warning)
				// Matroska rounds its times to milliseconds.
				if late := len(got) - len(whole); strings.HasSuffix(options, "webm") && late > 0 && late <= SampleRate/1000 {
					got = got[late:]
				}
				wantOnTimeline(t, got, whole, 5*SampleRate)
			}
			cut := withoutFFmpeg(t, file[:len(file)*3/5], "cut off")
			wantSamples(t, cut, whole[:max(len(cut), 2*SampleRate)], 0)
		})
	}
}

// A browser leaves the sizes of clusters open, and other writers lace packets.
func TestWebMAsOtherProgramsWriteIt(t *testing.T) {
	const unknown = "\x01\xff\xff\xff\xff\xff\xff\xff"
	element := func(id string, parts ...[]byte) []byte {
		body := slices.Concat(parts...)
		return append(binary.BigEndian.AppendUint32([]byte(id), 1<<28|uint32(len(body))), body...)
	}
	ogg := encode(t, sweep(SampleRate, 2), "-vbr off -b:a 120k -f opus")
	want, _ := mustDecode(t, ogg, Options{})
	var packets [][]byte
	for joiner, rest := new(oggPackets), ogg; len(rest) > 0; {
		page, _ := parseOggPage(peekInto(rest), 0)
		packets, rest = append(packets, joiner.add(page, 1000)...), rest[page.size:]
	}
	file := slices.Concat([]byte(matroskaSignature+"\x87\x42\x82\x84webm\x18\x53\x80\x67"+unknown), element("\x16\x54\xae\x6b",
		element("\xae", []byte("\xd7\x81\x01\x83\x81\x02\x86\x86A_OPUS\x56\xaa\x83\x63\x2e\xa0"), element("\x63\xa2", packets[0]))))
	for i := range 33 { // of three packets, each of 300 bytes and 20 ms
		start := 60*i + i%5 // a recorder's clock jitters
		if i == 20 {
			start += 9000 // and this time is a stray one
		}
		file = append(file, slices.Concat([]byte(matroskaCluster+unknown), element("\xe7", []byte{byte(start >> 8), byte(start)}))...)
		three := packets[2+3*i:][:3]
		if lacing := []string{"", "\x02\x02\xff\x2d\xff\x2d", "\x04\x02", "\x06\x02\x41\x2c\xbf"}[i%4]; lacing != "" {
			file = append(file, element("\xa3", []byte("\x81\x00\x00"+lacing), slices.Concat(three...))...)
			continue
		}
		for k, data := range three {
			if i == 20 && k == 1 {
				start -= 9000
				file = append(file, element("\xe7", []byte{byte(start >> 8), byte(start)})...)
			}
			file = append(file, element("\xa0", element("\xa1", []byte{0x81, 0, byte(20 * k), 0}, data))...)
		}
	}
	wantSamples(t, withoutFFmpeg(t, file, ""), want[:99*320-104], 0)
}

func TestALiveContainerIsReadAsItComes(t *testing.T) {
	for _, options := range []string{liveWebM, fragmentedMP4} {
		file := encode(t, noise(8*SampleRate), options)
		stalled, writer := io.Pipe()
		got, _, err := decodeAll(t, io.MultiReader(bytes.NewReader(file[:len(file)/2]), stalled), Options{End: 3 * time.Second})
		if _ = writer.Close(); err != nil || len(got) != 3*SampleRate {
			t.Errorf("%s: got %d samples and %v", options, len(got), err)
		}
	}
}
