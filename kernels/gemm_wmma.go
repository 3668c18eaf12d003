package kernels

import "github.com/whisper/whisper/kernels/ptx"

const (
	// fragmentSize is the side of a WMMA tile, and fragmentSums a lane's share of one.
	fragmentSize = 16
	fragmentSums = 8
	// voltaDepth is the depth of a stage, and voltaStride the elements from row to row
	// in it, padded against bank conflicts.
	voltaDepth  = 32
	voltaStride = voltaDepth + 8
	voltaTile   = tileRows * voltaStride * 2
	// spillStride is the elements from row to row when WMMA's sums pass through shared memory.
	spillStride = HeadSize + 4
	spillBytes  = stripRows * spillStride * 4
)

// fragmentStrip is 16 rows and HeadSize columns of WMMA's sums.
type fragmentStrip [HeadSize / fragmentSize][]ptx.Value

func newFragmentStrip(k *ptx.Kernel) (strip fragmentStrip) {
	for i := range strip {
		strip[i] = k.Vars(ptx.F32, fragmentSums, 0)
	}
	return strip
}

// spill writes the strip to the warp's shared memory, where each lane can read any of it.
func (f fragmentStrip) spill(k *ptx.Kernel, to ptx.Pointer) {
	k.WarpBarrier()
	for i, sums := range f {
		to.Plus(4*i*fragmentSize).StoreSums(spillStride, sums)
	}
	k.WarpBarrier()
}

// emitWMMA emits a block of eight warps, each with two strips. The next stage waits
// in registers while the block multiplies this one.
func (g GEMM) emitWMMA(k *ptx.Kernel) {
	in, weights := k.Pointer(), k.Pointer()
	out := g.Epilogue.declare(k, g.Columns, F16, F16)
	stages := k.Shared(4 * voltaTile)
	row, column := g.corner(k.Block(ptx.X))
	warp := k.Warp()
	top, left := warp.Div(2).Mul(2*stripRows), warp.Rem(2).Mul(HeadSize)

	// Each thread brings 16 bytes of four rows. Rows past the edge repeat the last one.
	line, piece := k.Thread().Div(4), k.Thread().Rem(4)
	var sources []ptx.Pointer
	for _, first := range []int{0, tileRows / 2} {
		sources = append(sources,
			in.At(row.Add(line).Add(first).Min(out.rows.Sub(1)), g.rowBytes()).At(piece, 16),
			weights.At(column.Add(line).Add(first).Min(g.Columns-1), g.rowBytes()).At(piece, 16))
	}
	waiting := k.Registers(ptx.U32, 4*len(sources))
	fetch := func(depth ptx.Value) {
		for i, source := range sources {
			source.At(depth, 2).LoadInto(waiting[4*i:][:4]...)
		}
	}
	strips := []fragmentStrip{newFragmentStrip(k), newFragmentStrip(k)}
	fetch(k.Var(ptx.U32, 0))
	k.For(0, g.Depth, voltaDepth, func(depth ptx.Value) {
		stage := stages.At(depth.Div(voltaDepth).Rem(2), 2*voltaTile)
		for i := range sources {
			stage.At(line, 2*voltaStride).At(piece, 16).Plus(i%2*voltaTile + i/2*voltaTile/2).Store(waiting[4*i:][:4]...)
		}
		k.Barrier()
		fetch(depth.Add(voltaDepth).Min(g.Depth - voltaDepth))
		multiplyFragments(k, strips, stage.At(top, 2*voltaStride), stage.Plus(voltaTile).At(left, 2*voltaStride))
	})
	k.Barrier()

	storeFragments(k, strips, stages.At(warp, spillBytes), row.Add(top), column.Add(left), out.prepareRun)
}

// storeFragments passes a warp's strips, whose corner is at a row and column, to an epilogue.
func storeFragments(k *ptx.Kernel, strips []fragmentStrip, spill ptx.Pointer, row, column ptx.Value, prepareRun func(row, column ptx.Value, n int) func([]ptx.Value)) {
	lane := k.Lane()
	across := lane.Rem(16).Mul(4)
	for i, strip := range strips {
		strip.spill(k, spill)
		k.For(lane.Div(16), stripRows, 2, func(down ptx.Value) {
			store := prepareRun(row.Add(down).Add(i*stripRows), column.Add(across), 4)
			store(spill.At(down.MulAdd(spillStride, across), 4).LoadVector(ptx.F32, 4))
		})
	}
}

func multiplyFragments(k *ptx.Kernel, strips []fragmentStrip, left, right ptx.Pointer) {
	const fragmentBytes = 2 * fragmentSize * voltaStride
	for depth := 0; depth < voltaDepth; depth += fragmentSize {
		var rows []ptx.Fragment
		for i := range strips {
			rows = append(rows, left.Plus(i*fragmentBytes+2*depth).LoadLeft(voltaStride))
		}
		for j := range strips[0] {
			columns := right.Plus(j*fragmentBytes+2*depth).LoadRight(voltaStride, true)
			for i, strip := range strips {
				k.WMMA(strip[j], rows[i], columns)
			}
		}
	}
}
