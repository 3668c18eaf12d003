package ptxsim

import "slices"

// bulkStores counts a thread's groups of TMA stores.
type bulkStores struct {
	agent  agent // 0 until it has one
	groups uint32
}

// bulk is cp.async.bulk and cp.reduce.async.bulk. The data moves at once, and the
// record of shared memory keeps the threads off it until they have waited.
func (d *decoder) bulk() action {
	d.needs(90)
	if d.has("prefetch") {
		return ignore(d)
	}
	d.allow("async", "bulk", "tensor", "1d", "2d", "3d", "4d", "5d", "tile", "global", "shared", "shared::cluster", "reduce", "add",
		"mbarrier::complete_tx::bytes", "multicast::cluster", "bulk_group", "commit_group", "wait_group", "read")
	switch {
	case d.has("commit_group"):
		return eachLane(func(w *warp, lane int) { w.storesOf(lane).groups++ })
	case d.has("wait_group"):
		last := uint32(d.literal(0))
		return eachLane(func(w *warp, lane int) {
			s := w.storesOf(lane)
			w.learner(1<<lane).raise(s.agent, stamp{seen: s.groups - min(last, s.groups) + 1})
		})
	case d.has("bulk_group") && d.has("tensor"):
		return d.storeBox()
	case d.has("bulk_group", "reduce") || !d.has("global"):
		failf("unknown bulk copy")
	}
	return d.bulkLoad()
}

func (w *warp) storesOf(lane int) *bulkStores {
	s := &w.stores[lane]
	if s.agent == 0 {
		s.agent = w.newAgent("a TMA store of thread %d%s", w.first+lane, w.suffix())
	}
	return s
}

// source decodes what a load brings, and returns the number of the operand after it.
func (d *decoder) source() (fetch func(w *warp, lane int) []byte, next int) {
	if !d.has("tensor") {
		from, size := d.address(1), d.scalar(2)
		return func(w *warp, lane int) []byte {
			n := uint32(w.registers[size][lane])
			if n%piece != 0 || n > maxCount {
				failf("a bulk copy of %d bytes", n)
			}
			data := make([]byte, n)
			w.global.peek(data, from.aligned(w, lane, piece))
			return data
		}, 3
	}
	boxOf := d.box(1)
	return func(w *warp, lane int) []byte {
		b := boxOf(w, lane)
		data := make([]byte, b.rows()*swizzleSpan)
		for i := range b.rows() {
			if address, from, to := b.row(i); from < to {
				w.global.peek(data[i*swizzleSpan:][from:to], address)
			}
		}
		return data
	}, 2
}

func (d *decoder) bulkLoad() action {
	fetch, next := d.source()
	destination, done, swizzled, ranks, alignment := d.address(0), d.address(next), d.has("tensor"), -1, piece
	if d.has("multicast::cluster") {
		ranks = d.scalar(next + 1)
	}
	if swizzled {
		alignment = swizzleSpan
	}
	return eachLane(func(w *warp, lane int) {
		data := fetch(w, lane)
		target, to := w.resolve(destination.aligned(w, lane, alignment))
		owner, barrier := w.resolve(done.aligned(w, lane, 8))
		if owner != target {
			failf("the mbarrier and the destination are in different blocks")
		}
		targets := uint32(1) << target.rank
		if ranks >= 0 {
			targets = uint32(uint16(w.registers[ranks][lane]))
		}
		for rank := range each(targets) {
			b := w.ranked(rank)
			m := b.mbarrier(barrier, w, lane)
			room := b.overwrite(w, lane, to, data, m.copyVisit())
			for i := 0; swizzled && i < len(data); i += piece {
				copy(room[swizzle(to+uint64(i))-to:], data[i:i+piece])
			}
			m.complete(len(data))
		}
	})
}

// storeBox writes a box, or adds it, where it is inside its tensor.
func (d *decoder) storeBox() action {
	boxOf, source, adds := d.box(0), d.address(1), d.has("reduce")
	return eachLane(func(w *warp, lane int) {
		b, start, s := boxOf(w, lane), source.aligned(w, lane, swizzleSpan), w.storesOf(lane)
		if slices.Min(b.corner[:]) < 0 {
			failf("a store at the negative coordinates %v", b.corner[:b.Rank])
		}
		if adds && b.ElementSize == 1 {
			failf("TMA does not add bytes")
		}
		r := asyncReader{warps: []*warp{w}, lane: lane, slot: w.storeSlot(), visit: visit{s.groups + 1, s.agent}}
		w.visitors[s.agent] = r.visit.time
		for i := range b.rows() {
			address, _, end := b.row(i)
			for at := 0; at < end; at += piece {
				data := r.read(swizzle(start+uint64(i*swizzleSpan+at)), min(piece, end-at))
				if adds {
					w.global.add(address+uint64(at), data, int(b.ElementSize))
				} else {
					w.global.write(address+uint64(at), data)
				}
			}
		}
	})
}
