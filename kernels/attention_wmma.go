package kernels

import "github.com/whisper/whisper/kernels/ptx"

const (
	// headStride is the elements from row to row of an f16 tile, padded against bank conflicts.
	headStride = HeadSize + 8
	headTile   = portableKeys * headStride * 2
	// halfHead is a lane's share of a row when two lanes hold it.
	halfHead = HeadSize / 2
)

// emitWMMA emits a block of four warps with a strip of queries each. WMMA hides its
// layout, so each product passes through shared memory, and two lanes then hold a row.
func (a Attention) emitWMMA(k *ptx.Kernel) {
	out, queries, cache := k.Pointer(), k.Pointer(), k.Pointer()
	t := a.tile(k.Block(ptx.X))
	declareSink(k, out)
	warp, row, side := k.Warp(), k.Lane().Div(2), k.Lane().Rem(2)
	keys, values := k.Shared(headTile), k.Shared(headTile)
	operand := k.Shared(headTile).At(warp, stripRows*headStride*2)
	spill := k.Shared(4*spillBytes).At(warp, spillBytes)
	ownOperand := operand.At(row, 2*headStride).At(side, 2*halfHead)
	product := func(left []ptx.Fragment, right ptx.Pointer, transposed bool) (sums []ptx.Value) {
		multiplyHead(k, left, right, transposed).spill(k, spill)
		for i := range halfHead / 4 {
			sums = append(sums, spill.At(row, 4*spillStride).At(side, 4*halfHead).Plus(16*i).LoadVector(ptx.F32, 4)...)
		}
		return sums
	}

	time := t.time.Add(warp.MulAdd(stripRows, row))
	inside := time.Lt(a.length())
	var visible ptx.Operand = a.Cache.Time
	if a.Causal != 0 {
		visible = time.Add(1)
	}
	copyHalfHead(ownOperand, t.in(queries, F16, time).At(side, 2*halfHead), inside)
	left := loadHeadFragments(k, operand)
	peak, total, sums := k.Var(ptx.F32, noScore), k.Var(ptx.F32, 0), k.Vars(ptx.F32, halfHead, 0)
	line, planeBytes := k.Thread().Div(2), a.Cache.Time*stageBytes
	k.For(0, t.keyLimit(), portableKeys, func(key ptx.Value) {
		k.Barrier()
		from := cache.At(t.keyPlane(), planeBytes).At(key.Add(line), stageBytes).At(side, 2*halfHead)
		for i, tile := range []ptx.Pointer{keys, values} {
			copyHalfHead(tile.At(line, 2*headStride).At(side, 2*halfHead), from.Plus(i*a.Cache.Heads*planeBytes), key.Add(line).Lt(a.length()))
		}
		k.Barrier()

		scores := product(left, keys, true)
		for i, score := range scores {
			scores[i] = score.Mul(scoreScale).Where(side.MulAdd(halfHead, key).Add(i).Lt(visible), noScore)
		}
		higher := acrossLanes(fold(scores, ptx.Value.Max), 1, 2, ptx.Value.Max).Max(peak)
		shrink := peak.Sub(higher).Exp2()
		weights := each(scores, func(v ptx.Value) ptx.Value { return v.Sub(higher).Exp2() })
		peak.Set(higher)
		total.Set(total.MulAdd(shrink, fold(weights, ptx.Value.Add)))
		for i := range halfHead / 8 {
			ownOperand.Plus(16 * i).Store(packHalves(weights[8*i:][:8])...)
		}
		for i, v := range product(loadHeadFragments(k, operand), values, false) {
			sums[i].Set(sums[i].MulAdd(shrink, v))
		}
	})
	inverse := acrossLanes(total, 1, 2, ptx.Value.Add).Reciprocal()
	words := packHalves(each(sums, func(v ptx.Value) ptx.Value { return v.Mul(inverse) }))
	for i := range halfHead / 8 {
		t.in(out, F16, time).At(side, 2*halfHead).Plus(16*i).StoreIf(inside, words[4*i:][:4]...)
	}
}

// copyHalfHead copies halfHead f16 values where the condition holds, and zeros elsewhere.
func copyHalfHead(to, from ptx.Pointer, condition ptx.Value) {
	for offset := 0; offset < 2*halfHead; offset += 16 {
		to.Plus(offset).Store(from.Plus(offset).LoadIf(condition, ptx.U32, 4)...)
	}
}

// loadHeadFragments reads the strip that the warp's lanes have just stored.
func loadHeadFragments(k *ptx.Kernel, strip ptx.Pointer) (left []ptx.Fragment) {
	k.WarpBarrier()
	for depth := 0; depth < HeadSize; depth += fragmentSize {
		left = append(left, strip.Plus(2*depth).LoadLeft(headStride))
	}
	return left
}

// multiplyHead multiplies a strip by a 64x64 tile, or by its transpose.
func multiplyHead(k *ptx.Kernel, left []ptx.Fragment, tile ptx.Pointer, transposed bool) fragmentStrip {
	strip := newFragmentStrip(k)
	for part, fragment := range left {
		for i, sums := range strip {
			row, column := part, i
			if transposed {
				row, column = i, part
			}
			k.WMMA(sums, fragment, tile.Plus(2*fragmentSize*(row*headStride+column)).LoadRight(headStride, transposed))
		}
	}
	return strip
}
