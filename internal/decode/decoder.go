// Package decode gets a window's tokens, with their scores and attention: greedily, by sampling
// or with beams.
package decode

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/tokenizer"
)

// Decoder decodes windows as one request asks. It is safe for concurrent use.
type Decoder struct {
	Queue   *schedule.Queue
	Request *request.Checked

	special tokenizer.Special
	// suppress holds a token set for each ban.
	suppress sync.Map
}

// New returns a Decoder that puts its work on a queue.
func New(queue *schedule.Queue, r *request.Checked) *Decoder {
	return &Decoder{Queue: queue, Request: r, special: r.Tokenizer.Special()}
}

// ban says whether time tokens are decoded, and which script of Chinese, if any, is the only one.
type ban struct {
	times  bool
	script string
}

// suppressed returns the tokens that are never picked, which include those that only belong in a prompt.
func (d *Decoder) suppressed(b ban) *backend.TokenSet {
	if known, ok := d.suppress.Load(b); ok {
		return known.(*backend.TokenSet)
	}
	r, s := d.Request, d.special
	ids := []int{int(s.Translate), int(s.Transcribe), int(s.Start), int(s.Previous), int(s.StartOfLM), int(s.NoSpeech)}
	if r.Suppress == nil || slices.Contains(r.Suppress, -1) {
		for _, id := range r.Tokenizer.NonSpeech() {
			ids = append(ids, int(id))
		}
	}
	ids = slices.DeleteFunc(append(ids, r.Suppress...), func(id int) bool { return id < 0 })
	for id := s.End + 1; id < s.Size && !b.times; id++ {
		ids = append(ids, int(id))
	}
	for id := int32(0); id < s.End && b.script != ""; id++ {
		if request.Foreign(r.Tokenizer.Piece(id), b.script) {
			ids = append(ids, int(id))
		}
	}
	set := backend.NewTokenSet(int(s.Size), ids...)
	d.suppress.Store(b, set)
	return set
}

// Window returns a clip as a window, for the caller to release from the Queue.
func (d *Decoder) Window(clip backend.Clip) *schedule.Window {
	return &schedule.Window{Clip: clip, Beam: d.Request.BeamSize}
}

// Clip returns samples as a window of their own. Quiet ones are lifted to an ordinary level, since
// Whisper's input keeps the absolute level and few of its training clips were faint. A clip that
// is nearly full ends in silence, and a shorter one in zero frames, as the reference's does.
func Clip(samples []float32, profile *speech.Profile) backend.Clip {
	const faint, most = -30, 50 // dB of full scale, and dB
	const margin = backend.FrameSize / 2
	gain := float32(math.Pow(10, min(max(faint-profile.Loud(), 0), most)/20))
	padded := append(make([]float32, margin), samples...)
	for i := margin; gain != 1 && i < len(padded); i++ {
		padded[i] *= gain
	}
	Mirror(padded, margin)
	frames := len(samples) / backend.FrameHop
	if len(samples) >= cut.Earliest {
		frames = cut.WindowFrames
	}
	return backend.Clip{Samples: padded, Frames: frames, Peak: backend.OwnPeak}
}

// Mirror fills the samples before first with those after it, as a centred transform does.
func Mirror(samples []float32, first int) {
	n := copy(samples[:first], samples[min(first+1, len(samples)):])
	clear(samples[n:first])
	slices.Reverse(samples[:first])
}

// Probe is what the model makes of a window before any text, and with no prompt to sway it.
type Probe struct {
	// Odds are the probabilities of the languages.
	Odds     []float32
	NoSpeech float32
}

// Probe takes one step on a window.
func (d *Decoder) Probe(ctx context.Context, w *schedule.Window) (Probe, error) {
	result, err := d.pass(ctx, w, Plan{end: d.special.End, Sequence: backend.Sequence{Tokens: []int32{d.special.Start}, Begin: 1}})
	return result.Probe, err
}

// pass runs a plan's tokens through the decoder, and picks no more.
func (d *Decoder) pass(ctx context.Context, w *schedule.Window, p Plan) (hypothesis, error) {
	p.Limit = len(p.Tokens)
	s := &single{Plan: p}
	if err := d.Queue.Run(ctx, &schedule.Task{Window: w, Search: s}); err != nil {
		return hypothesis{}, err
	}
	return s.result, nil
}

// Decode searches a window once: with beams or greedily at temperature 0, and else by
// the best of several samples.
func (d *Decoder) Decode(ctx context.Context, w *schedule.Window, p Plan, temperature float64) (*Attempt, error) {
	for round := 0; ; round++ {
		best, err := d.search(ctx, w, p, temperature)
		if err != nil {
			return nil, err
		}
		ban := d.withoutStrays(&p, best.Tokens[len(p.Tokens)-p.Begin:])
		if ban == nil || round == strayRounds {
			a := newAttempt(d.Request, &p, best, temperature)
			return a, d.respell(ctx, w, p, a)
		}
		p.Suppress = ban
	}
}

func (d *Decoder) search(ctx context.Context, w *schedule.Window, p Plan, temperature float64) (*hypothesis, error) {
	var tasks []*schedule.Task
	var results []*hypothesis
	add := func(s schedule.Search, result *hypothesis) {
		tasks, results = append(tasks, &schedule.Task{Window: w, Search: s}), append(results, result)
	}
	switch r := d.Request; {
	case temperature > 0:
		p.Temperature = float32(temperature)
		for range r.BestOf {
			p.Seed++
			s := &single{Plan: p}
			add(s, &s.result)
		}
	case r.BeamSize > 1:
		s := &beamSearch{Plan: p, size: r.BeamSize, wanted: r.FinishedBeams(), lengthPenalty: r.LengthPenalty}
		add(s, &s.result)
	default:
		s := &single{Plan: p}
		add(s, &s.result)
	}
	if err := d.Queue.Run(ctx, tasks...); err != nil {
		return nil, err
	}
	return slices.MaxFunc(results, d.compareSamples), nil
}

// compareSamples orders by rank, except that a loop, however likely, comes below all else.
func (d *Decoder) compareSamples(a, b *hypothesis) int {
	switch {
	case a.looped && !b.looped:
		return -1
	case b.looped && !a.looped:
		return +1
	}
	return cmp.Compare(rank(a.sum, len(a.Tokens), d.Request.LengthPenalty), rank(b.sum, len(b.Tokens), d.Request.LengthPenalty))
}
