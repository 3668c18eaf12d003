package card

import (
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
)

// maskKernel has a block for each segment.
//
// Parameters: newClip's, then the weights and the bias of the hidden layer, and of the gate.
type maskKernel struct{ inputs, hidden, outputs, segmentFrames int }

const maskThreads = 256

// Generate implements kernels.Generator.
func (m maskKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k, out, in := newClip("mask", tier, maskThreads)
	start := k.Block(ptx.X).Mul(m.segmentFrames)
	k.ReturnIf(start.Ge(in.frames))
	end := in.frames.Min(start.Add(m.segmentFrames))
	hidden := dense(k, m.context(k, in, start, end), m.inputs, m.hidden, func(v ptx.Value) ptx.Value { return v.MaxOrNaN(0) })
	gates := dense(k, hidden, m.hidden, m.outputs, sigmoid)

	across := m.outputs / piece
	first := k.Thread().Rem(across).Mul(piece)
	factors := loadFloats(gates.At(first, 4))
	k.For(start.Add(k.Thread().Div(across)), end, maskThreads/across, func(frame ptx.Value) {
		masked := mapped(loadPiece(out.at(frame, first)), func(i int, v ptx.Value) ptx.Value { return v.Mul(factors[i]) })
		out.at(frame, first).Store(narrow(masked)...)
	})
	return k.Build()
}

// context leaves in shared memory the mean of all frames plus that of the segment.
func (m maskKernel) context(k *ptx.Kernel, in view, start, end ptx.Value) ptx.Pointer {
	across := m.inputs / piece
	down, first := maskThreads/across, k.Thread().Rem(across).Mul(piece)
	outside := in.frames.To(ptx.F32).Reciprocal()
	inside, sums := outside.Add(end.Sub(start).To(ptx.F32).Reciprocal()), k.Vars(ptx.F32, piece, 0)
	k.For(k.Thread().Div(across), in.frames, down, func(frame ptx.Value) {
		share := inside.Where(frame.Ge(start).And(frame.Lt(end)), outside)
		for i, v := range loadPiece(in.at(frame, first)) {
			sums[i].Set(v.MulAdd(share, sums[i]))
		}
	})
	parts, context := k.Shared(4*maskThreads*piece), k.Shared(4*m.inputs)
	parts.At(k.Thread(), 4*piece).Store(sums[:4]...)
	parts.At(k.Thread(), 4*piece).Plus(16).Store(sums[4:]...)
	k.Barrier()
	k.If(k.Thread().Lt(m.inputs), func() {
		sum := k.Var(ptx.F32, 0)
		for i := range down {
			sum = sum.Add(parts.At(k.Thread(), 4).Plus(4 * i * m.inputs).Load(ptx.F32))
		}
		context.At(k.Thread(), 4).Store(sum)
	})
	k.Barrier()
	return context
}

// dense applies the layer that the kernel's next two parameters give, from shared memory to shared memory.
func dense(k *ptx.Kernel, x ptx.Pointer, inputs, outputs int, activate func(ptx.Value) ptx.Value) ptx.Pointer {
	weights, bias, y := k.Pointer().Constant(), k.Pointer().Constant(), k.Shared(4*outputs)
	team := maskThreads / outputs
	output, member, sum := k.Thread().Div(team), k.Thread().Rem(team), k.Var(ptx.F32, 0)
	if inputs%(team*piece) != 0 {
		k.Failf("%d threads cannot share %d inputs", team, inputs)
	}
	for first := 0; first < inputs; first += team * piece {
		values := loadFloats(x.At(member, 4*piece).Plus(4 * first))
		for i, weight := range loadPiece(weights.At(output, 2*inputs).At(member, 2*piece).Plus(2 * first)) {
			sum = weight.MulAdd(values[i], sum)
		}
	}
	y.At(output, 4).StoreIf(member.Eq(0), activate(sumOfLanes(sum, 1, team).Add(bias.At(output, 4).Load(ptx.F32))))
	k.Barrier()
	return y
}
