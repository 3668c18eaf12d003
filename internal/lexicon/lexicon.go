// Package lexicon tells which of Parakeet's languages a text is in, by its commonest words and its letters.
package lexicon

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// The evidence, in nats. A name may have any letters, so a word with a capital counts for less.
const (
	commonWord  = 2
	foreignWord = -3
	foreignName = -1
	// Clear is the lead at which a text is surely in one language and not in another: more than two words give.
	Clear = 2.5 * commonWord
)

// speakers has the codes of the languages that a word is common in.
var speakers = sync.OnceValue(func() map[string][]string {
	index := map[string][]string{}
	for code := range languages {
		for _, word := range Common(code) {
			index[word] = append(index[word], code)
		}
	}
	return index
})

// Common returns a language's commonest words, in lower case.
func Common(code string) []string { return strings.Fields(languages[code].words) }

// Evidence returns the log-odds, up to a constant, that a text is in the language of each code.
func Evidence(text string, codes []string) []float64 {
	evidence := make([]float64, len(codes))
	for _, written := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' }) {
		word := strings.ToLower(written)
		common := speakers()[word]
		for i, code := range codes {
			letters := languages[code].letters
			switch {
			case slices.Contains(common, code):
				evidence[i] += commonWord
			case !strings.ContainsFunc(word, func(r rune) bool { return r != '\'' && !strings.ContainsRune(letters, r) }):
			case word == written:
				evidence[i] += foreignWord
			default:
				evidence[i] += foreignName
			}
		}
	}
	return evidence
}

// Language returns the code of a text's language, which is the expected one unless it is clearly another.
func Language(text string, codes []string, expected string) string {
	evidence := Evidence(text, codes)
	most := slices.Max(evidence)
	if own := slices.Index(codes, expected); own >= 0 && most-evidence[own] < Clear {
		return expected
	}
	return codes[slices.Index(evidence, most)]
}

// Odds returns the probability that a text is in the language of each code.
func Odds(text string, codes []string) []float32 {
	evidence, odds := Evidence(text, codes), make([]float32, len(codes))
	most, total := slices.Max(evidence), 0.0
	for i := range evidence {
		const least = -40 // keeps every choice among them open
		evidence[i] = math.Exp(max(evidence[i]-most, least))
		total += evidence[i]
	}
	for i := range odds {
		odds[i] = float32(evidence[i] / total)
	}
	return odds
}
