package live

import (
	"slices"

	"github.com/whisper/whisper/transcript"
)

// corrections keeps words partial until their sentence is whole, and then corrects it.
type corrections struct {
	corrector *transcript.Corrector
	sentences Sentences
}

func (c *corrections) apply(events []Event) (corrected []Event) {
	for _, event := range events {
		for _, sentence := range append(c.corrector.Add(c.sentences.Add(event)...), c.corrector.Flush()...) {
			corrected = append(corrected, Event{
				Final: true, Start: sentence.Start, End: sentence.End, Text: sentence.Text, Words: sentence.Words, Language: sentence.Language,
			})
		}
		if event.Final {
			continue
		}
		if held := c.sentences.words; len(held) > 0 {
			event = event.with(slices.Concat(held, event.Words))
		}
		corrected = append(corrected, event)
	}
	return corrected
}
