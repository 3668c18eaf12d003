package decode

import (
	"context"
	"math"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/schedule"
)

// WithTerms is respell for a transducer's text in a window of so many frames. A term and the words in
// its place are each rated over all the ways to emit them, and the tokens that follow, in the same frames.
func (d *Decoder) WithTerms(ctx context.Context, w *schedule.Window, e Emitted, frames int) (Emitted, error) {
	if len(d.Request.Terms) == 0 {
		return e, nil
	}
	const room = math.MaxInt32 // It has no limit to its text.
	ids := e.IDs()
	proposals := d.propose(newPage(d.Request.Tokenizer, ids, 0), 0, room, d.Request.Terms)
	var tasks []*schedule.Task
	rate := func(c change) *schedule.Transduction {
		t := e.rating(ids, c, frames)
		tasks = append(tasks, &schedule.Task{Window: w, Search: t})
		return t
	}
	own, rated := map[[2]int]*schedule.Transduction{}, map[*trial]*schedule.Transduction{}
	for _, p := range proposals {
		for _, t := range p.trials {
			term := slices.DeleteFunc(slices.Clone(t.tokens), d.Request.Tokenizer.Fallback)
			most := t.bonus - e[t.from:min(t.to+following, len(e))].logProb()
			if len(term) == 0 || t.from < t.to && term[0] != ids[t.from] && most+leftOver(e[t.from].LogProb) <= 0 {
				continue
			}
			if rated[t] = rate(change{t.from, t.to, term}); own[[2]int{t.from, t.to}] == nil {
				own[[2]int{t.from, t.to}] = rate(change{t.from, t.to, ids[t.from:t.to]})
			}
		}
	}
	if err := d.Queue.Run(ctx, tasks...); err != nil {
		return nil, err
	}
	for t, term := range rated {
		t.gain = t.bonus + float32(overAllPaths(term.Ratings)-overAllPaths(own[[2]int{t.from, t.to}].Ratings))
	}
	for _, c := range choose(proposals, room) {
		e = e.changed(c.change)
	}
	return e, nil
}

// rating asks for the lattice of a change and the tokens that follow it, between those around them.
func (e Emitted) rating(ids []int32, c change, frames int) *schedule.Transduction {
	const history, slack = 8, 3 // tokens, and frames
	past := min(c.to+following, len(e))
	first, last := e[min(c.from, past-1)], e[past-1]
	from, to := first.Frame-slack, last.Frame+last.Duration+slack
	if c.from > 0 {
		from = max(from, min(e[c.from-1].Frame+e[c.from-1].Duration, first.Frame))
	}
	if past < len(e) {
		to = max(min(to, e[past].Frame), last.Frame+1)
	}
	rated := slices.Concat(c.tokens, ids[c.to:past])
	return &schedule.Transduction{Rated: len(rated), Search: backend.Search{
		From: max(int(from), 0), To: min(int(to), frames), Given: slices.Concat(Tail(ids[:c.from], history), rated),
	}}
}

// overAllPaths returns the log-probability that a lattice's tokens, and no others, are emitted in its frames.
func overAllPaths(lattice [][]backend.Rating) float64 {
	if len(lattice) == 0 {
		return 0
	}
	frames := len(lattice[0])
	odds, next := make([]float64, frames+1), make([]float64, frames+1)
	odds[0] = 1
	for u, row := range lattice {
		for frame, rating := range row {
			for duration, logProb := range rating.Durations {
				odds[min(frame+max(duration, 1), frames)] += odds[frame] * math.Exp(float64(rating.Blank+logProb))
				next[min(frame+duration, frames)] += odds[frame] * math.Exp(float64(rating.Token+logProb))
			}
		}
		if u+1 < len(lattice) {
			odds, next = next, make([]float64, frames+1)
		}
	}
	return math.Log(odds[frames] + math.SmallestNonzeroFloat64)
}

// changed returns the text with a change, whose tokens share the time and the likelihood of those that they replace.
func (e Emitted) changed(c change) Emitted {
	old := e[min(c.from, len(e)-1):max(c.to, min(c.from+1, len(e)))]
	first, last := old[0].Frame, old[len(old)-1]
	frames, count := last.Frame+last.Duration-first, int32(len(c.tokens))
	tokens := make(Emitted, count)
	for i := range count {
		from, to := frames*i/count, frames*(i+1)/count
		tokens[i] = backend.Token{ID: c.tokens[i], Frame: first + from, Duration: to - from, LogProb: old.logProb() / float32(len(old))}
	}
	return slices.Concat(e[:c.from], tokens, e[c.to:])
}
