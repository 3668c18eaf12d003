package gpu_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

func TestMatMul(t *testing.T) {
	onTiers(t, func(r *rig) {
		const batch = 2
		for _, c := range []struct {
			rows, columns, depth int
			left, right          kernels.Type
			plain                bool
		}{
			{130, 7, 45, f32, f32, false}, {3, 132, 20, f16, f32, false}, {5, 6, 18, f16, f16, true},
			{130, 7, 45, f16, f16, false}, {3, 132, 72, f16, f16, false}, {1, 1, 1, f16, f16, false},
		} {
			left, right := r.normal(c.left, batch, c.rows, c.depth), r.normal(c.right, batch, c.columns, c.depth)
			var want []float64
			for i := range batch {
				want = append(want, multiply(left.values[i*c.rows*c.depth:][:c.rows*c.depth], right.values[i*c.columns*c.depth:][:c.columns*c.depth], c.depth)...)
			}
			op := gpu.MatMul{Left: left.Tensor, Right: right.Tensor, Transposed: true, Plain: c.plain, Out: r.poisoned(f32, batch, c.rows, c.columns)}
			r.check(fmt.Sprintf("%+v, transposed", c), r.MatMul(op), want, single)
			op.Right, op.Transposed, op.Out = r.Transpose(nil, right.Tensor, 1), false, nil
			r.check(fmt.Sprintf("%+v", c), r.MatMul(op), want, rounding(c.left))
		}
	}, kernels.WMMA, kernels.WGMMA)
}

func TestLinear(t *testing.T) {
	onTiers(t, func(r *rig) {
		for _, c := range []struct {
			rows, columns, depth int
			in, weights          kernels.Type
			method               gpu.Method
			tolerance            float64
		}{
			{3, 192, 128, f32, f16, 0, 2 * half}, {2, 64, 4096, f32, f16, 0, 2 * half}, {3, 64, 64, f16, f16, 0, 2 * half},
			{70, 192, 128, f32, f16, 0, 2 * half}, {70, 64, 64, f16, f16, 0, 2 * half}, {9, 70, 50, f32, f16, 0, 2 * half},
			{9, 64, 64, f32, f16, gpu.Plain, single}, {9, 70, 33, f32, f32, 0, single},
		} {
			x, weights, bias := r.normal(c.in, c.rows, c.depth), r.normal(c.weights, c.columns, c.depth), r.normal(f32, c.columns)
			norm, reference := r.norm(kernels.RMSNorm, c.depth)
			sums := multiply(reference(x.values), weights.values, c.depth)
			for i := range sums {
				sums[i] += bias.values[i%c.columns]
			}
			op := gpu.Linear{In: x.Tensor, Norm: norm, Weights: weights.Tensor, Bias: bias.Tensor, Method: c.method}
			op.Activation, op.Gated, op.Out = kernels.SiLU, true, r.poisoned(c.weights, c.rows, c.columns/2)
			r.check(fmt.Sprintf("%+v, gated", c), r.Linear(op), gate(sums), max(2*c.tolerance, rounding(c.weights)))

			base := r.normal(f32, c.rows, c.columns)
			for i, sum := range sums {
				base.values[i] += max(sum, 0)
			}
			op.Activation, op.Gated, op.Accumulate, op.Out = kernels.ReLU, false, true, base.Tensor
			r.check(fmt.Sprintf("%+v, accumulated", c), r.Linear(op), base.values, c.tolerance)
		}
	}, kernels.WMMA, kernels.MMA, kernels.WGMMA)
}

// blockFormats gives where the f16 factors are in a block of each format.
var blockFormats = map[kernels.Type][]int{
	kernels.Q40: {0}, kernels.Q41: {0, 2}, kernels.Q50: {0}, kernels.Q51: {0, 2}, kernels.Q80: {0},
	kernels.Q4K: {0, 2}, kernels.Q5K: {0, 2}, kernels.Q6K: {208},
}

// blocks returns random bytes as a file's tensor, with factors of an ordinary size.
func (r *rig) blocks(t kernels.Type, rows, columns int) quant.Tensor {
	format, _ := quant.ParseType(t.String())
	tensor := quant.Tensor{Type: format, Shape: []int{rows, columns}, Data: make([]byte, format.Bytes(rows*columns))}
	for i := range tensor.Data {
		tensor.Data[i] = byte(r.random.Uint32())
	}
	for block := 0; block < len(tensor.Data); block += format.Bytes(format.BlockLen()) {
		for _, offset := range blockFormats[t] {
			binary.LittleEndian.PutUint16(tensor.Data[block+offset:], quant.ToHalf(float32(r.random.NormFloat64())/1000))
		}
	}
	return tensor
}

func TestBlockFormats(t *testing.T) {
	onTiers(t, func(r *rig) {
		const given, columns, depth = 50, 64, 512
		for format := range blockFormats {
			stored, weights, values := r.blocks(format, given, depth), r.tensor(format, columns, depth), make([]float64, columns*depth)
			for i, v := range stored.Float32s() {
				values[i] = float64(v)
			}
			r.UploadBlocks(weights, stored.Data)
			r.check(format.String(), r.Dequantize(nil, weights), values, half)
			x := r.normal(f16, 9, depth)
			for method, rows := range map[gpu.Method]int{0: 1, gpu.Skinny: 9, gpu.Tiled: 9} {
				op := gpu.Linear{In: x.Slice(0, rows), Weights: weights, Method: method, Out: r.poisoned(f32, rows, columns)}
				r.check(fmt.Sprint(format, " by method ", method), r.Linear(op), multiply(x.values[:rows*depth], values, depth), half)
			}
		}
	}, kernels.WMMA, kernels.MMA, kernels.WGMMA)
}
