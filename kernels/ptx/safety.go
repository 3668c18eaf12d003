package ptx

// spread is the smallest set of threads among which a value may differ.
type spread int

const (
	perBlock spread = iota // one value for the whole block
	perGroup
	perWarp
	perThread
)

var spreadNames = [...]string{"block", "warpgroup", "warp"}

// meeting marks an instruction that a whole block, warpgroup or warp must reach.
type meeting struct {
	what  string
	of    spread
	where site
}

func (in *instruction) meet(what string, of spread) *instruction {
	in.meeting = &meeting{what: what, of: of, where: here()}
	return in
}

// spreads holds each register's spread, by its id.
type spreads []spread

// ofScope returns the spread of the decision to run a scope.
func (s spreads) ofScope(inner *scope) spread {
	widest := perBlock
	for ; inner != nil; inner = inner.parent {
		widest = max(widest, s[inner.condition.id])
	}
	return widest
}

// findSpreads follows thread indexes through data and control flow to a fixed point.
// What a set of threads loads from one address counts as one value.
func (k *Kernel) findSpreads() spreads {
	s := make(spreads, k.registers+1)
	for changed := true; changed; {
		changed = false
		for i := range k.code {
			in := &k.code[i]
			result := max(in.varies, s.ofScope(in.scope))
			for _, v := range in.reads {
				result = max(result, s[v.id])
			}
			for _, v := range in.writes {
				if result > s[v.id] {
					s[v.id], changed = result, true
				}
			}
		}
	}
	return s
}

// checkMeetings fails if some of the threads that an instruction waits for can
// branch around it or return before it.
func (k *Kernel) checkMeetings() {
	if k.err != nil {
		return
	}
	s := k.findSpreads()
	// A return in a loop also comes before all of that loop's next round.
	leftLoop := map[*scope]spread{}
	for _, in := range k.code {
		if in.exits {
			loop := outermostLoop(in.scope)
			leftLoop[loop] = max(leftLoop[loop], s.ofScope(in.scope))
		}
	}
	delete(leftLoop, nil)
	left := perBlock
	for _, in := range k.code {
		if in.exits {
			left = max(left, s.ofScope(in.scope))
		}
		switch m := in.meeting; {
		case m == nil:
		case s.ofScope(in.scope) > m.of:
			k.failAt(m.where, "part of a %s may branch around %s", spreadNames[m.of], m.what)
		case max(left, leftLoop[outermostLoop(in.scope)]) > m.of:
			k.failAt(m.where, "part of a %s may return before %s", spreadNames[m.of], m.what)
		}
	}
}

func outermostLoop(inner *scope) (loop *scope) {
	for ; inner != nil; inner = inner.parent {
		if inner.loop {
			loop = inner
		}
	}
	return loop
}
