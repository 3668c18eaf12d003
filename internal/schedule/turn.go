package schedule

import (
	"cmp"
	"context"
	"sync/atomic"
)

// Haste says how soon a window's text is wanted.
type Haste int32

// The hastes, rising.
const (
	Ordinary Haste = iota
	// First is for the window whose text opens a longer source.
	First
	// Brief is for the only window of a source. An Urgent window has it too.
	Brief
)

// Party is one source, or several that count as one. The parties of a Queue take turns.
type Party struct {
	opened atomic.Bool
	// since is the runner's count when the party came, or last had a window encoded.
	since int64
}

type (
	partyKey struct{}
	turnKey  struct{}
)

// Together returns a context whose sources are one party, so that they only ask for full batches.
func Together(ctx context.Context) context.Context {
	return context.WithValue(ctx, partyKey{}, new(Party))
}

// Join returns a new source's party, and whether the source is its first, which may have haste.
func Join(ctx context.Context) (p *Party, first bool) {
	p, ok := ctx.Value(partyKey{}).(*Party)
	if !ok {
		p = new(Party)
	}
	return p, !p.opened.Swap(true)
}

// Turn is all the work on one window of a source, in however many pieces and tries.
type Turn struct {
	party *Party
	token chan struct{}
	haste atomic.Int32
	// work is counted in steps of the decoder.
	work  atomic.Int64
	ended atomic.Bool
}

// passWork is about what an encoder pass costs, in steps for one window of a full batch.
const passWork = 300

// Begin waits until another window may be in flight. A source that waits here has one window
// waiting, so the sources take turns. The tasks that are run under the context belong to the Turn.
func (q *Queue) Begin(ctx context.Context, party *Party, haste Haste) (context.Context, *Turn, error) {
	t := &Turn{party: party, token: q.InFlight}
	var hasty chan struct{}
	if t.Hurry(haste); haste > Ordinary {
		hasty = q.hasty
	}
	select {
	case q.InFlight <- struct{}{}:
	case hasty <- struct{}{}:
		t.token = hasty
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	return context.WithValue(ctx, turnKey{}, t), t, nil
}

// End lets another window be in flight. Tasks may still follow.
func (t *Turn) End() {
	t.ended.Store(true)
	<-t.token
}

// Hurry raises the haste.
func (t *Turn) Hurry(haste Haste) { t.haste.Store(max(t.haste.Load(), int32(haste))) }

// Share estimates how much of the work is done. It rises with every step, and is 1 after End.
func (t *Turn) Share() float64 {
	const knee, rest = 0.8, 0.2
	if t.ended.Load() {
		return 1
	}
	share := float64(t.work.Load()) / (passWork * 4 / 3)
	if share > knee { // Nobody knows how many tokens and tries are to come.
		share = 1 - rest*rest/(share-knee+rest)
	}
	return share
}

// adopt gives a task's window the Turn of its context. Those without one are a party together.
func (r *runner) adopt(t *Task) {
	w := t.Window
	if w.turn == nil {
		w.turn, _ = t.ctx.Value(turnKey{}).(*Turn)
	}
	if w.turn == nil {
		w.turn = &Turn{party: &r.others}
	}
	if w.turn.party.since == 0 {
		r.sendBack(w.turn.party)
	}
}

// sendBack puts a party behind all others.
func (r *runner) sendBack(p *Party) {
	r.count++
	p.since = r.count
}

// byParty orders tasks by how long their parties have waited.
func byParty(a, b *Task) int {
	return cmp.Compare(a.Window.turn.party.since, b.Window.turn.party.since)
}
