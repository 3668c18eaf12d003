package kernels

import "github.com/whisper/whisper/kernels/ptx"

// A square is 64 x 64 f16 values in shared memory.
const (
	squareSide    = HeadSize
	squareThreads = ptx.WarpgroupSize
)

// squares lets a block of four warps multiply strips in registers by squares, with the same
// code in every tier. Strips and their sums are always laid out as ptx.Kernel.MMA has them.
type squares struct {
	k     *ptx.Kernel
	tier  Tier
	first ptx.Pointer
	// bytes is the size of a square, which is padded in the WMMA tier and swizzled in the others.
	bytes int
	// WMMA hides its layout, so its left operands and its sums pass through the warp's own memory.
	operand, spill ptx.Pointer
}

// newSquares sets that many aside. They must be the kernel's first shared memory.
func newSquares(k *ptx.Kernel, tier Tier, count int) squares {
	if tier != WMMA {
		return squares{k: k, tier: tier, bytes: squareSide * stageBytes, first: k.Shared(count * squareSide * stageBytes)}
	}
	return squares{
		k: k, tier: tier, bytes: headTile, first: k.Shared(count * headTile),
		operand: k.Shared(headTile).At(k.Warp(), 2*stripRows*headStride), spill: k.Shared(groupWarps*spillBytes).At(k.Warp(), spillBytes),
	}
}

// at returns a square of a stage that has so many.
func (q squares) at(stage ptx.Value, size, index int) ptx.Pointer {
	return q.first.At(stage, size*q.bytes).Plus(index * q.bytes)
}

// plane is an f16 matrix in global memory. Its columns are a multiple of 8.
type plane struct {
	start                   ptx.Pointer
	rows, columns, rowBytes ptx.Value
}

// fetch starts to copy the square whose corner is at a row and column. What lies outside the plane is zero.
func (q squares) fetch(to ptx.Pointer, from plane, row, column ptx.Value) {
	k, own, piece := q.k, q.k.Thread().Div(8), q.k.Thread().Rem(8)
	row, column = row.Add(own), piece.MulAdd(8, column)
	rows := from.rows.Where(column.Lt(from.columns), 0)
	for down := 0; down < squareSide; down += squareThreads / 8 {
		source, inside := from.start.At(column, 2).At(row.Add(down), from.rowBytes), row.Add(down).Lt(rows)
		if q.tier == WMMA {
			to.At(own, 2*headStride).At(piece, 16).Plus(2 * down * headStride).Store(source.LoadIf(inside, ptx.U32, 4)...)
		} else {
			to.At(swizzled(own, piece), 1).Plus(down*stageBytes).CopyAsync(source, k.Var(ptx.U32, 16).Where(inside, 0))
		}
	}
}

// pipeline runs use on each step from first up to limit, with the stage that fetch has filled for it.
func (q squares) pipeline(stages int, first, limit ptx.Value, fetch, use func(stage, step ptx.Value)) {
	k := q.k
	start := func(step ptx.Value) {
		k.If(step.Lt(limit), func() { fetch(step.Rem(stages), step) })
		if q.tier != WMMA {
			k.CommitCopies()
		}
	}
	for ahead := range stages - 1 {
		start(first.Add(ahead))
	}
	k.For(first, limit, 1, func(step ptx.Value) {
		if q.tier != WMMA {
			k.AwaitCopies(stages - 2)
		}
		if q.tier == WGMMA {
			k.FenceMBarriers() // which also shows wgmma what was copied
		}
		k.Barrier()
		start(step.Add(stages - 1))
		use(step.Rem(stages), step)
	})
}

// stripPlace returns where in a strip a lane's pair of sums is, beyond the place of its first. A word of a left operand is at the same.
func stripPlace(pair int) (row, column int) { return pair % 2 * 8, pair / 2 * 8 }

// laneCorner returns the place of the lane's first pair in a strip.
func laneCorner(k *ptx.Kernel) (row, column ptx.Value) {
	return k.Lane().Div(4), k.Lane().Rem(4).Mul(2)
}

