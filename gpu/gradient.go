package gpu

import (
	"cmp"

	"github.com/whisper/whisper/kernels"
)

// CrossEntropy is softmax with cross-entropy, forward and backward in one kernel.
type CrossEntropy struct {
	// Logits is F16 or F32, with a column for each class.
	Logits *Tensor
	// Classes, if not 0, is how many columns count. The others are padding, whose gradient is 0.
	Classes int
	// Targets has an Int32 for each row. A row with a negative one is ignored: its loss and its
	// gradient are 0. One that is past the classes makes them NaN.
	Targets *Tensor
	// Losses has an F32 for each row, which no scale changes. Nil stands for a new tensor.
	Losses *Tensor
	// Gradient, if not nil, gets (softmax - onehot) * Scale * Factor * LossScale. It is F16 or F32, and may be Logits.
	Gradient *Tensor
	// Scale is 1 if it is left 0.
	Scale float32
	// Factor, which may be nil, is one F32, or one for each row. LossScale, which may be nil, is that of Clip.
	Factor, LossScale *Tensor
}

// isVector reports whether the tensor has n elements of a type, in any shape.
func (t *Tensor) isVector(n int, of kernels.Type) bool { return t.is(of) && product(t.shape) == n }

// floatsLike reports whether the tensor is F16 or F32, and a matrix of the other's size.
func (t *Tensor) floatsLike(other *Tensor) bool {
	return t.isMatrix(other.Rows(), other.Columns(), kernels.F16, kernels.F32)
}

// CrossEntropy runs the op and returns its Losses.
func (s *Stream) CrossEntropy(op CrossEntropy) *Tensor {
	if !s.require(op.Logits.floats(), "cross-entropy: the logits are %v, not under 2^31 of f16 or f32", op.Logits) {
		return op.Losses
	}
	rows, width := op.Logits.Rows(), op.Logits.Columns()
	kernel := kernels.CrossEntropy{Width: width, Classes: cmp.Or(op.Classes, width), Logits: op.Logits.t, LossScale: op.LossScale != nil}
	s.require(op.Classes >= 0 && op.Classes <= width, "cross-entropy: the logits %v do not have %d classes", op.Logits, op.Classes)
	s.require(op.Targets.isVector(rows, kernels.Int32), "cross-entropy: the targets %v do not fit the logits %v", op.Targets, op.Logits)
	s.require(op.LossScale == nil || op.LossScale.isVector(1, kernels.F32), "cross-entropy: the loss scale %v is not one f32", op.LossScale)
	if op.Gradient != nil {
		kernel.Gradient = op.Gradient.t
		s.require(op.Gradient.floatsLike(op.Logits), "cross-entropy: the gradient %v does not fit the logits %v", op.Gradient, op.Logits)
	}
	if op.Factor != nil {
		kernel.Factors = kernels.Term{Type: kernels.F32, OneRow: op.Factor.isVector(1, kernels.F32)}
		s.require(kernel.Factors.OneRow || op.Factor.isVector(rows, kernels.F32), "cross-entropy: the factor %v does not fit the logits %v", op.Factor, op.Logits)
	}
	losses := s.output(op.Losses, kernels.F32, rows)
	if s.require(losses.isVector(rows, kernels.F32), "cross-entropy: the losses %v do not fit the logits %v", losses, op.Logits) {
		s.Launch(kernel, kernel.Grid(rows), losses, op.Gradient, op.Logits, op.Targets, op.Factor, op.LossScale, cmp.Or(op.Scale, 1), rows)
	}
	return losses
}

// SoftmaxBackward returns the gradient of a Softmax's input, given its result, that result's gradient and its scale.
// Each tensor is F16 or F32. InGradient may be one of the others, and nil stands for a new tensor like outGradient.
func (s *Stream) SoftmaxBackward(inGradient, out, outGradient *Tensor, scale float32) *Tensor {
	const misfit = "softmax backward: the gradient %v does not fit the result %v"
	if !s.require(out.floats() && outGradient.floatsLike(out), misfit, outGradient, out) {
		return inGradient
	}
	inGradient = s.output(inGradient, outGradient.t, out.shape...)
	if s.require(inGradient.floatsLike(out), misfit, inGradient, out) {
		kernel := kernels.SoftmaxBackward{Width: out.Columns(), InGradient: inGradient.t, Out: out.t, OutGradient: outGradient.t}
		s.Launch(kernel, kernel.Grid(out.Rows()), inGradient, out, outGradient, scale, out.Rows())
	}
	return inGradient
}

// NormBackward is the backward pass of Normalize, for rows of up to kernels.MaxBackwardWidth.
type NormBackward struct {
	// In and Norm are those of the forward pass: a layer or an RMS norm, without Hadamard.
	In   *Tensor
	Norm Norm
	// OutGradient and InGradient are F16 or F32, and may be one tensor. A nil InGradient stands for a new F32 one.
	OutGradient, InGradient *Tensor
	// Accumulate adds to InGradient, as a residual connection needs.
	Accumulate bool
	// Rounded, if not nil, is F16, and gets what InGradient comes to.
	Rounded *Tensor
	// GainGradient and ShiftGradient, where not nil, are like the Norm's Gain, and are added to.
	GainGradient, ShiftGradient *Tensor
}

