package gpu_test

import (
	"math"
	"slices"
	"testing"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// normed returns a product after a layer norm, with its reference.
func (r *rig) normed(columns, depth int) (op gpu.Linear, weights array, reference func([]float64) []float64) {
	weights, bias := r.normal(f16, columns, depth), r.normal(f32, columns)
	norm, normalize := r.norm(kernels.LayerNorm, depth)
	return gpu.Linear{Weights: weights.Tensor, Bias: bias.Tensor, Norm: norm}, weights, func(x []float64) []float64 {
		sums := multiply(normalize(x), weights.values, depth)
		for i := range sums {
			sums[i] += bias.values[i%columns]
		}
		return sums
	}
}

func (r *rig) read(t *gpu.Tensor) []float32 {
	values := make([]float32, t.Rows()*t.Columns())
	r.Download(values, t)
	r.wait("reading")
	return values
}

func (r *rig) bound(op gpu.Linear) *gpu.Tensor {
	bound := r.tensor(f32, 1)
	r.Zero(bound)
	r.Bound(bound, op)
	return bound
}

func TestAFoldedNormGivesTheSame(t *testing.T) {
	onTiers(t, func(r *rig) {
		for _, depth := range []int{64, 320} {
			op, _, reference := r.normed(128, depth)
			x := r.filled(f16, func(i int) float64 { return (3 + r.random.NormFloat64()) * math.Pow(10, float64(i/depth%5-2)) }, 9, depth)
			op.In = x.Tensor
			r.check("folded", r.Linear(r.Fold(op)), reference(x.values), 4*half)
		}
	}, kernels.WMMA, kernels.MMA, kernels.WGMMA)
}

// An input that points along a row of the weights, after the gain, gives that row's greatest result.
func TestABoundHoldsAndIsTight(t *testing.T) {
	onTiers(t, func(r *rig) {
		const columns, depth = 70, 192
		op, weights, reference := r.normed(columns, depth)
		gain := r.read(op.Norm.Gain)
		var worst []float64
		for _, sign := range []float64{1, -1} {
			for i, w := range weights.values {
				worst = append(worst, sign*w*float64(gain[i%depth]))
			}
		}
		results := reference(worst)
		greatest := max(slices.Max(results), -slices.Min(results))
		if bound := float64(r.read(r.bound(op))[0]); bound < greatest*(1-single) || bound > 1.05*greatest {
			r.t.Errorf("the bound is %g, and the greatest result %g", bound, greatest)
		}
	}, kernels.MMA)
}

func TestFP8PassesFromProductToProduct(t *testing.T) {
	onTiers(t, func(r *rig) {
		const rows, width, hidden, eighth = 140, 128, 320, 0.125
		up, _, reference := r.normed(hidden, width)
		x, down := r.normal(f16, rows, width), r.normal(f16, width, hidden)
		up.In, up.Out, up.Bound = x.Tensor, r.tensor(kernels.FP8, rows, hidden), r.bound(up)
		if r.Linear(up); r.device.Info().Tier != kernels.WGMMA {
			if r.Wait() == nil {
				r.t.Error("a tier without fp8 took it")
			}
			return
		}
		want := reference(x.values)
		r.check("the first product", up.Out, want, eighth/2)
		weights := r.Normalize(r.tensor(kernels.FP8, width, hidden), down.Tensor, gpu.Norm{})
		r.check("the weights", weights, down.values, eighth/2)
		r.check("the second product", r.Linear(gpu.Linear{In: up.Out, Weights: weights}), multiply(want, down.values, hidden), 1.5*eighth)
	}, kernels.MMA, kernels.WGMMA)
}

// The scores climb or fall along the keys by far more than f16 spans, and more in some rows than in others.
func TestAttentionFollowsItsGreatestScore(t *testing.T) {
	onTiers(t, func(r *rig) {
		const sequences, times, size = 2, 390, kernels.HeadSize
		cache := r.filled(f16, func(i int) float64 {
			if isKey := i/size/times%2 == 0; isKey && i%size == 0 {
				return float64(i/size%times) / 8
			}
			return r.random.NormFloat64()
		}, sequences, 2, 1, times, size)
		queries := r.filled(f16, func(i int) float64 {
			if i%size == 0 {
				return [...]float64{0, 3, -3, 40, -40}[i/size%5]
			}
			return r.random.NormFloat64()
		}, sequences*times, size)
		var want []float64
		for row := range sequences * times {
			keys := cache.values[row/times*2*times*size:]
			want = append(want, attend(queries.row(row), keys[:times*size], keys[times*size:])...)
		}
		r.check("attention", r.Attention(gpu.Attention{Queries: queries.Tensor, Cache: cache.Tensor, Out: r.poisoned(f16, queries.Shape()...)}), want, half)
	}, kernels.WMMA, kernels.MMA, kernels.WGMMA)
}
