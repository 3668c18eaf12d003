package app

import (
	"cmp"
	"slices"

	"github.com/whisper/whisper/transcript"
)

// A handover is a stretch whose words were one speaker's before some edits, and are a speaker's after them.
type handover struct {
	transcript.Span
	from, to string
}

// handovers lists, in order, where each line lies over what it was made from.
func handovers(before, after []line) (list []handover) {
	old, left := map[int64]*line{}, map[int64]bool{}
	var removed []*line
	for i := range after {
		left[after[i].Key] = true
	}
	for i := range before {
		if old[before[i].Key] = &before[i]; !left[before[i].Key] {
			removed = append(removed, &before[i])
		}
	}
	add := func(was, now *line) {
		if span := (transcript.Span{Start: max(was.Start, now.Start), End: min(was.End, now.End)}); span.Start < span.End {
			list = append(list, handover{span, was.Speaker, now.Speaker})
		}
	}
	for i := range after {
		now := &after[i]
		if was := old[now.Key]; was != nil {
			add(was, now)
			for _, was := range removed {
				add(was, now)
			}
			continue
		}
		for j := range before {
			add(&before[j], now)
		}
	}
	return list
}

// moveTurns gives each part of a turn to whoever has its words now. A speaker whose
// lines all went to one other hands over the rest too, which renames or joins them.
func (d *document) moveTurns(before []line) {
	list, heirs := handovers(before, d.lines), map[string]string{}
	for _, h := range list {
		if heir, known := heirs[h.from]; known && heir != h.to {
			h.to = h.from
		}
		heirs[h.from] = h.to
	}
	var turns []transcript.Turn
	for _, turn := range d.turns {
		part, reached := turn, -1.0
		part.Speaker = cmp.Or(heirs[turn.Speaker], turn.Speaker)
		for _, h := range list {
			if h.from != turn.Speaker || h.End <= turn.Start || h.Start >= turn.End {
				continue
			}
			if middle := max(part.Start, min((reached+h.Start)/2, turn.End)); reached >= 0 && h.to != part.Speaker {
				turns, part.Start = append(turns, transcript.Turn{Start: part.Start, End: middle, Speaker: part.Speaker}), middle
			}
			part.Speaker, reached = h.to, h.End
		}
		turns = append(turns, part)
	}
	d.turns = slices.DeleteFunc(turns, func(turn transcript.Turn) bool { return turn.Speaker == "" })
	d.discarded = slices.Clone(d.discarded)
	for i := range d.discarded {
		if segment := &d.discarded[i]; segment.Speaker != "" {
			segment.SetSpeaker(cmp.Or(heirs[segment.Speaker], segment.Speaker))
		}
	}
}

// exportedTurns adds a turn for each line that lies in none of its speaker's, and joins those of one speaker that meet.
func (d *document) exportedTurns() (joined []transcript.Turn) {
	if len(d.turns) == 0 {
		return nil
	}
	turns := slices.Clone(d.turns)
	for i := range d.lines {
		if l := &d.lines[i]; l.Speaker != "" && !l.isEmpty() && !slices.ContainsFunc(d.turns, func(turn transcript.Turn) bool {
			return turn.Start < l.End && l.Start < turn.End && turn.Speaker == l.Speaker
		}) {
			turns = append(turns, transcript.Turn{Start: l.Start, End: l.End, Speaker: l.Speaker})
		}
	}
	slices.SortStableFunc(turns, func(x, y transcript.Turn) int { return cmp.Compare(x.Start, y.Start) })
	latest := map[string]int{}
	for _, turn := range turns {
		if i, ok := latest[turn.Speaker]; ok && turn.Start <= joined[i].End {
			joined[i].End = max(joined[i].End, turn.End)
			continue
		}
		latest[turn.Speaker], joined = len(joined), append(joined, turn)
	}
	return joined
}
