package gpu

import "github.com/whisper/whisper/kernels"

// Norm is a norm's weights. The zero value leaves rows as they are.
type Norm struct {
	Kind kernels.NormKind
	// Gain, and a LayerNorm's Shift, are F32, with an element for each column.
	Gain, Shift *Tensor
	Epsilon     float32
	// PerHead normalises each run of as many columns as Gain has.
	PerHead bool
	// Precise compensates the sums' rounding, and refines the inverse square root.
	Precise bool
	// Hadamard ends with an orthogonal transform of each 64 columns, which spreads
	// outliers so that Int8 loses less. A product stays the same if its weights went through it too.
	Hadamard bool
}

// changes reports whether the norm does anything.
func (n Norm) changes() bool { return n.Kind != 0 || n.Hadamard }

// width returns how many elements of a row are normalised together.
func (n Norm) width(in *Tensor) int {
	if n.PerHead && n.Gain != nil {
		return n.Gain.Columns()
	}
	return in.Columns()
}

func (s *Stream) checkNorm(norm Norm, in *Tensor) bool {
	width := norm.width(in)
	shifted := norm.Shift.isMatrix(1, width, kernels.F32)
	if norm.Kind == kernels.RMSNorm {
		shifted = norm.Shift == nil
	}
	return s.require(norm.Kind == 0 && !norm.PerHead || in.Columns()%width == 0 && norm.Gain.isMatrix(1, width, kernels.F32) && shifted,
		"norm: the gain %v and shift %v do not fit the input %v", norm.Gain, norm.Shift, in)
}

// Normalize applies a norm to each row of an F16 or F32 matrix, and converts it to
// out's type, which may also be Int8, Int8Tiles or FP8. A nil out stands for a new F16 tensor.
func (s *Stream) Normalize(out, in *Tensor, norm Norm) *Tensor {
	return s.AddNormalize(out, in, nil, norm)
}

// AddNormalize adds an F16 or F32 addend to in, in place, and then is Normalize. It
// is one kernel, which reads each once.
func (s *Stream) AddNormalize(out, in, addend *Tensor, norm Norm) *Tensor {
	if !s.require(in.is(kernels.F16, kernels.F32), "norm: the input is %v, not f16 or f32", in) || !s.checkNorm(norm, in) {
		return out
	}
	kernel := kernels.Norm{Kind: norm.Kind, Width: norm.width(in), Input: in.t, Precise: norm.Precise, Hadamard: norm.Hadamard}
	if addend != nil {
		kernel.Addend = addend.t
		s.require(addend.isMatrix(in.Rows(), in.Columns(), kernels.F16, kernels.F32), "norm: the addend %v does not fit the input %v", addend, in)
	}
	out = s.output(out, kernels.F16, in.shape...)
	if s.require(out.isMatrix(in.Rows(), in.Columns(), kernels.F16, kernels.F32, kernels.Int8, kernels.Int8Tiles, kernels.FP8) && (!out.t.Scaled() || !norm.PerHead),
		"norm: the output %v does not fit the input %v", out, in) {
		s.require(out.t != kernels.FP8 || s.device.info.Tier == kernels.WGMMA, "norm: fp8 needs the wgmma tier, and the card runs %v", s.device.info.Tier)
		kernel.Output = out.t
		rows := product(in.shape) / kernel.Width
		s.Launch(kernel, kernel.Grid(rows), out, out.Scales(), in, addend, norm.Gain, norm.Shift, norm.Epsilon, rows)
	}
	return out
}

// checkNormed checks an op whose F16 weights, with a bias, follow a layer norm.
func (s *Stream) checkNormed(name string, op Linear) bool {
	return s.require(op.Norm.Kind == kernels.LayerNorm && !op.Norm.PerHead, "%s: the op has no layer norm of whole rows", name) &&
		s.require(op.Weights.is(kernels.F16) && op.Bias.isMatrix(1, op.Weights.Rows(), kernels.F32),
			"%s: the weights %v are not f16 with an f32 bias, which is %v", name, op.Weights, op.Bias) && s.checkNorm(op.Norm, op.Weights)
}

// Bound raises an F32, which starts as 0, to a magnitude that no result of an op exceeds, whatever its input. Several
// ops may raise one bound. Each has a LayerNorm, F16 Weights and a Bias, and no gate, Addend or accumulation.
// The bound also holds after attention over the results.
func (s *Stream) Bound(bound *Tensor, op Linear) {
	s.require(!op.Gated && op.Addend == nil && !op.Accumulate && !op.Folded, "bound: the op has a gate, an addend, accumulation or a folded norm")
	if s.checkNormed("bound", op) && s.require(bound.isMatrix(1, 1, kernels.F32), "bound: %v is not one f32", bound) {
		kernel := kernels.Bound{Depth: op.Weights.Columns()}
		s.Launch(kernel, kernel.Grid(op.Weights.Rows()), op.Weights, op.Bias, op.Norm.Gain, op.Norm.Shift, op.Weights.Rows(), bound)
	}
}

// Fold moves an op's LayerNorm into its F16 Weights and its Bias, in place, and returns the op that gives the same
// result with them. That one takes an F16 input, which it need not write again. The weights serve no other op.
func (s *Stream) Fold(op Linear) Linear {
	if s.require(!op.Folded, "fold: the op is folded already") && s.checkNormed("fold", op) {
		kernel := kernels.Fold{Depth: op.Weights.Columns()}
		s.Launch(kernel, kernel.Grid(op.Weights.Rows()), op.Weights, op.Bias, op.Norm.Gain, op.Norm.Shift, op.Weights.Rows())
	}
	op.Folded = true
	return op
}

// foldedScales returns the factor that a folded layer norm leaves for each row.
func (s *Stream) foldedScales(in *Tensor, norm Norm) *Tensor {
	rows, kernel := in.Rows(), kernels.Norm{Kind: kernels.LayerNorm, Width: in.Columns(), Input: in.t, Output: kernels.F32, Precise: norm.Precise, Folded: true}
	scales := s.temporary(scratchRows, kernels.F32, rows)
	s.Launch(kernel, kernel.Grid(rows), nil, scales, in, nil, nil, nil, norm.Epsilon, rows)
	return scales
}

// checkFP8 checks an op's output, if it is FP8.
func (s *Stream) checkFP8(name string, out, bound *Tensor) bool {
	return !out.is(kernels.FP8) ||
		s.require(s.device.info.Tier == kernels.WGMMA, "%s: fp8 needs the wgmma tier, and the card runs %v", name, s.device.info.Tier) &&
			s.require(bound.isMatrix(1, 1, kernels.F32), "%s: an fp8 output needs a Bound of one f32, not %v", name, bound)
}