// left reads the warp's strip of a square, or of its transpose.
func (q squares) left(square ptx.Pointer, transposed bool) (words []ptx.Value) {
	k, top := q.k, q.k.Warp().Mul(stripRows)
	if q.tier == WMMA {
		return q.paddedLeft(square, top, transposed)
	}
	for part := range stageParts {
		offset := leftOffset(k, top, part)
		if transposed {
			offset = swizzled(k.Lane().Div(16).MulAdd(8, k.Lane().Rem(8)).Add(16*part), k.Lane().Div(8).Rem(2).Add(top.Div(8)))
		}
		words = append(words, square.At(offset, 1).LoadMatrices(transposed)...)
	}
	return words
}

func (q squares) paddedLeft(square ptx.Pointer, top ptx.Value, transposed bool) (words []ptx.Value) {
	down, across := 2*headStride, 2
	if transposed {
		down, across = across, down
	}
	row, column := laneCorner(q.k)
	square = square.At(row.Add(top), down).At(column, across)
	for pair := range headSums / 2 {
		row, column := stripPlace(pair)
		if at := square.Plus(row*down + column*across); transposed {
			words = append(words, at.Plus(across).LoadBytes(2).Shl(16).Or(at.LoadBytes(2)))
		} else {
			words = append(words, at.Load(ptx.U32))
		}
	}
	return words
}

// stripProduct is sums += left * right, or times the transpose of right.
type stripProduct struct {
	sums, left []ptx.Value
	right      ptx.Pointer
	transposed bool
}

// multiply runs products, whose sums are ready when it returns.
func (q squares) multiply(products ...stripProduct) {
	all := func(emit func(stripProduct)) {
		for _, p := range products {
			emit(p)
		}
	}
	switch q.tier {
	case WGMMA:
		q.k.WGMMABatch(func() { all(q.multiplyWGMMA) })
		q.k.AwaitWGMMA(0)
	case MMA:
		all(q.multiplyMMA)
	case WMMA:
		all(q.multiplyWMMA)
	}
}

func (q squares) multiplyWGMMA(p stripProduct) {
	right, partBytes := p.right.Tile(), 16*stageBytes
	if p.transposed {
		partBytes = productBytes
	}
	for part := range stageParts {
		q.k.WGMMA(p.sums, ptx.Product{LeftWords: p.left[4*part:][:4], Right: right.Plus(part * partBytes), RightByRows: !p.transposed})
	}
}

func (q squares) multiplyMMA(p stripProduct) {
	for part := range stageParts {
		for sixteen := range squareSide / 16 {
			var words []ptx.Value
			if p.transposed {
				words = p.right.At(rightOffset(q.k, 0, part), 1).Plus(16 * sixteen * stageBytes).LoadMatrices(false)
			} else {
				words = p.right.At(leftOffset(q.k, 0, sixteen), 1).Plus(16 * part * stageBytes).LoadMatrices(true)
			}
			q.k.MMA(p.sums[8*sixteen:][:4], p.left[4*part:][:4], words[:2])
			q.k.MMA(p.sums[8*sixteen+4:][:4], p.left[4*part:][:4], words[2:])
		}
	}
}

func (q squares) multiplyWMMA(p stripProduct) {
	row, column := laneCorner(q.k)
	operand, spill := q.operand.At(row.MulAdd(headStride, column), 2), q.spill.At(row.MulAdd(spillStride, column), 4)
	for pair, word := range p.left {
		row, column := stripPlace(pair)
		operand.Plus(2 * (row*headStride + column)).Store(word)
	}
	multiplyHead(q.k, loadHeadFragments(q.k, q.operand), p.right, p.transposed).spill(q.k, q.spill)
	for pair := range p.left {
		row, column := stripPlace(pair)
		for i, v := range spill.Plus(4*(row*spillStride+column)).LoadVector(ptx.F32, 2) {
			p.sums[2*pair+i].Set(p.sums[2*pair+i].Add(v))
		}
	}
}
