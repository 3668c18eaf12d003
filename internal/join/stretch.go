package join

import (
	"math"

	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// Stretch is the finished text of one window.
type Stretch struct {
	// Segments are in order of time, and include discarded ones. Their IDs are not set.
	Segments []transcript.Segment `json:"segments"`
	// Position is how many seconds of the source are finished.
	Position float64 `json:"position"`
	Next     Place   `json:"next"`
	// Unsound says that a failure has ended the window or the vote on the language early.
	// A sound run may give other text, so this is no place to resume from.
	Unsound bool `json:"-"`
}

// Place is all that the rest of a transcript depends on, besides the source and the request.
type Place struct {
	// Sample is where the next window starts.
	Sample int64 `json:"sample"`
	// Language is the source's, once that is known.
	Language string `json:"language,omitzero"`
	// Vote is that of the window before, if its text did not wait for the language.
	Vote *Vote `json:"vote,omitzero"`
	// Held are the segments from the last that was kept on, which wait for the text after their seam.
	Held []transcript.Segment `json:"held,omitzero"`
	// Clip, History and LastSpeech belong to sequential decoding.
	Clip       int     `json:"clip,omitzero"`
	History    []int32 `json:"history,omitzero"`
	LastSpeech float64 `json:"last_speech,omitzero"`
}

// Start returns the place at which a request starts.
func Start(r *request.Checked) Place {
	if r.Sequential != nil && !r.Sequential.CarryPrompt {
		return Place{Language: r.Language, History: r.PromptTokens}
	}
	return Place{Language: r.Language}
}

// Finish gives the segments the form that the request asks for.
func (s Stretch) Finish(r *request.Checked) {
	for i := range s.Segments {
		segment := &s.Segments[i]
		if !r.WordTimes {
			segment.Words = nil
		}
		if r.Offset == 0 {
			continue
		}
		segment.Seek += int(math.Round(r.Offset * cut.FramesPerSecond))
		segment.Start, segment.End = shift(segment.Start, r), shift(segment.End, r)
		for k := range segment.Words {
			word := &segment.Words[k]
			word.Start, word.End = shift(word.Start, r), shift(word.End, r)
		}
	}
}

// FinishTurns is Finish for turns.
func FinishTurns(turns []transcript.Turn, r *request.Checked) {
	for i, turn := range turns {
		turns[i].Start, turns[i].End = shift(turn.Start, r), shift(turn.End, r)
	}
}

func shift(t float64, r *request.Checked) float64 { return math.Round((t+r.Offset)*1000) / 1000 }
