package gpu

import (
	"slices"

	"github.com/whisper/whisper/kernels"
)

// MatMul multiplies pairs of F16 or F32 matrices of any size. Dimensions before the
// last two are the batch.
type MatMul struct {
	// Left is [batch][rows][depth], and Right [batch][depth][columns].
	Left, Right *Tensor
	// Transposed has Right as [batch][columns][depth].
	Transposed bool
	// Plain keeps two F16 operands off the tensor cores, as an F32 one always does.
	Plain bool
	// Out is [batch][rows][columns]. Nil stands for a new tensor of Left's type.
	Out *Tensor
}

// MatMul runs the op and returns its Out.
func (s *Stream) MatMul(op MatMul) *Tensor {
	const misfit = "matmul: the left operand %v does not fit the right %v"
	if !s.require(op.Left.floats() && op.Right.floats() && len(op.Left.shape) > 1 && len(op.Left.shape) == len(op.Right.shape), misfit, op.Left, op.Right) {
		return op.Out
	}
	last := len(op.Left.shape) - 1
	batch, height, depth, columns := op.Left.shape[:last-1], op.Left.shape[last-1], op.Right.shape[last-1], op.Right.shape[last]
	if op.Transposed {
		depth, columns = columns, depth
	}
	s.require(depth == op.Left.Columns() && slices.Equal(batch, op.Right.shape[:last-1]), misfit, op.Left, op.Right)
	out := s.output(op.Out, op.Left.t, op.Left.resized(columns)...)
	if s.require(out.isMatrix(op.Left.Rows(), columns, kernels.F16, kernels.F32), "matmul: the output %v does not fit %v times %v", out, op.Left, op.Right) {
		kernel := batchedGEMM(op.Left, op.Right, op.Plain, kernels.Epilogue{Output: out.t})
		kernel.Columns, kernel.RightByRows = columns, !op.Transposed
		linear := Linear{In: op.Left, Out: out}
		s.Launch(kernel, kernel.Grid(product(batch), height), linear.arguments(nil, op.Left, op.Right, height)...)
	}
	return out
}

func batchedGEMM(left, right *Tensor, plain bool, epilogue kernels.Epilogue) kernels.BatchedGEMM {
	return kernels.BatchedGEMM{
		Columns: right.Rows(), Depth: left.Columns(), Left: left.t, Right: right.t, Epilogue: epilogue,
		TensorCores: !plain && left.t == kernels.F16 && right.t == kernels.F16,
	}
}
