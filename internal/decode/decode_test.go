package decode_test

import (
	"math"
	"slices"
	"testing"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/internal/scripted"
	"github.com/whisper/whisper/tokenizer"
)

func attempt(t *testing.T, s *scripted.Model, r request.Request, temperature float64) *decode.Attempt {
	t.Helper()
	d, samples := s.Decoder(t, r), new(scripted.Recording).Say(scripted.FirstWord, 4).Samples
	profile := speech.Analyze(samples)
	plan := d.TimedPlan(d.Request.PromptTokens, "en", false, profile.Steps())
	a, err := d.Decode(t.Context(), d.Window(decode.Clip(samples, profile)), plan, temperature)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestEverySearchGivesTokensAndAttention(t *testing.T) {
	for _, c := range []struct {
		beams       int
		temperature float64
	}{{1, 0}, {3, 0}, {1, 0.5}} {
		a := attempt(t, &scripted.Model{}, request.Request{BeamSize: c.beams}, c.temperature)
		if !slices.Equal(a.Tokens, []int32{1000, 1001, 1002, 1003}) || a.CutShort || a.Language < 0.99 || !scripted.Within(a.Scores.AvgLogProb, -0.11, -0.09) {
			t.Errorf("%+v gives %+v", c, a)
		}
		if row := a.Attention.Row(2, 0); slices.Index(row, 9) != 40 {
			t.Errorf("%+v: the third token looks at step %d", c, slices.Index(row, 9))
		}
	}
}

func TestALoopEndsTheSearch(t *testing.T) {
	s := &scripted.Model{Write: func(held []scripted.Pick, _ backend.Sequence) []scripted.Pick { return slices.Repeat(held, 50) }}
	if a := attempt(t, s, request.Request{}, 0); !a.Looped || !a.Repeats || len(a.Tokens) != 24 {
		t.Errorf("got %+v", a)
	}
}

func TestEachThresholdIsSwitchedOffAlone(t *testing.T) {
	for name, c := range map[string]struct {
		request          request.Request
		unlikely, silent bool
	}{
		"the defaults":               {request.Request{}, true, true},
		"no log-probability":         {request.Request{LogProbThreshold: new(math.Inf(-1))}, false, true},
		"as the command line has it": {request.Request{LogProbThreshold: new(-math.MaxFloat64)}, false, true},
		"a low one":                  {request.Request{LogProbThreshold: new(-9.0)}, false, false},
		"no no-speech rule":          {request.Request{NoSpeechThreshold: new(math.MaxFloat64)}, true, false},
	} {
		s := &scripted.Model{NoSpeech: 0.9, Write: func(held []scripted.Pick, _ backend.Sequence) []scripted.Pick {
			held[0].LogProb = -9
			return held
		}}
		if a := attempt(t, s, c.request, 0); a.Unlikely != c.unlikely || a.Silent != c.silent {
			t.Errorf("%s: got %+v", name, a.Confidence)
		}
	}
}

func TestBenchRunsEveryWindowToItsLength(t *testing.T) {
	s := &scripted.Model{Size: 2, Write: func([]scripted.Pick, backend.Sequence) []scripted.Pick { return make([]scripted.Pick, 200) }}
	work := decode.WhisperWorkload(scripted.Tokenizer().Special())
	encode, steps, err := decode.Bench(t.Context(), s.Device(), work, 2)
	if err != nil || encode <= 0 || steps <= 0 || len(s.Encoded) != 3*2 || s.Steps != 3*work.Tokens || s.MostRows != 2 {
		t.Errorf("a warm-up and two runs gave %v, %d windows, and %d steps of %d rows", err, len(s.Encoded), s.Steps, s.MostRows)
	}
}

func TestChineseBansTheOtherScript(t *testing.T) {
	pieces := make([]string, 50257)
	for id := range pieces {
		pieces[id] = scripted.Tokenizer().Piece(int32(id))
	}
	copy(pieces[300:], []string{"我们", "我們", "大家"})
	spec := scripted.Spec()
	spec.Tokenizer, _ = tokenizer.New(pieces, 51865)
	for language, want := range map[string][3]bool{"zh": {false, true, false}, "zh-TW": {true, false, false}, "ja": {}} {
		r, err := spec.Check(request.Request{Languages: []string{language}})
		if err != nil {
			t.Fatal(err)
		}
		banned := decode.New(nil, r).Plan(nil, r.Language, false).Suppress
		if got := [3]bool{banned.Has(300), banned.Has(301), banned.Has(302)}; got != want {
			t.Errorf("%s bans %v", language, got)
		}
	}
}

func TestACharacterOfTheOtherScriptIsNotSpelledInBytes(t *testing.T) {
	pieces := make([]string, 50257)
	for id := range pieces {
		pieces[id] = scripted.Tokenizer().Piece(int32(id))
	}
	const traditional, simplified = 300, 301
	pieces[traditional], pieces[simplified] = "廣"[:2], "广"
	spec := scripted.Spec()
	spec.Tokenizer, _ = tokenizer.New(pieces, 51865)
	r, err := spec.Check(request.Request{Languages: []string{"zh"}})
	if err != nil {
		t.Fatal(err)
	}
	s := &scripted.Model{Write: func(_ []scripted.Pick, sequence backend.Sequence) []scripted.Pick {
		if sequence.Suppress.Has(traditional) {
			return []scripted.Pick{{Token: simplified}}
		}
		return []scripted.Pick{{Token: traditional}, {Token: int32("廣"[2])}}
	}}
	d, samples := decode.New(s.Queue(t, schedule.Options{}), r), new(scripted.Recording).Play(2).Samples
	a, err := d.Decode(t.Context(), d.Window(decode.Clip(samples, speech.Analyze(samples))), d.Plan(nil, "zh", false), 0)
	if err != nil || spec.Tokenizer.Decode(a.Tokens) != "广" {
		t.Errorf("got %+v and %v", a, err)
	}
}
