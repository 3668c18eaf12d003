package kernels

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// ActivationBackward takes the gradient of an Activation's result to that of its input.
//
// Parameters: the input's gradient, in, the result's gradient, rows (U32).
type ActivationBackward struct {
	// Width is that of the result.
	Width int
	// Each is F16 or F32.
	InGradient, Input, OutGradient Type
	Activation                     Activation
	// Gated rows of in, and of its gradient, are twice as wide, as in Elementwise.
	Gated bool
}

func (a ActivationBackward) run() int {
	if a.InGradient == F16 && a.Input == F16 && a.OutGradient == F16 {
		return longestRun(a.Width, 8)
	}
	return longestRun(a.Width, 4)
}

// Grid returns the launch size for that many rows, which have under 2^31 elements.
func (a ActivationBackward) Grid(rows int) Grid {
	return Grid{quant.CeilDiv(rows*a.Width/a.run(), flatThreads), 1, 1}
}

// Generate implements Generator.
func (a ActivationBackward) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("activation_backward_%d_%v", a.Width, a.InGradient), ptx.Options{Target: tier.Target(), Threads: flatThreads})
	result, in, gradient, rows := k.Pointer(), k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	if !needMultiple(k, "a row's width", a.Width, 1) {
		return k.Build()
	}
	k.LaunchDependents()
	k.AwaitPrevious()
	run, across, index := a.run(), a.Width/a.run(), k.Block(ptx.X).MulAdd(flatThreads, k.Thread())
	inside := index.Lt(rows.Mul(across))
	load := func(from ptx.Pointer, t Type, index ptx.Value) []ptx.Value {
		return loadFloats(from.At(index, t.Bytes(run)), t, run, inside)
	}
	store := func(index ptx.Value, values []ptx.Value) {
		storeFloats(result.At(index, a.InGradient.Bytes(run)), a.InGradient, inside, values)
	}
	slopes := load(gradient, a.OutGradient, index)
	if a.Gated {
		index = index.Div(across).MulAdd(across, index)
	}
	values := load(in, a.Input, index)
	if a.Gated {
		factors := load(in, a.Input, index.Add(across))
		store(index.Add(across), products(slopes, each(values, a.Activation.apply)))
		slopes = products(slopes, factors)
	}
	store(index, products(slopes, each(values, func(x ptx.Value) ptx.Value { return a.Activation.slope(k, x) })))
	return k.Build()
}

// slope returns the activation's derivative at x.
func (a Activation) slope(k *ptx.Kernel, x ptx.Value) ptx.Value {
	one := k.Var(ptx.F32, 1)
	switch a {
	case GELU:
		// The normal distribution at x, plus x times its density.
		tail, density := upperTail(x.Abs()), x.Mul(x).MulAdd(-math.Log2E/2, -math.Log2(2*math.Pi)/2).Exp2()
		return x.MulAdd(density, one.Sub(tail).Where(x.Gt(0), tail))
	case ReLU:
		return one.Where(x.Gt(0), 0)
	case SiLU:
		sigmoid := x.Mul(-math.Log2E).Exp2().Add(1).Reciprocal()
		return sigmoid.Mul(x.MulAdd(one.Sub(sigmoid), 1))
	}
	return one
}
