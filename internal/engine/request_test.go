package engine

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/whisper/whisper/tokenizer"
)

func TestRefusals(t *testing.T) {
	base := (&script{}).engine(t, Options{Name: "base"})
	turbo := (&script{}).engine(t, Options{Name: "turbo"})
	turbo.shape.EncoderLayers = 32
	englishOnly := (&script{}).engine(t, Options{Name: "base.en"})
	pieces := make([]string, 50256)
	for id := range pieces {
		pieces[id] = scriptTokenizer().Piece(int32(id))
	}
	var err error
	englishOnly.tokenizer, err = tokenizer.New(pieces, 51864)
	must(t, err)

	for _, c := range []struct {
		engine  *Engine
		request Request
		want    string
	}{
		{turbo, Request{Translate: true}, "turbo was not trained to translate: use small, medium or large-v3"},
		{englishOnly, Request{Translate: true}, "base.en was not trained to translate"},
		{englishOnly, Request{Languages: []string{"de"}}, "base.en knows only English"},
		{base, Request{Languages: []string{"en", "yue"}}, "use turbo or large-v3"},
		{base, Request{Languages: []string{"xx"}}, `"xx" is not the code`},
		{base, Request{Sequential: true, Multilingual: true}, "cannot be multilingual"},
		{base, Request{BeamSize: 17}, "beam size 17"},
		{base, Request{BestOf: -1}, "best-of -1"},
		{base, Request{BeamSize: 2, Patience: 0.1}, "patience 0.1"},
		{base, Request{LengthPenalty: new(1.5)}, "length penalty 1.5"},
		{base, Request{Temperatures: []float64{0, math.NaN()}}, "temperature NaN"},
		{base, Request{LogProbThreshold: new(math.NaN())}, "not a number"},
		{base, Request{Suppress: []int{51865}}, "token 51865"},
		{base, Request{Offset: math.Inf(1)}, "not a time"},
		{base, Request{Sequential: true, Clips: []float64{5, 2}}, "not in order"},
		{base, Request{Clips: []float64{5}}, "need sequential"},
	} {
		_, err := c.engine.Transcribe(t.Context(), &sliceSource{}, c.request, ignore)
		if !errors.Is(err, ErrRequest) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a refusal with %q", err, c.want)
		}
	}
	for _, live := range []Window{{Samples: make([]float32, windowSamples+1)}, {Prefix: make([]int32, 224)}, {History: []int32{50257}}} {
		if _, err := base.DecodeWindow(t.Context(), Request{}, live); !errors.Is(err, ErrRequest) {
			t.Errorf("got %v, want a refusal of the window", err)
		}
	}
}
