package transcript

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoSpeakers is the error for writing rttm of a transcript that has text, but neither turns nor speakers.
var ErrNoSpeakers = errors.New("rttm lists who spoke when, and the transcript has no speakers")

// rttmEncoder writes NIST's Rich Transcription Time Marked format: a line of ten fields for each turn.
type rttmEncoder struct {
	out       *bufio.Writer
	recording string
	turns     *[]Turn
	// spoken gives the turns if there are no others.
	spoken []Segment
}

func (e *rttmEncoder) add(segment Segment) error {
	if segment.Discarded == "" && oneLine(segment.Text) != "" {
		e.spoken = append(e.spoken, Segment{Start: segment.Start, End: segment.End, Speaker: segment.Speaker})
	}
	return nil
}

func (e *rttmEncoder) flush() error { return nil }

func (e *rttmEncoder) finish(Info) error {
	turns := *e.turns
	if len(turns) == 0 && len(e.spoken) > 0 {
		if !slices.ContainsFunc(e.spoken, func(segment Segment) bool { return oneLine(segment.Speaker) != "" }) {
			return ErrNoSpeakers
		}
		turns = turnsOf(e.spoken)
	}
	recording := cmp.Or(oneField(e.recording), "audio")
	fields, taken := map[string]string{}, map[string]bool{}
	for _, turn := range turns {
		field, ok := fields[turn.Speaker]
		if !ok {
			for field = cmp.Or(oneField(turn.Speaker), "_"); taken[field]; { // "A B" and "A_B" stay two people
				field += "_"
			}
			fields[turn.Speaker], taken[field] = field, true
		}
		fmt.Fprintf(e.out, "SPEAKER %s 1 %.3f %.3f <NA> <NA> %s <NA> <NA>\n", recording, turn.Start, turn.End-turn.Start, field)
	}
	return nil
}

func oneField(text string) string { return strings.Join(strings.Fields(oneLine(text)), "_") }
