package hear_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/hear"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
)

type picks = []scripted.Pick

// thinning returns a model with room for one window, so that one which is not released blocks the next.
func thinning(thinned func(picks) picks) *scripted.Model {
	return &scripted.Model{Size: 1, Info: backend.Info{EncoderWindows: 1, StepsPerWait: 1, Thins: true}, Thinned: thinned}
}

func newPiece(t *testing.T, s *scripted.Model, r *scripted.Recording) *hear.Piece {
	return hear.New(s.Decoder(t, request.Request{}), r.Samples, speech.Analyze(r.Samples))
}

func changed(change func(i int, p *scripted.Pick)) func(picks) picks {
	return func(held picks) picks {
		for i := range held {
			change(i, &held[i])
		}
		return held
	}
}

func halfGerman(i int, p *scripted.Pick) { p.Token += int32(i % 2 * scripted.FirstGerman) }

func TestAThinnedWindowThatLeavesDoubtIsHeardWhole(t *testing.T) {
	r := new(scripted.Recording).Say(scripted.FirstWord, 20)
	for name, c := range map[string]struct {
		thinned   func(picks) picks
		encodings int
	}{
		"no doubt":             {func(held picks) picks { return held }, 1},
		"a loop":               {func(held picks) picks { return slices.Repeat(held[:2], 30) }, 2},
		"no words":             {func(picks) picks { return nil }, 2},
		"speech without words": {func(held picks) picks { return held[:10] }, 2},
		"unlikely words":       {changed(func(_ int, p *scripted.Pick) { p.LogProb = -2 }), 2},
		"a mix of languages":   {changed(halfGerman), 2},
		"words that are unsaid": {func(held picks) picks {
			return append(held, picks{{Token: '.', Step: -1}, {Token: 700, Step: -1}, {Token: 701, Step: -1}}...)
		}, 2},
	} {
		s := thinning(c.thinned)
		p := newPiece(t, s, r)
		p.Window.Urgent = true
		got, err := p.Best(t.Context(), "en")
		var text strings.Builder
		for _, w := range got.Words {
			text.WriteString(w.Text)
		}
		if err != nil || text.String() != r.Text() || got.Unlikely || len(s.Encoded) != c.encodings || !p.Window.Urgent {
			t.Errorf("%s: got %q and %v from %d encodings, want %d", name, &text, err, len(s.Encoded), c.encodings)
		}
	}
}

func TestALanguageInDoubtIsDetectedOnTheWholeWindow(t *testing.T) {
	s := thinning(changed(halfGerman))
	odds, err := newPiece(t, s, new(scripted.Recording).Say(scripted.FirstWord, 6)).Odds(t.Context())
	if err != nil || odds[0] < 0.99 || len(s.Encoded) != 2 {
		t.Errorf("got %v and %v from %d encodings", odds, err, len(s.Encoded))
	}
}

func TestANearlyFullWindowIsEncodedOnceAndThinnedIfTheModelAllows(t *testing.T) {
	r := new(scripted.Recording).Say(scripted.FirstWord, 55)
	for allows, words := range map[bool]int{true: 10, false: 55} {
		s := thinning(func(held picks) picks { return changed(halfGerman)(held[:10]) })
		d := s.Decoder(t, request.Request{})
		d.Request.Padding.NearlyFull = allows
		got, err := hear.New(d, r.Samples, speech.Analyze(r.Samples)).Try(t.Context(), "en", nil)
		if err != nil || len(got.Words) != words || len(s.Encoded) != 1 {
			t.Errorf("got %d words and %v from %d encodings, want %d from one", len(got.Words), err, len(s.Encoded), words)
		}
	}
}

func TestWhatIsNeverThinned(t *testing.T) {
	for name, c := range map[string]struct {
		words          int
		device, sample bool
		times          bool
	}{
		"on a device that cannot": {words: 6},
		"a full window":           {words: 75, device: true},
		"sampling":                {words: 6, device: true, sample: true},
		"the last try":            {words: 6, device: true, times: true},
	} {
		s := thinning(func(picks) picks { return nil })
		s.Info.Thins = c.device
		p := newPiece(t, s, new(scripted.Recording).Say(scripted.FirstWord, c.words))
		if p.Times = c.times; c.sample {
			p.Temperature = 0.2
		}
		if got, err := p.Try(t.Context(), "en", nil); err != nil || len(got.Words) != c.words || len(s.Encoded) != 1 {
			t.Errorf("%s: got %d words and %v from %d encodings", name, len(got.Words), err, len(s.Encoded))
		}
	}
}
