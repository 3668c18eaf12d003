package parakeet

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/whisper/whisper/model/internal/random"
	"github.com/whisper/whisper/quant"
)

// Random returns tensors of this shape for benchmarks and tests. They keep activations near unit
// size after the first block, and attention far from uniform. Each step of a search emits a token and
// moves on by two frames, which is a little more work than fast speech takes.
func (s Shape) Random(seed uint64) Tensors {
	pools, tensors, layout := random.New(seed), Tensors{}, s.layout()
	for _, name := range slices.Sorted(maps.Keys(layout)) {
		shape, spread := layout[name], random.Spread{Deviation: 0.1}
		switch {
		case strings.Contains(name, "self_attn.bias"), strings.Contains(name, "embedding"):
			spread.Deviation = 1
		case name == "encoder.subsampling.linear.weight": // as large as the real ones
			spread.Deviation = 0.4
		case len(shape) > 1:
			spread.Deviation = 1 / math.Sqrt(float64(quant.Tensor{Shape: shape[1:]}.Len()))
			if strings.Contains(name, "q_proj") || strings.HasPrefix(name, "decoder.") || strings.Contains(name, "subsampling") {
				spread.Deviation *= 2
			}
		case strings.HasSuffix(name, ".weight"), strings.HasSuffix(name, "running_var"):
			spread.Mean = 1
		}
		tensors[name] = pools.Tensor(spread, shape)
	}
	// The blank and the durations get no weights, so that they owe nothing to chance but the bias.
	weights, bias := tensors["joint.head.weight"].Float32s(), tensors["joint.head.bias"].Float32s()
	clear(weights[(s.Tokens-1)*s.SearchWidth:])
	bias[s.Tokens+min(2, s.Durations-1)] = 1
	tensors["joint.head.weight"] = quant.FromFloat32(weights, layout["joint.head.weight"]...)
	tensors["joint.head.bias"] = quant.FromFloat32(bias, len(bias))
	return tensors
}
