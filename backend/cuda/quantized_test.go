package cuda_test

import (
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/conformance"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

// BenchmarkLargeV3 times one window and one sequence on random weights in each format.
// The memory is all that is in use on the card, the driver's own included.
func BenchmarkLargeV3(b *testing.B) {
	cardVariants(b)
	for _, format := range []quant.Type{quant.Q50, quant.Q40, quant.Q80, quant.F16} {
		b.Run(format.String(), func(b *testing.B) { networkOf(conformance.Full()[1], 128, 32).quantized(format).benchmark(b) })
	}
}

// BenchmarkTurbo is BenchmarkLargeV3 for turbo from f16.
func BenchmarkTurbo(b *testing.B) {
	cardVariants(b)
	turbo := networkOf(conformance.Full()[1], 128, 32)
	turbo.DecoderLayers = 4
	turbo.benchmark(b)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (n network) benchmark(b *testing.B) {
	const tokens = 100
	card, device := must(gpu.Open(gpu.Options{})), must(variant{}.open())
	defer func() { _, _ = device.Close(), card.Close() }()
	free := must(card.FreeMemory()) // the driver has taken its own share by now
	var heads []model.Head
	for i := range 10 { // as many as large-v3 has
		heads = append(heads, model.Head{Layer: n.DecoderLayers - 1, Index: i})
	}
	batch := must(must(model.New(device, n.tensors())).NewBatch(model.BatchOptions{
		Windows: 1, Slots: 1, AlignmentHeads: heads, Vocabulary: n.vocabulary,
	}))
	sequence := backend.Sequence{Tokens: []int32{1}, Limit: tokens + 1, Probe: -1, Suppress: backend.NewTokenSet(n.Vocabulary, n.vocabulary.End)}
	clips := []backend.Clip{noise(2 * n.AudioPositions)}
	run := func(name string, each int, work func()) {
		b.Run(name, func(b *testing.B) {
			finish := func() {
				work()
				if err := batch.Wait(); err != nil {
					b.Fatal(err)
				}
			}
			finish()
			for b.Loop() {
				finish()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*each), "ns/op")
			b.ReportMetric(float64(free-must(card.FreeMemory()))/1e6, "MB-in-use")
		})
	}
	run("encode", 1, func() { batch.Encode(clips, []int{0}) })
	run("step", tokens, func() {
		batch.Slots.Set(0, sequence)
		batch.Step([]backend.Row{{}}, tokens)
	})
}
