package judge

import (
	"slices"

	"github.com/whisper/whisper/internal/cut"
)

// InDoubt reports whether a language with that share of the odds may be the wrong one.
func InDoubt(share float64) bool { return share < sureRival }

// Clear reports whether a reading leaves no doubt about its piece: it has words, all of them are
// believed, their language is sure, and no voice is left without any.
func (r Reading) Clear(p cut.Piece) bool {
	phrases := Phrases(r)
	doubted := func(ph Phrase) bool { return !ph.kept() || ph.Doubtful != "" }
	if len(phrases) == 0 || slices.ContainsFunc(phrases, doubted) || r.Rival >= strongRival || r.Share > 0 && r.Share < oneLanguage {
		return false
	}
	again, lost := r.missed(p, phrases)
	return len(again)+len(lost) == 0
}
