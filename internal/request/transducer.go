package request

import (
	"slices"

	"github.com/whisper/whisper/tokenizer"
)

// transducerGuess is a transducer's default LogProbThreshold. What it hears well has over -0.1.
const transducerGuess = -0.45

// Parakeet returns as much of that model as it takes to refuse a request before it is downloaded.
func Parakeet() Model {
	return Model{Name: "parakeet", Tokenizer: tokenizer.NewSentencePiece(nil, tokenizer.ParakeetLanguages()), Transducer: true}
}

// checkTransducer refuses what only Whisper can do.
func (c *Checked) checkTransducer() error {
	var lack string
	switch {
	case c.Translate:
		return Invalidf("%s cannot translate: use small, medium or large-v3", c.Name)
	case len(c.PromptTokens) > 0:
		return Invalidf("%s takes no prompt: give names and terms as a vocabulary, or use turbo or small", c.Name)
	case len(c.Languages) > 0 && c.Tokenizer.Multilingual() && !c.timing:
		return Invalidf("%s cannot be told the language, and finds it by itself: give none, or use turbo or small", c.Name)
	case c.Sequential != nil:
		lack = "cannot run openai/whisper's sequential algorithm"
	case c.BeamSize > 1:
		lack = "has no beam search"
	case len(c.Temperatures) > 0 && c.Temperatures[0] != 0:
		lack = "does not sample, so its temperature is 0"
	case slices.ContainsFunc(c.Suppress, func(id int) bool { return id != -1 }):
		lack = "cannot suppress tokens"
	default:
		return nil
	}
	return Invalidf("%s %s: use turbo or small", c.Name, lack)
}

// CheckTiming returns the request by which a text in a language is timed, which any model may be told.
func (m Model) CheckTiming(language string) (*Checked, error) {
	m.timing = true
	return m.Check(Request{Languages: []string{language}, Transcribe: true, WordTimes: true})
}

// CannotAlign returns the error for a transducer that is asked to time a script.
func (m Model) CannotAlign() error {
	return Invalidf("%s cannot be made to follow a given text: use base or small", m.Name)
}
