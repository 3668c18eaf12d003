package voice

import (
	"testing"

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
