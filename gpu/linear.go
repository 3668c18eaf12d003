package gpu

import (
	"cmp"

	"github.com/whisper/whisper/kernels"
)

// Method is a way to multiply. Under one method, a row's result does not depend on
// the other rows or on their number.
type Method int

// The methods. The zero value picks one by the number of rows.
const (
	// Tiled is for many rows. It quantizes each if the weights are Int8.
	Tiled Method = iota + 1
	// Skinny is for a few rows, and runs at the speed of memory.
	Skinny
)

// skinnyRows is the most rows for which Skinny is the faster method.
const skinnyRows = 64

// Linear is Out = Activation(Norm(In) * Weights' + Bias) + Addend.
type Linear struct {
	// In is F16, or F32 under a Norm.
	In   *Tensor
	Norm Norm
	// Weights is [columns][depth], F16 or Int8. Both are multiples of 64.
	Weights *Tensor
	// Bias, which may be nil, has an F32 for each column.
	Bias       *Tensor
	Activation kernels.Activation
	// Addend, which may be nil, is F32 rows that are repeated down the result.
	Addend *Tensor
	// Out is F16 or F32. Nil stands for a new F16 tensor.
	Out *Tensor
	// Accumulate adds the result to what Out holds.
	Accumulate bool
	// Cache, if not nil, takes the last columns as keys and values, and Out has only
	// those before them. Each row goes where its Cursors says, or else each run of
	// rows fills the entry that an Int32 of Entries names.
	Cache, Cursors, Entries *Tensor
	Method                  Method
	// TypicalRows, if not 0, is the number of rows to choose the kernel for. Fewer
	// kernels are then compiled when the actual number varies.
	TypicalRows int
}

// Linear runs the op and returns its Out.
func (s *Stream) Linear(op Linear) *Tensor {
	input := kernels.F16
	if op.Norm.Kind != 0 {
		input = kernels.F32
	}
	if !s.require(op.In.is(input) && op.Weights.is(kernels.F16, kernels.Int8) && op.In.Columns() == op.Weights.Columns(),
		"linear: the input %v is not %v rows that fit the weights %v", op.In, input, op.Weights) || !s.checkNorm(op.Norm, op.In) {
		return op.Out
	}
	epilogue, places := s.planEpilogue(&op)
	if s.err != nil {
		return op.Out
	}
	rows, columns, depth, info := op.In.Rows(), op.Weights.Rows(), op.In.Columns(), s.device.info
	finish := func(in *Tensor, head ...any) []any {
		return append(head, rows, op.Out, in.scalesView(), op.Weights.scalesView(), op.Bias, op.Addend, op.Cache, op.Cache.scalesView(), places)
	}
	if op.Method == Skinny || op.Method == 0 && rows <= skinnyRows {
		kernel := kernels.GEMV{Columns: columns, Depth: depth, Weights: op.Weights.t, Norm: op.Norm.Kind, Epilogue: epilogue}.
			Tiled(info.Tier, cmp.Or(op.TypicalRows, rows), info.Multiprocessors)
		if kernel.Norm != op.Norm.Kind {
			op.In = s.Normalize(s.temporary(scratchRows, kernels.F16, rows, depth), op.In, op.Norm)
		}
		s.Launch(kernel, kernel.Grid(rows), finish(op.In, op.In, op.Weights, op.Norm.Gain, op.Norm.Shift, op.Norm.Epsilon)...)
		return op.Out
	}
	in := op.In
	if in.t != op.Weights.t {
		if in = s.Normalize(s.temporary(scratchRows, op.Weights.t, rows, depth), in, op.Norm); s.err != nil {
			return op.Out
		}
	}
	kernel := kernels.GEMM{Columns: columns, Depth: depth, Type: in.t, Epilogue: epilogue}.Tiled(info.Tier, cmp.Or(op.TypicalRows, rows), info.Multiprocessors)
	inBox, weightsBox := kernel.Boxes()
	s.Launch(kernel, kernel.Grid(info.Tier, rows, info.Multiprocessors), finish(in, s.operand(in, inBox), s.operand(op.Weights, weightsBox))...)
	return op.Out
}

// planEpilogue checks what the op does with its product, and gives it an Out if it needs one.
func (s *Stream) planEpilogue(op *Linear) (e kernels.Epilogue, places *Tensor) {
	rows, columns := op.In.Rows(), op.Weights.Rows()
	e = kernels.Epilogue{Bias: op.Bias != nil, Activation: op.Activation, Accumulate: op.Accumulate, Output: kernels.F16, Cursors: op.Cursors != nil}
	s.require(op.Bias == nil || op.Bias.isMatrix(1, columns, kernels.F32), "linear: the bias %v does not fit the weights %v", op.Bias, op.Weights)
	s.require(op.Out != nil || !op.Accumulate, "linear: there is no output to add to")
	if op.Addend != nil {
		e.AddendRows = op.Addend.Rows()
		s.require(op.Addend.isMatrix(e.AddendRows, columns, kernels.F32), "linear: the addend %v does not fit the weights %v", op.Addend, op.Weights)
	}
	switch {
	case op.Cache == nil:
		s.require(op.Cursors == nil && op.Entries == nil, "linear: cursors and entries need a cache")
	case e.Cursors:
		e.Cache, places = s.cacheShape(op.Cache), op.Cursors
		s.checkCursors(places, op.In)
	default:
		e.Cache, places = s.cacheShape(op.Cache), op.Entries
		s.require(places.is(kernels.Int32) && places.Rows()*places.Columns()*e.Cache.Time >= rows,
			"linear: the entries %v do not place the input %v in the cache %v", places, op.In, op.Cache)
	}
	if columns -= 2 * e.Cache.Heads * kernels.HeadSize; columns == 0 && op.Out == nil {
		return e, places
	}
	s.require(columns > 0, "linear: the weights %v are too few for an output and the cache %v", op.Weights, op.Cache)
	op.Out = s.output(op.Out, kernels.F16, rows, columns)
	if s.require(op.Out.isMatrix(rows, columns, kernels.F16, kernels.F32),
		"linear: the output %v does not fit the input %v and the weights %v", op.Out, op.In, op.Weights) {
		e.Output = op.Out.t
	}
	return e, places
}

// Conv is a one-dimensional convolution with zero padding, followed as in Linear.
// In has a row for each frame. A row of Weights has the channels of each tap in
// turn, then zeros up to a multiple of 64.
type Conv struct {
	Linear
	// Sequences of Frames rows each give Frames/Stride rows. Taps is odd.
	Taps, Frames, Stride int
}

// Conv runs the op and returns its Out.
func (s *Stream) Conv(op Conv) *Tensor {
	if !s.require(op.In.is(kernels.F16) && op.Weights.is(kernels.F16) && op.Taps > 0 && op.Taps%2 == 1 &&
		op.Stride > 0 && op.Frames > 0 && op.Frames%op.Stride == 0 && op.In.Rows()%op.Frames == 0,
		"conv: the weights %v of %d taps cannot take the input %v as sequences of %d frames with stride %d",
		op.Weights, op.Taps, op.In, op.Frames, op.Stride) {
		return op.Out
	}
	unfold, rows := kernels.Unfold{Channels: op.In.Columns(), Taps: op.Taps, Frames: op.Frames, Stride: op.Stride}, op.In.Rows()/op.Stride
	unfolded := s.temporary(scratchRows, kernels.F16, rows, unfold.Depth())
	s.Launch(unfold, unfold.Grid(rows), unfolded, op.In, rows)
	op.In = unfolded
	return s.Linear(op.Linear)
}
