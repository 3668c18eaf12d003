package gpu

import (
	"cmp"

	"github.com/whisper/whisper/kernels"
)

// Method is a way to multiply. Under one method, a row's result does not depend on
// the other rows or on their number.
type Method int

// The methods. The zero value picks one by the weights and the number of rows.
const (
	// Tiled is for many rows. It quantizes each if the weights are Int8 or FP8.
	Tiled Method = iota + 1
	// Skinny is for a few rows, and runs at the speed of memory.
	Skinny
	// Plain multiplies in f32, without tensor cores. F32 weights always take it.
	Plain
	// DP4A is for a few rows and Q4K or Q6K weights. It rounds the input to 8 bits, with a scale for each 32, and multiplies integers.
	DP4A
)

// skinnyRows returns the most rows for which Skinny is the faster method. Weights in a
// block format give it a lead, for Tiled must first widen them.
func skinnyRows(weights *Tensor) int {
	if weights.blocked() {
		return 128
	}
	return 64
}

// Linear is Out = Activation(Norm(In) * Weights' + Bias) + Addend.
type Linear struct {
	// In is F16 or F32. Tensor cores round it to F16, after the Norm. Without a Norm,
	// Tiled also takes it in the type of Int8 or FP8 weights.
	In   *Tensor
	Norm Norm
	// Folded is set by Fold. Such an op takes Tiled, and needs only its Norm's Epsilon.
	Folded bool
	// Weights is [columns][depth]: F16, F32, a block format, Int8, FP8 (which takes Tiled) or Int8Tiles (Skinny). Unless
	// both sizes are multiples of 64, as those of the last three must be, a slower kernel takes the place of Tiled and Skinny.
	Weights *Tensor
	// Bias, which may be nil, has an F32 for each column.
	Bias       *Tensor
	Activation kernels.Activation
	// Gated takes the rows of Weights in pairs, a gate and then an up projection. Out, half
	// as wide, gets Activation(gate) * up. It goes with no Addend, Accumulate or Cache.
	Gated bool
	// Addend, which may be nil, is F32 rows that are repeated down the result.
	Addend *Tensor
	// Out is F16 or F32. Nil stands for a new F16 tensor. Tiled also gives FP8, in the WGMMA
	// tier, if Bound is an F32 that no result's magnitude exceeds: any that does is clipped to it.
	Out, Bound *Tensor
	// Accumulate adds the result to what Out holds.
	Accumulate bool
	// Cache, if not nil, takes the last columns as keys and values, and Out has only
	// those before them. Each row goes where its Cursors says, or else each run of
	// rows fills the entry that an Int32 of Entries names, or without those, the next entry.
	Cache, Cursors, Entries *Tensor
	Method                  Method
	// TypicalRows, if not 0, is the number of rows to choose the kernel for. Fewer
	// kernels are then compiled when the actual number varies.
	TypicalRows int
}

// operandsFit reports whether the input and the weights have types and sizes that can be multiplied.
func (op *Linear) operandsFit() bool {
	in, weights := op.In, op.Weights
	quantized := in.is(kernels.Int8, kernels.FP8) && weights.is(in.t) && !op.Norm.changes()
	return (in.is(kernels.F16, kernels.F32) || quantized) && weights != nil && !weights.is(kernels.Int32, kernels.Uint8) && in.Columns() == weights.Columns()
}

// skinny reports whether an op that can take either method takes Skinny. Some types allow only one.
func (op *Linear) skinny() bool {
	switch {
	case op.Weights.t == kernels.Int8Tiles:
		return true
	case op.Folded, op.In.t.Scaled(), op.Weights.t == kernels.FP8, op.Out.is(kernels.FP8):
		return false
	}
	return op.Method == Skinny || op.Method == 0 && op.In.Rows() <= skinnyRows(op.Weights)
}

// Linear runs the op and returns its Out.
func (s *Stream) Linear(op Linear) *Tensor {
	if !s.require(op.operandsFit(), "linear: the input %v does not fit the weights %v", op.In, op.Weights) || !s.checkNorm(op.Norm, op.In) {
		return op.Out
	}
	epilogue, places := s.planEpilogue(&op, op.Weights.Rows())
	regular := op.Method != Plain && op.Weights.t != kernels.F32 && op.Weights.Rows()%64 == 0 && op.Weights.Columns()%64 == 0
	s.require(!op.Folded || op.In.t == kernels.F16 && op.Weights.t == kernels.F16, "linear: a folded norm needs f16, not %v and %v", op.In, op.Weights)
	if op.Weights.t.Scaled() || op.Folded || op.Out.is(kernels.FP8) {
		s.require(op.Method != Plain, "linear: the method Plain takes no 8-bit types and no folded norm")
		s.require(regular, "linear: with an 8-bit type or a folded norm, the sizes of the weights %v must be multiples of 64", op.Weights)
	}
	s.require(op.Method != DP4A || op.fitsDP4A(), "linear: the method DP4A takes q4_K or q6_K weights in whole blocks, not %v", op.Weights)
	if s.err != nil {
		return op.Out
	}
	if op.takesDP4A(s.device.info.Tier) {
		s.integerLinear(op, epilogue, places)
		return op.Out
	}
	if regular && op.skinny() {
		s.skinnyLinear(op, epilogue, places)
		return op.Out
	}
	if op.Weights.blocked() {
		op.Weights = s.Dequantize(s.temporary(scratchWeights, kernels.F16, op.Weights.shape...), op.Weights)
	}
	switch {
	case s.err != nil:
	case regular:
		s.tiledLinear(op, epilogue, places)
	default:
		s.generalLinear(op, epilogue, places)
	}
	return op.Out
}