func (s *Stream) checkNormBackward(op NormBackward) bool {
	const misfit = "norm backward: the gradient %v does not fit %v"
	if !s.require(op.In.floats() && op.OutGradient.floatsLike(op.In), misfit, op.OutGradient, op.In) ||
		!s.require((op.Norm.Kind == kernels.LayerNorm || op.Norm.Kind == kernels.RMSNorm) && !op.Norm.Hadamard, "norm backward: the norm is no plain layer or RMS norm") ||
		!s.checkNorm(op.Norm, op.In) {
		return false
	}
	width := op.Norm.width(op.In)
	s.require(width <= kernels.MaxBackwardWidth, "norm backward: a row of %d is not within the limit of %d", width, kernels.MaxBackwardWidth)
	s.require(op.InGradient != nil || !op.Accumulate, "norm backward: there is no gradient to add to")
	s.require(op.InGradient == nil || op.InGradient.floatsLike(op.In), misfit, op.InGradient, op.In)
	s.require(op.Rounded == nil || op.Rounded.isMatrix(op.In.Rows(), op.In.Columns(), kernels.F16), "norm backward: %v is no f16 copy of the gradient of %v", op.Rounded, op.In)
	s.require(op.GainGradient == nil || op.GainGradient.isVector(width, kernels.F32), misfit, op.GainGradient, op.Norm.Gain)
	return s.require(op.ShiftGradient == nil || op.Norm.Shift != nil && op.ShiftGradient.isVector(width, kernels.F32), misfit, op.ShiftGradient, op.Norm.Shift)
}

// NormBackward runs the op and returns its InGradient.
func (s *Stream) NormBackward(op NormBackward) *Tensor {
	if !s.checkNormBackward(op) {
		return op.InGradient
	}
	result, width := s.output(op.InGradient, kernels.F32, op.In.shape...), op.Norm.width(op.In)
	if s.err != nil {
		return result
	}
	kernel := kernels.NormBackward{
		Kind: op.Norm.Kind, Width: width, InGradient: result.t, Input: op.In.t, OutGradient: op.OutGradient.t, Precise: op.Norm.Precise,
		Accumulate: op.Accumulate, Rounded: op.Rounded != nil, Weights: op.GainGradient != nil || op.ShiftGradient != nil,
	}
	rows := product(op.In.shape) / width
	grid := kernel.Grid(rows, s.device.info.Multiprocessors)
	teams, partials := kernel.Teams(grid), (*Tensor)(nil)
	if kernel.Weights {
		partials = s.temporary(scratchPartials, kernels.F32, 2*teams, width)
	}
	s.Launch(kernel, grid, result, op.Rounded, op.In, op.OutGradient, op.Norm.Gain, partials, op.Norm.Epsilon, rows)
	for i, sums := range []*Tensor{op.GainGradient, op.ShiftGradient} {
		if sums != nil && s.err == nil {
			s.Launch(kernels.ColumnSums{}, kernels.ColumnSums{}.Grid(width), sums, partials.Slice(i*teams, (i+1)*teams), teams, width)
		}
	}
	return result
}

// ActivationBackward is the backward pass of an Elementwise's Activation. Each tensor is F16 or F32.
type ActivationBackward struct {
	// In, Activation and Gated are those of the forward pass.
	In         *Tensor
	Activation kernels.Activation
	Gated      bool
	// InGradient may be In, or unless Gated OutGradient. Nil stands for a new tensor of OutGradient's type.
	OutGradient, InGradient *Tensor
}

// ActivationBackward runs the op and returns its InGradient.
func (s *Stream) ActivationBackward(op ActivationBackward) *Tensor {
	const misfit = "activation backward: the gradient %v does not fit the input %v"
	parts := map[bool]int{false: 1, true: 2}[op.Gated]
	if !s.require(op.In.floats() && op.OutGradient.floats() && op.OutGradient.Rows() == op.In.Rows() && parts*op.OutGradient.Columns() == op.In.Columns(),
		misfit, op.OutGradient, op.In) ||
		!s.require(op.Activation >= 0 && op.Activation <= kernels.SiLU, "activation backward: activation %d has no backward pass", op.Activation) {
		return op.InGradient
	}
	result := s.output(op.InGradient, op.OutGradient.t, op.In.shape...)
	if s.require(result.floatsLike(op.In), misfit, result, op.In) {
		kernel := kernels.ActivationBackward{
			Width: op.OutGradient.Columns(), InGradient: result.t, Input: op.In.t, OutGradient: op.OutGradient.t, Activation: op.Activation, Gated: op.Gated,
		}
		s.Launch(kernel, kernel.Grid(op.In.Rows()), result, op.In, op.OutGradient, op.In.Rows())
	}
	return result
}
