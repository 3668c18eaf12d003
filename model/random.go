package model

import (
	"math"
	"strings"

	"github.com/whisper/whisper/model/internal/random"
	"github.com/whisper/whisper/quant"
)

// Random returns f16 tensors of this shape for benchmarks and tests. They keep
// activations near unit size, and attention far from uniform.
func (s Shape) Random(seed uint64) Tensors {
	pools, tensors := random.New(seed), Tensors{}
	for _, e := range s.layout() {
		spread := random.Spread{Deviation: 0.1}
		switch {
		case strings.Contains(e.name, "positional"):
			spread.Deviation = 0.5
		case len(e.shape) > 1:
			spread.Deviation = 1 / math.Sqrt(float64(quant.Tensor{Shape: e.shape[1:]}.Len()))
			if strings.Contains(e.name, ".query.") || strings.Contains(e.name, "embedding") {
				spread.Deviation *= 2
			}
		case strings.HasSuffix(e.name, ".weight"):
			spread.Mean = 1
		}
		tensors[e.name] = pools.Tensor(spread, e.shape)
	}
	return tensors
}
