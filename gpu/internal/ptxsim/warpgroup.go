package ptxsim

import "slices"

const (
	groupWarps = 4
	groupSize  = groupWarps * warpSize
	// registerFile is the number of registers in a multiprocessor.
	registerFile = 1 << 16
)

// productState is a warp's record of its wgmma instructions.
type productState struct {
	// committed and finished count groups, and fences the wgmma.fence instructions.
	committed, finished, fences uint32
	// uses is indexed by place.
	uses []registerUse
}

// registerUse is what last used a register that some wgmma names.
type registerUse struct {
	// group is that of the last wgmma, from 1. It had that many sums, or 0 if this is a part of A.
	group uint32
	sums  int
	// fences is how many came before the last other instruction.
	fences uint32
}

// namedPlace is a register with the name that a message gives it.
type namedPlace struct {
	name  string
	place int
}

// productRegisters returns the names of the sums and the A of every wgmma.
func (b body) productRegisters() map[string]bool {
	all := map[string]bool{}
	for _, s := range b.statements {
		for _, o := range s.operands {
			for _, name := range o.names {
				if s.name == "wgmma" && len(o.names) > 1 {
					all[name] = true
				}
			}
		}
	}
	return all
}

// watch makes an instruction check the registers that it shares with a wgmma.
func (d *decoder) watch(do action, watched map[string]bool) action {
	var shared []namedPlace
	for name := range d.names {
		if watched[name] && d.name != "wgmma" {
			shared = append(shared, namedPlace{name, d.place(name)})
		}
	}
	if shared == nil {
		return do
	}
	return func(w *warp, mask uint32) {
		for _, r := range shared {
			use := &w.products.uses[r.place]
			if use.group > w.products.finished {
				failf("%s belongs to a wgmma that has not been waited for", r.name)
			}
			use.fences = w.products.fences
		}
		do(w, mask)
	}
}

// claim gives registers to a wgmma, as that many sums or, for 0, as its A.
func (p *productState) claim(names []string, places []int, sums int) {
	for i, place := range places {
		use := &p.uses[place]
		if use.group > p.finished && use.sums != sums {
			failf("%s belongs to a wgmma that has not been waited for", names[i])
		}
		if use.fences == p.fences {
			failf("no wgmma.fence comes between this and the last use of %s", names[i])
		}
		use.group, use.sums = p.committed+1, sums
	}
}

func (d *decoder) warpgroupMatrix() action {
	d.needs(90)
	if d.has("mma_async") {
		return d.product64()
	}
	d.allow("fence", "commit_group", "wait_group", "sync", "aligned")
	step := func(w *warp) { w.products.fences++ }
	if d.has("commit_group") {
		step = func(w *warp) { w.products.committed++ }
	} else if d.has("wait_group") {
		last := uint32(d.literal(0))
		step = func(w *warp) {
			p := &w.products
			p.finished = max(p.finished, p.committed-min(last, p.committed))
			w.known.raise(w.group()[0].agent+products, stamp{seen: p.finished + 1})
			// What the warp has done as one, such as ldmatrix, is over too.
			w.now++
			w.known.raise(w.agent+wholeWarp, stamp{seen: w.now})
		}
	}
	return func(w *warp, mask uint32) {
		w.together(mask)
		step(w)
	}
}

// group returns the warps of the warpgroup.
func (w *warp) group() []*warp {
	first := w.first / groupSize * groupWarps
	if first+groupWarps > len(w.members) {
		failf("the warpgroup is not whole")
	}
	return w.members[first : first+groupWarps]
}

// gather holds a warp until its warpgroup is at the instruction, and reports whether it
// is the last to come. It orders no memory.
func (w *warp) gather() bool {
	w.gathered = true
	w.await("its warpgroup", never)
	if slices.ContainsFunc(w.group(), func(other *warp) bool { return !other.gathered || other.current != w.current }) {
		return false
	}
	for _, other := range w.group() {
		other.gathered, other.ready = false, nil
	}
	return true
}

// startingBudget is the registers of a thread when the launch's bounds share them all out.
func (p *program) startingBudget() int { return min(registerFile/(p.maxThreads*p.minBlocks), 256) &^ 7 }

// setRegisters is setmaxnreg. A warpgroup that asks for more than others have yielded waits.
func (d *decoder) setRegisters() action {
	d.needs(90)
	d.allow("inc", "dec", "sync", "aligned")
	count, raises := int(d.literal(0)), d.has("inc")
	if count < 24 || count > 256 || count%8 != 0 {
		failf("the count is not a multiple of 8 from 24 to 256")
	}
	return func(w *warp, mask uint32) {
		w.together(mask)
		more := count - w.budget
		if more != 0 && raises != (more > 0) {
			failf("the warp has %d registers a thread", w.budget)
		}
		w.await("registers", func() bool { return more <= w.spareRegisters })
		w.resume = func() { w.budget, w.spareRegisters = count, w.spareRegisters-more }
	}
}
