package gpu

import (
	"cmp"
	"math"
	"slices"

	"github.com/whisper/whisper/kernels"
)

// Clip begins an optimizer's step. It finds the global norm of some gradients, and the factor that brings it
// within a limit, and leaves both on the card for Adam. If the norm is not finite, the step is skipped.
type Clip struct {
	// Gradients are F32, and are not changed. Each costs a launch, so views of one large tensor are best given as that.
	Gradients []*Tensor
	// Limit is the greatest norm, and 0 for none.
	Limit float32
	// State is kernels.StepWords F32s, zeroed before the first step. kernels.StepNorm and the names after it say what it holds.
	State *Tensor
	// LossScale, if not nil, is an F32 that the gradients have been multiplied by. It is divided out. A skipped
	// step halves it, and if Growth is not 0, that many good steps in a row double it.
	LossScale *Tensor
	Growth    int
}

// flatRun returns how many elements of the tensors, which may be nil, can be moved at once.
func flatRun(elements int, tensors ...*Tensor) int {
	elements |= 4
	for _, t := range tensors {
		if t != nil {
			elements |= int(t.data%alignment) / t.t.Bytes(1)
		}
	}
	return elements & -elements
}

// Clip runs the op.
func (s *Stream) Clip(op Clip) {
	s.require(len(op.Gradients) > 0, "clip: there are no gradients")
	s.require(op.Limit >= 0 && op.Growth >= 0, "clip: the limit %g and the growth %d must not be negative", op.Limit, op.Growth)
	s.require(op.State.isVector(kernels.StepWords, kernels.F32), "clip: the state %v is not %d of f32", op.State, kernels.StepWords)
	s.require(op.LossScale == nil && op.Growth == 0 || op.LossScale.isVector(1, kernels.F32), "clip: the loss scale %v is not one f32", op.LossScale)
	plan := func(gradient *Tensor) (kernel kernels.Squares, runs int) {
		kernel = kernels.Squares{Run: flatRun(product(gradient.shape), gradient), LossScale: op.LossScale != nil}
		return kernel, product(gradient.shape) / kernel.Run
	}
	blocks := 0
	for _, gradient := range op.Gradients {
		if s.require(gradient.is(kernels.F32) && gradient.floats(), "clip: a gradient is %v, not under 2^31 of f32", gradient) {
			kernel, runs := plan(gradient)
			blocks += kernel.Grid(runs)[0]
		}
	}
	if s.err != nil {
		return
	}
	sums, first := s.temporary(scratchPartials, kernels.F32, blocks, 1), 0
	if s.err != nil {
		return
	}
	for _, gradient := range op.Gradients {
		kernel, runs := plan(gradient)
		grid := kernel.Grid(runs)
		s.Launch(kernel, grid, sums.Slice(first, first+grid[0]), gradient, op.LossScale, runs)
		first += grid[0]
	}
	never := float32(math.Inf(1))
	s.Launch(kernels.Clip{LossScale: op.LossScale != nil}, kernels.Grid{1, 1, 1}, op.State, sums, op.LossScale, blocks, cmp.Or(op.Limit, never), cmp.Or(float32(op.Growth), never))
}

// Adam is a step of PyTorch's Adam or AdamW, in one kernel. It follows a Clip, which may serve several.
type Adam struct {
	// These are F32, and have as many elements each. Means and Squares are zeroed before the first step.
	Weights, Gradients, Means, Squares *Tensor
	// Rounded, if not nil, gets the weights as F16.
	Rounded *Tensor
	// State is that of the Clip. Rate is an F32 on the card, so that it can change between a graph's replays.
	State, Rate *Tensor
	// Left 0, these are 0.9, 0.999 and 1e-8.
	Beta1, Beta2, Epsilon float32
	// Decay is the weight decay: a term of the gradient, or if Decoupled, AdamW's.
	Decay     float32
	Decoupled bool
	// Clear zeroes the gradients, even if the step is skipped.
	Clear bool
}

// Adam runs the op.
func (s *Stream) Adam(op Adam) {
	if !s.require(op.Weights.is(kernels.F32) && op.Weights.floats(), "adam: the weights are %v, not under 2^31 of f32", op.Weights) {
		return
	}
	elements, all := product(op.Weights.shape), []*Tensor{op.Weights, op.Gradients, op.Means, op.Squares}
	for i, name := range []string{"gradients", "means", "squares"} {
		t := all[i+1]
		s.require(t.isVector(elements, kernels.F32) && !slices.ContainsFunc(all[:i+1], t.overlaps), "adam: the %s %v do not fit the weights %v, or share memory", name, t, op.Weights)
	}
	s.require(op.Rounded == nil || op.Rounded.isVector(elements, kernels.F16), "adam: %v is no f16 copy of the weights %v", op.Rounded, op.Weights)
	s.require(op.State.isVector(kernels.StepWords, kernels.F32), "adam: the state %v is not %d of f32", op.State, kernels.StepWords)
	s.require(op.Rate.isVector(1, kernels.F32), "adam: the rate %v is not one f32", op.Rate)
	beta1, beta2, epsilon := cmp.Or(float64(op.Beta1), 0.9), cmp.Or(float64(op.Beta2), 0.999), cmp.Or(op.Epsilon, 1e-8)
	if s.require(min(beta1, beta2) > 0 && max(beta1, beta2) < 1 && epsilon > 0 && op.Decay >= 0,
		"adam: the betas %g and %g must lie between 0 and 1, and epsilon %g and the decay %g not be negative", op.Beta1, op.Beta2, op.Epsilon, op.Decay) {
		kernel := kernels.Adam{Run: flatRun(elements, append(all, op.Rounded)...), Decoupled: op.Decoupled, Rounded: op.Rounded != nil, Clear: op.Clear}
		s.Launch(kernel, kernel.Grid(elements/kernel.Run), op.Weights, op.Rounded, op.Gradients, op.Means, op.Squares, op.State, op.Rate,
			float32(1-beta1), float32(math.Log(beta1)), float32(1-beta2), float32(math.Log(beta2)), epsilon, op.Decay, elements/kernel.Run)
	}
}

// overlaps reports whether two tensors, which may be nil, share memory.
func (t *Tensor) overlaps(other *Tensor) bool {
	return t != nil && other != nil && int(t.data-other.data) < other.Bytes() && int(other.data-t.data) < t.Bytes()
}
