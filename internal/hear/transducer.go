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
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/model/parakeet"
)

// A transducer has no probe and takes no language. So it is heard first, and its text tells the language.

func (p *Piece) frames() int { return parakeet.Frames(len(p.Window.Clip.Samples)) }

// hush puts a window with faint noise around the samples in place of the present one. A transducer often
// writes nothing at all for speech that is cut close.
func (p *Piece) hush() {
	const frames, below = 12, 45 // and dB
	p.lead = min(frames, (cut.WindowSamples-len(p.samples))/2/parakeet.FrameSamples)
	margin := make([]float32, p.lead*parakeet.FrameSamples)
	samples := slices.Concat(margin, p.samples, margin)
	level, noise := math.Pow(10, (p.Profile.Loud()-below)/20), rand.New(rand.NewPCG(1, 1))
	for i := range samples {
		samples[i] += float32(level * noise.NormFloat64())
	}
	p.Release()
	p.Window = &schedule.Window{Clip: backend.Clip{Samples: samples}, Urgent: p.Window.Urgent}
}

func (p *Piece) probe(ctx context.Context) (_ decode.Probe, err error) {
	if !p.Request.Transducer {
		return p.Probe(ctx, p.Window)
	}
	if p.Times {
		p.hush()
	}
	p.emitted, err = p.Transduce(ctx, p.Window, backend.Search{To: p.frames()})
	if err == nil && len(p.emitted) == 0 && p.Window.Urgent && !p.Times { // No judge will ask for the last try.
		p.Times = true
		return p.probe(ctx)
	}
	vocabulary := p.Request.Tokenizer
	return decode.Probe{Odds: lexicon.Odds(vocabulary.Decode(p.emitted.IDs()), vocabulary.Codes())}, err
}

// emit returns what a transducer writes for the piece when it is left to itself.
func (p *Piece) emit(ctx context.Context) (decode.Emitted, error) {
	_, err := p.Odds(ctx)
	return p.emitted, err
}

// transduce is try for a transducer. It is not fed a prefix, since it loops after one that it hears otherwise.
func (p *Piece) transduce(ctx context.Context, language string, prefix []int32) (Reading, error) {
	r := p.Request
	heard, err := p.emit(ctx)
	if err != nil {
		return Reading{}, err
	}
	scores, confidence := p.Rate(heard)
	given, tokens, reached := align.Opening(r.Tokenizer, prefix, heard)
	if !reached && !p.Times {
		p.Times, p.heard = true, nil
		return p.transduce(ctx, language, prefix)
	}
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
	return Reading{Scores: scores, Spoken: spoken, Astray: !reached, Reading: judge.Reading{
		Words: align.Transduced(r.Tokenizer, text, language, p.Profile), Written: language, Profile: p.Profile, Confidence: confidence,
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
