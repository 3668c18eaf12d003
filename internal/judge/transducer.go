package judge

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/lexicon"
)

// A transducer cannot be told a language, and where the sound is poor it slips from others into English. It
// seldom does so again when it hears the sentence by itself.

// guessed reports whether a few words are what a transducer makes of a sound that it cannot place.
func (r Reading) guessed(words []align.Word, enclosed bool) bool {
	return r.Transducer && len(words) <= stockWords &&
		(r.Unlikely || !enclosed && mean(words, func(w align.Word) float64 { return math.Log(w.Support) }) < Guess)
}

// mixed reports whether a transducer wrote English words that it was unsure of among those of another language.
func (r Reading) mixed(words []align.Word) bool {
	if !r.Transducer {
		return false
	}
	_, other := lexicon.Mix(text(words), r.Written)
	language := lexicon.Language(text(words), r.Written)
	return other >= fewWords && slices.ContainsFunc(words, func(w align.Word) bool {
		english, _ := lexicon.Mix(w.Text, language)
		return english > 0 && w.Probability < weakWord
	})
}

// shouted reports whether a word that is too long for most initials is all in capitals, and in doubt.
func shouted(w align.Word) bool {
	const longestInitials = 4
	letters := strings.TrimFunc(w.Text, func(r rune) bool { return !unicode.IsLetter(r) })
	return w.Probability < sureWord && utf8.RuneCountInString(letters) > longestInitials && !strings.ContainsFunc(letters, func(r rune) bool { return !unicode.IsUpper(r) })
}

// slipped reports whether a transducer's phrase may have English in place of what was said, or capitals, which it misspells.
func (r Reading) slipped(ph Phrase) bool {
	english, other := lexicon.Mix(text(ph.Words), r.Written)
	return slices.ContainsFunc(ph.Words, shouted) || english > 0 && (other >= fewWords || r.Written != "en" && (other > 0 || support(ph.Words) < sureWord))
}

// slips is suspects for a transducer. A part that is all of the piece gets the last try at once.
func (r Reading) slips(p cut.Piece, phrases []Phrase) (parts []cut.Extent) {
	kept, from := onlyKept(phrases), 0
	for i := 0; i < len(kept) && p.Depth < MaxDepth; i++ {
		end := p.Steps()
		switch {
		case !r.slipped(kept[i]):
			from = kept[i].past()
			continue
		case i+1 == len(kept):
		case r.slipped(kept[i+1]):
			continue
		default:
			end = kept[i+1].first()
		}
		part := p.Part(from, end)
		if part.Steps() == p.Steps() {
			part.Depth = MaxDepth
		}
		parts = append(parts, part.Extent())
	}
	return parts
}
