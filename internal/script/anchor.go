package script

import (
	"slices"
	"sort"
)

// pair is a place before a word of the text, and one before a word that was heard.
type pair struct{ text, heard int }

// phraseLetters is the least length of the phrases that anchor a text.
const phraseLetters = 14

// phraseAt returns the phrase that starts with the first word, or "" if there are too few.
func phraseAt(words []word) string {
	var phrase []rune
	for _, w := range words {
		if phrase = append(phrase, w.key...); len(phrase) >= phraseLetters {
			return string(phrase)
		}
	}
	return ""
}

func phrasePlaces(words []word) map[string][]int {
	places := map[string][]int{}
	for i := range words {
		if phrase := phraseAt(words[i:]); phrase != "" {
			places[phrase] = append(places[phrase], i)
		}
	}
	return places
}

// anchors returns places that surely belong together, in order. Each lies well inside a passage that was heard as it is written.
func anchors(text, heard []word) (sure []pair) {
	chain := longestChain(candidates(text, heard))
	for i := 2; i < len(chain); i++ {
		if chain[i-2] == (pair{chain[i].text - 2, chain[i].heard - 2}) {
			sure = append(sure, chain[i])
		}
	}
	return sure
}

// candidates pairs the phrases that are the same, in the order that they were heard, and for each the text's last first.
// One that comes often is paired only with those that come about as far through the text.
func candidates(text, heard []word) (pairs []pair) {
	const reach = 8
	written, said := phrasePlaces(text), phrasePlaces(heard)
	for h := range heard {
		phrase := phraseAt(heard[h:])
		places := written[phrase]
		if len(places) == 0 {
			continue
		}
		middle := sort.SearchInts(said[phrase], h) * len(places) / len(said[phrase])
		for _, t := range slices.Backward(places[max(middle-reach, 0):min(middle+reach+1, len(places))]) {
			pairs = append(pairs, pair{t, h})
		}
	}
	return pairs
}

// longestChain returns the most pairs that rise on both sides. Of two takes of a passage, it prefers the later.
func longestChain(pairs []pair) []pair {
	var ends []int // of the best chain of each length
	before := make([]int, len(pairs))
	for i, p := range pairs {
		length := sort.Search(len(ends), func(k int) bool { return pairs[ends[k]].text >= p.text })
		if length > 0 {
			before[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	chain := make([]pair, len(ends))
	for k := range slices.Backward(chain) {
		if chain[k] = pairs[ends[k]]; k > 0 {
			ends[k-1] = before[ends[k]]
		}
	}
	return chain
}