// arguments returns those of a kernel with an Epilogue, after its own.
func (op *Linear) arguments(places *Tensor, own ...any) []any {
	return append(own, op.In.Rows(), op.Out, op.In.Scales(), op.Weights.Scales(), op.Bias, op.Addend, op.Cache, op.Cache.Scales(), places,
		op.Out.Scales(), op.Bound)
}

// prepareInput applies the op's norm, gives its input a type, and reports whether the stream is sound.
func (s *Stream) prepareInput(op *Linear, t kernels.Type) bool {
	if op.Norm.changes() || op.In.t != t {
		op.In, op.Norm = s.Normalize(s.temporary(scratchRows, t, op.In.Rows(), op.In.Columns()), op.In, op.Norm), Norm{}
	}
	return s.err == nil
}

// fusedNormDepth is the longest row whose norm fits beside a GEMV in every tier's shared memory.
const fusedNormDepth = 1536

func (s *Stream) skinnyLinear(op Linear, epilogue kernels.Epilogue, places *Tensor) {
	rows, info := op.In.Rows(), s.device.info
	kernel := kernels.GEMV{Columns: op.Weights.Rows(), Depth: op.In.Columns(), Weights: op.Weights.t, Epilogue: epilogue}
	if op.In.t == kernels.F32 && !op.Norm.PerHead && !op.Norm.Precise && !op.Norm.Hadamard && kernel.Depth <= fusedNormDepth {
		kernel.Norm = op.Norm.Kind
	}
	kernel = kernel.Tiled(info.Tier, cmp.Or(op.TypicalRows, rows), info.Multiprocessors)
	if kernel.Norm != 0 || s.prepareInput(&op, kernels.F16) {
		s.Launch(kernel, kernel.Grid(rows), op.arguments(places, op.In, op.Weights, op.Norm.Gain, op.Norm.Shift, op.Norm.Epsilon)...)
	}
}

func (s *Stream) tiledLinear(op Linear, epilogue kernels.Epilogue, places *Tensor) {
	if epilogue.Scaled = op.Folded; op.Folded {
		op.In = op.In.withScales(s.foldedScales(op.In, op.Norm))
	} else if !s.prepareInput(&op, op.Weights.t) {
		return
	}
	rows, info := op.In.Rows(), s.device.info
	kernel := kernels.GEMM{Columns: op.Weights.Rows(), Depth: op.In.Columns(), Type: op.In.t, Epilogue: epilogue}.
		Tiled(info.Tier, cmp.Or(op.TypicalRows, rows), info.Multiprocessors, info.SharedMemory)
	inBox, weightsBox := kernel.Boxes()
	s.Launch(kernel, kernel.Grid(info.Tier, rows, info.Multiprocessors), op.arguments(places, s.operand(op.In, inBox), s.operand(op.Weights, weightsBox))...)
}

func (s *Stream) generalLinear(op Linear, epilogue kernels.Epilogue, places *Tensor) {
	input := op.Weights.t
	if op.Method == Plain {
		input = kernels.F32
	}
	if !op.Norm.changes() || s.prepareInput(&op, input) {
		kernel := batchedGEMM(op.In, op.Weights, op.Method == Plain, epilogue)
		s.Launch(kernel, kernel.Grid(1, op.In.Rows()), op.arguments(places, op.In, op.Weights, op.In.Rows())...)
	}
}

// planEpilogue checks what the op does with its product, and gives it an Out if it needs one.
func (s *Stream) planEpilogue(op *Linear, columns int) (e kernels.Epilogue, places *Tensor) {
	rows := op.In.Rows()
	e = kernels.Epilogue{Bias: op.Bias != nil, Activation: op.Activation, Gated: op.Gated, Accumulate: op.Accumulate, Output: kernels.F16, Cursors: op.Cursors != nil}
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
	case op.Entries == nil:
		e.Cache, e.InOrder = s.cacheShape(op.Cache), true
		s.require(op.Cache.Rows() >= rows*2*e.Cache.Heads, "linear: the cache %v has too few entries for the input %v", op.Cache, op.In)
	default:
		e.Cache, places = s.cacheShape(op.Cache), op.Entries
		s.require(places.is(kernels.Int32) && places.Rows()*places.Columns()*e.Cache.Time >= rows,
			"linear: the entries %v do not place the input %v in the cache %v", places, op.In, op.Cache)
	}
	if columns -= 2 * e.Cache.Heads * kernels.HeadSize; columns == 0 && op.Out == nil {
		return e, places
	}
	s.require(columns > 0, "linear: the product of %v has too few columns for an output and the cache %v", op.In, op.Cache)
	if op.Gated {
		columns /= 2
	}
	op.Out = s.output(op.Out, kernels.F16, rows, columns)
	if s.checkFP8("linear", op.Out, op.Bound) && s.require(op.Out.isMatrix(rows, columns, kernels.F16, kernels.F32, kernels.FP8),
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
