package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// GEMV multiplies a few rows by the transpose of a weight matrix at the speed of
// memory. Weights go straight to registers, and the first are on their way before
// the previous kernel ends.
//
// Parameters: in [rows][Depth], weights [Columns][Depth], the norm's gain, shift and
// epsilon (F32), then the Epilogue's.
type GEMV struct {
	// Columns is a multiple of 4, and Depth of 32.
	Columns, Depth int
	// Weights is F16, Int8, Int8Tiles or a block format.
	Weights Type
	// Norm, if not zero, is applied to the input, which is then F32 and not F16.
	Norm     NormKind
	Epilogue Epilogue
	tiling   gemvTiling
}

// gemvTiling says how a GEMV is cut. A block has Slices*Groups warps.
type gemvTiling struct {
	// Slices is how many warps share the depth. It alone sets the order of the sums.
	Slices int
	// Groups of warps lie side by side, each with Width columns, a multiple of 8.
	Groups, Width int
	// Rows is a block's rows: 8 or a multiple of 16, or in the WMMA tier up to 8.
	Rows int
	// Ahead is how many chunks of its slice a warp loads before it uses the first.
	Ahead int
	// MinBlocks is how many blocks must fit a multiprocessor.
	MinBlocks int
}

// chunkDepth is how much of a row four lanes take at once, eight elements each.
const chunkDepth = 32

// Tiled returns g with the tiling that suits that many rows on a card with that
// many multiprocessors. The order of its sums follows from the weights' shape. Where many
// blocks would each repeat the norm of many rows, it leaves the Norm to the caller.
func (g GEMV) Tiled(tier Tier, rows, multiprocessors int) GEMV {
	const deep = 4096
	t, widest := gemvTiling{Slices: 8, Groups: 1, Width: 8, Rows: 8, MinBlocks: 2}, 32
	// Narrow blocks may share a multiprocessor, but two wide ones would hold up the rest.
	sharedUpTo := widest
	switch {
	case g.Columns > 16*g.Depth: // There are blocks enough without thin slices.
		t.Slices, t.Groups, widest = 2, 4, 16
	case g.Depth >= deep && g.Weights == Int8Tiles:
		t.Slices, t.MinBlocks = 16, 1
	case g.Weights == Int8Tiles: // These take the fewest registers.
		widest, sharedUpTo = 40, 8
	}
	for g.Depth/chunkDepth%t.Slices != 0 {
		t.Slices /= 2
	}
	switch {
	case tier == WMMA && rows == 1:
		t.Rows = 1
	case tier == WMMA:
		widest, t.MinBlocks = 16, 1
	case rows <= 8:
	case rows <= stripRows:
		t.Rows, t.MinBlocks = stripRows, 1
	default:
		t.Rows, t.MinBlocks, g.Norm, widest = 2*stripRows, 1, 0, max(40, 80/t.Groups)
	}
	if t.Slices > 8 { // The slices' sums must fit the shared memory.
		widest = 24
	}
	most := func() int {
		if t.Width > sharedUpTo {
			return multiprocessors
		}
		return multiprocessors * (3 + t.MinBlocks) / 4
	}
	for quant.CeilDiv(rows, t.Rows)*quant.CeilDiv(g.Columns, t.Groups*t.Width) > most() && t.Width < widest {
		t.Width += 8
	}
	// A chunk takes four registers for each eight columns or rows.
	crowd := t.MinBlocks * max(t.Slices/8, 1)
	t.Ahead = max(2, 22/crowd/(t.Width/8))
	if g.Norm == 0 {
		t.Ahead = max(2, 36/crowd/(t.Width/8+g.lines(tier, t.Rows)))
	}
	g.tiling = t
	return g
}

// lines is how many rows of the input a lane loads.
func (g GEMV) lines(tier Tier, rows int) int {
	if tier == WMMA {
		return rows
	}
	return rows / 8
}

