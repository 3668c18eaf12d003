package gpu_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// attendBoth returns Attend's output, and the gradients of its queries, keys and values.
func attendBoth(queries, keys, values, outGradient array, sequences int, causal bool) (results [4][]float64) {
	const size = kernels.HeadSize
	for i, like := range []array{queries, queries, keys, values} {
		results[i] = make([]float64, len(like.values))
	}
	width, length, seen := queries.Columns(), queries.Rows()/sequences, keys.Rows()/sequences
	for row := range queries.Rows() {
		first, count := row/length*seen, seen
		if causal {
			count = row%length + 1
		}
		for head := 0; head < width; head += size {
			at := func(all []float64, row int) []float64 { return all[row*width+head:][:size] }
			scores, weightGradients := make([]float64, count), make([]float64, count)
			for i := range count {
				scores[i] = dot(at(queries.values, row), at(keys.values, first+i))
				weightGradients[i] = dot(at(outGradient.values, row), at(values.values, first+i))
			}
			weights := softmax(scores, 0.125)
			mean := dot(weights, weightGradients)
			for i, weight := range weights {
				scoreGradient := 0.125 * weight * (weightGradients[i] - mean)
				floats.AddScaled(at(results[0], row), weight, at(values.values, first+i))
				floats.AddScaled(at(results[1], row), scoreGradient, at(keys.values, first+i))
				floats.AddScaled(at(results[2], first+i), scoreGradient, at(queries.values, row))
				floats.AddScaled(at(results[3], first+i), weight, at(outGradient.values, row))
			}
		}
	}
	return results
}

func TestAttend(t *testing.T) {
	onTiers(t, func(r *rig) {
		for _, c := range []struct {
			sequences, heads, queries, keys int
			causal                          bool
			// shift takes every score far below 0, where a key that is not there would outweigh the rest.
			shift float64
		}{{2, 2, 9, 70, false, 0}, {1, 1, 130, 130, true, 0}, {1, 1, 66, 3, false, 2}} {
			width := c.heads * kernels.HeadSize
			shifted := func(length int, by float64) array {
				return r.filled(f16, func(int) float64 { return r.random.NormFloat64() + by }, c.sequences*length, width)
			}
			queries, keys, values, gradient := shifted(c.queries, c.shift), shifted(c.keys, -c.shift), shifted(c.keys, 0), shifted(c.queries, 0)
			op := r.Attend(gpu.Attend{Queries: queries.Tensor, Keys: keys.Tensor, Values: values.Tensor, Sequences: c.sequences, Causal: c.causal})
			toQueries, toKeys, toValues := r.AttendBackward(gpu.AttendBackward{Attend: op, OutGradient: gradient.Tensor})
			want := attendBoth(queries, keys, values, gradient, c.sequences, c.causal)
			for i, got := range []*gpu.Tensor{op.Out, toQueries, toKeys, toValues} {
				r.check(fmt.Sprintf("%+v, result %d", c, i), got, want[i], 4*half)
			}
		}
	}, kernels.WMMA, kernels.MMA, kernels.WGMMA)
}

// transposed swaps the sides of each matrix of a batch.
func transposed(values []float64, rows, columns int) (swapped []float64) {
	for matrix := range slices.Chunk(values, rows*columns) {
		for i := range matrix {
			swapped = append(swapped, matrix[i%rows*columns+i/rows])
		}
	}
	return swapped
}

// multiplyPairs multiplies each of a batch of [rows][depth] by the transpose of its [columns][depth].
func multiplyPairs(left, right []float64, rows, columns, depth int) (products []float64) {
	for i := range len(left) / (rows * depth) {
		products = append(products, multiply(left[i*rows*depth:][:rows*depth], right[i*columns*depth:][:columns*depth], depth)...)
	}
	return products
}

