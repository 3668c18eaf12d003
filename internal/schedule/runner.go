package schedule

import (
	"slices"
	"time"

	"github.com/whisper/whisper/backend"
)

// runner is the state of the queue's goroutine.
type runner struct {
	*Queue
	Options

	batch            Batch
	entries          []*Window // by entry of the cross-attention cache; nil if free
	slots            []*Task   // by slot; nil if free
	waiting, running []*Task
	rows             []backend.Row

	// size is how many windows the batch holds. If that is less than the device's, more
	// is tried at regrowAt, which was patience after the last try.
	size     int
	regrowAt time.Time
	patience time.Duration
	// faults counts the device's failures since a task last ended well.
	faults int

	// others is the party of the windows that have no Turn. count rises whenever a party is sent back.
	others Party
	count  int64
	// owed is the time that other windows are to have for what Brief ones took. repaid says that this round served one.
	owed   time.Duration
	repaid bool
}

func (r *runner) serve() {
	defer close(r.stopped)
	var err error
	for err == nil {
		if err = r.collect(); err != nil {
			break
		}
		if err = r.round(); err != nil {
			err = r.recover(err)
		}
	}
	_ = r.post(func() { r.err = err })
	for _, t := range slices.Concat(r.running, r.waiting, r.incoming) {
		t.done <- err
	}
	r.freeBatch()
}

// collect empties the mailbox, and drops the tasks that were cancelled.
func (r *runner) collect() error {
	r.mutex.Lock()
	incoming, released, err := r.incoming, r.released, r.err
	r.incoming, r.released = nil, nil
	r.mutex.Unlock()
	for _, t := range incoming {
		r.adopt(t)
	}
	cancelled := func(t *Task) bool {
		err := t.ctx.Err()
		if err != nil {
			r.finish(t, err)
		}
		return err != nil
	}
	r.waiting = slices.DeleteFunc(append(r.waiting, incoming...), cancelled)
	r.running = slices.DeleteFunc(r.running, cancelled)
	for _, w := range released {
		r.evict(w)
	}
	return err
}

// round gives the device one piece of work, for the windows with haste if it is their time.
func (r *runner) round() error {
	for len(r.running) == 0 && len(r.waiting) > 0 && !r.suits(r.waiting[r.first(Ordinary)].Window) {
		if err := r.refit(); err != nil {
			return err
		}
	}
	began, hastened := time.Now(), false
	var err error
	least, others := r.focus()
	if r.repaid = !others; least > Ordinary {
		hastened, err = r.hasten(least)
	}
	if !hastened {
		err = r.serveAll()
	}
	if took := time.Since(began); r.repaid {
		r.owed = max(r.owed-took, 0)
	} else if hastened {
		r.owed += took / briefParts
	}
	return err
}

// serveAll starts the tasks that there is room for, or else takes a few steps.
func (r *runner) serveAll() error {
	more := r.admit(Ordinary)
	switch {
	case more && (pauses(r.Device().Info) || !r.hurried()):
		return nil // A step costs much the same for a full batch, so fill it first.
	case len(r.running) == 0:
		if len(r.waiting) == 0 || r.suits(r.waiting[r.first(Ordinary)].Window) {
			<-r.wake
		}
		return nil
	}
	return r.step(r.running)
}

// hurried reports whether an urgent window is running.
func (r *runner) hurried() bool {
	return slices.ContainsFunc(r.running, func(t *Task) bool { return t.Window.Urgent })
}

// step runs running tasks on for as many steps as hide one wait, and ends those that are done.
func (r *runner) step(tasks []*Task) error {
	r.rows = r.rows[:0]
	useful, limit := 0, r.Device().StepsPerWait
	// Where no task waits for a slot, only the last of many to end could be held up by a longer run.
	const many = 16
	if len(r.waiting) == 0 && len(r.running) >= many && !r.hurried() {
		limit *= 2
	}
	for _, t := range tasks {
		var steps int
		r.rows, steps = t.Search.Next(r.rows)
		useful = max(useful, steps)
		if t.Search.Steered() {
			limit = 1
		}
	}
	wait := r.batch.Wait
	if len(r.rows) > 0 {
		r.batch.Step(r.rows, min(useful, limit))
		wait = r.batch.Fetch
	}
	if err := wait(); err != nil {
		return err
	}
	for _, t := range tasks {
		r.credit(t.Window, int64(min(useful, limit)))
	}
	return r.advance(tasks)
}

// advance shows each search its results, and ends those that are done. One wait brings all their scores.
func (r *runner) advance(tasks []*Task) error {
	ended := slices.DeleteFunc(slices.Clone(tasks), func(t *Task) bool { return !t.Search.Advance(r.batch) })
	if len(ended) == 0 {
		return nil
	}
	if err := r.batch.Fetch(); err != nil {
		return err
	}
	r.running, r.faults = slices.DeleteFunc(r.running, func(t *Task) bool { return slices.Contains(ended, t) }), 0
	for _, t := range ended {
		r.finish(t, nil)
	}
	return nil
}

func (r *runner) finish(t *Task, err error) {
	vacate(r.slots, t)
	if t.Window.rested = time.Now(); err != nil {
		r.evict(t.Window)
	}
	t.done <- err
}

func (r *runner) evict(w *Window) {
	vacate(r.entries, w)
	w.forget()
}

// freePlaces returns the indexes of up to n nil elements, lowest first, so that a
// light load touches little memory.
func freePlaces[T any](places []*T, n int) []int {
	var free []int
	for i := 0; i < len(places) && len(free) < n; i++ {
		if places[i] == nil {
			free = append(free, i)
		}
	}
	return free
}

func vacate[T any](places []*T, holder *T) {
	for i := range places {
		if places[i] == holder {
			places[i] = nil
		}
	}
}
