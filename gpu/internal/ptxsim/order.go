package ptxsim

import (
	"fmt"
	"math"
)

// agent is whatever uses shared memory in an order of its own. Each warp of a cluster has
// a run of them. Those of mbarriers, which stand for the copies that they track, come after.
type agent uint32

// A warp's agents are its lanes and then these.
const (
	wholeWarp = warpSize + iota
	// products is the wgmma of the warpgroup that the warp is the first of.
	products
	agentsPerWarp
)

// visit is an access. Times start at 1. Lanes and warps read theirs from the cluster,
// mbarriers count phases, and wgmma counts groups.
type visit struct {
	time  uint32
	agent agent
}

// inFlight is a time that nothing is ordered after.
const inFlight = math.MaxUint32

// stamp says which of an agent's visits are over: those before seen. Those before
// fenced have also passed a proxy fence.
type stamp struct{ seen, fenced uint32 }

func (s stamp) join(other stamp) stamp {
	return stamp{max(s.seen, other.seen), max(s.fenced, other.fenced)}
}

// clock is a vector clock, with a stamp for each agent.
type clock []stamp

func (c *clock) at(a agent) stamp {
	if int(a) < len(*c) {
		return (*c)[a]
	}
	return stamp{}
}

func (c *clock) covers(v visit) bool { return v.time < c.at(v.agent).seen }

func (c *clock) grow(length int) {
	if more := length - len(*c); more > 0 {
		*c = append(*c, make(clock, more)...)
	}
}

func (c *clock) raise(a agent, s stamp) {
	c.grow(int(a) + 1)
	(*c)[a] = (*c)[a].join(s)
}

func (c *clock) join(other clock) {
	c.grow(len(other))
	own := (*c)[:len(other)]
	for i, s := range other {
		own[i] = own[i].join(s)
	}
}

// knowledge is what a warp is ordered after.
type knowledge struct {
	// known holds for every lane, and private for privateLanes until the warp next meets.
	known, private clock
	privateLanes   uint32
	// fences has the time of each lane's last proxy fence, and of the whole warp's.
	fences [wholeWarp + 1]uint32
}

// visit returns an access by a lane or by the wholeWarp, now.
func (w *warp) visit(lane int) visit { return visit{w.now, w.agent + agent(lane)} }

// ordered reports whether an access is sure to be over before a lane's next one.
func (w *warp) ordered(earlier visit, lane int) bool {
	switch {
	case w.known.covers(earlier) || earlier.time == 0:
		return true
	case lane == wholeWarp:
		return false
	case earlier.agent == w.agent+agent(lane):
		return earlier.time != inFlight
	}
	return w.privateLanes>>lane&1 != 0 && w.private.covers(earlier)
}

// learner returns the clock that takes what some lanes learn.
func (w *warp) learner(mask uint32) *clock {
	if mask == w.lanes {
		return &w.known
	}
	w.privateLanes |= mask
	return &w.private
}

// release adds to a clock all that some lanes have done and know.
func (w *warp) release(mask uint32, to *clock) {
	to.join(w.known)
	if mask&w.privateLanes != 0 {
		to.join(w.private)
	}
	w.now++
	to.grow(int(w.agent) + agentsPerWarp)
	for lane := range each(mask) {
		to.raise(w.agent+agent(lane), stamp{w.now, w.fences[lane]})
	}
	if mask == w.lanes {
		to.raise(w.agent+wholeWarp, stamp{w.now, w.fences[wholeWarp]})
	}
}

// meet orders the warp's lanes among themselves.
func (w *warp) meet() {
	w.release(w.lanes, &w.known)
	w.private, w.privateLanes = w.private[:0], 0
}

// fence is a proxy fence, which shows wgmma the stores that are ordered before it.
// Other fences have nothing to do, for there is no cache.
func (d *decoder) fence() action {
	if !d.has("proxy") {
		return ignore(d)
	}
	d.needs(90)
	d.allow("proxy", "async", "shared::cta")
	return func(w *warp, mask uint32) {
		w.now++
		for lane := range each(mask) {
			w.fences[lane] = w.now
		}
		if mask == w.lanes {
			w.fences[wholeWarp] = w.now
		}
		c := w.learner(mask)
		c.join(w.known)
		for i, s := range *c {
			(*c)[i].fenced = s.seen
		}
	}
}

func (c *cluster) newAgent(name string) agent {
	c.names = append(c.names, name)
	return agent(len(c.warps)*agentsPerWarp + len(c.names) - 1)
}

// ordinary reports whether the agent is a lane or a warp.
func (c *cluster) ordinary(a agent) bool {
	return int(a) < len(c.warps)*agentsPerWarp && a%agentsPerWarp != products
}

// describe names who made a visit.
func (c *cluster) describe(v visit) string {
	index, lane := int(v.agent/agentsPerWarp), int(v.agent%agentsPerWarp)
	if index >= len(c.warps) {
		if v.time == inFlight {
			return "mbarrier.init"
		}
		return c.names[int(v.agent)-len(c.warps)*agentsPerWarp]
	}
	switch w := c.warps[index]; {
	case v.time == inFlight:
		return fmt.Sprintf("a cp.async of thread %d that has not been waited for", w.first+lane)
	case lane == products:
		return fmt.Sprintf("a wgmma of warpgroup %d%s", w.first/groupSize, w.suffix())
	case lane == wholeWarp:
		return w.name()
	default:
		return fmt.Sprintf("thread %d%s", w.first+lane, w.suffix())
	}
}
