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

// alike returns the lanes in which a register is the same as in one of them.
func (w *warp) alike(place, lane int) (mask uint32) {
	for i, value := range &w.registers[place] {
		if value == w.registers[place][lane] {
			mask |= 1 << i
		}
	}
	return mask
}

// uniform returns a register that must be the same in every lane.
func (w *warp) uniform(place int) uint64 {
	if w.lanes&^w.alike(place, 0) != 0 {
		failf("lanes give different operands")
	}
	return w.registers[place][0]
}

// vote is vote.any and vote.ballot.
func (d *decoder) vote() action {
	d.allow("sync", "any", "ballot")
	d.wholeWarp(2)
	destination, source, ballot := d.scalar(0), d.scalar(1), d.has("ballot")
	return func(w *warp, mask uint32) {
		w.together(mask)
		result := uint64(mask & w.holds(source, false))
		if !ballot {
			result = min(result, 1)
		}
		for lane := range each(mask) {
			w.registers[destination][lane] = result
		}
	}
}

// match is match.any.
func (d *decoder) match() action {
	d.allow("sync", "any")
	d.wholeWarp(2)
	destination, source := d.scalar(0), d.scalar(1)
	return func(w *warp, mask uint32) {
		w.together(mask)
		var peers register
		for lane := range each(mask) {
			peers[lane] = uint64(mask & w.alike(source, lane))
		}
		w.registers[destination] = peers
	}
}

// shuffle is shfl's butterfly and indexed modes, over the whole warp.
func (d *decoder) shuffle() action {
	d.allow("sync", "bfly", "idx")
	d.wholeWarp(4)
	if d.literal(3) != warpSize-1 {
		failf("segments of a warp are not known")
	}
	destination, value, selector, butterfly := d.scalar(0), d.scalar(1), d.scalar(2), d.has("bfly")
	return func(w *warp, mask uint32) {
		w.together(mask)
		values := w.registers[value]
		for lane := range each(mask) {
			source := w.registers[selector][lane]
			if butterfly {
				source ^= uint64(lane)
			}
			w.registers[destination][lane] = values[source%warpSize]
		}
	}
}
