package gpu

import "github.com/whisper/whisper/kernels"

// Norm is a norm's weights. The zero value leaves rows as they are.
type Norm struct {
	Kind kernels.NormKind
	// Gain and Shift are F32, with an element for each column.
	Gain, Shift *Tensor
	Epsilon     float32
}

func (s *Stream) checkNorm(norm Norm, in *Tensor) bool {
	return s.require(norm.Kind == 0 || norm.Gain.isMatrix(1, in.Columns(), kernels.F32) && norm.Shift.isMatrix(1, in.Columns(), kernels.F32),
		"norm: the gain %v and shift %v do not fit the input %v", norm.Gain, norm.Shift, in)
}

// Normalize applies a norm to each row of an F16 or F32 matrix, and converts it to
// out's type, which may also be Int8. A nil out stands for a new F16 tensor.
func (s *Stream) Normalize(out, in *Tensor, norm Norm) *Tensor {
	if !s.require(in.is(kernels.F16, kernels.F32), "norm: the input is %v, not f16 or f32", in) || !s.checkNorm(norm, in) {
		return out
	}
	out = s.output(out, kernels.F16, in.shape...)
	if s.require(out.isMatrix(in.Rows(), in.Columns(), kernels.F16, kernels.F32, kernels.Int8), "norm: the output %v does not fit the input %v", out, in) {
		kernel := kernels.Norm{Kind: norm.Kind, Width: in.Columns(), Input: in.t, Output: out.t}
		s.Launch(kernel, kernel.Grid(in.Rows()), out, out.scalesView(), in, norm.Gain, norm.Shift, norm.Epsilon, in.Rows())
	}
	return out
}
