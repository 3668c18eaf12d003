package tune

import (
	"github.com/whisper/whisper/internal/request"
)

// Settings say how an adapter is trained.
type Settings struct {
	Rank int
	// Rate is the encoder's learning rate, which the decoder's follows.
	Rate float64
	// Passes is how often the windows are gone through at most.
	Passes        int
	FrozenEncoder bool
	// NF4 keeps the model in 4 bits even on a card that has room for more.
	NF4 bool
}

// DefaultSettings returns those that docs/tune.md has the figures of.
func DefaultSettings() Settings { return Settings{Rank: 32, Rate: 8e-4, Passes: 40} }

// Check returns an error that matches request.ErrInvalid, or nil.
func (s Settings) Check() error {
	const mostRank, mostPasses, highestRate = 128, 1000, 0.01
	switch {
	case s.Rank < 8 || s.Rank > mostRank || s.Rank%8 != 0:
		return request.Invalidf("the rank is %d, not a multiple of 8 up to %d", s.Rank, mostRank)
	case !(s.Rate > 0 && s.Rate <= highestRate):
		return request.Invalidf("the learning rate is %g, not above 0 and up to %g", s.Rate, highestRate)
	case s.Passes < 1 || s.Passes > mostPasses:
		return request.Invalidf("the number of passes is %d, not from 1 to %d", s.Passes, mostPasses)
	}
	return nil
}

// ErrParakeet refuses that network.
var ErrParakeet = request.Invalidf("Parakeet cannot be tuned: choose one of Whisper's models, such as turbo")

func (t *tuning) check() error {
	if t.Model.IsParakeet() {
		return ErrParakeet
	}
	if t.Model.Adapted() {
		return request.Invalidf("%s has an adapter already: tune its base model on all the recordings, or merge it first with whisper models convert", t.Model.Name)
	}
	if t.Model.Translate {
		return request.Invalidf("%s is made to translate, and tuning learns only to transcribe", t.Model.Name)
	}
	if len(t.Recordings) > mostWindows {
		return errTooMuch
	}
	return t.Check()
}
