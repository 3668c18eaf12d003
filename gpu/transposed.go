package gpu

import (
	"cmp"

	"github.com/whisper/whisper/kernels"
)

// LinearTransposed is Linear with Weights as [depth][columns]: F16, F32 or in a block format. Given the gradient of a
// Linear's result and the same weights, it gives that of its input. Unless it is Skinny, and the tier at least MMA,
// it first writes the weights' transpose to scratch memory.
func (s *Stream) LinearTransposed(op Linear) *Tensor {
	weights := op.Weights
	if !s.require(op.In.is(kernels.F16, kernels.F32) && (weights.is(kernels.F16, kernels.F32) || weights.blocked()) && op.In.Columns() == weights.Rows(),
		"transposed linear: the input %v does not fit the weights %v", op.In, weights) ||
		!s.require(!op.Folded, "transposed linear: the op has a folded norm") || !s.checkNorm(op.Norm, op.In) {
		return op.Out
	}
	depth, columns := weights.Rows(), weights.Columns()
	tiles := weights.t != kernels.F32 && depth%kernels.TileRows == 0 && columns%32 == 0
	if tiles && depth%32 == 0 && op.skinny() && s.device.info.Tier >= kernels.MMA {
		return s.skinnyTransposed(op)
	}
	if tiles {
		kernel := kernels.TransposeWeights{Type: weights.t, Rows: depth, Columns: columns}
		op.Weights = s.temporary(scratchWeights, kernels.F16, columns, depth)
		s.Launch(kernel, kernel.Grid(), op.Weights, weights)
	} else {
		op.Weights = s.Transpose(s.temporary(scratchWeights, weights.t, columns, depth), weights.Slice(0, depth), 0)
	}
	// A product that started early would read the weights before they are written.
	defer s.SetOverlap(s.overlap)
	s.SetOverlap(false)
	return s.Linear(op)
}

func (s *Stream) skinnyTransposed(op Linear) *Tensor {
	epilogue, places := s.planEpilogue(&op, op.Weights.Columns())
	if s.prepareInput(&op, kernels.F16) {
		kernel := kernels.TransposedGEMV{Columns: op.Weights.Columns(), Depth: op.Weights.Rows(), Weights: op.Weights.t, Rows: 8, Epilogue: epilogue}
		for kernel.Rows < min(cmp.Or(op.TypicalRows, op.In.Rows()), 32) {
			kernel.Rows *= 2
		}
		s.Launch(kernel, kernel.Grid(op.In.Rows()), op.arguments(places, op.In, op.Weights)...)
	}
	return op.Out
}
