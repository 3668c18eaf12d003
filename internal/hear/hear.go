// Package hear takes one piece of audio through decode and align, in as many ways as judge asks
// for. The tries share the piece's encoding, which is most of the work.
//
// A piece is first encoded with its padding thinned. If that leaves any doubt about a short one, it is
// encoded again as a whole window, which is what the model was trained on.
package hear

import (
	"context"
	"slices"
	"unicode"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/transcript"
)

// Piece is audio on the device. Its caller releases it.
type Piece struct {
	*decode.Decoder
	Window  *schedule.Window
	Profile *speech.Profile
	// Times, Temperature and Seed apply to the tries that follow.
	Times       bool
	Temperature float64
	Seed        uint32

	// heard is nil until the model has heard the piece without a prompt.
	heard   *decode.Probe
	samples []float32
	// emitted is what a transducer wrote when it was heard, with lead frames of hush before the samples.
	emitted decode.Emitted
	lead    int
}

// fullPadding is what a nearly full window keeps of its padding, if the model can spare the rest.
var fullPadding = model.Padding{Margin: 10, Stride: 4}

// Reading is the words of one try.
type Reading struct {
	judge.Reading
	// Scores has the fields that its segments have in common.
	Scores transcript.Segment
	// Spoken is the language that it was decoded in.
	Spoken string
	// Styled says that it took a prompt to get its punctuation, and Looped that the model was stopped in a loop.
	Styled, Looped bool
	// Astray says that a transducer did not hear the prefix's last word.
	Astray bool
}

// New returns samples as a Piece.
func New(d *decode.Decoder, samples []float32, profile *speech.Profile) *Piece {
	if d.Request.Transducer {
		return &Piece{Decoder: d, Window: d.Window(backend.Clip{Samples: samples}), Profile: profile, samples: samples}
	}
	clip, padding := decode.Clip(samples, profile), d.Request.Padding
	switch {
	case len(samples) < cut.Earliest:
	case padding.NearlyFull:
		padding = fullPadding
	default:
		padding = model.Padding{}
	}
	if d.Queue.Device().Thins {
		clip.Thin = d.Request.Shape.Thinning(len(samples)/backend.FrameHop, padding)
	}
	return &Piece{Decoder: d, Window: d.Window(clip), Profile: profile, samples: samples}
}

// Release gives up the piece's place on the device.
func (p *Piece) Release() { p.Queue.Release(p.Window) }

func (p *Piece) thinned() bool { return p.Window.Clip.Thin != backend.Thinning{} }

// onTrial reports whether so much is thinned that doubt about a result calls for the whole window.
func (p *Piece) onTrial() bool { return p.thinned() && len(p.samples) < cut.Earliest }

// widen puts the whole window in place of a thinned one, and forgets what that gave.
func (p *Piece) widen() {
	p.Release()
	whole := p.Decoder.Window(p.Window.Clip)
	whole.Clip.Thin, whole.Urgent = backend.Thinning{}, p.Window.Urgent
	p.Window, p.heard = whole, nil
}

// languageInDoubt is asked whether or not the recording's language is known yet, for that is a matter of timing.
func (p *Piece) languageInDoubt() bool {
	if p.heard == nil {
		return false
	}
	_, share := p.Request.Likeliest(p.heard.Odds)
	return judge.InDoubt(share)
}

// Odds returns the probability of each language.
func (p *Piece) Odds(ctx context.Context) ([]float32, error) {
	if p.heard == nil {
		probe, err := p.probe(ctx)
		if err != nil {
			return nil, err
		}
		p.heard = &probe
	}
	if p.onTrial() && p.languageInDoubt() {
		p.widen()
		return p.Odds(ctx)
	}
	return p.heard.Odds, nil
}

