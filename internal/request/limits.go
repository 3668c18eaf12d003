package request

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/tokenizer"
)

// ErrInvalid matches the errors that a caller's own choices cause.
var ErrInvalid = errors.New("invalid request")

type invalidError struct{ error }

func (e invalidError) Unwrap() []error { return []error{e.error, ErrInvalid} }

// Invalidf is fmt.Errorf for an error that matches ErrInvalid.
func Invalidf(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// Limits on a request.
const (
	MaxBestOf       = 16
	MaxSeconds      = 1e9
	maxBeamSize     = backend.MaxCandidates - 1
	maxPatience     = 16
	maxTemperatures = 32
	maxTemperature  = 2
)

// Validate returns an error unless the model's parts fit each other, and the stages.
func (m Model) Validate() error {
	const leastText = 16 // room for a start sequence and some text after a full prompt
	switch s, size := m.Shape, int(m.Tokenizer.Special().Size); {
	case size != s.Vocabulary:
		return fmt.Errorf("%s: the tokenizer has %d tokens and the network %d", m.Name, size, s.Vocabulary)
	case s.AudioPositions != cut.WindowFrames/2 || s.TextPositions < leastText:
		return fmt.Errorf("%s: the network has %d audio and %d text positions, and needs %d and at least %d",
			m.Name, s.AudioPositions, s.TextPositions, cut.WindowFrames/2, leastText)
	}
	return nil
}

// Knows returns an error unless the model has the language of a code.
func (m Model) Knows(code string) error {
	multilingual := m.Tokenizer.Multilingual()
	switch _, known := m.Tokenizer.LanguageToken(code); {
	case multilingual && known, !multilingual && code == "en":
		return nil
	case !multilingual:
		return Invalidf("%s knows only English, not %q: use a multilingual model such as small or turbo", m.Name, code)
	}
	return Invalidf("%s lacks the language %q: use turbo or large-v3", m.Name, code)
}

func (c *Checked) parseLanguages() error {
	c.Languages = nil
	for _, language := range c.Given.Languages {
		tag, err := tokenizer.ParseTag(language)
		if _, own := c.Tokenizer.LanguageToken(language); own {
			tag = language
		} else if err != nil {
			return Invalidf("%w", err)
		}
		code, _, _ := strings.Cut(tag, "-")
		if err := c.Knows(code); err != nil {
			return err
		}
		if c.tags = append(c.tags, tag); !slices.Contains(c.Languages, code) {
			c.Languages = append(c.Languages, code)
		}
	}
	if slices.Contains(c.tags, tokenizer.Simplified) && slices.Contains(c.tags, tokenizer.Traditional) {
		return Invalidf("Chinese is written in one script: give %s or %s", tokenizer.Simplified, tokenizer.Traditional)
	}
	return nil
}

func (c *Checked) checkModel() error {
	if c.Transducer {
		return c.checkTransducer()
	}
	// Turbo and the distilled models have a cut-down decoder, retrained on transcription alone.
	if c.Translate && !c.OwnTranslate && (!c.Tokenizer.Multilingual() || c.Shape.DecoderLayers < c.Shape.EncoderLayers) {
		return Invalidf("%s was not trained to translate: use small, medium or large-v3", c.Name)
	}
	if len(c.PromptTokens) > c.PromptRoom() {
		return Invalidf("the prompt has %d tokens, and %s has room for %d: shorten it", len(c.PromptTokens), c.Name, c.PromptRoom())
	}
	special := c.Tokenizer.Special()
	for _, id := range c.Suppress {
		if id < -1 || id >= int(special.Size) || id == int(special.End) {
			return Invalidf("token %d cannot be suppressed: %s has %d tokens, and ends a text with %d", id, c.Name, special.Size, special.End)
		}
	}
	return nil
}

// within reports whether x is from 0 to high, which NaN never is.
func within(x, high float64) bool { return x >= 0 && x <= high }

func (r Request) checkSearch() error {
	switch {
	case r.Sequential != nil && r.Multilingual:
		return Invalidf("sequential decoding keeps one language, so it cannot be multilingual")
	case r.BeamSize < 0 || r.BeamSize > maxBeamSize:
		return Invalidf("the beam size %d is not from 1 to %d", r.BeamSize, maxBeamSize)
	case r.BestOf < 0 || r.BestOf > MaxBestOf:
		return Invalidf("best-of %d is not from 1 to %d", r.BestOf, MaxBestOf)
	case !within(r.Patience, maxPatience) || r.FinishedBeams() < 1:
		return Invalidf("the patience %g must be at most %d, and let at least one beam finish", r.Patience, maxPatience)
	case r.LengthPenalty != nil && !within(*r.LengthPenalty, 1):
		return Invalidf("the length penalty %g is not from 0 to 1", *r.LengthPenalty)
	case len(r.Temperatures) > maxTemperatures:
		return Invalidf("%d temperatures are more than the %d that may be tried", len(r.Temperatures), maxTemperatures)
	}
	for _, temperature := range r.Temperatures {
		if !within(temperature, maxTemperature) {
			return Invalidf("the temperature %g is not from 0 to %d", temperature, maxTemperature)
		}
	}
	for _, threshold := range []*float64{r.CompressionThreshold, r.LogProbThreshold, r.NoSpeechThreshold} {
		if threshold != nil && math.IsNaN(*threshold) {
			return Invalidf("a threshold is not a number")
		}
	}
	return nil
}

func (r Request) checkTimes() error {
	times := []float64{r.Offset}
	if s := r.Sequential; s != nil {
		if times = append(append(times, s.HallucinationSilence), s.Clips...); !slices.IsSorted(s.Clips) {
			return Invalidf("the clips' times %v are not in order", s.Clips)
		}
	}
	for _, t := range times {
		if !within(t, MaxSeconds) {
			return Invalidf("%g is not a time in seconds from 0 to %g", t, MaxSeconds)
		}
	}
	return nil
}
