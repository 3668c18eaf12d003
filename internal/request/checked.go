package request

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/whisper/whisper/internal/terms"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/tokenizer"
)

// Model is what a request depends on of the model that is to serve it.
type Model struct {
	Name      string
	Shape     model.Shape
	Tokenizer *tokenizer.Tokenizer
	// AlignmentHeads is how many heads follow the speech.
	AlignmentHeads int
	// OwnLanguage and OwnTranslate are the language and the task that a fine-tune was made for.
	OwnLanguage  string
	OwnTranslate bool
	// Padding is how much of the silence after a short clip the model needs.
	Padding model.Padding
	// Transducer says that the network is Parakeet, which has only a Name and a Tokenizer.
	Transducer bool
	// timing says that a language is that of a given text, and is asked of no speech.
	timing bool
}

// Checked is a request that a model can serve. Its defaults are filled in, its Languages are
// codes, and a threshold that is off is the infinity that nothing passes. It never changes.
type Checked struct {
	Request
	Model
	// Given is the request as it came, with the model's own language and task.
	Given Request
	// Language is "" if it is to be detected.
	Language     string
	PromptTokens []int32
	Terms        terms.List
	// Unstyled spares the tries for punctuation, where only the words and their times are wanted.
	Unstyled bool
	// Complete, if set, takes the text that was heard in a piece. It returns that with the words of a script which it lacks, or "".
	Complete func(heard, language string) string
	// tags are the Languages with their scripts.
	tags []string
}

// Check returns a request ready for the stages, or an error that matches ErrInvalid.
func (m Model) Check(r Request) (*Checked, error) {
	if r.Translate && r.Transcribe {
		return nil, Invalidf("a request cannot both transcribe and translate")
	}
	r.Translate, r.Transcribe = r.Translate || m.OwnTranslate && !r.Transcribe, false
	switch {
	case slices.Equal(r.Languages, []string{"auto"}):
		r.Languages = nil
	case len(r.Languages) == 0 && m.OwnLanguage != "" && !r.Multilingual:
		r.Languages = []string{m.OwnLanguage}
	}
	c := &Checked{Request: r, Model: m, Given: r, PromptTokens: m.promptTokens(r.Prompt)}
	if err := cmp.Or(c.parseLanguages(), c.checkModel(), c.parseVocabulary(), r.checkSearch(), r.checkTimes(), r.Diarize.Check()); err != nil {
		return nil, err
	}
	c.BeamSize, c.BestOf = max(r.BeamSize, 1), cmp.Or(r.BestOf, 5)
	if len(r.Temperatures) == 0 {
		c.Temperatures = []float64{0, 0.2, 0.4, 0.6, 0.8, 1}
	}
	unlikely := -1.0
	if m.Transducer {
		c.Temperatures, unlikely = []float64{0}, transducerGuess
	}
	c.CompressionThreshold = threshold(r.CompressionThreshold, 2.4, +1)
	c.LogProbThreshold = threshold(r.LogProbThreshold, unlikely, -1)
	c.NoSpeechThreshold = threshold(r.NoSpeechThreshold, 0.6, +1)
	switch {
	case !m.Tokenizer.Multilingual():
		c.Language, c.Multilingual = "en", false
	case len(c.Languages) == 1:
		c.Language, c.Multilingual = c.Languages[0], false
	}
	return c, nil
}

// threshold returns a limit's value. The greatest float counts as infinite, and so as off.
func threshold(value *float64, standard float64, sign int) *float64 {
	if value != nil && math.Abs(*value) >= math.MaxFloat64 {
		return new(math.Inf(sign))
	}
	return cmp.Or(value, &standard)
}

// PromptRoom is the most tokens that a prompt may have.
func (m Model) PromptRoom() int { return max(m.Shape.TextPositions/2-1, 0) }

func (m Model) promptTokens(prompt string) []int32 {
	if prompt = strings.TrimSpace(prompt); prompt == "" {
		return nil
	}
	return m.Tokenizer.Encode(" " + prompt)
}

// FitPrompt returns the end of a prompt, as much of it as the model has room for. If it takes none,
// that is all of it, for Check to refuse.
func (m Model) FitPrompt(prompt string) string {
	for {
		tokens := m.promptTokens(prompt)
		if len(tokens) <= m.PromptRoom() || m.Transducer {
			return prompt
		}
		prompt = strings.TrimSpace(prompt)
		from := max(len(prompt)-len(m.Tokenizer.Decode(tokens[len(tokens)-m.PromptRoom():])), 1)
		for from < len(prompt) && !utf8.RuneStart(prompt[from]) {
			from++
		}
		const longestWord = 32
		prompt = prompt[from:]
		if space := strings.IndexByte(prompt, ' '); space >= 0 && space < longestWord {
			prompt = prompt[space+1:]
		}
	}
}

// Written returns the language of the text that is written for speech in a language.
func (r Request) Written(spoken string) string {
	if r.Translate {
		return "en"
	}
	return spoken
}

// FinishedBeams is how many sequences must finish to end a beam search.
func (r Request) FinishedBeams() int {
	return int(math.RoundToEven(float64(max(r.BeamSize, 1)) * cmp.Or(r.Patience, 1)))
}