func TestMatMulBackward(t *testing.T) {
	onTiers(t, func(r *rig) {
		for i, c := range []struct {
			batch, rows, columns, depth int
			leftTransposed, transposed  bool
		}{
			{2, 72, 8, 24, false, true}, {1, 8, 16, 1100, true, false}, {2, 5, 7, 3, true, true},
			{2, 136, 72, 72, true, true}, {1, 256, 256, 256, true, false},
		} {
			if c.rows == 256 && r.device.Info().Tier != kernels.WGMMA {
				continue
			}
			// stored lays [batch][rows][columns] out as the op has it.
			stored := func(values []float64, rows, columns int, swapped bool) ([]float64, []int) {
				if swapped {
					return transposed(values, rows, columns), []int{c.batch, columns, rows}
				}
				return values, []int{c.batch, rows, columns}
			}
			operand := func(rows, columns int, swapped bool) ([]float64, *gpu.Tensor) {
				plain := r.normal(f16, c.batch, rows, columns).values
				values, shape := stored(plain, rows, columns, swapped)
				return plain, r.filled(f16, func(i int) float64 { return values[i] }, shape...).Tensor
			}
			left, leftTensor := operand(c.rows, c.depth, c.leftTransposed)
			right, rightTensor := operand(c.depth, c.columns, c.transposed)
			op := gpu.MatMul{Left: leftTensor, Right: rightTensor, LeftTransposed: c.leftTransposed, Transposed: c.transposed}
			r.check(fmt.Sprintf("%+v", c), r.MatMul(op), multiplyPairs(left, transposed(right, c.depth, c.columns), c.rows, c.columns, c.depth), half)
			if c.rows == 256 {
				continue
			}

			to, gradient := []kernels.Type{f32, f16}[i%2], r.normal(f16, c.batch, c.rows, c.columns)
			toLeft, toRight, toBias := r.normal(to, leftTensor.Shape()...), r.normal(to, rightTensor.Shape()...), r.normal(to, c.columns)
			r.MatMulBackward(gpu.MatMulBackward{MatMul: op, OutGradient: gradient.Tensor, LeftGradient: toLeft.Tensor, RightGradient: toRight.Tensor, BiasGradient: toBias.Tensor})
			wantLeft, _ := stored(multiplyPairs(gradient.values, right, c.rows, c.depth, c.columns), c.rows, c.depth, c.leftTransposed)
			wantRight, _ := stored(multiplyPairs(transposed(left, c.rows, c.depth), transposed(gradient.values, c.rows, c.columns), c.depth, c.columns, c.rows),
				c.depth, c.columns, c.transposed)
			for row := range gradient.Rows() {
				floats.Add(toBias.values, gradient.row(row))
			}
			r.check(fmt.Sprintf("%+v, left", c), toLeft.Tensor, floats.AddTo(wantLeft, wantLeft, toLeft.values), rounding(to))
			r.check(fmt.Sprintf("%+v, right", c), toRight.Tensor, floats.AddTo(wantRight, wantRight, toRight.values), rounding(to))
			r.check(fmt.Sprintf("%+v, bias", c), toBias.Tensor, toBias.values, rounding(to))
		}
	}, kernels.WMMA, kernels.MMA, kernels.WGMMA)
}

func TestBackwardMisfits(t *testing.T) {
	for want, op := range map[string]func(r *rig, x *gpu.Tensor){
		"are not 3 sequences": func(r *rig, x *gpu.Tensor) { r.Attend(gpu.Attend{Queries: x, Keys: x, Values: x, Sequences: 3}) },
		"do not fit":          func(r *rig, x *gpu.Tensor) { r.Attend(gpu.Attend{Queries: x, Keys: x, Sequences: 1}) },
		"are missing": func(r *rig, x *gpu.Tensor) {
			r.AttendBackward(gpu.AttendBackward{Attend: gpu.Attend{Queries: x, Keys: x, Values: x, Sequences: 1}, OutGradient: x})
		},
		"no output to add to": func(r *rig, x *gpu.Tensor) {
			r.MatMul(gpu.MatMul{Left: x, Right: x, Transposed: true, Accumulate: true})
		},
		"does not fit the right": func(r *rig, x *gpu.Tensor) {
			r.MatMulBackward(gpu.MatMulBackward{MatMul: gpu.MatMul{Left: x, Right: x, Transposed: true}, OutGradient: x, LeftGradient: x})
		},
	} {
		r := open(t, simulator(kernels.MMA, nil))
		op(r, r.tensor(f16, 4, 64))
		if err := r.Wait(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, which lacks %q", err, want)
		}
	}
}

func BenchmarkAttend(b *testing.B) {
	const sequences, length, width = 8, 1500, 1280
	r := openCard(b)
	like := func() *gpu.Tensor { return r.noise(f16, sequences*length, width) }
	op := gpu.AttendBackward{
		Attend:      r.Attend(gpu.Attend{Queries: like(), Keys: like(), Values: like(), Sequences: sequences}),
		OutGradient: like(), QueriesGradient: like(), KeysGradient: like(), ValuesGradient: like(),
	}
	// The usual count: two products forward, and five backward.
	const product = 2 * sequences * length * length * width
	b.Run("forward", func(b *testing.B) {
		b.ReportMetric(2*product/r.time(b, func() { r.Attend(op.Attend) })/1000, "TFLOP/s")
	})
	b.Run("backward", func(b *testing.B) {
		b.ReportMetric(5*product/r.time(b, func() { r.AttendBackward(op) })/1000, "TFLOP/s")
	})
}
