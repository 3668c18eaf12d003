package script

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/whisper/whisper/transcript"
)

// A model leaves out hesitations and repeats, and gives their time to the words beside them. While a window is
// still encoded, its words are therefore looked up in the text, and timed again with those that they lack.

// Completer returns a function for request.Checked's Complete. It is safe for concurrent use.
func Completer(script string) func(heard, language string) string {
	var once sync.Once
	var text []word
	var places map[string][]int
	return func(heard, language string) string {
		once.Do(func() { text = sentenceWords(script, ""); places = phrasePlaces(text) })
		said := heardWords([]transcript.Word{{Text: heard}}, language)
		from, to := locate(places, said)
		return complete(text[min(from, len(text)):min(to, len(text))], said)
	}
}

// locate returns the part of a text in which most of a window's phrases lie, with as many words again on each side.
func locate(places map[string][]int, said []word) (from, to int) {
	const mostPlaces = 8
	var starts []int
	for i := range said {
		found := places[phraseAt(said[i:])]
		for _, at := range found[:min(len(found), mostPlaces)] {
			starts = append(starts, at-i)
		}
	}
	slices.Sort(starts)
	for first, most := 0, 0; first < len(starts); first++ {
		if past, _ := slices.BinarySearch(starts, starts[first]+len(said)/2+1); past-first > most {
			most, from, to = past-first, max(starts[first]-len(said), 0), starts[past-1]+2*len(said)
		}
	}
	return from, to
}

// complete returns what was said with the text's own words within its sentences, or "" if the text has no more.
func complete(text, said []word) string {
	const shortestWord = 2
	var words []word
	more := false
	for _, b := range differences(text, said) {
		written, heard := withoutAsides(text[b.from.text:b.to.text]), said[b.from.heard:b.to.heard]
		within := b.to.heard > 0 && b.from.heard < len(said) && !b.skipped
		if !within || len(written) == 0 || isSame(written, heard) || isPassage(text, b.from.text, b.to.text) ||
			strings.ContainsFunc(join(heard), unicode.IsDigit) {
			for _, w := range heard {
				w.heardAs = w.Text
				words = append(words, w)
			}
			continue
		}
		words = append(words, written...)
		more = more || len(written) > len(heard) && letters(written) >= letters(heard)+shortestWord
	}
	if !more {
		return ""
	}
	return phrasing(words)
}

// hesitation matches the keys of the sounds that the model leaves out most.
var hesitation = regexp.MustCompile(`^(u+[hm]+|erm*|eu*h+m*|a+h+m*|h+m+|mm+) $`)

// phrasing returns words as the model would write them, which is how it follows them best: as it
// heard them, not all in capitals, and with commas around a hesitation.
func phrasing(words []word) (text string) {
	for _, w := range words {
		switch {
		case w.heardAs != "":
			text += w.heardAs
		case hesitation.MatchString(string(w.key)):
			if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsLetter(last) {
				text += ","
			}
			text += " " + strings.TrimSpace(string(w.key)) + ","
		case strings.ContainsFunc(w.Text, unicode.IsLower) || strings.TrimSpace(w.Text) == "I":
			text += w.Text
		default:
			text += strings.ToLower(w.Text)
		}
	}
	return text
}
