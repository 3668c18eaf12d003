package whisper

import (
	"context"
	"strings"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/hear"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// TimeWords finds when each word of a text is spoken in up to 30 s of samples at 16 kHz. The times
// count from the first sample. The language is the text's, as a code or an English name.
//
// Every word gets a time, in order. One that is not spoken shows by its low probability.
func (m *Model) TimeWords(ctx context.Context, samples []float32, text, language string) ([]transcript.Word, error) {
	checked, err := m.spec.CheckTiming(language)
	switch text = strings.Join(strings.Fields(text), " "); {
	case err != nil:
		return nil, err
	case checked.Language == "":
		return nil, request.Invalidf("TimeWords needs the text's language")
	case len(samples) < speech.Step || len(samples) > cut.WindowSamples:
		return nil, request.Invalidf("TimeWords takes from 0.02 s to 30 s of audio, not %g s", cut.Seconds(len(samples)))
	case text == "":
		return nil, nil
	}
	piece := hear.New(decode.New(m.queue, checked), samples, speech.Analyze(samples))
	defer piece.Release()
	piece.Window.Urgent = true
	followed, err := piece.Follow(ctx, checked.Language, checked.Tokenizer.Encode(" "+text))
	if err != nil {
		return nil, err
	}
	defer followed.Attention.Recycle()
	var words []transcript.Word
	for _, word := range align.Words(checked.Tokenizer, followed, checked.Language, piece.Profile) {
		word.Start, word.End = cut.Seconds(word.First*speech.Step), cut.Seconds(word.Past*speech.Step)
		words = append(words, word.Word)
	}
	return words, nil
}
