package request

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/whisper/whisper/audio"
)

func TestDiarizationLimits(t *testing.T) {
	second := make([]float32, audio.SampleRate)
	for cause, d := range map[string]Diarization{
		"-1, is not from 1 to 100":        {Count: -1},
		"101, is not from 1 to 100":       {Count: 101},
		"but the number of speakers is 1": {Count: 1, Names: []string{"Anna", "Ben"}},
		"101 speakers are named":          {Names: make([]string, 101)},
		"two speakers are named":          {Names: []string{"Anna B", "Ben", "Anna  B"}},
		"name is empty":                   {Names: []string{" \u200b"}},
		"100 characters":                  {Names: []string{strings.Repeat("é", 101)}},
		"not one line":                    {Known: []Voice{{"A\nB", second}}},
		"101 samples":                     {Known: make([]Voice, 101)},
		`"Anna" lasts 0.99 s`:             {Known: []Voice{{"Anna", second[1:]}}},
		"limit of 120 s":                  {Known: []Voice{{"Anna", make([]float32, 120*audio.SampleRate+1)}}},
		"not a number":                    {Known: []Voice{{"Anna", append([]float32{float32(math.Inf(-1))}, second...)}}},
	} {
		if err := d.Check(); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	// Not everyone who is known need speak.
	for _, d := range []*Diarization{nil, {}, {Count: 1, Names: []string{"Anna"}, Known: []Voice{{"Anna", second}, {"Anna", second}, {"Ben", second}}}} {
		if err := d.Check(); err != nil {
			t.Error(err)
		}
	}
}
