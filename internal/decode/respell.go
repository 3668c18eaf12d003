package decode

import (
	"cmp"
	"context"
	"slices"

	"github.com/whisper/whisper/internal/schedule"
)

// rounds is how often a text is gone through. A model copies its own spellings, so a name's later places
// may yield only once an earlier one has.
const rounds = 4

// respell puts the request's terms into an attempt where the model, given a bonus for them, prefers them to
// words of a like spelling. The new text has the model's own probabilities and attention. The attempt's
// figures stay those of the search, so a vocabulary never causes or saves a retry.
func (d *Decoder) respell(ctx context.Context, w *schedule.Window, p Plan, a *Attempt) error {
	if len(d.Request.Terms) == 0 || a.Looped || p.Begin+len(a.Tokens) >= d.Request.Shape.TextPositions {
		return nil
	}
	given, list := len(p.Tokens), d.Request.Terms
	p.Tokens, p.Temperature = slices.Concat(p.Tokens[:p.Begin], a.Tokens), 0
	unchanged := len(p.Tokens)
	for range rounds {
		proposals := d.propose(newPage(d.Request.Tokenizer, p.Tokens, p.Begin), given, d.Request.Shape.TextPositions-len(p.Tokens), list)
		if err := d.try(ctx, w, p, proposals, !a.CutShort); err != nil {
			return err
		}
		chosen := choose(proposals, d.Request.Shape.TextPositions-1-len(p.Tokens))
		if len(chosen) == 0 {
			break
		}
		var taken []string
		for _, c := range chosen {
			p.Tokens = slices.Concat(p.Tokens[:c.from], c.tokens, p.Tokens[c.to:])
			unchanged, taken = min(unchanged, c.from), append(taken, c.Term)
		}
		list = list.Only(taken)
	}
	if slices.Equal(p.Tokens[p.Begin:], a.Tokens) {
		return nil
	}
	p.rated = true
	result, err := d.pass(ctx, w, p)
	if err != nil {
		return err
	}
	copy(result.LogProbs, a.LogProbs[:unchanged-p.Begin])
	if p.KeepScores {
		a.Attention.Recycle()
	}
	a.Tokens, a.LogProbs, a.Attention = result.Tokens, result.LogProbs, result.Attention
	return nil
}

// try runs the proposals' trials.
func (d *Decoder) try(ctx context.Context, w *schedule.Window, p Plan, proposals []*proposal, ended bool) error {
	s := &hearing{Plan: p, ended: ended}
	for _, each := range proposals {
		s.trials = append(s.trials, each.trials...)
	}
	if len(s.trials) == 0 {
		return nil
	}
	slices.SortStableFunc(s.trials, func(a, b *trial) int { return cmp.Compare(b.from, a.from) })
	return d.Queue.Run(ctx, &schedule.Task{Window: w, Search: s})
}

// choose returns the best proposals that gain, do not overlap, and add no more tokens than there is room for.
// The last in the text comes first.
func choose(proposals []*proposal, room int) (chosen []*proposal) {
	slices.SortStableFunc(proposals, func(a, b *proposal) int { return cmp.Compare(b.gain(), a.gain()) })
	for _, p := range proposals {
		added := len(p.tokens) - (p.to - p.from)
		overlaps := func(c *proposal) bool { return c.Start < p.End && p.Start < c.End || c.from < p.to && p.from < c.to }
		if p.gain() > 0 && added <= room && !slices.ContainsFunc(chosen, overlaps) {
			chosen, room = append(chosen, p), room-added
		}
	}
	slices.SortFunc(chosen, func(a, b *proposal) int { return cmp.Compare(b.Start, a.Start) })
	return chosen
}
