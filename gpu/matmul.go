package gpu

import (
	"slices"

	"github.com/whisper/whisper/kernels"
)

// MatMul multiplies pairs of F16 or F32 matrices of any size. Dimensions before the
// last two are the batch. It is fastest on F16 whose sizes are multiples of 8.
type MatMul struct {
	// Left is [batch][rows][depth], and Right [batch][depth][columns].
	Left, Right *Tensor
	// LeftTransposed has Left as [batch][depth][rows], and Transposed has Right as [batch][columns][depth].
	LeftTransposed, Transposed bool
	// Plain keeps two F16 operands off the tensor cores, as an F32 one always does.
	Plain bool
	// Out is [batch][rows][columns]. Nil stands for a new tensor of Left's type.
	Out *Tensor
	// Accumulate adds the result to what Out holds.
	Accumulate bool
}

// matrixProduct is a MatMul with its sizes.
type matrixProduct struct {
	MatMul
	batch, rows, columns, depth int
}

// sides returns a tensor's last two dimensions, swapped or not.
func (t *Tensor) sides(swapped bool) (int, int) {
	if swapped {
		return t.Columns(), t.shape[len(t.shape)-2]
	}
	return t.shape[len(t.shape)-2], t.Columns()
}

// MatMul runs the op and returns its Out.
func (s *Stream) MatMul(op MatMul) *Tensor {
	const misfit = "matmul: the left operand %v does not fit the right %v"
	if !s.require(op.Left.floats() && op.Right.floats() && len(op.Left.shape) > 1 && len(op.Left.shape) == len(op.Right.shape), misfit, op.Left, op.Right) {
		return op.Out
	}
	batch := op.Left.shape[:len(op.Left.shape)-2]
	rows, depth := op.Left.sides(op.LeftTransposed)
	rightDepth, columns := op.Right.sides(op.Transposed)
	s.require(depth == rightDepth && slices.Equal(batch, op.Right.shape[:len(batch)]), misfit, op.Left, op.Right)
	s.require(op.Out != nil || !op.Accumulate, "matmul: there is no output to add to")
	op.Out = s.output(op.Out, op.Left.t, append(slices.Clone(batch), rows, columns)...)
	p, info := matrixProduct{op, product(batch), rows, columns, depth}, s.device.info
	if !s.require(op.Out.isMatrix(p.batch*rows, columns, kernels.F16, kernels.F32), "matmul: the output %v does not fit %v times %v", op.Out, op.Left, op.Right) {
		return op.Out
	}
	const tile = 128
	switch halves := !op.Plain && op.Left.t == kernels.F16 && op.Right.t == kernels.F16; {
	case halves && columns%64 == 0 && depth%64 == 0 && min(rows, columns, depth) >= 2*tile && rows*columns >= tile*tile*info.Multiprocessors:
		s.largeMatMul(p)
	case halves && (op.Left.Columns()|op.Right.Columns()|columns)%8 == 0 && (info.Tier != kernels.WMMA || op.LeftTransposed):
		s.squareMatMul(p)
	default:
		s.generalMatMul(p)
	}
	return op.Out
}

// byLines returns an operand as [batch*lines][depth]. One that is the other way round is transposed in scratch memory.
func (s *Stream) byLines(use scratchUse, t *Tensor, transposed bool, batch, lines, depth int) *Tensor {
	if transposed {
		t = s.Transpose(s.temporary(use, t.t, batch, lines, depth), t.View(0, t.t, batch, depth, lines), 1)
	}
	return t
}

// largeMatMul gives each pair, which fills the card, to the GEMM of Linear.
func (s *Stream) largeMatMul(p matrixProduct) {
	left := s.byLines(scratchRows, p.Left, p.LeftTransposed, p.batch, p.rows, p.depth)
	right := s.byLines(scratchWeights, p.Right, !p.Transposed, p.batch, p.columns, p.depth)
	// A product that started early would read the right operand before it is written.
	defer s.SetOverlap(s.overlap)
	s.SetOverlap(false)
	for i := 0; i < p.batch && s.err == nil; i++ {
		s.Linear(Linear{
			In: left.Slice(i*p.rows, (i+1)*p.rows), Weights: right.Slice(i*p.columns, (i+1)*p.columns),
			Out: p.Out.Slice(i*p.rows, (i+1)*p.rows), Accumulate: p.Accumulate, Method: Tiled,
		})
	}
}

