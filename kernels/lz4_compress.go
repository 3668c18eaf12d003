package kernels

import (
	"math"

	"github.com/whisper/whisper/kernels/ptx"
)

const (
	// The format keeps a match's start that far from the block's end, and its last byte that far.
	lastStart, lastLiterals = 12, 5
	// A warp's table has the low 16 bits of the latest position with each hash.
	hashBits       = 12
	hashTableBytes = 2 << hashBits
	// hashFactor is a prime near 2^32 over the golden ratio, as 32 signed bits.
	hashFactor = 2654435761 - 1<<32
)

func lowestBit(v ptx.Value) ptx.Value { return v.Sub(1).And(v.Not()).PopCount() }

// compress looks for a match at 32 positions at once, and then takes those found from left to right.
func (w lz4Warp) compress() {
	k, lane := w.k, w.k.Lane()
	table, zero := k.Shared(teamBlock/ptx.WarpSize*hashTableBytes).At(k.Warp(), hashTableBytes), k.Var(ptx.U32, 0)
	k.For(lane, hashTableBytes/16, ptx.WarpSize, func(i ptx.Value) { table.At(i, 16).Store(zero, zero, zero, zero) })

	// All before done is written.
	window, done := k.Var(ptx.U32, 0), k.Var(ptx.U32, 0)
	k.While(func() ptx.Value { return window.Add(lastStart).Le(w.size) }, func() {
		offsets, matches := w.findMatches(table, window.Add(lane))
		found := k.Var(ptx.U32, matches.Ballot())
		k.While(func() ptx.Value { return found.Ne(0) }, func() {
			finder := lowestBit(found)
			start, offset := window.Add(finder), offsets.Broadcast(finder)
			end := w.matchEnd(start, offset)
			w.putSequence(done, start.Sub(done), end.Sub(start).Sub(shortestMatch), func() {
				k.When(lane.Lt(2), func() { w.out.At(w.written.Add(lane), 1).StoreBytes(1, offset.Shr(lane.Mul(8))) })
				w.written.Set(w.written.Add(2))
			})
			done.Set(end)
			found.Set(found.And(k.Var(ptx.U32, -1).Shl(end.Sub(window))))
		})
		// The longer it has found nothing, the more it skips.
		next := window.Add(ptx.WarpSize).Max(done)
		window.Set(next.Add(next.Sub(done).Div(256).Mul(16)))
	})
	w.putSequence(done, w.size.Sub(done), zero, func() {})
}

// findMatches enters the lanes' positions in the table. It returns how far back each one's hash was
// last seen, and whether the same four bytes are there.
func (w lz4Warp) findMatches(table ptx.Pointer, position ptx.Value) (offset, matches ptx.Value) {
	k, lane, last := w.k, w.k.Lane(), w.size.Sub(lastStart)
	four := func(at ptx.Value) ptx.Value {
		from := w.in.At(at, 1)
		pair := func(i int) ptx.Value { return from.Plus(i+1).LoadBytes(1).MulAdd(256, from.Plus(i).LoadBytes(1)) }
		return pair(2).MulAdd(1<<16, pair(0))
	}
	// With a fifth byte in the hash, text is as small in three tenths fewer sequences.
	inside := position.Min(last)
	own := four(inside)
	hash := own.MulAdd(hashFactor, w.in.At(inside, 1).Plus(4).LoadBytes(1)).Mul(hashFactor).Shr(32 - hashBits)
	peers, slot := hash.Peers(), table.At(hash, 2)
	earlier := peers.And(k.Var(ptx.U32, 1).Shl(lane).Sub(1))
	k.WarpBarrier()
	offset = position.Sub(slot.LoadBytes(2)).And(math.MaxUint16).Where(earlier.Eq(0), lane.Sub(earlier.HighestBit()))
	k.WarpBarrier()
	k.When(peers.Shr(lane).Eq(1), func() { slot.StoreBytes(2, position) })
	possible := position.Le(last).And(offset.Ne(0))
	return offset, possible.And(four(position.Sub(offset).Where(possible, 0)).Eq(own))
}

// matchEnd returns the end of a match that is known to have the shortest length.
func (w lz4Warp) matchEnd(start, offset ptx.Value) ptx.Value {
	k, limit := w.k, w.size.Sub(lastLiterals)
	end, differing := k.Var(ptx.U32, start.Add(shortestMatch-ptx.WarpSize)), k.Var(ptx.U32, 0)
	k.While(func() ptx.Value { return differing.Eq(0) }, func() {
		end.Set(end.Add(ptx.WarpSize))
		at := end.Add(k.Lane()).Min(limit)
		differing.Set(loadByte(w.in, at).Ne(loadByte(w.in, at.Sub(offset))).Or(at.Eq(limit)).Ballot())
	})
	return end.Add(lowestBit(differing))
}

// putSequence writes a sequence whose match is longer than the shortest by extra.
func (w lz4Warp) putSequence(first, literals, extra ptx.Value, putOffset func()) {
	k := w.k
	putRest := func(length ptx.Value) {
		k.If(length.Ge(fullLength), func() {
			rest := length.Sub(fullLength)
			w.put(rest.Div(math.MaxUint8).Add(1), func(i ptx.Value) ptx.Value { return rest.Sub(i.Mul(math.MaxUint8)).Min(math.MaxUint8) })
		})
	}
	k.When(k.Lane().Eq(0), func() {
		w.out.At(w.written, 1).StoreBytes(1, literals.Min(fullLength).MulAdd(16, extra.Min(fullLength)))
	})
	w.written.Set(w.written.Add(1))
	putRest(literals)
	w.putLiterals(first, literals)
	putOffset()
	putRest(extra)
}
