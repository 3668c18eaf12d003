package ptxsim

// asyncCopies are a thread's cp.async operations that it has not waited for.
type asyncCopies struct {
	pending []asyncCopy
	// groups is how many groups have been committed.
	groups int
}

type asyncCopy struct {
	cells []cell
	group int
}

func (d *decoder) copyAsync() action {
	if d.has("tensor") {
		return d.loadBox()
	}
	d.needs(80)
	d.allow("async", "cg", "shared", "global", "commit_group", "wait_group")
	switch {
	case d.has("commit_group"):
		return eachLane(func(w *warp, lane int) { w.copies[lane].groups++ })
	case d.has("wait_group"):
		return waitForCopies(int(d.literal(0)))
	}
	destination, source, size := d.address(0), d.address(1), int(d.literal(2))
	sourceSize := d.scalar(3)
	return eachLane(func(w *warp, lane int) {
		var data [16]byte
		if n := w.registers[sourceSize][lane]; n > uint64(size) {
			failf("a source of %d bytes for a copy of %d", n, size)
		} else if from := source.aligned(w, lane, size); n > 0 {
			copy(data[:], w.global.read(from, int(n)))
		}
		to := destination.aligned(w, lane, size)
		w.writeShared(to, data[:size], lane)
		_, cells, _ := w.shared.locate(to, size)
		setWriteTime(cells, inFlight)
		copies := &w.copies[lane]
		copies.pending = append(copies.pending, asyncCopy{cells, copies.groups})
	})
}

func setWriteTime(cells []cell, time uint32) {
	for i := range cells {
		cells[i].write.time = time
	}
}

// waitForCopies completes all but the last groups.
func waitForCopies(last int) action {
	return eachLane(func(w *warp, lane int) {
		copies := &w.copies[lane]
		for len(copies.pending) > 0 && copies.pending[0].group < copies.groups-last {
			setWriteTime(copies.pending[0].cells, w.now)
			copies.pending = copies.pending[1:]
		}
	})
}
