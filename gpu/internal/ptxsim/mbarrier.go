package ptxsim

import (
	"fmt"
	"slices"
)

// maxCount bounds an mbarrier's arrivals and the bytes that it waits for.
const maxCount = 1<<20 - 1

// mbarrier is the state of one. Its bytes of shared memory are only marked as taken.
type mbarrier struct {
	owner  *block
	offset int
	agent  agent
	init   visit
	// phase counts the phases that have ended. The present one lacks pending
	// arrivals of count, and bytes.
	phase                 uint32
	count, pending, bytes int
	// arrived is what all arrivals have released, and released what it was when the last phase ended.
	arrived, released clock
	// causes has the arrivals and copies of the present phase and of the two before it.
	causes [3][]visit
}

func (m *mbarrier) String() string {
	return fmt.Sprintf("the mbarrier at offset %d, whose phase %d lacks %d of %d arrivals and %d bytes",
		m.offset, m.phase, m.pending, m.count, m.bytes)
}

func (d *decoder) mbarrier() action {
	d.needs(90)
	d.allow("init", "arrive", "expect_tx", "try_wait", "parity", "shared", "shared::cluster")
	switch {
	case d.has("init"):
		at, count := d.address(0), int(d.literal(1))
		return eachLane(func(w *warp, lane int) { w.initBarrier(at.aligned(w, lane, 8), count, lane) })
	case d.has("try_wait") && d.has("parity"):
		return d.awaitPhase()
	case !d.has("arrive") || d.operand(0).names[0] != "_" || !d.has("expect_tx") && len(d.operands) > 2:
		failf("unknown use of an mbarrier")
	}
	at, bytes, remote := d.address(1), 0, d.has("shared::cluster")
	if d.has("expect_tx") {
		bytes = int(d.literal(2))
	}
	return func(w *warp, mask uint32) {
		for lane := range each(mask) {
			b, address := w.block, at.aligned(w, lane, 8)
			if remote {
				b, address = w.resolve(address)
			}
			m, v := b.mbarrier(address, w, lane), w.visit(lane)
			if b != w.block {
				b.visitors[v.agent] = v.time
			}
			// The last lane of a whole warp stands for what the warp has done as one.
			if mask == w.lanes && mask>>lane == 1 {
				w.release(mask, &m.arrived)
			} else {
				w.release(1<<lane, &m.arrived)
			}
			m.update(v, 1, bytes)
		}
	}
}

func (w *warp) initBarrier(address uint64, count, lane int) {
	if count < 1 || count > maxCount {
		failf("an mbarrier of %d arrivals", count)
	}
	offset := sharedOffset(address)
	m := &mbarrier{owner: w.block, offset: offset, init: w.visit(lane), count: count, pending: count}
	m.agent = w.newAgent(fmt.Sprintf("a TMA load on the mbarrier at offset %d%s", offset, w.suffix()))
	_, cells, _ := w.shared.locate(address, 8)
	for i := range cells {
		cells[i].write = visit{inFlight, m.agent}
	}
	w.mbarriers[offset] = m
}

// mbarrier returns the one at an address, for a lane to use.
func (b *block) mbarrier(address uint64, w *warp, lane int) *mbarrier {
	m := b.mbarriers[sharedOffset(address)]
	if m == nil || !w.ordered(m.init, lane) {
		failf("the mbarrier at offset %d%s may not have been set up", sharedOffset(address), b.suffix())
	}
	return m
}

// update counts arrivals and bytes to come, and ends the phase if it lacks neither.
func (m *mbarrier) update(cause visit, arrivals, bytes int) {
	if arrivals > m.pending || max(m.bytes+bytes, -m.bytes-bytes) > maxCount {
		failf("too many arrivals or bytes at %v", m)
	}
	m.pending, m.bytes, m.causes[0] = m.pending-arrivals, m.bytes+bytes, append(m.causes[0], cause)
	if m.pending > 0 || m.bytes != 0 {
		return
	}
	m.phase, m.pending = m.phase+1, m.count
	m.causes = [3][]visit{m.causes[2][:0], m.causes[0], m.causes[1]}
	m.released.join(m.arrived)
	m.released.raise(m.agent, stamp{seen: m.phase + 1})
}

// copyVisit is the write of a copy that ends in the present phase.
func (m *mbarrier) copyVisit() visit { return visit{m.phase + 1, m.agent} }

// complete counts the bytes that a copy has brought.
func (m *mbarrier) complete(bytes int) {
	m.owner.visitors[m.agent] = m.copyVisit().time
	m.update(m.copyVisit(), 0, -bytes)
}

// awaitPhase is try_wait. It never gives up, so the loop around it runs once.
func (d *decoder) awaitPhase() action {
	done, at, parity := d.scalar(0), d.address(1), d.scalar(2)
	var wait action
	wait = func(w *warp, mask uint32) {
		for mask != 0 {
			lane := firstLane(mask)
			m, odd := w.mbarrier(at.aligned(w, lane, 8), w, lane), w.registers[parity][lane]
			if odd > 1 {
				failf("a parity of %d", odd)
			}
			if m.phase%2 == uint32(odd) {
				phase := m.phase
				w.await(m, func() bool { return m.phase != phase })
				w.resume = func() { wait(w, mask) }
				return
			}
			m.checkLap(w, lane)
			alike := mask & w.alike(at.base, lane) & w.alike(parity, lane)
			w.learner(alike).join(m.released)
			for lane := range each(alike) {
				w.registers[done][lane] = 1
			}
			mask &^= alike
		}
	}
	return wait
}

// checkLap fails if a wait that has seen the last phase end could as well have come two
// phases sooner, when the parity was the same.
func (m *mbarrier) checkLap(w *warp, lane int) {
	if m.phase < 2 || w.ordered(visit{m.phase - 1, m.agent}, lane) {
		return
	}
	if slices.ContainsFunc(m.causes[2], func(v visit) bool { return !w.ordered(v, lane) }) {
		failf("the parity is ambiguous: nothing orders the wait after phase %d of %v", m.phase-2, m)
	}
}
