package kernels

import (
	"math"
	"slices"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// FP8Element returns the index of the element that an FP8 matrix holds at an offset.
func FP8Element(offset int) int {
	return offset/HeadSize*HeadSize + offset%16/2*8 + offset%HeadSize/16*2 + offset%2
}

// FP8Value returns the number that an e4m3 byte stands for.
func FP8Value(code byte) float32 {
	if code&0x7f == 0x7f {
		return float32(math.NaN())
	}
	// An f16 has the same fields, with one more bit of exponent and a bias that is greater by 8.
	return quant.FromHalf(uint16(code&0x80)<<8|uint16(code&0x7f)<<7) * (1 << 8)
}

// packFP8 rounds values to e4m3, four to a word.
func packFP8(values []ptx.Value) (words []ptx.Value) {
	for four := range slices.Chunk(values, 4) {
		words = append(words, ptx.PackFP8(four))
	}
	return words
}

// fp8Sink stores a matrix as FP8. Its values' bound is known beforehand, so nobody needs a whole row.
type fp8Sink struct {
	k             *ptx.Kernel
	scales, bound ptx.Pointer
}

func declareFP8(k *ptx.Kernel) fp8Sink { return fp8Sink{k, k.Pointer(), k.Pointer().Constant()} }

// store writes the HeadSize values that four lanes hold of a row, and with the leading ones its scale.
func (f fp8Sink) store(head ptx.Pointer, row, live, leading ptx.Value, values []ptx.Value) {
	scale, inverse := FP8.scaleFor(f.bound.Load(ptx.F32))
	quad := f.k.Lane().Rem(4)
	head.At(quad, 16).StoreIf(live, packFP8(times(values, inverse))...)
	f.scales.At(row, 4).StoreIf(live.And(leading).And(quad.Eq(0)), scale)
}
