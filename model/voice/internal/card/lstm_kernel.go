package card

import (
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
)

// lstmKernel has a block for each direction, and a thread for each gate, whose weights stay in its
// registers. A cell's gates are neighbours. The input is both directions' products of the layer's input.
//
// Parameters: newClip's, then the recurrent weights of each direction.
type lstmKernel struct{ cells int }

// The gates, in the order of the weights.
const (
	inputGate = iota
	outputGate
	forgetGate
	candidate
	gates
)

// Generate implements kernels.Generator.
func (l lstmKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k, out, in := newClip("lstm", tier, gates*l.cells)
	direction, cell, gate := k.Block(ptx.X), k.Thread().Div(gates), k.Thread().Rem(gates)
	forwards, row := direction.Eq(0), gate.MulAdd(l.cells, cell)
	ahead, behind := k.Pointer(), k.Pointer()
	var weights []ptx.Value
	for i := 0; i < l.cells; i += piece {
		weights = append(weights, ahead.Where(forwards, behind).At(row, 2*l.cells).Plus(2*i).LoadVector(ptx.U32, piece/2)...)
	}
	frameOf := func(step ptx.Value) ptx.Value { return step.Where(forwards, in.frames.Sub(step).Sub(1)) }
	fetch := func(step ptx.Value) ptx.Value {
		return in.at(frameOf(step), direction.MulAdd(gates*l.cells, row)).LoadIf(step.Lt(in.frames), ptx.F16, 1)[0]
	}
	// A step reads one half of hidden, and writes the other.
	hidden, first := k.Shared(2*2*l.cells), gate.Eq(0)
	hidden.At(cell, 2).StoreIf(first, k.Var(ptx.F32, 0).To(ptx.F16))
	k.Barrier()
	state, next := k.Var(ptx.F32, 0), fetch(k.Var(ptx.U32, 0))
	k.For(0, in.frames, 1, func(step ptx.Value) {
		sum := next.To(ptx.F32)
		next.Set(fetch(step.Add(1)))
		for _, part := range widen(dotHalves(k, weights, hidden.At(step.And(1), 2*l.cells))) {
			sum = sum.Add(part)
		}
		opened := tanh(sum).Where(gate.Eq(candidate), sigmoid(sum))
		of := func(gate int) ptx.Value { return opened.Broadcast(k.Lane().And(ptx.WarpSize - gates).Add(gate)) }
		state.Set(of(forgetGate).MulAdd(state, of(inputGate).Mul(of(candidate))))
		result := of(outputGate).Mul(tanh(state)).To(ptx.F16)
		hidden.At(step.And(1).Xor(1).MulAdd(l.cells, cell), 2).StoreIf(first, result)
		out.at(frameOf(step), direction.MulAdd(l.cells, cell)).StoreIf(first, result)
		k.Barrier()
	})
	return k.Build()
}

// dotHalves returns a product as 16 sums in f16, which are short enough to round little.
func dotHalves(k *ptx.Kernel, weights []ptx.Value, values ptx.Pointer) []ptx.Value {
	sums := k.Vars(ptx.U32, 8, 0)
	for i := 0; i < len(weights); i += piece / 2 {
		for j, word := range values.Plus(4*i).LoadVector(ptx.U32, piece/2) {
			sums[(i+j)%len(sums)] = word.MulAddHalves(weights[i+j], sums[(i+j)%len(sums)])
		}
	}
	return sums
}

func tanh(x ptx.Value) ptx.Value { return sigmoid(x.Add(x)).MulAdd(2, -1) }
