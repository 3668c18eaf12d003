package request_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/whisper/whisper/internal/request"
)

func TestParakeetRefusesWhatOnlyWhisperDoes(t *testing.T) {
	for want, r := range map[string]request.Request{
		"cannot translate: use small":            {Translate: true},
		`lacks the language "ja": use turbo`:     {Languages: []string{"ja"}},
		"cannot be told the language":            {Languages: []string{"fr"}},
		"takes no prompt":                        {Prompt: "Hello."},
		"sequential algorithm: use turbo":        {Sequential: &request.Sequential{}},
		"has no beam search: use turbo":          {BeamSize: 2},
		"so its temperature is 0: use turbo":     {Temperatures: []float64{0.2}},
		"cannot suppress tokens: use turbo or s": {Suppress: []int{-1, 7}},
	} {
		if _, err := request.Parakeet().Check(r); !errors.Is(err, request.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
	usual := request.Request{Languages: []string{"auto"}, BeamSize: 1, BestOf: 5, Temperatures: []float64{0, 0.2}, Suppress: []int{-1}, Vocabulary: []string{"Zoë"}}
	if c, err := request.Parakeet().Check(usual); err != nil || len(c.Temperatures) != 1 {
		t.Errorf("the command's defaults give %+v and %v", c, err)
	}
}
