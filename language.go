package whisper

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/hear"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/tokenizer"
)

// Abilities say what a model can do. Every model transcribes, times words and follows a stream.
type Abilities struct {
	// Languages are the codes of those that it knows.
	Languages []string
	// OwnLanguage is the one that a fine-tune takes for granted, or "".
	OwnLanguage string
	// Translates says that it takes Request.Translate.
	Translates bool
	// TakesLanguage says that it takes Request.Languages.
	TakesLanguage bool
	// PromptTokens is the most tokens that a prompt may have.
	PromptTokens int
}

// Abilities says what the model can do.
func (m *Model) Abilities() Abilities {
	a := Abilities{OwnLanguage: m.spec.OwnLanguage, Translates: m.Check(Request{Translate: true}) == nil, PromptTokens: m.spec.PromptRoom()}
	a.TakesLanguage = !m.spec.Transducer || !m.spec.Tokenizer.Multilingual()
	for _, language := range tokenizer.Languages() {
		if m.spec.Knows(language.Code) == nil {
			a.Languages = append(a.Languages, language.Code)
		}
	}
	return a
}

// Language is one that a recording may be in.
type Language struct {
	Code        string
	Probability float64
}

// DetectLanguage returns the languages that a recording may be in, likeliest first, or none if it has no
// speech. Their probabilities add up to 1. Given codes or English names, it chooses among those.
//
// It reads past silence and music, and stops after three to five windows of speech, each of up to 30 s.
func (m *Model) DetectLanguage(ctx context.Context, recording io.Reader, among ...string) ([]Language, error) {
	if !m.spec.Tokenizer.Multilingual() {
		return nil, request.Invalidf("%s knows only English, and cannot detect a language", m.spec.Name)
	}
	if len(among) == 0 {
		among = []string{auto}
	}
	checked, err := m.spec.Check(Request{Languages: among, Transcribe: true})
	if err != nil {
		return nil, err
	}
	source, err := m.open(ctx, recording)
	if err != nil {
		return nil, err
	}
	defer source.Close() //nolint:errcheck // Read has reported whatever went wrong
	windows, err := cut.From(blamed{source}, 0)
	decoder, ballot := decode.New(m.queue, checked), join.NewBallot(checked, join.Place{})
	weights := map[string]float64{}
	for index := 0; err == nil && ballot.Winner() == ""; index++ {
		var window cut.Window
		var v join.Vote
		if window, err = windows.Next(ctx); err == nil {
			v, err = vote(ctx, decoder, window.Piece)
		}
		ballot.Cast(index, v)
		for i, odds := range v.Odds {
			if code := checked.Tokenizer.Language(i); v.Counts() && (len(checked.Languages) == 0 || slices.Contains(checked.Languages, code)) {
				weights[code] += float64(odds) * float64(v.Words)
			}
		}
	}
	if err != nil && (!errors.Is(err, io.EOF) || errors.Is(err, ErrAudio)) {
		return nil, err
	}
	return ranked(weights), nil
}

// vote decodes a window, since only its text shows whether the odds are those of speech.
func vote(ctx context.Context, decoder *decode.Decoder, window cut.Piece) (v join.Vote, err error) {
	profile := speech.Analyze(window.Samples)
	if !judge.WorthDecoding(profile) {
		return v, nil
	}
	piece := hear.New(decoder, window.Samples, profile)
	defer piece.Release()
	if v.Odds, err = piece.Odds(ctx); err != nil {
		return v, err
	}
	v.Language, _ = decoder.Request.Likeliest(v.Odds)
	reading, err := piece.Try(ctx, v.Language, nil)
	if err != nil {
		return v, err
	}
	for _, phrase := range judge.Phrases(reading.Reading) {
		if phrase.Discarded == "" {
			v.Words += len(phrase.Words)
		}
	}
	return v, nil
}

func ranked(weights map[string]float64) (languages []Language) {
	for code, weight := range weights {
		if weight > 0 {
			languages = append(languages, Language{code, weight})
		}
	}
	slices.SortFunc(languages, func(a, b Language) int {
		return cmp.Or(cmp.Compare(b.Probability, a.Probability), cmp.Compare(a.Code, b.Code))
	})
	var total float64
	for _, language := range languages {
		total += language.Probability
	}
	for i := range languages {
		languages[i].Probability /= total
	}
	return languages
}