// squareMatMul splits a deep sum among blocks if the result has too few tiles for the card.
func (s *Stream) squareMatMul(p matrixProduct) {
	info, out := s.device.info, p.Out
	kernel, parts := kernels.MatMul{LeftTransposed: p.LeftTransposed, RightTransposed: p.Transposed, Output: out.t, Accumulate: p.Accumulate}.
		Tiled(info.Tier, p.batch, p.rows, p.columns, p.depth, info.Multiprocessors)
	if parts > 1 {
		out, kernel.Output, kernel.Accumulate = s.temporary(scratchPartials, kernels.F32, parts, p.batch*p.rows*p.columns), kernels.F32, false
	}
	s.Launch(kernel, kernel.Grid(p.batch, p.rows, p.columns, parts), out, p.Left, p.Right, p.rows, p.columns, p.depth)
	if parts > 1 && s.err == nil {
		s.sumRows(p.Out, out, p.Accumulate)
	}
}

// sumRows sets or increases out by the sum of the rows of in.
func (s *Stream) sumRows(out, in *Tensor, accumulate bool) {
	kernel := kernels.SumParts{Input: in.t, Output: out.t, Accumulate: accumulate, Run: min(4, in.Columns()&-in.Columns())}
	s.Launch(kernel, kernel.Grid(in.Columns()), out, in, in.Rows(), in.Columns())
}

func (s *Stream) generalMatMul(p matrixProduct) {
	if left := s.byLines(scratchRows, p.Left, p.LeftTransposed, p.batch, p.rows, p.depth); s.err == nil {
		kernel := batchedGEMM(left, p.Right, p.Plain, kernels.Epilogue{Output: p.Out.t, Accumulate: p.Accumulate})
		kernel.Columns, kernel.RightByRows = p.columns, !p.Transposed
		linear := Linear{In: left, Out: p.Out}
		s.Launch(kernel, kernel.Grid(p.batch, p.rows), linear.arguments(nil, left, p.Right, p.rows)...)
	}
}

// MatMulBackward takes the gradient of a MatMul's result to those of its operands. A Linear's
// product is the MatMul of In and Weights, Transposed.
type MatMulBackward struct {
	// MatMul is the forward op. Its Out and Accumulate are not read.
	MatMul
	// OutGradient is [batch][rows][columns].
	OutGradient *Tensor
	// LeftGradient and RightGradient have their operands' shapes, and BiasGradient an element for each
	// column. Each is F16 or F32, and is added to. Those that are nil are not computed.
	LeftGradient, RightGradient, BiasGradient *Tensor
}

// MatMulBackward runs the op.
func (s *Stream) MatMulBackward(op MatMulBackward) {
	gradient := op.OutGradient
	if !s.require(gradient.floats(), "matmul backward: the output's gradient is %v, not under 2^31 of f16 or f32", gradient) {
		return
	}
	// An operand that is stored transposed gets the transpose of its gradient.
	add := func(to *Tensor, product MatMul, transposed bool) {
		if transposed {
			product = MatMul{Left: product.Right, Right: product.Left, LeftTransposed: !product.Transposed, Transposed: !product.LeftTransposed}
		}
		if product.Out, product.Plain, product.Accumulate = to, op.Plain, true; to != nil {
			s.MatMul(product)
		}
	}
	add(op.LeftGradient, MatMul{Left: gradient, Right: op.Right, Transposed: !op.Transposed}, op.LeftTransposed)
	add(op.RightGradient, MatMul{Left: op.Left, LeftTransposed: !op.LeftTransposed, Right: gradient}, op.Transposed)
	if op.BiasGradient != nil && s.require(op.BiasGradient.isMatrix(1, gradient.Columns(), kernels.F16, kernels.F32),
		"matmul backward: the bias's gradient %v does not fit the output's %v", op.BiasGradient, gradient) {
		s.sumRows(op.BiasGradient, gradient, true)
	}
}

func batchedGEMM(left, right *Tensor, plain bool, epilogue kernels.Epilogue) kernels.BatchedGEMM {
	return kernels.BatchedGEMM{
		Columns: right.Rows(), Depth: left.Columns(), Left: left.t, Right: right.t, Epilogue: epilogue,
		TensorCores: !plain && left.t == kernels.F16 && right.t == kernels.F16,
	}
}
