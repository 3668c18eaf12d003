package voice

import (
	"errors"
	"io"
	"os"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/internal/testenv/weights"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, options Options) (*Segmenter, *Printer) {
	t.Helper()
	speakers := weights.Speakers(t)
	segmenter, err := NewSegmenter(speakers.Segmentation, options)
	check(t, err)
	printer, err := NewPrinter(speakers.Voices, options)
	check(t, err)
	return segmenter, printer
}

func readAudio(t testing.TB, path string) (samples []float32) {
	t.Helper()
	file, err := os.Open(path)
	check(t, err)
	defer func() { check(t, file.Close()) }()
	reader, err := audio.Open(t.Context(), file, audio.Options{})
	check(t, err)
	defer func() { check(t, reader.Close()) }()
	for buffer := make([]float32, audio.SampleRate); ; {
		n, err := reader.Read(buffer)
		if samples = append(samples, buffer[:n]...); errors.Is(err, io.EOF) {
			return samples
		}
		check(t, err)
	}
}

func cosine(a, b [PrintSize]float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// eachVectorLevel tests the networks in 8 bits. Plain Go is slow, and its kernels are the twins of the others.
func eachVectorLevel(t *testing.T, test func(*testing.T, *Segmenter, *Printer)) {
	levels := cpu.Levels()
	for _, level := range levels[:max(len(levels)-1, 1)] {
		t.Run(level, func(t *testing.T) {
			segmenter, printer := load(t, Options{Kernels: level})
			test(t, segmenter, printer)
		})
	}
}
