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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sureSegmenter and surePrinter take a device's failure for the test's.
type (
	sureSegmenter struct{ network *Segmenter }
	surePrinter   struct{ network *Printer }
)

func (s sureSegmenter) Classes(windows [][]float32) [][][classes]float32 {
	return must(s.network.Classes(windows))
}

func (p surePrinter) Print(bands []float32) [PrintSize]float32 { return must(p.network.Print(bands)) }

func load(t testing.TB, device Device) (sureSegmenter, surePrinter) {
	t.Helper()
	speakers := weights.Speakers(t)
	return sureSegmenter{must(NewSegmenter(device, speakers.Segmentation))}, surePrinter{must(NewPrinter(device, speakers.Voices))}
}

func cosine(a, b [PrintSize]float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// eachVectorLevel tests the networks in 8 bits. Plain Go is slow, and its kernels are the twins of the others.
func eachVectorLevel(t *testing.T, test func(*testing.T, sureSegmenter, surePrinter)) {
	levels := cpu.Levels()
	for _, level := range levels[:max(len(levels)-1, 1)] {
		t.Run(level, func(t *testing.T) {
			segmenter, printer := load(t, must(OnCPU(level, false)))
			test(t, segmenter, printer)
		})
	}
}