// Best returns the best reading of a piece of a recording in a language. Most take one try. Others are
// tried in the language that they sound like, without a prompt that hid words or gave them, or with one for style.
func (p *Piece) Best(ctx context.Context, language string) (Reading, error) {
	r := p.Request
	got, err := p.Try(ctx, language, r.FirstPrompt(language))
	if err == nil && got.SoundsForeign() {
		var other Reading
		rival, _ := r.Rival(p.heard.Odds, language)
		if other, err = p.Try(ctx, rival, r.FirstPrompt(rival)); err == nil && other.Outweighs(got.Reading) {
			got, got.Changed = other, true
		}
	}
	if err == nil && (got.MayEcho() || len(r.PromptTokens) > 0 && got.LeavesSound()) {
		var plain Reading
		if plain, err = p.Try(ctx, got.Spoken, nil); err == nil {
			got.Reading = got.Filled(plain.Reading)
		}
	}
	if err == nil && got.Bare() {
		return p.styled(ctx, got)
	}
	return got, err
}

// styled returns a bare reading with punctuation, if the model can be brought to it: by a
// prompt, or else by that and a capital on its first word, which also keeps it from skipping its start.
func (p *Piece) styled(ctx context.Context, bare Reading) (Reading, error) {
	r, first := p.Request, bare.Words[0]
	style, capital := r.Styled(bare.Spoken), join.WithOpening(first.Text, unicode.ToUpper)
	if style == nil || slices.Equal(style, r.FirstPrompt(bare.Spoken)) {
		return bare, nil
	}
	got, err := p.Try(ctx, bare.Spoken, style)
	mends := func() bool { return got.Punctuated() && got.SaysTheSame(bare.Reading) }
	if err == nil && !mends() && !p.Times && capital != first.Text {
		if got, err = p.Try(ctx, bare.Spoken, style, r.Tokenizer.Encode(capital)...); err == nil && len(got.Words) > 0 {
			got.Words[0].Probability = first.Probability
		}
	}
	if err != nil || !mends() {
		return bare, err
	}
	got.Styled, got.Changed, got.Prompted, got.Unlikely = true, bare.Changed, bare.Prompted, bare.Unlikely
	return got, nil
}

// Try decodes the piece as text that starts with a prefix. Sampling and time tokens are for what
// has failed once, so they get the whole window.
func (p *Piece) Try(ctx context.Context, language string, prompt []int32, prefix ...int32) (Reading, error) {
	if p.thinned() && !p.Times && p.Temperature == 0 {
		got, err := p.try(ctx, language, prompt, prefix)
		if err != nil || !p.onTrial() || !p.languageInDoubt() && got.Clear(cut.Piece{Samples: p.samples}) {
			return got, err
		}
	}
	if p.thinned() {
		p.widen()
	}
	return p.try(ctx, language, prompt, prefix)
}

func (p *Piece) try(ctx context.Context, language string, prompt, prefix []int32) (Reading, error) {
	if p.Request.Transducer {
		return p.transduce(ctx, language, prefix)
	}
	r, plan := p.Request, p.TimedPlan(prompt, language, p.Times, p.Profile.Steps())
	if plan.Tokens, plan.Seed = append(plan.Tokens, prefix...), p.Seed; len(prompt) > 0 {
		if _, err := p.Odds(ctx); err != nil {
			return Reading{}, err
		}
		plan.Heard = p.heard
	}
	a, err := p.Decode(ctx, p.Window, plan, p.Temperature)
	if err != nil {
		return Reading{}, err
	}
	defer a.Attention.Recycle()
	if p.heard == nil && a.Probe.Odds != nil {
		p.heard = &a.Probe
	}
	a.Scores.Language = r.Written(language)
	got := Reading{Scores: a.Scores, Spoken: language, Looped: a.Looped, Reading: judge.Reading{
		Words: align.Words(r.Tokenizer, a.Text, a.Scores.Language, p.Profile), Written: a.Scores.Language,
		Profile: p.Profile, Confidence: a.Confidence, Translated: r.Translate,
	}}
	if r.Multilingual {
		_, got.Share = r.Likeliest(a.Probe.Odds)
	} else {
		_, got.Rival = r.Rival(a.Probe.Odds, language)
	}
	return got, nil
}
