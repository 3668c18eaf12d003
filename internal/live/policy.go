package live

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// policy says when to make a pass, and which of its words become final. Times are seconds.
type policy struct {
	// step is the least new audio for a pass.
	step float64
	// agreement asks that the pass before gave the same words.
	agreement bool
	// edge is the last stretch of the audio. A word is not final while the alignment
	// heads look there for it, since the rest of it may still be to come.
	edge float64
	// pause is the quiet after which every word is final. The model ends any audio with a
	// full stop, so a short one would break sentences at every breath.
	pause float64
	// patience is the age at which a word is final whatever the other rules say.
	patience float64
}

// policyFor goes by agreement, which in BenchmarkRules is about as quick as the edge, with fewer errors.
func policyFor(latency time.Duration) policy {
	l := latency.Seconds()
	return policy{step: l / 4, agreement: true, pause: max(0.8*l, 0.6), patience: max(2*l, 2)}
}

// settled returns how many of a pass's new words are final, while speech goes on.
func (p policy) settled(words, before []word, now float64) int {
	count := 0
	for count < len(words) && words[count].End < now-p.patience {
		count++
	}
	limit := len(words)
	if p.agreement {
		limit = agreed(words, before)
	}
	// The last word's punctuation is a guess until another follows it.
	for count < min(limit, len(words)-1) && words[count].Focus < now-p.edge {
		count++
	}
	return count
}

// agreed counts the leading words that two passes share, apart from case and punctuation.
func agreed(a, b []word) int {
	count := 0
	for count < min(len(a), len(b)) && sameWord(a[count], b[count]) {
		count++
	}
	return count
}

func sameWord(a, b word) bool { return strings.EqualFold(letters(a.Text), letters(b.Text)) }

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPunct(r) || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}

// withoutLoop cuts the words that repeat at the end of a pass down to their first round.
func withoutLoop(words []word) []word {
	const rounds = 3
	for period := 1; rounds*period < len(words); period++ {
		end := len(words) - 1 // the last word may be cut short
		for end > period && sameWord(words[end-1], words[end-1-period]) {
			end--
		}
		if len(words)-1-end >= (rounds-1)*period {
			return words[:end]
		}
	}
	// The loop is within a word.
	return slices.Clip(words[:max(len(words)-1, 0)])
}
