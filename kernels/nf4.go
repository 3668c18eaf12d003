package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// NF4Block is how many neighbours in a row of NF4 share a scale, which is the greatest of their magnitudes.
const NF4Block = 64

// normalFloats are the values of NF4's codes: quantiles of the normal distribution, as QLoRA defines them.
var normalFloats = [16]float32{
	-1, -0.6961928, -0.52507305, -0.3949175, -0.28444138, -0.18477343, -0.091050036, 0,
	0.0795803, 0.1609302, 0.2461123, 0.33791524, 0.44070983, 0.562617, 0.72295684, 1,
}

// normalFloatHalves returns the f16 values of a word of eight codes, in their order. A permutation
// picks from eight bytes, so the low and the high bytes are each looked up in both halves of the table.
func normalFloatHalves(k *ptx.Kernel, codes ptx.Value) (words []ptx.Value) {
	var tables [2][4]int
	for code, value := range normalFloats {
		for side := range tables {
			tables[side][code/4] |= int(quant.ToHalf(value)) >> (8 * side) & 0xff << (code % 4 * 8)
		}
	}
	places, picks := codes.And(0x77777777), codes.Shr(1).And(0x44444444).Or(0x32103210)
	for _, shift := range []int{0, 16} {
		place, pick := places.Shr(shift), picks.Shr(shift)
		var bytes [2]ptx.Value
		for side, t := range tables {
			bytes[side] = k.Var(ptx.U32, t[0]).Permute(t[1], place).Permute(k.Var(ptx.U32, t[2]).Permute(t[3], place), pick)
		}
		words = append(words, bytes[0].Permute(bytes[1], 0x5140), bytes[0].Permute(bytes[1], 0x7362))
	}
	return words
}

// QuantizeNF4 gives each element of a matrix the nearest of NF4's codes.
//
// Parameters: out, in, rows (U32).
type QuantizeNF4 struct {
	// Input is F16 or F32.
	Input Type
	// Columns is a multiple of NF4Block, and the rows of TileRows.
	Columns int
}

// Grid returns the launch size for that many rows.
func (q QuantizeNF4) Grid(rows int) Grid {
	return Grid{quant.CeilDiv(rows*q.Columns/8, flatThreads), 1, 1}
}

// Generate implements Generator. A thread has eight elements, and neighbouring lanes a block.
func (q QuantizeNF4) Generate(tier Tier) (*ptx.Program, error) {
	const lanes = NF4Block / 8
	k := ptx.New(fmt.Sprintf("quantize_nf4_%d_%v", q.Columns, q.Input), ptx.Options{Target: tier.Target(), Threads: flatThreads})
	out, in, rows := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	if !needMultiple(k, "the number of columns", q.Columns, NF4Block) {
		return k.Build()
	}
	index := k.Block(ptx.X).MulAdd(flatThreads, k.Thread())
	block, across := index.Div(lanes*TileRows), q.Columns/NF4Block
	row, piece := block.Div(across).MulAdd(TileRows, index.Div(lanes).Rem(TileRows)), block.Rem(across).MulAdd(lanes, index.Rem(lanes))
	inside, run := row.Lt(rows), 16/q.Input.Bytes(1)
	var values []ptx.Value
	for first := 0; first < 8; first += run {
		values = append(values, loadFloats(in.At(row, q.Input.Bytes(q.Columns)).At(piece, q.Input.Bytes(8)).Plus(q.Input.Bytes(first)), q.Input, run, inside)...)
	}
	// As bits, a NaN is the greatest magnitude in every tier.
	sizes := each(values, func(v ptx.Value) ptx.Value { return v.As(ptx.U32).And(1<<31 - 1) })
	scale := acrossLanes(fold(sizes, ptx.Value.Max), 1, lanes, ptx.Value.Max).As(ptx.F32)
	k.ReturnIf(inside.Not())
	codes := k.Var(ptx.U32, 0)
	for i, v := range times(values, k.Var(ptx.F32, 1).Div(scale.Max(1e-37))) {
		codes = nearestCode(k, v).MulAdd(1<<(4*i), codes)
	}
	parts := blockFormats[NF4].pieceParts(out, q.Columns, row, piece)
	parts.low.Store(codes)
	parts.factor.StoreIf(piece.Rem(4).Eq(0), scale.To(ptx.F16))
	return k.Build()
}

// nearestCode finds a code bit by bit, by the midpoints of normalFloats. Of two that are as near, it takes the lower.
func nearestCode(k *ptx.Kernel, v ptx.Value) ptx.Value {
	var midpoints []ptx.Value
	for i, value := range normalFloats[1:] {
		midpoints = append(midpoints, k.Var(ptx.F32, float64((normalFloats[i]+value)/2)))
	}
	code := k.Var(ptx.U32, 0)
	for half := len(midpoints) / 2; len(midpoints) > 0; half /= 2 {
		above := v.Gt(midpoints[half])
		code = code.Add(half+1).Where(above, code)
		midpoints = pairwise(midpoints[half+1:], midpoints[:half], func(upper ptx.Value, lower ptx.Operand) ptx.Value { return upper.Where(above, lower) })
	}
	return code
}
