package schedule

import (
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model"
)

// first returns the index of the task that is next in turn, of those with some haste, or -1. That is one whose
// window has begun, for it holds an entry; then an urgent one, if it can have an entry; then one that was
// encoded ahead; then the oldest of the party that has waited longest.
func (r *runner) first(least Haste) int {
	room := slices.Contains(r.entries, nil)
	for _, next := range []func(w *Window) bool{
		func(w *Window) bool { return w.begun },
		func(w *Window) bool { return w.Urgent && (w.encoded || room) },
		func(w *Window) bool { return w.encoded },
		func(w *Window) bool { return w.Urgent },
	} {
		if i := slices.IndexFunc(r.waiting, func(t *Task) bool { return next(t.Window) && t.Window.haste() >= least }); i >= 0 {
			return i
		}
	}
	turn := -1
	for i, t := range r.waiting {
		if t.Window.haste() >= least && (turn < 0 || byParty(t, r.waiting[turn]) < 0) {
			turn = i
		}
	}
	return turn
}

// admit starts waiting tasks of some haste in turn, with at most one encoder pass, or one layer of
// it where the device pauses. It reports whether that limit held one back.
func (r *runner) admit(least Haste) (more bool) {
	var pass []*Window
	var inputs []model.Input
	for turn := r.first(least); turn >= 0 && r.suits(r.waiting[turn].Window); turn = r.first(least) {
		t := r.waiting[turn]
		ready := t.Window.encoded && t.Window.pass == nil
		if ready && least > Ordinary {
			r.displace(t)
		}
		slots := freePlaces(r.slots, t.Search.Width())
		fits := len(slots) == t.Search.Width()
		if !ready && pauses(r.Device().Info) {
			more = (fits || least > Ordinary) && r.encodeLayer(t.Window)
			break
		}
		if !fits {
			break
		}
		if !ready {
			room := r.hasRoom(t.Window)
			if more = room && len(pass) >= r.Device().EncoderWindows; more || !room {
				break
			}
			pass = append(pass, r.enter(t.Window))
		}
		for _, slot := range slots {
			r.slots[slot] = t
		}
		t.Window.begun = true
		inputs = append(inputs, t.Search.Start(r.batch, slices.Index(r.entries, t.Window), slots)...)
		r.waiting, r.running = slices.Delete(r.waiting, turn, turn+1), append(r.running, t)
	}
	r.encode(r.fillAhead(pass))
	if len(inputs) > 0 {
		r.batch.Feed(inputs)
	}
	return more
}

// enter gives a window a free entry.
func (r *runner) enter(w *Window) *Window {
	r.entries[slices.Index(r.entries, nil)], w.encoded = w, true
	r.sendBack(w.turn.party)
	return w
}

// fillAhead fills a pass with windows that cannot start yet, so that the encoder has work while
// the decoder and the host have theirs. An empty pass stays so unless there are enough to fill it.
func (r *runner) fillAhead(pass []*Window) []*Window {
	if spare(r.Device().Info, r.size) == 0 {
		return pass
	}
	var ahead []*Window
	room := len(freePlaces(r.entries, r.Device().EncoderWindows-len(pass)))
	for _, t := range slices.SortedStableFunc(slices.Values(r.waiting), byParty) {
		if w := t.Window; len(ahead) < room && !w.encoded && r.suits(w) && !slices.Contains(ahead, w) {
			ahead = append(ahead, w)
		}
	}
	if len(pass) > 0 || len(ahead) == r.Device().EncoderWindows {
		for _, w := range ahead {
			pass = append(pass, r.enter(w))
		}
	}
	return pass
}

func (r *runner) encode(pass []*Window) {
	var clips []backend.Clip
	var entries []int
	for _, w := range pass {
		clips, entries = append(clips, w.Clip), append(entries, slices.Index(r.entries, w))
		r.credit(w, passWork)
	}
	if len(pass) > 0 {
		r.batch.Encode(clips, entries)
	}
}
