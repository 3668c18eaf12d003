package app

import (
	"cmp"
	"slices"

	"github.com/whisper/whisper/transcript"
)

// An origin is who spoke when, before any edit. The turns follow from it and the lines as they are now.
type origin struct {
	Turns []transcript.Turn `json:"turns,omitempty"`
	Lines []firstLine       `json:"lines,omitempty"`
}

type firstLine struct {
	Key     int64   `json:"key"`
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
	Speaker string  `json:"speaker"`
}

// begin takes the lines as they are, and some turns, for the origin.
func (d *document) begin(turns []transcript.Turn) {
	d.origin = origin{Turns: turns}
	for i := range d.lines {
		if l := &d.lines[i]; l.Speaker != "" {
			d.origin.Lines = append(d.origin.Lines, firstLine{l.Key, l.Start, l.End, l.Speaker})
		}
	}
}

// A handover is a stretch whose words were one speaker's at first, and are a speaker's now.
type handover struct {
	transcript.Span
	from, to string
}

// handovers lists, in order, where each line lies over what it was made from.
func (d *document) handovers() (list []handover) {
	current, first := map[int64]*line{}, map[int64]bool{}
	for i := range d.lines {
		if l := &d.lines[i]; !l.isEmpty() {
			current[l.Key] = l
		}
	}
	for _, was := range d.origin.Lines {
		first[was.Key] = true
	}
	lines := newTimetable(d.origin.Lines, func(l *firstLine) (float64, float64) { return l.Start, l.End })
	turns := turnsByTime(d.origin.Turns)
	for i := range d.lines {
		now, count := &d.lines[i], len(list)
		if now.isEmpty() {
			continue
		}
		for was := range lines.within(now.Start, now.End) {
			span := transcript.Span{Start: max(was.Start, now.Start), End: min(was.End, now.End)}
			// Lines of two speakers may overlap, and then each has its own words.
			if own, middle := current[was.Key], (span.Start+span.End)/2; own == now || own == nil || middle < own.Start || middle > own.End {
				list = append(list, handover{span, was.Speaker, now.Speaker})
			}
		}
		if len(list) == count && !first[now.Key] { // it was written where there was no line
			if turn := turns.most(now.Start, now.End); turn != nil {
				list = append(list, handover{transcript.Span{Start: now.Start, End: now.End}, turn.Speaker, now.Speaker})
			}
		}
	}
	return list
}

func turnsByTime(turns []transcript.Turn) timetable[transcript.Turn] {
	return newTimetable(turns, func(turn *transcript.Turn) (float64, float64) { return turn.Start, turn.End })
}

// attribute gives each part of a turn to whoever has its words now. A speaker whose lines all went to
// one other hands over the rest too, and what was discarded, which renames or joins them.
func (d *document) attribute() ([]transcript.Turn, []transcript.Segment) {
	list, heirs := d.handovers(), map[string]string{}
	for _, h := range list {
		if heir, known := heirs[h.from]; known && heir != h.to {
			h.to = h.from
		}
		heirs[h.from] = h.to
	}
	handovers := newTimetable(list, func(h *handover) (float64, float64) { return h.Start, h.End })
	var turns []transcript.Turn
	for _, turn := range d.origin.Turns {
		part, reached := turn, -1.0
		part.Speaker = cmp.Or(heirs[turn.Speaker], turn.Speaker)
		for h := range handovers.within(turn.Start, turn.End) {
			if h.from != turn.Speaker {
				continue
			}
			if middle := max(part.Start, min((reached+h.Start)/2, turn.End)); reached >= 0 && h.to != part.Speaker {
				turns, part.Start = append(turns, transcript.Turn{Start: part.Start, End: middle, Speaker: part.Speaker}), middle
			}
			part.Speaker, reached = h.to, h.End
		}
		turns = append(turns, part)
	}
	turns = slices.DeleteFunc(turns, func(turn transcript.Turn) bool { return turn.Speaker == "" })
	discarded := slices.Clone(d.discarded)
	for i := range discarded {
		if segment := &discarded[i]; segment.Speaker != "" {
			segment.Words = slices.Clone(segment.Words)
			segment.SetSpeaker(cmp.Or(heirs[segment.Speaker], segment.Speaker))
		}
	}
	return d.complete(turns), discarded
}

// complete adds a turn for each line that lies in none of its speaker's, and joins those of one speaker that meet.
func (d *document) complete(moved []transcript.Turn) (joined []transcript.Turn) {
	if len(moved) == 0 {
		return nil
	}
	turns, byTime := slices.Clone(moved), turnsByTime(moved)
	for i := range d.lines {
		l, inTurn := &d.lines[i], false
		for turn := range byTime.within(l.Start, l.End) {
			inTurn = inTurn || turn.Speaker == l.Speaker
		}
		if l.Speaker != "" && !l.isEmpty() && !inTurn {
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
