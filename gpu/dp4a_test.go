package gpu_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/kernels"
)

// roundToBytes gives each 32 values 255 levels.
func roundToBytes(values []float64) (rounded []float64) {
	for chunk := range slices.Chunk(values, 32) {
		scale := max(floats.Norm(chunk, math.Inf(1)), 1e-30) / 127
		for _, v := range chunk {
			rounded = append(rounded, scale*math.Round(v/scale))
		}
	}
	return rounded
}

// nearLevels returns rows whose chunks differ in size, some being zeros, and have no value near a tie between two levels.
func (r *rig) nearLevels(t kernels.Type, rows, depth int) array {
	return r.filled(t, func(i int) float64 {
		level := float64(r.random.IntN(253)-126) + 0.6*r.random.Float64() - 0.3
		if i%32 == i/32%32 {
			level = 127
		}
		return level * float64(i/32%5) / 100
	}, rows, depth)
}

func TestDP4A(t *testing.T) {
	onTiers(t, func(r *rig) {
		r.SetOverlap(true)
		for _, c := range []struct {
			rows, columns, depth int
			in, weights          kernels.Type
		}{{1, 24, 1280, f16, kernels.Q4K}, {2, 264, 256, f32, kernels.Q6K}, {11, 40, 2304, f16, kernels.Q6K}, {3, 520, 512, f32, kernels.Q4K}} {
			x, weights, bias := r.nearLevels(c.in, c.rows, c.depth), r.weights(c.weights, c.columns, c.depth), r.normal(f32, c.columns)
			// The card's weights have f16 factors, which leaves a tenth of the error that rounding the input makes.
			want := multiply(roundToBytes(x.values), weights.values, c.depth)
			for row := range slices.Chunk(want, c.columns) {
				floats.Add(row, bias.values)
			}
			op := gpu.Linear{In: x.Tensor, Weights: weights.Tensor, Bias: bias.Tensor, Method: gpu.DP4A, Out: r.poisoned(f32, c.rows, c.columns)}
			r.check(fmt.Sprint(c), r.Linear(op), want, half)
			among := r.read(op.Out.Slice(c.rows-1, c.rows))
			op.In, op.Out = x.Slice(c.rows-1, c.rows), r.poisoned(f32, 1, c.columns)
			if !slices.Equal(r.read(r.Linear(op)), among) {
				r.t.Errorf("%v: the last row depends on the others", c)
			}
			r.Copy(op.In.View(c.in.Bytes(37), c.in, 1), r.poisoned(c.in, 1))
			if got := r.read(r.Linear(op)); !math.IsNaN(float64(got[0])) {
				r.t.Errorf("%v: a NaN gives %g", c, got[0])
			}
		}

		const rows, columns, depth = 3, 520, 512
		x, weights := r.normal(f32, rows, depth), r.weights(kernels.Q4K, columns, depth)
		norm, reference := r.norm(kernels.RMSNorm, depth)
		op := gpu.Linear{In: x.Tensor, Norm: norm, Weights: weights.Tensor, Method: gpu.DP4A, Activation: kernels.SiLU, Gated: true}
		want := gate(multiply(reference(x.values), weights.values, depth))
		if off := floats.Distance(widen(r.read(r.Linear(op))), want, 2) / floats.Norm(want, 2); !(off < 0.015) {
			r.t.Errorf("normed and gated, it is off by %g of the norm", off)
		}
	}, kernels.WMMA, kernels.WGMMA)
}

func TestDP4AIsTakenWhereItIsFaster(t *testing.T) {
	for _, c := range []struct {
		tier          kernels.Tier
		weights       kernels.Type
		rows, columns int
		method        gpu.Method
		want          bool
	}{
		{kernels.MMA, kernels.Q4K, 2, 8192, 0, true}, {kernels.MMA, kernels.Q4K, 3, 8192, 0, false},
		{kernels.WMMA, kernels.Q6K, 128, 8192, 0, true}, {kernels.WMMA, kernels.Q6K, 129, 8192, 0, false},
		{kernels.MMA, kernels.Q4K, 1, 4096, 0, false}, {kernels.WMMA, kernels.Q5K, 1, 8192, 0, false}, {kernels.WMMA, kernels.Q4K, 1, 8192, gpu.Skinny, false},
	} {
		var got atomic.Bool
		r := open(t, gpu.Options{Driver: gputest.New(gputest.Card{Capability: int(c.tier.Target()), Idle: true, Compiled: func(ptx string) {
			got.CompareAndSwap(false, strings.Contains(ptx, ".entry dp4a"))
		}})})
		r.Linear(gpu.Linear{In: r.tensor(f16, c.rows, 512), Weights: r.tensor(c.weights, c.columns, 512), Method: c.method})
		if r.wait("linear"); got.Load() != c.want {
			t.Errorf("%+v: it is taken: %v", c, got.Load())
		}
	}
}

func TestMistakesWithDP4AAreNamed(t *testing.T) {
	checkMistakes(t, []mistake{
		{"DP4A takes q4_K or q6_K weights in whole blocks, not f16[4 64]", func(r *rig, a *gpu.Tensor) { r.Linear(gpu.Linear{In: a, Weights: a, Method: gpu.DP4A}) }},
		{"whole blocks, not q4_K[8 64]", func(r *rig, a *gpu.Tensor) {
			r.Linear(gpu.Linear{In: a, Weights: r.tensor(kernels.Q4K, 8, 64), Method: gpu.DP4A})
		}},
	})
}

// BenchmarkDP4A compares it with Skinny, in the card's tier and the oldest. Their floor is one read of the weights,
// which come from a ring of matrices that no cache holds.
func BenchmarkDP4A(b *testing.B) {
	const ringBytes = 200 << 20
	openCard(b)
	for _, tier := range slices.Compact([]kernels.Tier{cardTier(b), kernels.WMMA}) {
		r := open(b, gpu.Options{Tier: tier})
		copying, ring, in, out := r.copyRate(), r.noise(f16, ringBytes/2), r.noise(f16, 1<<20), r.tensor(f16, 1<<22)
		var ops []gpu.Linear
		for _, t := range []kernels.Type{kernels.Q4K, kernels.Q6K} {
			for _, size := range [][2]int{{1280, 1280}, {5120, 1280}, {4096, 4096}, {14336, 4096}, {4096, 14336}, {51904, 1280}} {
				for _, rows := range []int{1, 2, 4, 8, 32} {
					op := gpu.Linear{In: in.View(0, f16, rows, size[1]), Weights: ring.View(0, t, size[:]...), Out: out.View(0, f16, rows, size[0])}
					for _, op.Method = range []gpu.Method{gpu.Skinny, gpu.DP4A} {
						r.Linear(op) // so that all compile at once
						ops = append(ops, op)
					}
				}
			}
		}
		for _, op := range ops {
			b.Run(fmt.Sprintf("%v/%v/rows=%d/dp4a=%v", tier, op.Weights, op.In.Rows(), op.Method == gpu.DP4A), func(b *testing.B) {
				bytes := op.Weights.Bytes()
				reportBandwidth(b, float64(bytes)/r.timeEach(b, max(ringBytes/bytes, 100), func(i int) {
					op.Weights = ring.View(i%(ringBytes/bytes)*bytes, op.Weights.Type(), op.Weights.Shape()...)
					r.Linear(op)
				}), copying)
			})
		}
	}
}
