package gpu_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// exampleOptions choose the first card, or the simulator where there is none.
func exampleOptions() gpu.Options {
	if cards, _ := gpu.Devices(); len(cards) > 0 && cards[0].Tier != 0 {
		return gpu.Options{}
	}
	return simulator(kernels.MMA, nil)
}

// llama is a block's random weights, and its first input.
type llama struct{ attentionGain, mlpGain, qkv, out, gateUp, down, input []float32 }

func newLlama() llama {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(n int, mean, deviation float64) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(mean + deviation*random.NormFloat64())
		}
		return values
	}
	matrix := func(rows, depth int) []float32 { return draw(rows*depth, 0, 1/math.Sqrt(float64(depth))) }
	return llama{
		draw(llamaWidth, 1, 0.2), draw(llamaWidth, 1, 0.2), matrix(3*llamaWidth, llamaWidth), matrix(llamaWidth, llamaWidth),
		matrix(2*llamaHidden, llamaWidth), matrix(llamaWidth, llamaHidden), draw(llamaWidth, 0, 1),
	}
}

func widen(values []float32) (wide []float64) {
	for _, v := range values {
		wide = append(wide, float64(v))
	}
	return wide
}

// relativeError compares a result with that of the steps in float64.
func (l llama) relativeError(result []float32, steps int) float64 {
	x := widen(l.input)
	var keys, values [llamaHeads][]float64
	for position := range steps {
		heads := slices.Collect(slices.Chunk(multiply(normalize(x, widen(l.attentionGain), nil), widen(l.qkv), llamaWidth), kernels.HeadSize))
		var mixed []float64
		for i := range llamaHeads {
			query, key, value := heads[i], heads[llamaHeads+i], heads[2*llamaHeads+i]
			rotate(query, position, true)
			rotate(key, position, true)
			keys[i], values[i] = append(keys[i], key...), append(values[i], value...)
			mixed = append(mixed, attend(query, keys[i], values[i])...)
		}
		floats.Add(x, multiply(mixed, widen(l.out), llamaWidth))
		hidden := gate(multiply(normalize(x, widen(l.mlpGain), nil), widen(l.gateUp), llamaWidth))
		floats.Add(x, multiply(hidden, widen(l.down), llamaHidden))
	}
	return floats.Distance(widen(result), x, 2) / floats.Norm(x, 2)
}
