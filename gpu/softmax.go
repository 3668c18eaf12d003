package gpu

import "github.com/whisper/whisper/kernels"

// Softmax takes the softmax of each row of scale * in. The scale is above 0, and both
// tensors are F16 or F32. Out may be in, and nil stands for a new tensor like it.
func (s *Stream) Softmax(out, in *Tensor, scale float32) *Tensor {
	if !s.require(in.floats() && scale > 0, "softmax: cannot take %v times %g", in, scale) {
		return out
	}
	out = s.output(out, in.t, in.shape...)
	if s.require(out.isMatrix(in.Rows(), in.Columns(), kernels.F16, kernels.F32), "softmax: the output %v does not fit the input %v", out, in) {
		kernel := kernels.Softmax{Width: in.Columns(), Input: in.t, Output: out.t}
		s.Launch(kernel, kernel.Grid(in.Rows()), out, in, scale, in.Rows())
	}
	return out
}

// Argmax finds the column of each row's greatest element, and of equal ones the first.
// Out is an Int32 for each row, and nil stands for a new tensor.
func (s *Stream) Argmax(out, in *Tensor) *Tensor {
	if !s.require(in.floats(), "argmax: the input is %v, not under 2^31 of f16 or f32", in) {
		return out
	}
	out = s.output(out, kernels.Int32, in.Rows())
	if s.require(out.is(kernels.Int32) && product(out.shape) == in.Rows(), "argmax: the output %v does not fit the input %v", out, in) {
		kernel := kernels.Argmax{Width: in.Columns(), Input: in.t}
		s.Launch(kernel, kernel.Grid(in.Rows()), out, in, in.Rows())
	}
	return out
}
