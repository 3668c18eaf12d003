package schedule

import (
	"iter"
	"slices"
	"time"

	"github.com/whisper/whisper/backend"
)

// On a device that pauses, a batch takes seconds, so windows with haste have it to themselves.
const (
	// Brief windows leave the others one part of the time for every briefParts, once those are owed mostOwed.
	briefParts, mostOwed = 3, time.Second
	// grace is how long the device waits for the next task of a window with haste.
	grace = 20 * time.Millisecond
	// crowd is how many parties it takes for full batches to matter more than their first text.
	crowd = 3
)

// pauses reports whether a device encodes one window at a time, and nothing else meanwhile, as the CPU does.
func pauses(info backend.Info) bool { return info.EncoderWindows == 1 && info.SpareWindows == 0 }

// reserve returns how many entries a batch of that size keeps for windows with haste: one for each kind.
func reserve(info backend.Info, size int) int {
	if !pauses(info) {
		return 0
	}
	return min(int(Brief), size/2)
}

func (w *Window) haste() Haste {
	if w.Urgent {
		return Brief
	}
	return Haste(w.turn.haste.Load())
}

// hasRoom reports whether a window may have an entry.
func (r *runner) hasRoom(w *Window) bool {
	kept := min(int(Brief-w.haste()), reserve(r.Device().Info, r.size))
	return len(freePlaces(r.entries, kept+1)) > kept
}

// present returns the windows that have tasks, or are about to.
func (r *runner) present() (windows []*Window) {
	for _, w := range r.entries {
		if w != nil && time.Since(w.rested) < grace {
			windows = append(windows, w)
		}
	}
	for _, t := range slices.Concat(r.running, r.waiting) {
		if !slices.Contains(windows, t.Window) {
			windows = append(windows, t.Window)
		}
	}
	return windows
}

// focus returns the least haste that is served now, and whether there is any window that is not Brief.
// Brief ones that fill over half a batch take turns with the others.
func (r *runner) focus() (least Haste, others bool) {
	if !pauses(r.Device().Info) || len(r.waiting) > 0 && !r.suits(r.waiting[r.first(Ordinary)].Window) {
		return Ordinary, false
	}
	var count [Brief + 1]int
	var parties []*Party
	for _, w := range r.present() {
		if count[w.haste()]++; len(parties) < crowd && !slices.Contains(parties, w.turn.party) {
			parties = append(parties, w.turn.party)
		}
	}
	switch {
	case count[Brief] > 0 && count[Brief] <= max(r.size/2, 1) && r.owed < mostOwed:
		least = Brief
	case count[First] > 0 && len(parties) < crowd:
		least = First
	}
	return least, count[Ordinary]+count[First] > 0
}

// credit notes work that was done for a window.
func (r *runner) credit(w *Window, work int64) {
	w.turn.work.Add(work)
	r.repaid = r.repaid || w.haste() < Brief
}

// hasten is a round for the windows of some haste. It reports whether there was anything to do for them.
func (r *runner) hasten(least Haste) (bool, error) {
	if r.admit(least) {
		return true, nil
	}
	if tasks := slices.DeleteFunc(slices.Clone(r.running), func(t *Task) bool { return t.Window.haste() < least }); len(tasks) > 0 {
		return true, r.step(tasks)
	}
	for _, w := range r.entries {
		if w != nil && w.haste() >= least && time.Since(w.rested) < grace {
			select {
			case <-r.wake:
			case <-time.After(grace - time.Since(w.rested)):
			}
			return true, nil
		}
	}
	return false, nil
}

// displace frees slots for a task by sending back the latest that have less haste, each only once.
// They keep their entries, and start afresh.
func (r *runner) displace(t *Task) {
	width := t.Search.Width()
	for i := len(r.running) - 1; i >= 0 && len(freePlaces(r.slots, width)) < width; i-- {
		if other := r.running[i]; other.Window.haste() < t.Window.haste() && !other.displaced {
			vacate(r.slots, other)
			other.displaced = true
			r.running, r.waiting = slices.Delete(r.running, i, i+1), append(r.waiting, other)
		}
	}
}

// pauser is a Batch that can hold up an encoder pass, as model.Batch describes.
type pauser interface {
	EncodePausing(clip backend.Clip, window int, pause func(done float64) bool)
}

// pass is a window's encoder pass, between two of its layers.
type pass struct {
	next func() (done float64, paused bool)
	stop func()
	// work is what its Turn has been credited with.
	work int64
}

// encodeLayer takes a window one layer further, and reports whether it had the entry for that.
func (r *runner) encodeLayer(w *Window) bool {
	if !w.encoded {
		if !r.hasRoom(w) {
			return false
		}
		entry := slices.Index(r.entries, nil)
		r.enter(w).pass = new(pass)
		w.pass.next, w.pass.stop = iter.Pull(func(pause func(float64) bool) {
			if batch, ok := r.batch.(pauser); ok {
				batch.EncodePausing(w.Clip, entry, pause)
			} else {
				r.batch.Encode([]backend.Clip{w.Clip}, []int{entry})
			}
		})
	}
	p := w.pass
	done, paused := p.next()
	if !paused {
		done, w.pass = 1, nil
	}
	work := int64(done * passWork)
	r.credit(w, work-p.work)
	p.work = work
	return true
}

// forget gives up what the device holds of a window.
func (w *Window) forget() {
	if w.pass != nil {
		w.pass.stop()
	}
	w.encoded, w.begun, w.pass = false, false, nil
}
