package gpu

import (
	"cmp"

	"github.com/whisper/whisper/kernels"
)

func (op *Linear) fitsDP4A() bool {
	const block = 256
	return op.Weights.is(kernels.Q4K, kernels.Q6K) && op.Weights.Columns()%block == 0
}

// takesDP4A reports whether the op asks for that method, or asks for none and BenchmarkDP4A finds it faster
// than Skinny. Small weights do not repay its second kernel, and tensor cores take eight rows at the price of one.
func (op *Linear) takesDP4A(tier kernels.Tier) bool {
	const fewestWeights = 1 << 22
	if op.Method != 0 {
		return op.Method == DP4A
	}
	return op.fitsDP4A() && op.skinny() && product(op.Weights.shape) >= fewestWeights && (tier == kernels.WMMA || op.In.Rows() <= 2)
}

func (s *Stream) integerLinear(op Linear, epilogue kernels.Epilogue, places *Tensor) {
	if !s.prepareInput(&op, op.In.t) {
		return
	}
	rows, depth := op.In.Rows(), op.In.Columns()
	round, chunks := kernels.RoundChunks{Input: op.In.t}, rows*depth/32
	rounded := s.temporary(scratchCodes, kernels.Int32, chunks, kernels.ChunkWords)
	s.Launch(round, round.Grid(chunks), rounded, op.In, chunks)
	kernel := kernels.DP4A{Columns: op.Weights.Rows(), Depth: depth, Weights: op.Weights.t, Epilogue: epilogue}.
		Tiled(cmp.Or(op.TypicalRows, rows), s.device.info.Multiprocessors)
	s.launchBehind(kernel, kernel.Grid(rows), op.arguments(places, rounded, op.Weights, depth/32)...)
}
