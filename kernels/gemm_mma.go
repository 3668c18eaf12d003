package kernels

import (
	"slices"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

const stageParts = stageBytes / productBytes

// ampereGEMM is a block that copies stages with cp.async, and reads each part of a
// stage into registers while it multiplies the part before.
type ampereGEMM struct {
	GEMM
	k      *ptx.Kernel
	stages ptx.Pointer
	copier tileCopy
	// sources are what the thread copies: a run of each operand, or in a Shallow stage of one.
	sources []ampereSource
	// top and left are the warp's corner in the tile. It has 64 columns of each strip.
	top, left ptx.Value
	strips    [][]ptx.Value
}

// ampereSource is the thread's address in an operand's tile, its byte in a stage's row, and the rows that exist.
type ampereSource struct {
	at              ptx.Pointer
	offset, present ptx.Value
}

// ampereStages of 32 KiB, or Shallow ones of half that, fit the 99 KiB of the tier's smallest cards.
const ampereStages = 3

// depthParts is how many products of each strip a stage holds.
func (g GEMM) depthParts() int {
	if g.tiling.Shallow {
		return stageParts / 2
	}
	return stageParts
}

func (g GEMM) ampereStage() int { return 2 * tileRows * g.depthParts() * productBytes }

func (g GEMM) emitMMA(k *ptx.Kernel) {
	in, weights := k.Pointer(), k.Pointer()
	out := g.Epilogue.declare(k, g.Columns, g.Type, g.Type)
	row, column := g.corner(k.Block(ptx.X))
	warp, height := k.Warp(), 2*tileRows*ptx.WarpSize/k.Threads()
	a := ampereGEMM{
		GEMM: g, k: k, stages: k.Shared(ampereStages * g.ampereStage()), copier: newTileCopy(k),
		top: warp.Div(2).Mul(height), left: warp.Rem(2).Mul(HeadSize),
	}
	offset := a.copier.piece.Mul(16).Rem(g.depthParts() * productBytes)
	source := func(operand ptx.Pointer, first, rows ptx.Value) ampereSource {
		return ampereSource{operand.At(first.Add(a.copier.row), g.rowBytes()).At(offset, 1), offset, rows.Sub(first)}
	}
	left, right := source(in, row, out.rows), source(weights, column, k.Var(ptx.U32, g.Columns))
	if g.Columns%tileRows == 0 {
		right.present = k.Var(ptx.U32, tileRows)
	}
	if a.sources = []ampereSource{left, right}; g.tiling.Shallow {
		isLeft := a.copier.piece.Lt(stageBytes / 16 / 2)
		a.sources = []ampereSource{{left.at.Where(isLeft, right.at), offset, left.present.Where(isLeft, right.present)}}
	}
	for range height / stripRows {
		a.strips = append(a.strips, k.Vars(g.sumType(), headSums, 0))
	}
	out.prefetch(column.Add(a.left))
	a.multiply()
	out.storeTall(row.Add(a.top), column.Add(a.left), a.strips)
}

// copies returns the thread's copies for a step. Past the operands' depth they write zeros.
func (a ampereGEMM) copies(stage, step ptx.Value) (all []func()) {
	depth := step.Mul(a.depthParts() * productBytes)
	for i, source := range a.sources {
		to := a.stages.At(stage, a.ampereStage()).Plus(i * tileRows * stageBytes)
		present := source.present.Where(depth.Add(source.offset).Lt(a.rowBytes()), 0)
		all = append(all, a.copier.passes(to, source.at.At(depth, 1), a.rowBytes(), tileRows, present)...)
	}
	return all
}

// operands reads a part of a stage: four words for each strip, then two for each eight columns.
func (a ampereGEMM) operands(stage ptx.Value, part int) (words []ptx.Value) {
	base := a.stages.At(stage, a.ampereStage())
	left := base.At(leftOffset(a.k, a.top, part), 1)
	right := base.Plus(tileRows*stageBytes).At(rightOffset(a.k, a.left, part), 1)
	if a.tiling.Shallow {
		right = base.At(rightOffset(a.k, a.left, a.depthParts()+part), 1)
	}
	for i := range a.strips {
		words = append(words, left.Plus(i*stripRows*stageBytes).LoadMatrices(false)...)
	}
	for first := 0; first < HeadSize; first += 16 {
		words = append(words, right.Plus(first*stageBytes).LoadMatrices(false)...)
	}
	return words
}

func (a ampereGEMM) multiply() {
	k, parts := a.k, a.depthParts()
	for i := range ampereStages - 1 {
		runAll(a.copies(k.Var(ptx.U32, i), k.Var(ptx.U32, i)))
		k.CommitCopies()
	}
	k.AwaitCopies(ampereStages - 2)
	k.Barrier()
	reading, writing := k.Var(ptx.U32, 0), k.Var(ptx.U32, ampereStages-1)
	carried := a.operands(reading, 0)
	k.For(0, quant.CeilDiv(a.rowBytes(), parts*productBytes), 1, func(step ptx.Value) {
		copies := a.copies(writing, step.Add(ampereStages-1))
		shares := slices.Collect(slices.Chunk(copies, quant.CeilDiv(len(copies), parts-1)))
		words := carried
		for part := range parts {
			if part == parts-1 {
				k.CommitCopies()
				k.AwaitCopies(ampereStages - 2)
				k.Barrier()
				writing.Set(reading)
				reading.Set(reading.Add(1).Where(reading.Lt(ampereStages-1), 0))
			}
			next := a.operands(reading, (part+1)%parts)
			if part < len(shares) {
				runAll(shares[part])
			}
			right := words[4*len(a.strips):]
			for tile := range HeadSize / 8 {
				for i, sums := range a.strips {
					k.MMA(sums[4*tile:][:4], words[4*i:][:4], right[2*tile:][:2])
				}
			}
			words = next
		}
		setAll(carried, words)
	})
	k.AwaitCopies(0)
}
