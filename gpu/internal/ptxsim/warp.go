package ptxsim

import (
	"math/bits"
	"slices"
)

const (
	warpSize = 32
	// maxJumps is how many branches a warp takes before it is held to be stuck.
	maxJumps = 1 << 22
	// garbage is what a register starts with: NaN as a float, and no address.
	garbage = 0x7fff7fff7fff7fff
)

// register is one register of every lane. Bits beyond its width are zero.
type register [warpSize]uint64

// path is the lanes of a warp that are at one instruction.
type path struct {
	next int
	mask uint32
}

// warp always runs the lanes that are at the earliest instruction. In structured
// code, lanes that part at a branch then meet again where its arms do.
type warp struct {
	*block
	progress
	knowledge
	waiting   []path // in order of next
	registers []register
	// first is the index of lane 0's thread, and lanes are those that have a thread.
	first    int
	lanes    uint32
	agent    agent // lane 0's
	copies   [warpSize]asyncCopies
	products productState
}

// progress is how far a warp has come.
type progress struct {
	path
	// current is the instruction being run.
	current int
	jumps   int
	exited  bool
	// ready is set while the warp waits for awaited. Then resume, if set, ends the instruction.
	ready   func() bool
	resume  func()
	awaited any
	// gathered says that it waits for its warpgroup.
	gathered bool
	// clusterSteps counts its arrivals and waits at the cluster's barrier.
	clusterSteps int
	// budget is the registers of each thread.
	budget int
}

// each yields the lanes in a mask.
func each(mask uint32) func(yield func(lane int) bool) {
	return func(yield func(int) bool) {
		rest := mask
		for rest != 0 && yield(bits.TrailingZeros32(rest)%warpSize) {
			rest &= rest - 1
		}
	}
}

func firstLane(mask uint32) int { return bits.TrailingZeros32(mask) }

// eachLane makes an action of what one lane does.
func eachLane(do func(w *warp, lane int)) action {
	return func(w *warp, mask uint32) {
		for lane := range each(mask) {
			do(w, lane)
		}
	}
}

func (p *program) initialRegisters() []register {
	initial := make([]register, p.registers)
	for place := range initial {
		value, literal := p.literals[place]
		if !literal {
			value = garbage
		}
		for lane := range warpSize {
			initial[place][lane] = value
		}
	}
	return initial
}

func (w *warp) start() {
	w.progress = progress{path: path{0, w.lanes}, budget: w.program.startingBudget()}
	w.knowledge = knowledge{known: w.known[:0], private: w.private[:0]}
	clear(w.products.uses)
	w.products = productState{uses: w.products.uses}
	for lane := range warpSize {
		w.copies[lane].pending = w.copies[lane].pending[:0]
	}
	for name, place := range w.program.specials {
		value := specialRegisters[name]
		for lane := range warpSize {
			w.registers[place][lane] = uint64(value(w.block, w.first+lane))
		}
	}
}

// await stops the warp until ready says so. What it waits for goes in a deadlock's report.
func (w *warp) await(what any, ready func() bool) { w.awaited, w.ready = what, ready }

// never is for a wait that another warp ends.
func never() bool { return false }

// run goes on until the warp must wait or has exited, and reports whether it moved.
func (w *warp) run() (moved bool) {
	for !w.exited && (w.ready == nil || w.ready()) {
		resume := w.resume
		w.ready, w.resume, moved = nil, nil, true
		if resume != nil {
			resume()
		}
		w.proceed()
	}
	return moved
}

func (w *warp) proceed() {
	instructions := w.program.instructions
	for w.ready == nil {
		if len(w.waiting) > 0 && (w.mask == 0 || w.waiting[0].next <= w.next) {
			w.park(w.path)
			w.path = w.waiting[0]
			w.waiting = slices.Delete(w.waiting, 0, 1)
		}
		if w.mask == 0 || w.next >= len(instructions) {
			w.exited = true
			return
		}
		in := &instructions[w.next]
		w.current = w.next
		w.next++
		mask := w.mask
		if in.guard >= 0 {
			mask &= w.holds(in.guard, in.negated)
		}
		if mask != 0 {
			in.action(w, mask)
		}
	}
}

// holds returns the lanes in which a predicate, or its negation, is true.
func (w *warp) holds(predicate int, negated bool) (mask uint32) {
	for lane, value := range &w.registers[predicate] {
		mask |= uint32(value&1) << lane
	}
	if negated {
		return ^mask
	}
	return mask
}

// park sets lanes aside until the others have caught up with them.
func (w *warp) park(p path) {
	i, found := slices.BinarySearchFunc(w.waiting, p, func(a, b path) int { return a.next - b.next })
	if found {
		w.waiting[i].mask |= p.mask
	} else if p.mask != 0 {
		w.waiting = slices.Insert(w.waiting, i, p)
	}
}

func (d *decoder) branch() action {
	target, ok := d.body.labels[d.operand(0).names[0]]
	if !ok {
		failf("unknown label")
	}
	d.allow()
	return func(w *warp, mask uint32) {
		if w.jumps++; w.jumps > maxJumps {
			failf("the loop does not end")
		}
		w.mask &^= mask
		w.park(path{target, mask})
	}
}

func (d *decoder) exit() action { return func(w *warp, mask uint32) { w.mask &^= mask } }
