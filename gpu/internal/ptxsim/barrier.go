package ptxsim

import (
	"fmt"
	"slices"
)

const namedBarriers = 16

// namedBarrier is one of a block's hardware barriers.
type namedBarrier struct {
	id, threads int
	// arrivals are those of this use, and previous those of the last.
	arrivals, previous []visit
	waiters            []*warp
	released           clock
}

func (n *namedBarrier) String() string {
	return fmt.Sprintf("barrier %d, which has %d of %d threads", n.id, len(n.arrivals)*warpSize, n.threads)
}

// barrier is bar.warp.sync, and bar.sync and bar.arrive with or without a count of threads.
func (d *decoder) barrier() action {
	d.allow("sync", "warp", "arrive")
	if d.has("warp") {
		d.wholeWarp(0)
		return func(w *warp, mask uint32) {
			w.together(mask)
			w.meet()
		}
	}
	id, count, waits := d.scalar(0), -1, d.has("sync")
	if len(d.operands) > 1 || !waits {
		count = int(d.literal(1))
	}
	return func(w *warp, mask uint32) {
		w.together(mask)
		if w.uniform(id) >= namedBarriers {
			failf("there is no barrier %d", w.uniform(id))
		}
		n, threads := &w.barriers[w.uniform(id)], len(w.members)*warpSize
		if count >= 0 {
			threads = count
		} else if len(n.waiters) > 0 && n.waiters[0].current != w.current {
			failf("not all threads reach the barrier: %s %s", n.waiters[0].name(), n.waiters[0].state())
		}
		n.arrive(w, threads, waits)
	}
}

func (n *namedBarrier) arrive(w *warp, threads int, waits bool) {
	switch {
	case threads == 0 || threads%warpSize != 0:
		failf("a barrier of %d threads", threads)
	case len(n.arrivals) > 0 && threads != n.threads:
		failf("a count of %d threads at %v", threads, n)
	case slices.ContainsFunc(n.arrivals, func(v visit) bool { return v.agent == w.agent+wholeWarp }):
		failf("the warp arrives twice at %v", n)
	}
	w.meet()
	for _, v := range n.previous {
		if !w.known.covers(v) {
			failf("the warp may arrive at barrier %d before %s has arrived for its last use", n.id, w.describe(v))
		}
	}
	n.threads, n.arrivals = threads, append(n.arrivals, w.visit(wholeWarp))
	w.release(w.lanes, &n.released)
	if waits {
		n.waiters = append(n.waiters, w)
		w.await(n, never)
	}
	if len(n.arrivals)*warpSize < threads {
		return
	}
	for _, waiter := range n.waiters {
		waiter.known.join(n.released)
		waiter.ready = nil
	}
	n.arrivals, n.previous, n.waiters, n.released = n.previous[:0], n.arrivals, n.waiters[:0], n.released[:0]
}

// clusterBarrier is barrier.cluster, which does not wait for threads that have exited.
func (d *decoder) clusterBarrier() action {
	d.needs(90)
	d.allow("cluster", "arrive", "wait")
	arrives := d.has("arrive")
	return func(w *warp, mask uint32) {
		if mask != w.mask || len(w.waiting) > 0 {
			w.together(mask)
		}
		if arrives != (w.clusterSteps%2 == 0) {
			failf("arrivals and waits at the cluster's barrier do not alternate")
		}
		round := w.clusterSteps / 2
		meeting := &w.meetings[round%2]
		if w.clusterSteps++; arrives {
			w.release(mask, meeting)
			return
		}
		w.await("the cluster", func() bool {
			if slices.ContainsFunc(w.warps, func(other *warp) bool { return !other.exited && other.clusterSteps <= 2*round }) {
				return false
			}
			w.known.join(*meeting)
			return true
		})
	}
}
