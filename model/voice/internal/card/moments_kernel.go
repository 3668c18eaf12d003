package card

import (
	"fmt"

	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// momentsKernel has a block for each piece of a frame, which finds its means and variances over the frames.
//
// Parameters: newClip's, then an activation's gain, shift and slope.
type momentsKernel int

// What it does with them.
const (
	// centring takes out the mean.
	centring momentsKernel = iota
	// norming is an instance norm, and levelling one of samples, which come a piece to a frame.
	norming
	levelling
	// reporting writes the means and the deviations.
	reporting
)

const momentsThreads = 256

// Generate implements kernels.Generator.
func (m momentsKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k, out, in := newClip(fmt.Sprint("moments_", int(m)), tier, momentsThreads)
	gain, shift, slope, first := k.Pointer(), k.Pointer(), k.Parameter(ptx.F32), k.Block(ptx.X).Mul(piece)
	means := m.mean(k, in, first, func(_ int, v ptx.Value) ptx.Value { return v })
	centred := func(i int, v ptx.Value) ptx.Value { return v.Sub(means[i]) }
	if m == centring {
		k.For(k.Thread(), in.frames, momentsThreads, func(frame ptx.Value) {
			out.at(frame, first).Store(narrow(mapped(loadPiece(in.at(frame, first)), centred))...)
		})
		return k.Build()
	}
	variances := m.mean(k, in, first, func(i int, v ptx.Value) ptx.Value { v = centred(i, v); return v.Mul(v) })
	if m == reporting {
		frames := in.frames.To(ptx.F32)
		deviations := mapped(variances, func(_ int, v ptx.Value) ptx.Value { return v.Mul(frames).Div(frames.Sub(1)).Rsqrt().Reciprocal() })
		to := out.first.At(first, 2)
		to.StoreIf(k.Thread().Eq(0), narrow(means)...)
		to.At(k.Blocks(ptx.X), 2*piece).StoreIf(k.Thread().Eq(0), narrow(deviations)...)
		return k.Build()
	}
	gains := mapped(loadFloats(gain.At(first, 4)), func(i int, v ptx.Value) ptx.Value { return v.Mul(variances[i].Add(ops.Epsilon).Rsqrt()) })
	shifts := loadFloats(shift.At(first, 4))
	k.For(k.Thread(), in.frames, momentsThreads, func(frame ptx.Value) {
		out.at(frame, first).Store(narrow(leaky(mapped(loadPiece(in.at(frame, first)), centred), gains, shifts, slope))...)
	})
	return k.Build()
}

// mean gives every thread the mean of a term over the frames, for each value of a piece.
func (m momentsKernel) mean(k *ptx.Kernel, in view, first ptx.Value, term func(int, ptx.Value) ptx.Value) []ptx.Value {
	const warps = momentsThreads / ptx.WarpSize
	sums, ofWarps := k.Vars(ptx.F32, piece, 0), k.Shared(4*warps*piece)
	k.For(k.Thread(), in.frames, momentsThreads, func(frame ptx.Value) {
		for i, v := range mapped(loadPiece(in.at(frame, first)), term) {
			sums[i].Set(sums[i].Add(v))
		}
	})
	for i, sum := range sums {
		ofWarps.At(k.Warp(), 4*piece).Plus(4*i).StoreIf(k.Lane().Eq(0), sumOfLanes(sum, 1, ptx.WarpSize))
	}
	k.Barrier()
	share := k.Var(ptx.F32, 1).Div(in.frames.To(ptx.F32))
	means := mapped(loadFloats(ofWarps.At(k.Lane().Rem(warps), 4*piece)), func(_ int, v ptx.Value) ptx.Value { return sumOfLanes(v, 1, warps).Mul(share) })
	if m != levelling {
		return means
	}
	all := k.Var(ptx.F32, 0)
	for _, mean := range means {
		all = mean.MulAdd(1.0/piece, all)
	}
	return mapped(means, func(int, ptx.Value) ptx.Value { return all })
}

func mapped(values []ptx.Value, f func(int, ptx.Value) ptx.Value) []ptx.Value {
	results := make([]ptx.Value, len(values))
	for i, v := range values {
		results[i] = f(i, v)
	}
	return results
}
