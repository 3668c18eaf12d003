package schedule

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/whisper/whisper/backend"
)

// A batch that had to shrink tries to grow back after leastPatience, and then ever less often.
const leastPatience, mostPatience = 30 * time.Second, 10 * time.Minute

// taskFaults is how many failures of the device a task sees before it is taken for their cause.
const taskFaults = 3

// suits reports whether a window may start in the present batch. The number of slots follows
// from the window's own request, so that its sums never depend on other callers'.
func (r *runner) suits(w *Window) bool { return len(r.slots) == max(r.size, w.Beam) && !r.mayGrow() }

func (r *runner) mayGrow() bool { return r.size < r.Device().Size && !time.Now().Before(r.regrowAt) }

// refit makes a batch for the task that is next in turn, halving it until there is room.
func (r *runner) refit() error {
	turn, size := r.first(Ordinary), r.size
	t := r.waiting[turn]
	if r.mayGrow() {
		size = r.Device().Size
	}
	r.freeBatch()
	for ; ; size /= 2 {
		windows, slots := size+spare(r.Device().Info, size)+reserve(r.Device().Info, size), max(size, t.Window.Beam)
		made, err := r.Device().Allocate(windows, slots)
		switch full := errors.Is(err, backend.ErrOutOfMemory); {
		case err == nil:
			r.batch, r.entries, r.slots = made, make([]*Window, windows), make([]*Task, slots)
			r.resize(size)
			return nil
		case full && size > 1:
		case full && slots > 1: // A narrower search may still fit.
			r.waiting = slices.Delete(r.waiting, turn, turn+1)
			r.finish(t, fmt.Errorf("%w: %s has no room for %d beams: %w", ErrDevice, r.Device().Name, slots, err))
			return nil
		default:
			return fmt.Errorf("making a batch of %d on %s: %w", size, r.Device().Name, err)
		}
	}
}

func (r *runner) resize(size int) {
	if size != r.size && r.Resized != nil {
		r.Resized(r.size, size)
	}
	if r.size = size; size == r.Device().Size {
		r.patience = 0
	} else {
		r.patience = min(max(2*r.patience, leastPatience), mostPatience)
		r.regrowAt = time.Now().Add(r.patience)
	}
}

func (r *runner) freeBatch() {
	for _, w := range r.entries {
		if w != nil {
			w.forget()
		}
	}
	if r.batch != nil {
		r.batch.Free()
	}
	r.batch, r.entries, r.slots = nil, nil, nil
}

// recover replaces a device that has failed, and puts its tasks back at the head of the queue.
func (r *runner) recover(cause error) error {
	r.freeBatch()
	failure := fmt.Errorf("%w: %w", ErrDevice, cause)
	r.running, r.waiting = nil, append(slices.DeleteFunc(r.running, func(t *Task) bool {
		if t.faults++; t.faults == taskFaults {
			r.finish(t, failure)
		}
		return t.faults == taskFaults
	}), r.waiting...)
	if r.faults++; r.Reopen == nil {
		return failure
	}
	device, err := r.Reopen(cause, r.faults)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDevice, err)
	}
	if old := r.device.Swap(&device); device.Name != old.Name {
		r.size, r.faults = device.Size, 0
	} else if errors.Is(cause, backend.ErrOutOfMemory) {
		r.resize(max(r.size/2, 1))
	}
	return nil
}
