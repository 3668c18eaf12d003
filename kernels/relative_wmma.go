package kernels

import "github.com/whisper/whisper/kernels/ptx"

// lineStride is the elements from line to line in shared memory, padded against bank conflicts.
const lineStride = RelativeHeadSize + 8

// emitWMMA emits warps whose products pass through shared memory, where two lanes then read a row.
// One tile holds a step's positions, and after them its keys and values.
func (b relativeBlock) emitWMMA() {
	const lineBytes, laneKeys = 2 * lineStride, relativeKeys / 2
	k := b.k
	warp, row, side := k.Warp(), k.Lane().Div(2), k.Lane().Rem(2)
	tile := k.Shared((relativeQueries + relativeKeys) * lineBytes)
	forPositions := k.Shared(relativeQueries*lineBytes).At(warp, stripRows*lineBytes)
	spill := k.Shared(relativeWarps*spillBytes).At(warp, spillBytes)
	spilled := spill.At(row, 4*spillStride)

	time, staged := b.time.Add(warp.MulAdd(stripRows, row)), tile.At(warp, stripRows*lineBytes)
	k.For(side.Mul(4), relativeBytes, 8, func(offset ptx.Value) {
		sums := b.biased(b.line(queryPart, time).At(offset, 1).Load(ptx.U32), b.bias.At(offset, 2))
		staged.At(row, lineBytes).At(offset, 1).Store(sums[0])
		forPositions.At(row, lineBytes).At(offset, 1).Store(sums[1])
	})
	forKeys := loadFragments(k, staged, RelativeHeadSize, lineStride)

	peak, total, sums := k.Var(ptx.F32, noScore), k.Var(ptx.F32, 0), k.Vars(ptx.F32, RelativeHeadSize/2, 0)
	k.For(0, b.length, relativeKeys, func(key ptx.Value) {
		k.Barrier()
		b.copyLines(tile, key, relativeQueries+relativeKeys, b.position)
		k.Barrier()
		run := tile.At(k.Var(ptx.U32, relativeWarps-1).Sub(warp), stripRows*lineBytes)
		spillProduct(k, spill, loadFragments(k, forPositions, RelativeHeadSize, lineStride), run, stripRows+relativeKeys, true)
		shifted, scores := spilled.At(side.MulAdd(laneKeys, stripRows-1).Sub(row), 4), make([]ptx.Value, laneKeys)
		for i := range scores {
			scores[i] = shifted.Plus(4 * i).Load(ptx.F32)
		}

		k.Barrier()
		values := tile.Plus(relativeKeys * lineBytes)
		b.copyLines(tile, key, relativeKeys, func(time ptx.Value) ptx.Pointer { return b.line(keyPart, time) })
		b.copyLines(values, key, relativeKeys, func(time ptx.Value) ptx.Pointer { return b.line(valuePart, time) })
		k.Barrier()
		spillProduct(k, spill, forKeys, tile, relativeKeys, true)
		for i, score := range loadRun(spilled.At(side, 4*laneKeys), laneKeys) {
			scores[i] = score.Add(scores[i]).Mul(scoreScale).Where(side.MulAdd(laneKeys, key).Add(i).Lt(b.length), noScore)
		}

		higher := acrossLanes(fold(scores, ptx.Value.Max), 1, 2, ptx.Value.Max).Max(peak)
		shrink, weights := peak.Sub(higher).Exp2(), each(scores, func(v ptx.Value) ptx.Value { return v.Sub(higher).Exp2() })
		peak.Set(higher)
		total.Set(total.MulAdd(shrink, fold(weights, ptx.Value.Add)))
		k.WarpBarrier()
		for i := range laneKeys / 8 {
			spilled.At(side, 2*laneKeys).Plus(16 * i).Store(packHalves(weights[8*i:][:8])...)
		}
		left := loadFragments(k, spill, relativeKeys, 2*spillStride)
		for half := range 2 {
			spillProduct(k, spill, left, values.Plus(half*stageBytes), HeadSize, false)
			for i, v := range loadRun(spilled.At(side, 4*halfHead), halfHead) {
				sum := sums[half*halfHead+i]
				sum.Set(sum.MulAdd(shrink, v))
			}
		}
	})
	words := packHalves(times(sums, acrossLanes(total, 1, 2, ptx.Value.Add).Reciprocal()))
	out := b.out.At(b.nearest(time), b.rowBytes).At(side, 2*halfHead)
	for i := range len(words) / 4 {
		out.Plus(i/4*stageBytes+i%4*16).StoreIf(time.Lt(b.length), words[4*i:][:4]...)
	}
}

// copyLines copies so many lines, from the first on.
func (b relativeBlock) copyLines(to ptx.Pointer, first ptx.Value, count int, line func(ptx.Value) ptx.Pointer) {
	const pieces = relativeBytes / 16
	row, piece := b.k.Thread().Div(pieces), b.k.Thread().Rem(pieces)
	for done := 0; done < count; done += b.k.Threads() / pieces {
		to.At(row, 2*lineStride).At(piece, 16).Plus(2 * done * lineStride).Store(line(first.Add(row).Add(done)).At(piece, 16).LoadVector(ptx.U32, 4)...)
	}
}

// loadFragments reads a strip of that depth, which the warp's lanes have just stored.
func loadFragments(k *ptx.Kernel, strip ptx.Pointer, depth, stride int) (left []ptx.Fragment) {
	k.WarpBarrier()
	for first := 0; first < depth; first += fragmentSize {
		left = append(left, strip.Plus(2*first).LoadLeft(stride))
	}
	return left
}

// spillProduct writes that many columns of a strip times some lines, or times their transpose.
func spillProduct(k *ptx.Kernel, to ptx.Pointer, left []ptx.Fragment, lines ptx.Pointer, columns int, transposed bool) {
	k.WarpBarrier()
	for i := range columns / fragmentSize {
		sums := k.Vars(ptx.F32, fragmentSums, 0)
		for part, fragment := range left {
			offset := part*lineStride + i
			if transposed {
				offset = i*lineStride + part
			}
			k.WMMA(sums, fragment, lines.Plus(2*fragmentSize*offset).LoadRight(lineStride, transposed))
		}
		to.Plus(4*i*fragmentSize).StoreSums(spillStride, sums)
	}
	k.WarpBarrier()
}

// loadRun reads a multiple of four F32 values.
func loadRun(from ptx.Pointer, n int) (values []ptx.Value) {
	for i := range n / 4 {
		values = append(values, from.Plus(16*i).LoadVector(ptx.F32, 4)...)
	}
	return values
}
