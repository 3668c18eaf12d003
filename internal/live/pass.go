package live

import (
	"cmp"
	"context"
	"fmt"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/hear"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/transcript"
)

// Decoder makes one pass.
type Decoder func(context.Context, Pass) (Heard, error)

// Pass is the latest audio of a stream, up to 30 s.
type Pass struct {
	Samples []float32
	// Language is a code, or "" to choose among the request's.
	Language string
	// Prefix is the text that the samples are known to start with. It is not decoded again.
	Prefix []int32
}

// Heard is what a Pass holds.
type Heard struct {
	// Words cover the prefix and what follows. Their times count from the first sample.
	Words []word
	// Language is "" if the audio was too even to be worth decoding. LanguageShare is
	// its probability among the request's languages, or if it was given, all but its rival's.
	Language      string
	LanguageShare float64
	// Looped says that the model was stopped in a loop.
	Looped bool
	// Unforced says that the prefix was only laid over what the model heard, which may lack it. Astray says
	// that its last word was not heard, or was heard as another.
	Unforced, Astray bool
}

// word is a word of a pass. A prefix's tokens have the probability 1.
type word struct {
	transcript.Word
	Tokens []int32
	// Focus is where the alignment heads looked most while its last sounded token was chosen.
	Focus float64
	// Doubtful and Discarded are the verdict on its phrase.
	Doubtful, Discarded string
}

// newTokens is the room that a prompt must leave in the decoder for the words after the prefix.
const newTokens = 64

// Passes wires the stages for live audio: decode at temperature 0, ahead of all recordings, then align and judge.
func Passes(d *decode.Decoder) Decoder { return (&listener{Decoder: d}).pass }

type listener struct {
	*decode.Decoder
	// styled says that text has come without punctuation, so later words are asked for it.
	styled bool
}

// pass ends its words where the model skipped speech in another language. The follower then hears that afresh.
func (l *listener) pass(ctx context.Context, p Pass) (Heard, error) {
	profile, piece := speech.Analyze(p.Samples), cut.Piece{Samples: p.Samples}
	if profile.Steps() == 0 || len(p.Prefix) == 0 && !judge.WorthDecoding(profile) {
		return Heard{}, nil
	}
	reading, share, err := l.read(ctx, p, profile)
	if err != nil {
		return Heard{}, err
	}
	heard := Heard{
		Language: reading.Spoken, LanguageShare: min(share, 1-reading.Rival), Looped: reading.Looped,
		Unforced: reading.Transducer, Astray: reading.Astray,
	}
	skipped, tokens := reading.Skipped(piece), 0
	for _, ph := range judge.Phrases(reading.Reading) {
		for _, w := range ph.Words {
			w.Start, w.End = piece.Time(w.First), piece.Time(w.Past)
			for ; len(skipped) > 0 && cut.Seconds(skipped[0].Start) < w.Start && ph.Discarded == ""; skipped = skipped[1:] {
				if end := int(skipped[0].Start) + skipped[0].Samples; tokens == 0 && len(p.Prefix) == 0 && end < len(p.Samples) {
					return l.pass(ctx, Pass{Samples: p.Samples[:end], Language: p.Language})
				} else if tokens > 0 && tokens >= len(p.Prefix) {
					return heard, nil
				}
			}
			heard.Words = append(heard.Words, word{w.Word, w.Tokens, piece.Time(w.Focus), ph.Doubtful, ph.Discarded})
			tokens += len(w.Tokens)
		}
	}
	return heard, nil
}

// read also returns the share of a language that it had to detect, or 1.
func (l *listener) read(ctx context.Context, p Pass, profile *speech.Profile) (reading hear.Reading, share float64, err error) {
	r := l.Request
	if len(p.Prefix) > r.PromptRoom() && !r.Transducer {
		return reading, 0, fmt.Errorf("a prefix of %d tokens is longer than %d", len(p.Prefix), r.PromptRoom())
	}
	audio := hear.New(l.Decoder, p.Samples, profile)
	audio.Window.Urgent = true
	defer audio.Release()
	language, share := cmp.Or(p.Language, r.Language), 1.0
	if language == "" {
		odds, err := audio.Odds(ctx)
		if err != nil {
			return reading, 0, err
		}
		language, share = r.Likeliest(odds)
	}
	// Words that are final settle a window's language and style. Its first words may change them.
	if len(p.Prefix) == 0 {
		reading, err = audio.Best(ctx, language)
		l.styled = l.styled || reading.Styled
		return reading, share, err
	}
	prompt := r.FirstPrompt(language)
	if style := r.Styled(language); l.styled && style != nil {
		prompt = style
	}
	prompt = decode.Tail(prompt, max(r.Shape.TextPositions-len(p.Prefix)-newTokens, 0))
	reading, err = audio.Try(ctx, language, prompt, p.Prefix...)
	return reading, share, err
}
