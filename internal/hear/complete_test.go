package hear_test

import (
	"strings"
	"testing"

	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/scripted"
)

func TestCompletingLosesNoHeardWord(t *testing.T) {
	const spoken = 4
	r := new(scripted.Recording).Say(scripted.FirstWord, spoken)
	for added, want := range map[int]int{1: spoken + 1, 40: spoken} {
		p := newPiece(t, new(scripted.Model), r)
		p.Request.Complete = func(heard, _ string) string { return heard + strings.Repeat(r.Words[0].Text, added) }
		got, err := p.Best(t.Context(), "en")
		if err == nil {
			got, err = p.Completed(t.Context(), got)
		}
		if p.Release(); err != nil || judge.KeptWords(got.Reading) != want {
			t.Errorf("with %d words more, %d are kept, not %d, and the error is %v", added, judge.KeptWords(got.Reading), want, err)
		}
	}
}
