package mp4

import "slices"

// readFragment lists the samples of a moof box that starts at an offset, and reports whether it is well formed.
func (r *Reader) readFragment(moof box, start int64) bool {
	const fromStart = 0x20000
	for _, t := range r.tracks {
		t.samples, t.next, t.data = t.samples[:0], 0, nil
	}
	// Unless it says otherwise, a track's data follows that of the one before.
	end, budget, found := start, int64(maxFragmentSamples), false
	for name, traf := range moof.children() {
		if name != "traf" {
			continue
		}
		found = true
		header := traf.find("tfhd")
		t := &track{audio: -1, defaults: r.defaults[header.number(4, 4)]}
		if i := slices.IndexFunc(r.tracks, func(t *track) bool { return t.id == header.number(4, 4) }); i >= 0 {
			t = r.tracks[i]
		} else if t.defaults == nil {
			return false
		}
		fields := optional{rest: header.from(8), flags: header.number(0, 4)}
		if fields.flags&fromStart != 0 {
			end = start
		}
		run := run{base: fields.field(1, 8, end), budget: &budget}
		fields.field(2, 4, 0)
		run.step, run.size = fields.field(8, 4, t.defaults.number(12, 4)), fields.field(0x10, 4, t.defaults.number(16, 4))
		if clock := traf.find("tfdt"); clock != nil {
			t.end = clock.number(4, clock.timeWidth())
		}
		run.offset = run.base
		first := t.end
		for name, trun := range traf.children() {
			if name == "trun" && !run.read(t, trun) {
				return false
			}
		}
		if end = run.offset; t.edits != nil && end != run.base {
			r.start = min(r.start, max(t.timeOf(first, t.edits[0]), t.edits[0].from))
		}
	}
	return found
}

// run is what the runs of samples in one track's fragment share.
type run struct {
	base, offset, step, size int64
	budget                   *int64 // of samples
}

func (r *run) read(t *track, trun box) bool {
	fields := optional{rest: trun.from(8), flags: trun.number(0, 4)}
	if fields.flags&1 != 0 {
		r.offset = r.base + int64(int32(fields.field(1, 4, 0)))
	}
	fields.field(4, 4, 0)
	count := trun.number(4, 4)
	if *r.budget -= count; *r.budget < 0 {
		return false
	}
	for range count {
		step, size := fields.field(0x100, 4, r.step), fields.field(0x200, 4, r.size)
		fields.field(0x400, 4, 0)
		if fields.field(0x800, 4, 0); fields.short {
			return false
		}
		if t.audio >= 0 && size > 0 {
			t.samples = append(t.samples, sample{r.offset, size, t.end})
		}
		r.offset, t.end = r.offset+size, t.end+step
	}
	return true
}
