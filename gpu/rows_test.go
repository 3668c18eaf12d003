package gpu_test

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// widths take part of a warp, a warp and a block, with runs of each length.
var widths = []int{1, 6, 64, 333, 1280, 4100}

func TestElementwise(t *testing.T) {
	onTiers(t, func(r *rig) {
		for i, width := range widths {
			in, other := []kernels.Type{f16, f32}[i%2], []kernels.Type{f16, f16, f32}[i%3]
			x, factor, bias := r.normal(in, 5, width), r.normal(other, 5, width), r.normal(other, width)
			for activation, f := range activations {
				want := make([]float64, len(x.values))
				for j, v := range x.values {
					want[j] = f(1.5*v)*factor.values[j] + bias.values[j%width]
				}
				op := gpu.Elementwise{In: x.Tensor, Scale: 1.5, Activation: activation, Factor: factor.Tensor, Addend: bias.Tensor, Out: r.poisoned(other, 5, width)}
				r.check(fmt.Sprint("activation ", activation), r.Elementwise(op), want, rounding(other))
			}
			both := r.normal(in, 3, 2*width)
			var pairs []float64
			for j := range 3 * width {
				pairs = append(pairs, both.row(j / width)[j%width], both.row(j / width)[width+j%width])
			}
			r.check("SwiGLU", r.Elementwise(gpu.Elementwise{In: both.Tensor, Activation: kernels.SiLU, Gated: true}), gate(pairs), rounding(in))
			r.check("copy", r.Copy(nil, x.Tensor), x.values, exact)
			floats.Add(x.values, factor.values)
			r.check("sum in place", r.Elementwise(gpu.Elementwise{In: x.Tensor, Addend: factor.Tensor, Out: x.Tensor}), x.values, rounding(in))
		}
	}, kernels.WMMA)
}

func (r *rig) norm(kind kernels.NormKind, width int) (norm gpu.Norm, reference func([]float64) []float64) {
	gain, shift := r.normal(f32, width), array{}
	if kind == kernels.LayerNorm {
		shift = r.normal(f32, width)
	}
	return gpu.Norm{Kind: kind, Gain: gain.Tensor, Shift: shift.Tensor, Epsilon: epsilon},
		func(values []float64) []float64 { return normalize(values, gain.values, shift.values) }
}

func TestNorms(t *testing.T) {
	onTiers(t, func(r *rig) {
		for i, width := range append(widths, kernels.MaxNormWidth) {
			for _, kind := range []kernels.NormKind{kernels.LayerNorm, kernels.RMSNorm} {
				narrow := []kernels.Type{f16, f32}[(i+int(kind))%2]
				norm, reference := r.norm(kind, width)
				x, addend := r.normal(narrow, 3, width), r.normal(f32, 3, width)
				r.check("norm", r.Normalize(r.poisoned(narrow, 3, width), x.Tensor, norm), reference(x.values), rounding(narrow))

				floats.Add(addend.values, x.values)
				r.check("norm of a sum", r.AddNormalize(r.poisoned(f32, 3, width), addend.Tensor, x.Tensor, norm), reference(addend.values), single)
				r.check("the sum", addend.Tensor, addend.values, single)
			}
		}
		norm, reference := r.norm(kernels.RMSNorm, 128)
		norm.PerHead = true
		heads := r.normal(f16, 7, 3*128)
		r.check("norm of heads", r.Normalize(nil, heads.Tensor, norm), reference(heads.values), half)

		// Rounding the mean of these to f32 costs the usual form a hundred times this tolerance.
		norm, reference = r.norm(kernels.LayerNorm, 1000)
		norm.Precise = true
		offset := r.filled(f32, func(int) float64 { return 3000 + r.random.NormFloat64() }, 5, 1000)
		r.check("precise norm", r.Normalize(r.poisoned(f32, 5, 1000), offset.Tensor, norm), reference(offset.values), 5e-7)
	}, kernels.MMA)
}

func TestHadamard(t *testing.T) {
	onTiers(t, func(r *rig) {
		for _, width := range []int{64, 192, 1280, 5120} {
			x := r.normal(f16, 3, width)
			want := make([]float64, len(x.values))
			for i := range want {
				for j, v := range x.values[i&^63:][:64] {
					want[i] += v / 8 * float64(1-2*(bits.OnesCount(uint(i&j))%2))
				}
			}
			r.check("hadamard", r.Normalize(r.poisoned(f32, 3, width), x.Tensor, gpu.Norm{Hadamard: true}), want, single)
		}
	}, kernels.MMA)
}

