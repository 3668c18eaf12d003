package card

import (
	"math"

	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
)

// piece is how many values a thread moves at once.
const piece = 8

// view is one clip's part of a tensor, in a kernel.
type view struct {
	first          ptx.Pointer
	frames, stride ptx.Value
}

// at returns the address of a value in a frame.
func (v view) at(frame, value ptx.Value) ptx.Pointer {
	return v.first.At(frame.MulAdd(v.stride, value), 2)
}

// newClip starts a kernel whose blocks serve the clip that their row of the grid names.
//
// Parameters: the clips' lengths; then for the output and for the input, its values, frames, stride and Per.
func newClip(name string, tier kernels.Tier, threads int) (k *ptx.Kernel, out, in view) {
	k = ptx.New("voice_"+name, ptx.Options{Target: tier.Target(), Threads: threads})
	clip := k.Block(ptx.Y)
	length := k.Pointer().At(clip, 4).Load(ptx.U32)
	read := func() view {
		values, frames, stride, per := k.Pointer(), k.Parameter(ptx.U32), k.Parameter(ptx.U32), k.Parameter(ptx.U32)
		return view{values.At(clip.Mul(frames).Mul(stride), 2), frames.Min(length.Add(per).Sub(1).Div(per)), stride}
	}
	return k, read(), read()
}

func widen(words []ptx.Value) (values []ptx.Value) {
	for _, word := range words {
		low, high := word.Halves()
		values = append(values, low, high)
	}
	return values
}

func narrow(values []ptx.Value) (words []ptx.Value) {
	for i := 0; i < len(values); i += 2 {
		words = append(words, ptx.PackHalves(values[i], values[i+1]))
	}
	return words
}

func loadPiece(from ptx.Pointer) []ptx.Value { return widen(from.LoadVector(ptx.U32, piece/2)) }

// loadFloats reads a piece of F32 values.
func loadFloats(from ptx.Pointer) []ptx.Value {
	return append(from.LoadVector(ptx.F32, 4), from.Plus(16).LoadVector(ptx.F32, 4)...)
}

// leaky applies an activation, whose slope is from 0 to 1, to a piece.
func leaky(values, gains, shifts []ptx.Value, slope ptx.Value) (results []ptx.Value) {
	for i, v := range values {
		v = v.MulAdd(gains[i], shifts[i])
		results = append(results, v.MaxOrNaN(v.Mul(slope)))
	}
	return results
}

func sigmoid(x ptx.Value) ptx.Value { return x.Mul(-math.Log2E).Exp2().Add(1).Reciprocal() }

// sumOfLanes adds v over the lanes whose indexes differ in the bits from first up to limit.
func sumOfLanes(v ptx.Value, first, limit int) ptx.Value {
	for mask := first; mask < limit; mask *= 2 {
		v = v.Add(v.ShuffleXor(mask))
	}
	return v
}
