package join

import (
	"math"

	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// Placed returns the segments of a window's draft on the source's timeline. One with words on
// both sides of a splice is parted there.
func (d Draft) Placed(w cut.Window, r *request.Checked) (placed []transcript.Segment) {
	if !w.Spliced() {
		return d.Segments
	}
	moment := func(t float64) float64 {
		t, _, _ = w.Place(t, t)
		return t
	}
	for _, s := range d.Segments {
		s.Seek = int(math.Round(moment(float64(s.Seek)/cut.FramesPerSecond) * cut.FramesPerSecond))
		if len(s.Words) == 0 {
			s.Start, s.End = moment(s.Start), moment(s.End)
			placed = append(placed, s)
			continue
		}
		runs := placeWords(w, s.Words)
		for _, words := range runs {
			s.Words, s.Start, s.End = words, words[0].Start, words[len(words)-1].End
			if len(runs) > 1 {
				spell(&s, r)
			}
			placed = append(placed, s)
		}
	}
	return placed
}

// placeWords returns the words on the source's timeline, in runs that no splice parts.
func placeWords(w cut.Window, words []transcript.Word) (runs [][]transcript.Word) {
	before := -1
	for _, word := range words {
		var splices int
		if word.Start, word.End, splices = w.Place(word.Start, word.End); splices != before {
			runs, before = append(runs, nil), splices
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], word)
	}
	return runs
}