func (g GEMV) blockColumns() int { return g.tiling.Groups * g.tiling.Width }

// Grid returns the launch size. Blocks that share weights run together.
func (g GEMV) Grid(rows int) Grid {
	return Grid{quant.CeilDiv(rows, g.tiling.Rows), quant.CeilDiv(g.Columns, g.blockColumns()), 1}
}

// gemvBlock is a block of a GEMV.
type gemvBlock struct {
	GEMV
	k    *ptx.Kernel
	tier Tier
	sink *sink
	// row and column are the block's corner.
	row, column ptx.Value
	// slice and left are the warp's share of the depth, and its first column in the block.
	slice, left ptx.Value
	// depth is the lane's first element in a row.
	depth ptx.Value
}

// Generate implements Generator.
func (g GEMV) Generate(tier Tier) (*ptx.Program, error) {
	if g.tiling == (gemvTiling{}) {
		return nil, errNotTiled
	}
	t := g.tiling
	k := ptx.New(fmt.Sprintf("gemv_%dx%d_%v%s", g.Columns, g.Depth, g.Weights, g.Epilogue.name()),
		ptx.Options{Target: tier.Target(), Threads: t.Slices * t.Groups * ptx.WarpSize, MinBlocks: t.MinBlocks})
	in, weights, gain, shift, epsilon := k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Parameter(ptx.F32)
	b := gemvBlock{GEMV: g, k: k, tier: tier, sink: g.Epilogue.declare(k, g.Columns, F16, g.Weights)}
	if !needMultiple(k, "the depth", g.Depth, chunkDepth*t.Slices) || !needMultiple(k, "the number of columns", g.Columns, 4) ||
		!needMultiple(k, "a warp's width", t.Width, 8) || !needMultiple(k, "a block's rows", g.lines(tier, t.Rows), 1) {
		return k.Build()
	}
	k.LaunchDependents()
	warp := k.Warp()
	b.row, b.column = k.Block(ptx.X).Mul(t.Rows), k.Block(ptx.Y).Mul(g.blockColumns())
	b.slice, b.left = warp.Rem(t.Slices), warp.Div(t.Slices).Mul(t.Width)
	b.depth = b.slice.MulAdd(chunkDepth, k.Lane().Rem(4).Mul(8))

	chunks, reader := g.Depth/chunkDepth/t.Slices, b.newWeightReader(weights)
	loaded := make([][][]ptx.Value, chunks)
	for i := range min(t.Ahead, chunks) {
		loaded[i] = reader.load(i)
	}
	if t.Ahead < chunks && g.blockColumns()*256 > g.Columns {
		b.prefetchWeights(weights, t.Ahead*t.Slices*chunkDepth)
	}
	b.sink.prefetch(b.column.Add(b.left))

	rows, stride, ahead := in.At(b.row, F16.Bytes(g.Depth)), F16.Bytes(g.Depth), t.Ahead
	if g.Norm != 0 {
		rows, stride = b.normalize(in, gain, shift, epsilon)
		ahead = 1
	} else {
		k.AwaitPrevious()
	}
	loadInput := b.inputLoader(rows, stride)
	inputs := make([][][]ptx.Value, chunks)
	for i := range min(ahead, chunks) {
		inputs[i] = loadInput(i)
	}
	finish := b.prepareResult()
	sums := b.newSums()
	for i := range chunks {
		sums.add(inputs[i], reader.halves(loaded[i]))
		if i+t.Ahead < chunks {
			loaded[i+t.Ahead] = reader.load(i + t.Ahead)
		}
		if i+ahead < chunks {
			inputs[i+ahead] = loadInput(i + ahead)
		}
	}
	finish(sums.spill)
	return k.Build()
}

