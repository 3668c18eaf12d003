package ptxsim

// together fails unless every lane of the warp runs the instruction.
func (w *warp) together(mask uint32) {
	if mask != w.lanes {
		failf("not all threads reach the instruction: lanes %#08x are elsewhere or have exited", w.lanes&^mask)
	}
}

// wholeWarp checks the operand that names the lanes which take part.
func (d *decoder) wholeWarp(i int) {
	if uint32(d.literal(i)) != 1<<warpSize-1 {
		failf("masks of part of a warp are not known")
	}
}

func (d *decoder) barrier() action {
	d.allow("sync", "warp")
	if d.has("warp") {
		d.wholeWarp(0)
		return func(w *warp, mask uint32) {
			w.together(mask)
			w.synchronized = w.shared.tick()
		}
	}
	if len(d.operands) != 1 {
		failf("barriers of part of a block are not known")
	}
	return func(w *warp, mask uint32) {
		w.together(mask)
		w.atBarrier = true
	}
}

// shuffleSource returns the lane that a lane reads, given the mode and the operands b and c.
func shuffleSource(mode string, lane, b, c int) int {
	segment := c >> 8 % warpSize
	first := lane & segment
	bound := first | c%warpSize&^segment
	source := first | b&^segment
	switch mode {
	case "up":
		if lane-b < bound {
			return lane
		}
		return lane - b
	case "down":
		source = lane + b
	case "bfly":
		source = lane ^ b
	}
	if source > bound {
		return lane
	}
	return source
}

func (d *decoder) shuffle() action {
	d.allow("sync", "up", "down", "bfly", "idx")
	d.wholeWarp(4)
	mode, destination, value, b, c := d.modifiers[1], d.scalar(0), d.scalar(1), d.scalar(2), int(d.literal(3))
	return func(w *warp, mask uint32) {
		w.together(mask)
		values := w.registers[value]
		for lane := range each(mask) {
			w.registers[destination][lane] = values[shuffleSource(mode, lane, int(w.registers[b][lane]%warpSize), c)]
		}
	}
}

func (d *decoder) vote() action {
	d.allow("sync", "any", "all", "ballot")
	d.wholeWarp(2)
	mode, destination, predicate := d.modifiers[1], d.scalar(0), d.scalar(1)
	return func(w *warp, mask uint32) {
		w.together(mask)
		result := w.holds(predicate, false) & mask
		switch mode {
		case "any":
			result = min(result, 1)
		case "all":
			result /= mask
		}
		for lane := range each(mask) {
			w.registers[destination][lane] = uint64(result)
		}
	}
}
