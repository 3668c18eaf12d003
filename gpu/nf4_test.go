package gpu_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// normalFloats derives NF4's values: evenly spaced quantiles, seven below 0 and eight above, scaled to end at 1.
func normalFloats() []float64 {
	const outermost = 0.9677083
	values := []float64{0}
	for sign, n := range map[float64]int{-1: 7, 1: 8} {
		for _, share := range floats.Span(make([]float64, n+1), outermost, 0.5)[:n] {
			values = append(values, sign*distuv.UnitNormal.Quantile(share)/distuv.UnitNormal.Quantile(outermost))
		}
	}
	return values
}

// roundToNF4 returns what each value comes back as.
func roundToNF4(values []float64) (rounded []float64) {
	table := normalFloats()
	for block := range slices.Chunk(values, kernels.NF4Block) {
		scale := floats.Norm(block, math.Inf(1))
		for _, v := range block {
			rounded = append(rounded, scale*table[floats.NearestIdx(table, v/max(scale, 1e-37))])
		}
	}
	return rounded
}

func transpose(matrix []float64, columns int) (transposed []float64) {
	for column := range columns {
		for row := range slices.Chunk(matrix, columns) {
			transposed = append(transposed, row[column])
		}
	}
	return transposed
}

func TestNF4(t *testing.T) {
	onTiers(t, func(r *rig) {
		const columns, depth = 64, 192
		format := []kernels.Type{f16, f32}[r.device.Info().Tier%2]
		// Neighbouring blocks differ in size, and some are zeros.
		original := r.filled(format, func(i int) float64 { return r.random.NormFloat64() * float64(i/kernels.NF4Block%5) }, columns, depth)
		weights, values := r.tensor(kernels.NF4, columns, depth), roundToNF4(original.values)
		r.Quantize(weights.Slice(8, columns), original.Slice(8, columns))
		r.Quantize(weights.Slice(0, 8), original.Slice(0, 8))
		r.check("dequantized", r.Dequantize(nil, weights), values, half)
		x := r.normal(f16, 9, depth)
		for _, method := range []gpu.Method{gpu.Skinny, gpu.Tiled} {
			r.check(fmt.Sprint("method ", method), r.Linear(gpu.Linear{In: x.Tensor, Weights: weights, Method: method}), multiply(x.values, values, depth), half)
		}
		flawed := r.filled(format, func(i int) float64 { return map[int]float64{70: math.NaN()}[i] }, 8, depth)
		if got := r.read(r.Dequantize(nil, r.Quantize(nil, flawed.Tensor))); !math.IsNaN(float64(got[70])) || got[63] != 0 {
			r.t.Errorf("a NaN comes back as %g, and a zero of another block as %g", got[70], got[63])
		}
	}, kernels.WMMA, kernels.MMA)
}

// weights returns a random matrix of any type that LinearTransposed takes, with its values.
func (r *rig) weights(t kernels.Type, rows, columns int) array {
	if !t.Blocked() {
		return r.normal(t, rows, columns)
	}
	a := array{Tensor: r.tensor(t, rows, columns)}
	if t == kernels.NF4 {
		original := r.normal(f16, rows, columns)
		return array{r.Quantize(a.Tensor, original.Tensor), roundToNF4(original.values)}
	}
	stored := r.blocks(t, rows, columns)
	r.UploadBlocks(a.Tensor, stored.Data)
	for _, v := range stored.Float32s() {
		a.values = append(a.values, float64(v))
	}
	return a
}

func TestLinearTransposed(t *testing.T) {
	onTiers(t, func(r *rig) {
		r.SetOverlap(true)
		for _, c := range []struct {
			rows, depth, columns int
			weights              kernels.Type
		}{
			{3, 2048 + 576, 64, kernels.NF4}, {130, 64, 128, kernels.NF4}, {13, 1056, 32, f16}, {70, 128, 64, f16},
			{35, 64, 256, kernels.Q6K}, {2, 72, 32, kernels.Q51}, {3, 7, 10, f16}, {3, 7, 10, f32},
		} {
			x, weights, old := r.normal(f16, c.rows, c.depth), r.weights(c.weights, c.depth, c.columns), r.normal(f32, c.rows, c.columns)
			floats.Add(old.values, multiply(x.values, transpose(weights.values, c.columns), c.depth))
			r.check(fmt.Sprint(c), r.LinearTransposed(gpu.Linear{In: x.Tensor, Weights: weights.Tensor, Out: old.Tensor, Accumulate: true}), old.values, half)
		}
	}, kernels.WGMMA)
}

func TestMistakesWithNF4AreNamed(t *testing.T) {
	checkMistakes(t, []mistake{
		{"f16[8 32] is not f16 or f32 in whole blocks of 64", func(r *rig, a *gpu.Tensor) { r.Quantize(nil, a.View(0, f16, 8, 32)) }},
		{"nf4[4 64] is not whole tiles", func(r *rig, a *gpu.Tensor) { r.Quantize(nil, a) }},
		{"output q4_0[8 64] is not nf4", func(r *rig, _ *gpu.Tensor) { r.Quantize(r.tensor(kernels.Q40, 8, 64), r.tensor(f16, 8, 64)) }},
		{"cannot upload ggml's blocks to nf4[8 64]", func(r *rig, _ *gpu.Tensor) { r.UploadBlocks(r.tensor(kernels.NF4, 8, 64), make([]byte, 288)) }},
		{"input f16[4 64] does not fit the weights nf4[8 64]", func(r *rig, a *gpu.Tensor) {
			r.LinearTransposed(gpu.Linear{In: a, Weights: r.tensor(kernels.NF4, 8, 64)})
		}},
	})
}
