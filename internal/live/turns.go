package live

import "github.com/whisper/whisper/transcript"

// turns marks the end of each turn among a stream's events. It goes by the words' times, so a
// recording that comes all at once has the turns that it would have live.
type turns struct {
	pause float64
	// open says that there are final words since the last turn, which end at last.
	open bool
	last float64
}

// mark takes a step's events, after which no word starts before the time next.
func (t *turns) mark(events []Event, next float64) (marked []Event) {
	for index, event := range events {
		if !event.Final {
			if index == len(events)-1 {
				marked = append(marked, t.endBefore(next)...)
			}
			marked = append(marked, event)
			continue
		}
		from := 0
		for i, word := range event.Words {
			if end := t.endBefore(word.Start); end != nil {
				if i > from {
					marked = append(marked, event.with(event.Words[from:i]))
				}
				marked, from = append(marked, end...), i
			}
			t.open, t.last = true, word.End
		}
		marked = append(marked, event.with(event.Words[from:]))
	}
	return append(marked, t.endBefore(next)...)
}

func (t *turns) endBefore(next float64) []Event {
	if !t.open || next-t.last < t.pause {
		return nil
	}
	t.open = false
	return []Event{{EndsTurn: true, Start: t.last, End: t.last}}
}

// with returns the event with other words, of which there is at least one.
func (e Event) with(words []transcript.Word) Event {
	e.Words, e.Text, e.Start, e.End = words, textOf(words), words[0].Start, words[len(words)-1].End
	return e
}
