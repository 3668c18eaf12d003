package kernels

import (
	"slices"

	"github.com/whisper/whisper/kernels/ptx"
)

const (
	// A chunk is relativeKeys lines in shared memory, as two swizzled tiles of half a head each.
	chunkHalf  = relativeKeys * stageBytes
	chunkBytes = 2 * chunkHalf
	// positionChunks hold the positions that a step's queries and keys span, and the next step's.
	positionChunks = relativeQueries/relativeKeys + 2
)

// emitMMA emits warps that each multiply their queries by a run of positions, and shift
// each row of that product into place. A step's run starts with the end of the last one's.
func (b relativeBlock) emitMMA() {
	k := b.k
	pairs, positions := k.Shared(2*2*chunkBytes), k.Shared(positionChunks*chunkBytes)
	pairAt := func(key ptx.Value) ptx.Pointer { return pairs.At(key.Div(relativeKeys).Rem(2), 2*chunkBytes) }
	positionsAt := func(n ptx.Value) ptx.Pointer {
		return positions.At(n.Div(relativeKeys).Rem(positionChunks), chunkBytes).At(n.Rem(relativeKeys), stageBytes)
	}
	fetch := func(key ptx.Value) {
		b.copyChunk(pairAt(key), key, func(time ptx.Value) ptx.Pointer { return b.line(keyPart, time) })
		b.copyChunk(pairAt(key).Plus(chunkBytes), key, func(time ptx.Value) ptx.Pointer { return b.line(valuePart, time) })
		b.copyChunk(positionsAt(key.Add(relativeQueries)), key.Add(relativeQueries), b.position)
		k.CommitCopies()
	}
	for first := 0; first < relativeQueries; first += relativeKeys {
		b.copyChunk(positions.Plus(first/relativeKeys*chunkBytes), k.Var(ptx.U32, first), b.position)
	}
	fetch(k.Var(ptx.U32, 0))

	time := k.Warp().MulAdd(stripRows, b.time).Add(k.Lane().Div(4))
	forKeys, forPositions := b.loadQueries(time)
	strip := attentionStrip{k: k, base: k.Vars(ptx.F32, 2, noScore), total: k.Vars(ptx.F32, 2, 0), sums: k.Vars(ptx.F32, 2*headSums, 0), headroom: 15}
	run, start := k.Vars(ptx.F32, stripRows/2, 0), k.Var(ptx.U32, relativeWarps-1).Sub(k.Warp()).Mul(stripRows)
	k.AwaitCopies(0)
	k.Barrier()
	b.multiplyLines(run, forPositions, positionsAt(start))
	k.For(0, b.length, relativeKeys, func(key ptx.Value) {
		k.AwaitCopies(0)
		k.Barrier()
		next := key.Add(relativeKeys)
		k.If(next.Lt(b.length), func() { fetch(next) })

		fresh := k.Vars(ptx.F32, relativeKeys/2, 0)
		b.multiplyLines(fresh, forPositions, positionsAt(start.Add(key).Add(16)), positionsAt(start.Add(key).Add(32)))
		scores := shiftRows(k, slices.Concat(run, fresh))
		setAll(run, fresh[len(fresh)-8:])
		b.multiplyLines(scores, forKeys, pairAt(key), pairAt(key).Plus(16*stageBytes))
		k.If(next.Gt(b.length), func() {
			column := k.Lane().Rem(4).MulAdd(2, key)
			for i, score := range scores {
				score.Set(score.Where(column.Add(i/4*8+i%2).Lt(b.length), noScore))
			}
		})
		strip.rebase(lanePeaks(scores))
		b.mix(strip.sums, strip.weigh(scores), pairAt(key).Plus(chunkBytes))
	})
	for half, total := range strip.total {
		own, inverse := time.Add(8*half), acrossLanes(total, 1, 4, ptx.Value.Add).Reciprocal()
		moveQuadHalves(k, b.out.At(b.nearest(own), b.rowBytes), own.Lt(b.length), times(stripRow(strip.sums, half), inverse), ptx.Pointer.Store)
	}
}