func TestSoftmaxAndArgmax(t *testing.T) {
	onTiers(t, func(r *rig) {
		for i, width := range append(widths, kernels.MaxNormWidth, 51865, 51866, 65536) {
			const rows, scale = 3, 0.7
			// Values are far from 0, some are banned, and many tie.
			x := r.filled([]kernels.Type{f32, f16}[i%2], func(j int) float64 {
				if j%width%7 == 3 {
					return math.Inf(-1)
				}
				return math.Round(2*r.random.NormFloat64()) + float64(j/width*400-400)
			}, rows, width)
			var want []float64
			var greatest []int32
			for row := range rows {
				want, greatest = append(want, softmax(x.row(row), scale)...), append(greatest, int32(floats.MaxIdx(x.row(row))))
			}
			r.check("softmax", r.Softmax(r.poisoned(f32, rows, width), x.Tensor, scale), want, single)
			got := make([]int32, rows)
			r.DownloadInts(got, r.Argmax(nil, x.Tensor))
			if r.wait("argmax"); !slices.Equal(got, greatest) {
				r.t.Errorf("the argmax of %v is %v, not %v", x.Tensor, got, greatest)
			}
			r.check("softmax in place", r.Softmax(x.Tensor, x.Tensor, scale), want, rounding(x.Type()))
		}
	}, kernels.MMA)
}

func TestTranspose(t *testing.T) {
	onTiers(t, func(r *rig) {
		const batch, rows, columns = 2, 70, 5
		for _, format := range []kernels.Type{f16, f32} {
			for _, cell := range []int{1, 2, 3, 64} {
				x := r.normal(format, batch, rows, columns, cell)
				var want []float64
				for i := range batch * rows * columns {
					want = append(want, x.row((i/rows/columns*rows+i%rows)*columns+i/rows%columns)...)
				}
				swapped := r.Transpose(r.poisoned(format, batch, columns, rows, cell), x.Tensor, 1)
				r.check("transpose", swapped, want, exact)
				r.check("transpose back", r.Transpose(nil, swapped, 1), x.values, exact)
			}
		}
	}, kernels.WMMA)
}

func TestRoPE(t *testing.T) {
	onTiers(t, func(r *rig) {
		const rows, head, positions = 4, 12, 3000
		table := r.tensor(f32, positions, head)
		r.Upload(table, gpu.RotaryTable(positions, head, rotaryBase))
		for _, halves := range []bool{false, true} {
			x := r.normal(f32, rows, 3*head)
			r.Rotate(gpu.Rotate{Values: x.Tensor, Table: table, Halves: halves})
			for i := range rows * 3 {
				rotate(x.values[i*head:][:head], i/3, halves)
			}
			r.check("all heads, by row", x.Tensor, x.values, single)

			x = r.normal(f16, rows, 3*head)
			r.Rotate(gpu.Rotate{Values: x.Tensor, Heads: 2, Table: table, Halves: halves, Cursors: r.cursors(0, positions-1, 5, 7, -1, 7, 0, positions)})
			for i := range 4 {
				rotate(x.row(i / 2)[i%2*head:][:head], []int{positions - 1, 7}[i/2], halves)
			}
			r.check("two heads, by cursor", x.Tensor, x.values, half)
		}
	}, kernels.WMMA)
}

func TestScatterAndAdvance(t *testing.T) {
	onTiers(t, func(r *rig) {
		const heads, times, size = 2, 3, kernels.HeadSize
		cache, x := r.normal(f16, 2, 2, heads, times, size), r.normal(f16, 3, 3*heads*size)
		cursors := r.cursors(1, 0, -1, 0, 0, times-1)
		out := r.Scatter(gpu.Scatter{In: x.Tensor, Cache: cache.Tensor, Cursors: cursors})
		r.check("the first queries", out.Slice(0, 1), x.row(0)[:heads*size], exact)
		r.Advance(cursors, times)
		r.Scatter(gpu.Scatter{In: x.Tensor, Cache: cache.Tensor, Cursors: cursors, Out: out})
		for _, at := range []struct{ row, entry, time int }{{0, 1, 0}, {2, 0, times - 1}, {0, 1, 1}} {
			for plane := range 2 * heads {
				copy(cache.row((at.entry*2*heads+plane)*times+at.time), x.row(at.row)[(heads+plane)*size:])
			}
		}
		r.check("the cache", cache.Tensor, cache.values, exact)
	}, kernels.MMA)
}

func TestAttention(t *testing.T) {
	onTiers(t, func(r *rig) {
		const sequences, heads, times, size = 2, 2, 600, kernels.HeadSize
		cache := r.normal(f16, sequences, 2, heads, times, size)
		reference := func(query []float64, sequence, visible int) (mixed []float64) {
			for head := range heads {
				keys := cache.values[(sequence*2*heads+head)*times*size:]
				mixed = append(mixed, attend(query[head*size:][:size], keys[:visible*size], keys[heads*times*size:])...)
			}
			return mixed
		}
		for _, length := range []int{1, 203} {
			queries := r.normal(f16, sequences*length, heads*size)
			var want []float64
			for row := range sequences * length {
				want = append(want, reference(queries.row(row), row/length, row%length+1)...)
			}
			r.check("causal", r.Attention(gpu.Attention{Queries: queries.Tensor, Cache: cache.Tensor, Causal: length, Out: r.poisoned(f16, queries.Shape()...)}), want, half)
		}
		for _, time := range []int{0, 300, times - 1} {
			query := r.normal(f16, 1, heads*size)
			op := gpu.CachedAttention{Queries: query.Tensor, Cache: cache.Tensor, Cursors: r.cursors(1, int32(time)), Causal: true}
			r.check("one token", r.CachedAttention(op), reference(query.values, 1, time+1), half)
		}
	}, kernels.WMMA, kernels.MMA, kernels.WGMMA)
}