// normalize waits for the previous kernel, then leaves the block's rows in shared
// memory, normalised, and returns them with their stride.
func (b gemvBlock) normalize(in, gain, shift ptx.Pointer, epsilon ptx.Value) (ptx.Pointer, int) {
	k := b.k
	// Two rows of four lanes are read together, and must fall in different banks.
	stride := quant.CeilDiv(F16.Bytes(b.Depth), 128)*128 + 64
	rows, gains, shifts := k.Shared(b.tiling.Rows*stride), k.Shared(4*b.Depth), k.Shared(4*b.Depth)
	k.For(k.Thread(), b.Depth/4, k.Threads(), func(i ptx.Value) {
		g := gain.Constant().At(i, 16).LoadVector(ptx.F32, 4)
		if b.Norm == LayerNorm {
			shifts.At(i, 16).Store(shift.Constant().At(i, 16).LoadVector(ptx.F32, 4)...)
		}
		gains.At(i, 16).Store(g...)
	})
	k.Barrier()
	k.AwaitPrevious()
	if w, ok := newTeam(k, ptx.WarpSize).row(b.Depth); ok {
		k.For(k.Warp(), b.sink.rows.Sub(b.row).Min(b.tiling.Rows), k.Threads()/ptx.WarpSize, func(i ptx.Value) {
			values := w.load(in.At(b.row.Add(i), 4*b.Depth), F32)
			w.store(rows.At(i, stride), F16, normalizer{teamRow: w, kind: b.Norm}.apply(values, gains, shifts, epsilon))
		})
	}
	k.Barrier()
	return rows, stride
}

// inputLoader returns the function that loads the lane's lines of a chunk of the
// block's rows. Rows past the last repeat it.
func (b gemvBlock) inputLoader(rows ptx.Pointer, stride int) func(chunk int) [][]ptx.Value {
	last := b.sink.rows.Sub(b.row).Sub(1)
	lines := make([]ptx.Pointer, b.lines(b.tier, b.tiling.Rows))
	for i := range lines {
		row := last.Min(i)
		if b.tier != WMMA {
			row = last.Min(b.k.Lane().Div(4).Add(8 * i))
		}
		lines[i] = rows.At(row, stride).At(b.depth, 2)
	}
	return func(chunk int) (words [][]ptx.Value) {
		for _, line := range lines {
			words = append(words, line.Plus(F16.Bytes(chunk*b.tiling.Slices*chunkDepth)).LoadVector(ptx.U32, 4))
		}
		return words
	}
}

// prepareResult starts the epilogue's loads, and returns the function that adds up
// the slices' sums in shared memory and stores them. That takes the spill of gemvSums.
func (b gemvBlock) prepareResult() func(spill func(to ptx.Pointer, stride int)) {
	const run = 2
	k, t := b.k, b.tiling
	across, stride := b.blockColumns()/run, b.blockColumns()+8
	type job struct {
		at    ptx.Value
		store func([]ptx.Value)
	}
	var jobs []job
	for first := 0; first < t.Rows*across; first += k.Threads() {
		index := k.Thread().Add(first)
		// A thread without a run takes a column past the edge, and stores nothing.
		row, column := index.Div(across).Min(t.Rows-1), index.Rem(across).Mul(run)
		global := b.column.Add(column).Where(index.Lt(t.Rows*across), b.Columns)
		jobs = append(jobs, job{row.MulAdd(stride, column), b.sink.prepareRun(b.row.Add(row), global, run)})
	}
	return func(spill func(ptx.Pointer, int)) {
		sliceBytes := 4 * t.Rows * stride
		parts := k.Shared(t.Slices * sliceBytes)
		spill(parts.At(b.slice, sliceBytes).At(b.left, 4), 4*stride)
		k.Barrier()
		for _, job := range jobs {
			var terms [run][]ptx.Value
			for slice := range t.Slices {
				for i, v := range parts.At(job.at, 4).Plus(slice*sliceBytes).LoadVector(ptx.F32, run) {
					terms[i] = append(terms[i], v)
				}
			}
			job.store([]ptx.Value{fold(terms[0], ptx.Value.Add), fold(terms[1], ptx.Value.Add)})
		}
	}
}
