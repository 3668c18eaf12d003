package audio

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
)

// beep is a number of seconds, with sound in the second of them.
func beep(seconds int) []float32 {
	return slices.Concat(make([]float32, SampleRate), sweep(SampleRate, 1), make([]float32, (seconds-2)*SampleRate))
}

// wantSoundAt checks the times at which sound starts after a silence.
func wantSoundAt(t *testing.T, samples []float32, want ...float64) {
	t.Helper()
	var got []float64
	last := -SampleRate
	for i, sample := range samples {
		if sample > 0.02 {
			if i-last > SampleRate/2 {
				got = append(got, float64(i)/SampleRate)
			}
			last = i
		}
	}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 0.25 }) {
		t.Errorf("sound starts at %.2f s, want %v", got, want)
	}
}

// fromFileAndPipe decodes a file both ways, which must agree.
func fromFileAndPipe(t *testing.T, file []byte) (samples []float32, warnings []string) {
	t.Helper()
	for i, source := range []io.Reader{saved(t, "input", file), trickle(file)} {
		got, warned, err := decodeAll(t, source, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if i > 0 && !slices.Equal(got, samples) {
			t.Errorf("a pipe gives %d samples that are not the file's %d", len(got), len(samples))
		}
		samples, warnings = got, append(warnings, warned...)
	}
	return samples, warnings
}

func TestAFormatThatChangesKeepsItsTimes(t *testing.T) {
	layouts := []string{"-ar 48000 -ac 2", "-ar 48000 -ac 6", "-ar 48000 -ac 2"}
	rates := []string{"-ar 48000 -ac 2", "-ar 32000 -ac 1", "-ar 44100 -ac 2"}
	for _, test := range []struct {
		format string
		parts  []string
	}{
		{"-f ac3", layouts}, {"-f ac3", rates}, {"-f adts", layouts}, {"-f adts", rates}, {"-f mp2", rates},
		{"-f adts", []string{"-ar 48000", "-ar 16000", "-ar 96000"}},
		{"-c:a ac3 -f mpegts", layouts}, {"-c:a aac -f mpegts", rates}, {"-c:a mp2 -f mpegts", rates},
	} {
		t.Run(test.format+" "+test.parts[1], func(t *testing.T) {
			var file []byte
			for i, part := range test.parts {
				file = append(file, encode(t, beep(4), fmt.Sprint(part, " -output_ts_offset ", 1+4*i, " ", test.format))...)
			}
			got, _ := fromFileAndPipe(t, file)
			wantSoundAt(t, got, 1, 5, 9)
		})
	}
}

func TestGapsBecomeSilence(t *testing.T) {
	for _, format := range []string{"-c:a flac -f matroska", "-c:a ac3 -ar 48000 -f mpegts"} {
		file := encode(t, slices.Concat(beep(3), beep(3)), `-af asetpts=PTS+gte(T\,3)*4/TB `+format)
		got, _ := fromFileAndPipe(t, file)
		wantSoundAt(t, got, 1, 8)
	}
	// Here the gap is just where the layout changes.
	got, _ := fromFileAndPipe(t, slices.Concat(
		encode(t, beep(3), "-ar 48000 -ac 2 -c:a ac3 -output_ts_offset 1 -f mpegts"),
		encode(t, beep(3), "-ar 48000 -ac 6 -c:a ac3 -output_ts_offset 8 -f mpegts")))
	wantSoundAt(t, got, 1, 8)
}

// The reference is ffmpeg's own filter, which is right while the format stays the same.
func TestMonoAndStereoThroughFFmpegAreUnchanged(t *testing.T) {
	for _, options := range []string{
		"-ar 44100 -ac 2 -c:a alac -f ipod", "-c:a mp3 -f matroska", "-ar 48000 -ac 2 -f ac3", "-ar 48000 -f ac3", "-ar 22050 -f adts",
		"-ar 44100 -c:a flac -f ogg", picture + "-af asetpts=PTS+0.7/TB -ar 44100 -c:v mpeg4 -c:a ac3 -f mp4",
	} {
		file := encode(t, noise(2*SampleRate), options)
		reference := ffmpeg(t, nil, slices.Concat([]string{"-i", saved(t, "input", file).Name()},
			strings.Fields("-af aresample=async=1:first_pts=0 -c:a pcm_f32le -f wav -"))...)
		want, _ := mustDecode(t, reference, Options{})
		if got, _, err := decodeAll(t, bytes.NewReader(file), Options{}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %d samples and %v, want other %d", options, len(got), err, len(want))
		}
	}
}