// copyChunk starts to copy the lines from the first on.
func (b relativeBlock) copyChunk(to ptx.Pointer, first ptx.Value, line func(ptx.Value) ptx.Pointer) {
	own := newTileCopy(b.k)
	to = to.At(swizzled(own.row, own.piece), 1)
	for row := 0; row < relativeKeys; row += b.k.Threads() / 8 {
		from := line(first.Add(own.row).Add(row)).At(own.piece, 16)
		for half := range 2 {
			to.Plus(row*stageBytes+half*chunkHalf).CopyAsync(from.Plus(half*stageBytes), 16)
		}
	}
}

// loadQueries returns a strip of queries as MMA's left operands, plus u and plus v. The lane's first row is at that time.
func (b relativeBlock) loadQueries(time ptx.Value) (forKeys, forPositions []ptx.Value) {
	quad := b.k.Lane().Rem(4)
	rows := []ptx.Pointer{b.line(queryPart, time).At(quad, 4), b.line(queryPart, time.Add(8)).At(quad, 4)}
	for offset := 0; offset < relativeBytes; offset += 16 {
		for _, row := range rows {
			sums := b.biased(row.Plus(offset).Load(ptx.U32), b.bias.Constant().At(quad, 8).Plus(2*offset))
			forKeys, forPositions = append(forKeys, sums[0]), append(forPositions, sums[1])
		}
	}
	return forKeys, forPositions
}

// multiplyLines adds to a strip the products of its queries with each sixteen lines of a chunk.
func (b relativeBlock) multiplyLines(sums, queries []ptx.Value, sixteens ...ptx.Pointer) {
	for part := range 2 * stageParts {
		for i, lines := range sixteens {
			words := lines.At(rightOffset(b.k, 0, part%stageParts), 1).Plus(part / stageParts * chunkHalf).LoadMatrices(false)
			b.k.MMA(sums[8*i:][:4], queries[4*part:][:4], words[:2])
			b.k.MMA(sums[8*i+4:][:4], queries[4*part:][:4], words[2:])
		}
	}
}

// mix adds a chunk of values, by their weights, to a strip's sums.
func (b relativeBlock) mix(sums, weights []ptx.Value, values ptx.Pointer) {
	for sixteen := range relativeKeys / 16 {
		for part := range 2 * stageParts {
			words := values.At(leftOffset(b.k, 0, part%stageParts), 1).Plus(part/stageParts*chunkHalf + 16*sixteen*stageBytes).LoadMatrices(true)
			b.k.MMA(sums[8*part:][:4], weights[4*sixteen:][:4], words[:2])
			b.k.MMA(sums[8*part+4:][:4], weights[4*sixteen:][:4], words[2:])
		}
	}
}

// shiftRows returns a strip that is sixteen columns narrower. Its row r starts at column 15-r of the given one's.
func shiftRows(k *ptx.Kernel, strip []ptx.Value) []ptx.Value {
	shifted, lane := make([]ptx.Value, len(strip)-8), k.Lane()
	for element := range 2 {
		// The element comes from so many columns on, in the same four lanes. The lower row's comes from a tile earlier.
		columns := k.Var(ptx.U32, 7+element).Sub(lane.Div(4))
		even, lanes := columns.Rem(2).Eq(0), columns.Div(2)
		source, wraps := lane.Add(lanes).Rem(4).Add(lane.And(^3)), lane.Rem(4).Lt(lanes)
		for half := range 2 {
			of := func(tile int) ptx.Value {
				pair := strip[4*(tile+1-half)+2*half:]
				return pair[0].Where(even, pair[1])
			}
			for tile := range len(shifted) / 4 {
				shifted[4*tile+2*half+element] = of(tile+1).Where(wraps, of(tile)).Broadcast(source)
			}
		}
	}
	return shifted
}
