package hear

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/lexicon"
	"github.com/whisper/whisper/model/parakeet"
)

// A transducer has no probe and takes no language. So it is heard first, and its text tells the language.

func (p *Piece) frames() int { return parakeet.Frames(len(p.Window.Clip.Samples)) }

// hush puts faint noise on both sides of the samples, before they are encoded. A transducer often writes
// nothing for speech that is cut close.
func (p *Piece) hush() {
	const frames, below = 12, 45 // and dB
	p.lead = min(frames, (cut.WindowSamples-len(p.samples))/2/parakeet.FrameSamples)
	margin, level := p.lead*parakeet.FrameSamples, math.Pow(10, (p.Profile.Loud()-below)/20)
	samples, noise := slices.Concat(make([]float32, margin), p.samples, make([]float32, margin)), rand.New(rand.NewPCG(1, 1))
	for i := range samples {
		samples[i] += float32(level * noise.NormFloat64())
	}
	p.Window.Clip.Samples = samples
}

func (p *Piece) probe(ctx context.Context) (_ decode.Probe, err error) {
	if !p.Request.Transducer {
		return p.Probe(ctx, p.Window)
	}
	if p.Times {
		p.hush()
	}
	vocabulary := p.Request.Tokenizer
	p.emitted, err = p.Transduce(ctx, p.Window, backend.Search{To: p.frames()})
	return decode.Probe{Odds: lexicon.Odds(vocabulary.Decode(p.emitted.IDs()), vocabulary.Codes())}, err
}

// emit returns what a transducer writes for the piece when it is left to itself.
func (p *Piece) emit(ctx context.Context) (decode.Emitted, error) {
	_, err := p.Odds(ctx)
	return p.emitted, err
}

// after returns a prefix's tokens, and those that follow it. If the transducer now hears it otherwise, that takes a search of their own.
func (p *Piece) after(ctx context.Context, prefix []int32) (given, rest decode.Emitted, err error) {
	heard, err := p.emit(ctx)
	if n := min(len(prefix), len(heard)); err != nil || slices.Equal(heard[:n].IDs(), prefix) {
		return heard[:n], heard[n:], err
	}
	given, end := align.Opening(p.Request.Tokenizer, prefix, heard)
	rest, err = p.Transduce(ctx, p.Window, backend.Search{From: min(end, p.frames()), To: p.frames(), Given: prefix})
	return given, rest, err
}

// transduce is try for a transducer.
func (p *Piece) transduce(ctx context.Context, language string, prefix []int32) (Reading, error) {
	r := p.Request
	given, tokens, err := p.after(ctx, prefix)
	if err != nil {
		return Reading{}, err
	}
	scores, confidence := p.Rate(slices.Concat(given, tokens))
	if tokens, err = p.WithTerms(ctx, p.Window, tokens, p.frames()); err != nil {
		return Reading{}, err
	}
	text := align.Emitted(r.Tokenizer, slices.Concat(given, tokens), p.lead, p.Profile.Steps())
	defer text.Attention.Recycle()
	// English may be a slip, which judge is to look for.
	spoken := lexicon.Language(r.Tokenizer.Decode(text.Tokens), language)
	if spoken != "en" {
		language = spoken
	}
	scores.Language = language
	words := align.Words(r.Tokenizer, text, language, p.Profile)
	align.SupportByOdds(words, text)
	return Reading{Scores: scores, Spoken: spoken, Reading: judge.Reading{
		Words: words, Written: language, Profile: p.Profile, Confidence: confidence,
	}}, nil
}

// Follow returns given tokens with what align.Words needs to time them.
func (p *Piece) Follow(ctx context.Context, language string, tokens []int32) (align.Text, error) {
	if !p.Request.Transducer {
		return p.Decoder.Follow(ctx, p.Window, language, tokens, p.Profile.Steps())
	}
	heard, err := p.emit(ctx)
	if err != nil {
		return align.Text{}, err
	}
	vocabulary := p.Request.Tokenizer
	return align.Emitted(vocabulary, align.Follow(vocabulary, tokens, heard, p.frames()), p.lead, p.Profile.Steps()), nil
}
