package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// Repack turns rows of ggml's blocks into the card's tiles. It fills the last row
// of tiles with zeros.
//
// Parameters: out, in, rows (U32).
type Repack struct {
	Type Type
	// Columns is a multiple of the format's block: 32, or 256 for the K formats.
	Columns int
}

func (r Repack) source() quant.Type {
	source, _ := quant.ParseType(r.Type.String()) // Generate refuses a type that is no block format
	return source
}

// RowBytes returns the size of a row of the input, or 0 if it is not whole blocks.
func (r Repack) RowBytes() int {
	if !r.Type.Blocked() || r.Type == NF4 || r.Columns%r.source().BlockLen() != 0 {
		return 0
	}
	return r.source().Bytes(r.Columns)
}

// Grid returns the launch size for that many rows.
func (r Repack) Grid(rows int) Grid { return tileGrid(rows, r.Columns) }

// Generate implements Generator.
func (r Repack) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("repack_%d_%v", r.Columns, r.Type), ptx.Options{Target: tier.Target(), Threads: tileWarps * ptx.WarpSize})
	out, in, rows := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	l, ok := newTileLane(k, r.Type, r.Columns)
	if r.Type == NF4 {
		k.Failf("nf4 is none of ggml's formats")
		ok = false
	}
	length := r.source().BlockLen()
	if !ok || !needMultiple(k, "the number of columns", r.Columns, length) {
		return k.Build()
	}
	k.ReturnIf(l.row.Div(TileRows).Mul(TileRows).Ge(rows))
	block := in.At(l.row.Min(rows.Sub(1)), r.RowBytes()).At(l.column.Div(length), r.source().Bytes(length))
	codes, scale, least := ggmlBlock{k, block, l.column.Rem(length)}.read(r.Type)

	low, high := k.Var(ptx.U32, 0), k.Var(ptx.U32, 0)
	for i, code := range codes {
		place := i%2*4 + i/2
		low, high = low.Or(code.And(0xf).Shl(4*place)), high.Or(code.Shr(4).Shl(l.highBits*place))
	}
	// Lanes that share a factor all store it.
	parts, factors := l.parts(out, l.tile, k.Lane()), ptx.PackHalves(scale, least).Where(l.row.Lt(rows), 0)
	parts.low.Store(low)
	if l.highBits > 0 {
		parts.high.StoreBytes(l.highBits, high)
	}
	parts.factor.StoreBytes(l.laneFactorBytes(), factors)
	return k.Build()
}

// ggmlBlock is eight weights of a block as a file stores it, from the one at first on.
type ggmlBlock struct {
	k     *ptx.Kernel
	start ptx.Pointer
	first ptx.Value
}

func (b ggmlBlock) half(offset int) ptx.Value { return b.start.Plus(offset).Load(ptx.F16).To(ptx.F32) }

func (b ggmlBlock) byteAt(offset int, index ptx.Value) ptx.Value {
	return b.start.At(index, 1).Plus(offset).LoadBytes(1)
}

// fields returns the given bits of eight consecutive bytes.
func (b ggmlBlock) fields(offset int, index ptx.Value, shift ptx.Operand, bits int) (codes []ptx.Value) {
	for i := range 8 {
		codes = append(codes, b.byteAt(offset+i, index).Shr(shift).And(1<<bits-1))
	}
	return codes
}

func withHighBits(nibbles, high []ptx.Value) []ptx.Value {
	for i := range nibbles {
		nibbles[i] = high[i].MulAdd(16, nibbles[i])
	}
	return nibbles
}

// read returns the weights' codes and factors, as blockFormats defines them.
func (b ggmlBlock) read(t Type) (codes []ptx.Value, scale, least ptx.Value) {
	f := blockFormats[t]
	switch t {
	case Q4K, Q5K:
		return b.readGroups(f.highBits)
	case Q6K:
		return b.readSixBits()
	case Q80:
		codes = each(b.fields(2, b.first, 0, 8), func(code ptx.Value) ptx.Value { return code.Xor(f.zero) })
	default:
		// The factors come first, then any fifth bits, then elements 16 apart share a byte.
		codes = b.fields(f.factorBytes()+4*f.highBits, b.first.Rem(16), b.first.Div(16).Mul(4), 4)
		for i := range f.highBits * len(codes) {
			codes[i] = b.byteAt(f.factorBytes(), b.first.Div(8)).Shr(i).And(1).MulAdd(16, codes[i])
		}
	}
	if f.factors == scaleAndLeast {
		return codes, b.half(0), b.half(2)
	}
	return codes, b.half(0), b.k.Var(ptx.F32, 0)
}

// readGroups reads q4_K and q5_K: two f16 units, twelve bytes with a 6-bit scale and
// depth for each group of 32, any fifth bits, then nibbles that two groups share.
func (b ggmlBlock) readGroups(highBits int) (codes []ptx.Value, scale, least ptx.Value) {
	const header = 16
	group, within := b.first.Div(32), b.first.Rem(32)
	codes = b.fields(header+32*highBits, group.Div(2).MulAdd(32, within), group.Rem(2).Mul(4), 4)
	if highBits > 0 {
		codes = withHighBits(codes, b.fields(header, within, group, 1))
	}
	// The last four groups have a nibble each in the third word, and the top bits of the first two.
	sixBits := func(word int) ptx.Value {
		early, nibble := b.byteAt(4+4*word, group.Rem(4)), b.byteAt(12, group.Rem(4)).Shr(4*word).And(0xf)
		return early.And(63).Where(group.Lt(4), early.Shr(6).MulAdd(16, nibble)).To(ptx.F32)
	}
	return codes, b.half(0).Mul(sixBits(0)), b.half(2).Mul(sixBits(1)).Neg()
}

// readSixBits reads q6_K: nibbles, top bits, a signed scale for each 16, then an f16 unit.
func (b ggmlBlock) readSixBits() (codes []ptx.Value, scale, least ptx.Value) {
	const tops, scales, unit = 128, 192, 208
	half, within := b.first.Div(128), b.first.Rem(128)
	codes = withHighBits(
		b.fields(0, half.MulAdd(64, within.Rem(64)), within.Div(64).Mul(4), 4),
		b.fields(tops, half.MulAdd(32, within.Rem(32)), within.Div(32).Mul(2), 2))
	return codes, b.byteAt(scales, b.first.Div(16)).Xor(128).To(ptx.F32).Sub(128).Mul(b.half(unit)), b.k.Var(ptx.F32, 0)
}
