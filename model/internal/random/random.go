// Package random makes weights for benchmarks and tests.
package random

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/whisper/whisper/quant"
)

// Spread describes a uniform distribution.
type Spread struct{ Mean, Deviation float64 }

// Pools hands out tensors as overlapping views of a few pools, so even the largest network is made at once.
type Pools struct {
	source *rand.Rand
	pools  map[Spread][]byte
}

// New returns pools whose tensors follow from the seed and the calls.
func New(seed uint64) *Pools { return &Pools{rand.New(rand.NewPCG(seed, 0)), map[Spread][]byte{}} }

// Tensor returns an f16 tensor, which is not to be changed.
func (p *Pools) Tensor(spread Spread, shape []int) quant.Tensor {
	const slack = 1 << 12 // elements by which two views of a pool may be offset
	tensor, pool := quant.Tensor{Type: quant.F16, Shape: shape}, p.pools[spread]
	for len(pool) < 2*(tensor.Len()+slack) {
		uniform := (p.source.Float64() - 0.5) * math.Sqrt(12)
		pool = binary.LittleEndian.AppendUint16(pool, quant.ToHalf(float32(spread.Mean+spread.Deviation*uniform)))
	}
	p.pools[spread] = pool
	tensor.Data = pool[2*p.source.IntN(slack):][:2*tensor.Len()]
	return tensor
}
