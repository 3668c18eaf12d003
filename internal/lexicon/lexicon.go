// Package lexicon tells which of Parakeet's languages a text is in, by its commonest words and its letters.
package lexicon

import (
	"maps"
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
	// clearLead is that at which a text is surely in one language and not in another.
	clearLead = 2 * commonWord
)

// priors settle ties for the languages that are spoken most.
var priors = map[string]float64{"en": 1, "de": 0.5, "es": 0.5, "fr": 0.5, "ru": 0.5, "it": 0.25, "pl": 0.25, "pt": 0.25}

var allCodes = slices.Sorted(maps.Keys(languages))

// speakers has the codes of the languages that a word is common in.
var speakers = sync.OnceValue(func() map[string][]string {
	index := map[string][]string{}
	for code, language := range languages {
		for word := range strings.FieldsSeq(language.words) {
			index[word] = append(index[word], code)
		}
	}
	return index
})

// words leaves out a capital that stands alone, as where a name is spelled.
func words(text string) []string {
	all := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' })
	return slices.DeleteFunc(all, func(word string) bool { return len(word) == 1 && word != "I" && unicode.IsUpper(rune(word[0])) })
}

// evidence returns the log-odds, up to a constant, that a text is in the language of each code.
func evidence(text string, codes []string) []float64 {
	nats := make([]float64, len(codes))
	for i, code := range codes {
		nats[i] = priors[code]
	}
	for _, written := range words(text) {
		word := strings.ToLower(written)
		common := speakers()[word]
		for i, code := range codes {
			letters := languages[code].letters
			switch {
			case slices.Contains(common, code):
				nats[i] += commonWord
			case !strings.ContainsFunc(word, func(r rune) bool { return r != '\'' && !strings.ContainsRune(letters, r) }):
			case word == written:
				nats[i] += foreignWord
			default:
				nats[i] += foreignName
			}
		}
	}
	return nats
}

// Odds returns the probability that a text is in the language of each code.
func Odds(text string, codes []string) []float32 {
	weights, odds := evidence(text, codes), make([]float32, len(codes))
	most, total := slices.Max(weights), 0.0
	for i := range weights {
		const least = -40 // keeps every choice among them open
		weights[i] = math.Exp(max(weights[i]-most, least))
		total += weights[i]
	}
	for i := range odds {
		odds[i] = float32(weights[i] / total)
	}
	return odds
}

// Language returns the code of a text's language, which is the expected one unless it is clearly another.
func Language(text, expected string) string {
	nats := evidence(text, allCodes)
	most := slices.Max(nats)
	if own := slices.Index(allCodes, expected); own >= 0 && most-nats[own] < clearLead {
		return expected
	}
	return allCodes[slices.Index(nats, most)]
}

// Mix counts the words of a text that are common in English and not in another language, and those that are the
// other way round. If the code is English's, that language is the one with the most.
func Mix(text, code string) (english, other int) {
	all, counts := words(strings.ToLower(text)), map[string]int{}
	for _, word := range all {
		if common := speakers()[word]; !slices.Contains(common, "en") {
			for _, each := range common {
				counts[each]++
			}
		}
	}
	if code == "en" {
		code = slices.MaxFunc(allCodes, func(a, b string) int { return counts[a] - counts[b] })
	}
	for _, word := range all {
		if common := speakers()[word]; slices.Contains(common, "en") && !slices.Contains(common, code) {
			english++
		}
	}
	return english, counts[code]
}
