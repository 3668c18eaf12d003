package audio

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func TestRefusals(t *testing.T) {
	good, data := wavFile(SampleRate, 1, sweep(SampleRate, 1)), chunk("data", make([]byte, 64))
	for _, test := range []struct {
		file    []byte
		options Options
		want    string
	}{
		{nil, Options{}, "empty"},
		{[]byte(strings.Repeat("eggs\nflour\n", 40)), Options{}, "not audio or video: it looks like text/plain"},
		{[]byte("%PDF-1.7\n"), Options{}, "application/pdf"},
		{good[:30], Options{}, "cut off"},
		{good[:36], Options{}, "without a data chunk"},
		{[]byte("fLaC\x00"), Options{}, "cut off"},
		{[]byte("OggS\x00"), Options{}, "damaged"},
		{riff(formatChunk(1, 999, 1, 16), data), Options{}, "999 Hz is outside the limits"},
		{riff(formatChunk(1, 768001, 1, 16), data), Options{}, "768001 Hz is outside the limits"},
		{riff(formatChunk(1, 8000, 65, 16), data), Options{}, "65 channels is outside the limits"},
		{riff(formatChunk(1, 8000, 0, 16), data), Options{}, "0 channels"},
		{riff(formatChunk(3, 8000, 1, 24), data), Options{}, "cannot have 24 bits"},
		{riff([]byte("JUNK\x00\x00\x00\xf0")), Options{}, "limit of 64 MiB"},
		{[]byte("ID3\x03\x00\x00\x7f\x7f\x7f\x7f"), Options{}, "limit of 64 MiB"},
		{good, Options{Channel: 2}, "no channel 2"},
		{good, Options{Track: 2}, "no audio track 2"},
		{good, Options{Start: time.Minute}, "ends before the start time of 1m0s"},
		{good, Options{Start: time.Second, End: time.Second}, "not after the start"},
		{good, Options{Rate: 8000}, "for raw input only"},
		{good, Options{Raw: "u8"}, "use s16le or f32le"},
		{good, Options{Raw: "s16le", Channels: -1}, "-1 channels"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for _, source := range []io.Reader{bytes.NewReader(test.file), trickle(test.file)} {
			_, _, err := decodeAll(t, source, test.options)
			wantError(t, err, test.want)
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4<<20 {
			t.Errorf("%q took %d bytes", test.want, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestOtherFilesAreNotRecognized(t *testing.T) {
	for _, head := range []string{
		"", "MAC addresses\n", strings.Repeat("G", 4096), "\xff\xfeh\x00i\x00", "\xff\xd8\xff\xe0\x00\x10JFIF",
		"RIFF\x10\x00\x00\x00WEBPVP8 ", "\x00\x00\x00\x18ftypheic", string(int16Bytes(noise(2048))),
	} {
		if Recognize([]byte(head)) {
			t.Errorf("%.20q was taken for audio", head)
		}
	}
}

func TestRawInput(t *testing.T) {
	sound := sweep(44100, 1)
	want, _ := mustDecode(t, wavFile(22050, 2, sound), Options{})
	for name, data := range map[string][]byte{"s16le": int16Bytes(sound), "f32le": floatBytes(sound)} {
		got, _, err := decodeAll(t, trickle(data), Options{Raw: name, Rate: 22050, Channels: 2})
		if err != nil || len(got) != SampleRate || !slices.Equal(got, want) {
			t.Errorf("%s: got %d samples that are not the WAV file's, and %v", name, len(got), err)
		}
	}
}

func TestSamplesArriveBeforeTheEndAndAStallCanBeLeft(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stalled, _ := io.Pipe()
	start := wavFile(SampleRate, 1, sweep(SampleRate, 1))[:44+201]
	reader, err := Open(ctx, io.MultiReader(bytes.NewReader(start), stalled), Options{})
	if err != nil {
		t.Fatal(err)
	}
	buffer := make([]float32, SampleRate)
	if n, err := reader.Read(buffer); n != 100 || err != nil {
		t.Fatalf("got %d samples and %v, want the 100 that have come", n, err)
	}
	time.AfterFunc(time.Millisecond, cancel)
	if _, err := reader.Read(buffer); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLiveFormatsGiveSoundWhileTheyArrive(t *testing.T) {
	sound := wavFile(SampleRate, 1, noise(4*SampleRate))
	for _, options := range []string{"-f flac", "-f mp3", "-f opus", "-c:a libopus -f webm", "-frag_duration 200000 -movflags empty_moov -f mp4"} {
		file := ffmpeg(t, sound, slices.Concat([]string{"-i", "-"}, strings.Fields(options), []string{"-"})...)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second) // only a failure waits
		stalled, _ := io.Pipe()
		reader, err := Open(ctx, io.MultiReader(bytes.NewReader(file[:len(file)*3/4]), stalled), Options{End: time.Second})
		for err == nil {
			_, err = reader.Read(make([]float32, SampleRate))
		}
		if !errors.Is(err, io.EOF) || reader.Close() != nil {
			t.Errorf("%s: %v", options, err)
		}
		cancel()
	}
}

func TestAFailureToReadIsNotTheEnd(t *testing.T) {
	broken, sound := errors.New("the disk is gone"), sweep(SampleRate, 4)
	for _, format := range []string{"wav", "flac", "mp3", "opus", "au"} {
		file := encode(t, sound, "-f "+format)
		source := io.MultiReader(bytes.NewReader(file[:len(file)/2]), iotest.ErrReader(broken))
		if got, _, err := decodeAll(t, source, Options{}); !errors.Is(err, broken) || len(got) == 0 {
			t.Errorf("%s: got %d samples and %v", format, len(got), err)
		}
	}
}

func TestChannels(t *testing.T) {
	sound := sweep(SampleRate, 1.003)
	for name, test := range map[string]struct {
		gains   []float32
		channel int
		want    float64
	}{
		"equal":           {[]float32{1, 1}, 0, 1},
		"one side":        {[]float32{0, 1}, 0, 0.5},
		"opposed":         {[]float32{1, -1}, 0, 1},
		"nearly opposed":  {[]float32{-0.5, 1}, 0, 0.75},
		"opposed in four": {[]float32{0, 1, 0, -1}, 0, 0.5},
		"selected":        {[]float32{1, 0.25, 1}, 2, 0.25},
	} {
		var frames, want []float32
		for _, sample := range sound {
			for _, gain := range test.gains {
				frames = append(frames, gain*sample)
			}
			want = append(want, float32(test.want)*sample)
		}
		got, _ := mustDecode(t, floatBytes(frames), Options{Raw: "f32le", Channels: len(test.gains), Channel: test.channel})
		if len(got) != len(want) || relativeError(got, want) > 1e-6 {
			t.Errorf("%s: got %d samples, with a relative error of %.2g", name, len(got), relativeError(got, want))
		}
	}
}

func TestChannelsAreInvertedOnlyWhileTheyCancel(t *testing.T) {
	sound := sweep(SampleRate, 2)
	for name, test := range map[string]struct {
		before, after [2]float32
		settled       int
	}{
		"faint noise at the start": {[2]float32{-1e-6, 2e-6}, [2]float32{1, 0.6}, 0},
		"a quiet second channel":   {[2]float32{-1e-6, 2e-6}, [2]float32{1, 0.1}, 0},
		"a mended cable":           {[2]float32{-0.9, 1}, [2]float32{1, 0.6}, SampleRate},
	} {
		var frames, want []float32
		for _, sample := range sound {
			frames = append(frames, test.before[0]*sample, test.before[1]*sample)
		}
		for _, sample := range sound {
			frames, want = append(frames, test.after[0]*sample, test.after[1]*sample), append(want, (test.after[0]+test.after[1])/2*sample)
		}
		got, _ := mustDecode(t, floatBytes(frames), Options{Raw: "f32le", Channels: 2})
		if off := relativeError(got[len(sound)+test.settled:], want[test.settled:]); !(off < 1e-6) {
			t.Errorf("%s: the mix is off the average by %.2g", name, off)
		}
	}
}

// toneResponse resamples a tone, and returns in decibels the gain of the tone itself
// and the level of all else that comes out.
func toneResponse(rate int, hertz float64) (gain, rest float64) {
	const edge, count = 400, 1600
	input := make([]float32, (count+2*edge)*rate/SampleRate)
	for i := range input {
		input[i] = float32(math.Sin(2 * math.Pi * hertz * float64(i) / float64(rate)))
	}
	output := newResampler(rate, false).resample(input, true)
	var level, power float64
	for i := edge; i < edge+count; i++ {
		if hertz < SampleRate/2 {
			level += float64(output[i]) * math.Sin(2*math.Pi*hertz*float64(i)/SampleRate) * 2 / count
		}
	}
	for i := edge; i < edge+count; i++ {
		power += math.Pow(float64(output[i])-level*math.Sin(2*math.Pi*hertz*float64(i)/SampleRate), 2) * 2 / count
	}
	return 20 * math.Log10(level), 10 * math.Log10(power)
}

func TestResamplerResponse(t *testing.T) {
	for _, rate := range []int{8000, 11025, 22050, 24000, 32000, 44100, 44101, 48000, 96000, 192000} {
		ripple, leak := 0.0, math.Inf(-1)
		for hertz := float64(min(rate, SampleRate) * 7 / 16 / 10 * 10); hertz > 0; hertz -= 690 {
			gain, rest := toneResponse(rate, hertz)
			ripple, leak = max(ripple, math.Abs(gain)), max(leak, rest)
		}
		for hertz := 8500.0; hertz < float64(rate)/2; hertz += 20 + (hertz-8500)/2 {
			_, rest := toneResponse(rate, hertz)
			leak = max(leak, rest)
		}
		if t.Logf("%d Hz: flat within %.4f dB; aliases, images and noise at %.1f dB", rate, ripple, leak); !(ripple < 0.1 && leak < -80) {
			t.Fail()
		}
	}
}

func TestResampledLength(t *testing.T) {
	for _, rate := range []int{1000, 8000, 44100, 44101, 768000} {
		for _, count := range []int{0, 1, 4, 441, 5000} {
			if got, want := len(newResampler(rate, false).resample(make([]float32, count), true)), (count*SampleRate+rate-1)/rate; got != want {
				t.Errorf("%d samples at %d Hz became %d, want %d", count, rate, got, want)
			}
		}
	}
}

func BenchmarkRead(b *testing.B) {
	const seconds = 120
	sound := noise(seconds * SampleRate)
	for _, format := range [][2]string{
		{"wav-16k-mono", "-f wav"},
		{"wav-44k-stereo", "-ar 44100 -ac 2 -f wav"},
		{"wav-48k-stereo-24-bit", "-ar 48000 -ac 2 -c:a pcm_s24le -f wav"},
		{"wav-48k-stereo-32-bit", "-ar 48000 -ac 2 -c:a pcm_s32le -f wav"},
		{"flac-16k-mono", "-f flac"},
		{"mp3-16k-mono", "-b:a 32k -f mp3"},
		{"mp3-44k-stereo", "-ar 44100 -ac 2 -b:a 128k -f mp3"},
		{"opus-mono", "-b:a 24k -f opus"},
		{"m4a-44k-stereo", "-ar 44100 -ac 2 -aac_coder fast -f ipod"},
		{"webm-opus-stereo", "-ac 2 -b:a 96k -f webm"},
		{"vorbis-44k-stereo", "-ar 44100 -ac 2 -c:a libvorbis -f ogg"},
	} {
		b.Run(format[0], func(b *testing.B) {
			file, buffer := encode(b, sound, format[1]), make([]float32, 30*SampleRate)
			for b.Loop() {
				reader, err := Open(b.Context(), bytes.NewReader(file), Options{})
				for err == nil {
					_, err = reader.Read(buffer)
				}
				if !errors.Is(err, io.EOF) || reader.Close() != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(seconds*float64(b.N)/b.Elapsed().Seconds(), "x-real-time")
		})
	}
}
