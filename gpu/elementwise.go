package gpu

import (
	"cmp"
	"math"
	"slices"

	"github.com/whisper/whisper/kernels"
)

// Elementwise is Out = Activation(Scale * In) * Factor + Addend. Each tensor is F16
// or F32. Out may be one of the operands, unless it is Gated.
type Elementwise struct {
	In *Tensor
	// Scale is 1 if it is left 0.
	Scale      float32
	Activation kernels.Activation
	// Gated takes the second half of each row of In as the Factor: SwiGLU, under SiLU.
	Gated bool
	// Factor and Addend may be nil. Each has the size of Out, or is one row for all.
	Factor, Addend *Tensor
	// Out is In's size, or under Gated half as wide. Nil stands for a new tensor of In's type.
	Out *Tensor
}

// floats reports whether the tensor is F16 or F32, and small enough for 32-bit indexes.
func (t *Tensor) floats() bool {
	return t.is(kernels.F16, kernels.F32) && t.Rows()*t.Columns() <= math.MaxInt32
}

// resized returns the tensor's shape with another last dimension.
func (t *Tensor) resized(columns int) []int {
	return append(slices.Clone(t.shape[:len(t.shape)-1]), columns)
}

// Elementwise runs the op and returns its Out.
func (s *Stream) Elementwise(op Elementwise) *Tensor {
	if !s.require(op.In.floats(), "elementwise: the input is %v, not under 2^31 of f16 or f32", op.In) {
		return op.Out
	}
	rows, width := op.In.Rows(), op.In.Columns()
	if op.Gated {
		s.require(width%2 == 0 && op.Factor == nil, "elementwise: a gate needs two halves of the input %v, and no factor", op.In)
		width /= 2
	}
	term := func(name string, t *Tensor) kernels.Term {
		if t == nil || !s.require(t.floats() && t.Columns() == width && (t.Rows() == rows || t.Rows() == 1),
			"elementwise: the %s %v does not fit the input %v", name, t, op.In) {
			return kernels.Term{}
		}
		return kernels.Term{Type: t.t, OneRow: t.Rows() != rows}
	}
	kernel := kernels.Elementwise{
		Width: width, Input: op.In.t, Activation: op.Activation, Gated: op.Gated,
		Factor: term("factor", op.Factor), Addend: term("addend", op.Addend),
	}
	out := s.output(op.Out, op.In.t, op.In.resized(width)...)
	if s.require(out.isMatrix(rows, width, kernels.F16, kernels.F32), "elementwise: the output %v does not fit the input %v", out, op.In) {
		kernel.Output = out.t
		s.Launch(kernel, kernel.Grid(rows), out, op.In, op.Factor, op.Addend, cmp.Or(op.Scale, 1), rows)
	}
	return out
}

// Copy sets out to in, whose type and size it has. A nil out stands for a new tensor.
func (s *Stream) Copy(out, in *Tensor) *Tensor {
	if !s.require(in != nil && in.device == s.device, "copy: the input %v is not on this device", in) {
		return out
	}
	out = s.output(out, in.t, in.shape...)
	if s.require(out.isMatrix(in.Rows(), in.Columns(), in.t) && out.device == s.device, "copy: the output %v does not fit the input %v", out, in) {
		s.enqueue(task{run: func() error { return s.device.context.Copy(s.handle, out.data, in.data, in.Bytes()) }})
		if in.scales != 0 {
			s.Copy(out.Scales(), in.Scales())
		}
	}
	return out
}

// Transpose swaps the dimensions axis and axis+1 of an F16, F32 or Int32 tensor. So axis
// 0 turns interleaved heads, [time][heads][size], into head-first ones, and back. Out
// is other memory, and nil stands for a new tensor.
func (s *Stream) Transpose(out, in *Tensor, axis int) *Tensor {
	if !s.require(in.is(kernels.F16, kernels.F32, kernels.Int32) && in.Bytes() <= math.MaxUint32 && axis >= 0 && axis+1 < len(in.shape),
		"transpose: cannot swap the axes %d and %d of %v", axis, axis+1, in) {
		return out
	}
	batch, rows, columns := product(in.shape[:axis]), in.shape[axis], in.shape[axis+1]
	shape := slices.Replace(in.Shape(), axis, axis+2, columns, rows)
	out = s.output(out, in.t, shape...)
	if s.require(out.is(in.t) && slices.Equal(out.shape, shape) && out.data != in.data, "transpose: the output %v cannot take the input %v", out, in) {
		kernel := kernels.Transpose{CellBytes: in.t.Bytes(product(in.shape[axis+2:]))}
		s.Launch(kernel, kernel.Grid(batch, rows, columns), out, in, rows, columns, batch)
	}
	return out
}
