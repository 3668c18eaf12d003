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

// A transducer cannot be told a language. Where the sound is poor it slips into English, and after a change
// of language into the one before. It seldom does so again when it hears the sentence by itself.

// unsure reports whether a transducer's words fail the threshold by themselves.
func (r Reading) unsure(words []align.Word) bool {
	return r.Transducer && mean(words, func(w align.Word) float64 { return math.Log(w.Support) }) < r.Threshold
}

// guessed reports whether a few words are what a transducer makes of a sound that it cannot place.
func (r Reading) guessed(words []align.Word, enclosed bool) bool {
	return r.Transducer && len(words) <= stockWords && (r.Unlikely || !enclosed && r.unsure(words)) && !r.reply(words)
}

// reply reports whether a word or two, with a pitch, are all that sounds. A try that was cut to a sound shows nothing by that.
func (r Reading) reply(words []align.Word) bool {
	if r.retried || len(r.Words) >= fewWords {
		return false
	}
	first, past, _ := r.Profile.Sound()
	return first >= words[0].First-voiceMargin && past <= words[len(words)-1].Past+voiceMargin &&
		past-first <= second && r.Profile.Voice(first, past).Pitched >= leastGlide
}

// mixed reports whether a transducer mixed two alphabets, or wrote English words that it was unsure of among another language's.
func (r Reading) mixed(ph Phrase) bool {
	if !r.Transducer {
		return false
	}
	_, other := lexicon.Mix(text(ph.Words), r.Written)
	return slices.ContainsFunc(ph.Words, twoAlphabets) || other >= fewWords && slices.ContainsFunc(ph.Words, func(w align.Word) bool {
		english, _ := lexicon.Mix(w.Text, ph.Language)
		return english > 0 && w.Probability < weakWord
	})
}

// shouted reports whether a word that is too long for most initials is all in capitals, and in doubt.
func shouted(w align.Word) bool {
	const longestInitials = 4
	letters := strings.TrimFunc(w.Text, func(r rune) bool { return !unicode.IsLetter(r) })
	return w.Probability < sureWord && utf8.RuneCountInString(letters) > longestInitials && !strings.ContainsFunc(letters, func(r rune) bool { return !unicode.IsUpper(r) })
}

// twoAlphabets reports whether a word has both Latin and Cyrillic letters.
func twoAlphabets(w align.Word) bool {
	has := func(script *unicode.RangeTable) bool {
		return strings.ContainsFunc(w.Text, func(r rune) bool { return unicode.Is(script, r) })
	}
	return has(unicode.Latin) && has(unicode.Cyrillic) && !strings.Contains(w.Text, "-")
}

// slipped reports whether a transducer's phrase may be in the wrong language, or in capitals, which it misspells.
func (r Reading) slipped(ph Phrase, alone bool) bool {
	english, other := lexicon.Mix(text(ph.Words), r.Written)
	sure := weakWord
	if r.Written != "en" {
		sure = sureForeign
	}
	return slices.ContainsFunc(ph.Words, shouted) || slices.ContainsFunc(ph.Words, twoAlphabets) ||
		!alone && len(ph.Words) > stockWords && likelihood(ph.Words) < sure ||
		english > 0 && (other >= fewWords || r.Written != "en" && (other > 0 || support(ph.Words) < sureWord))
}

// runsOn reports whether a phrase is a piece's last, and ends in an unsure word that opens a clause. Where the
// audio stops at a comma, a transducer may guess what follows. With a hush after it, it does not.
func (r Reading) runsOn(kept []Phrase, i int) bool {
	words := kept[i].Words
	if i+1 < len(kept) || len(words) < 2 || r.Profile.Steps()-kept[i].past() >= phraseGap {
		return false
	}
	mark, _ := utf8.DecodeLastRuneInString(words[len(words)-2].Text)
	return unicode.IsPunct(mark) && words[len(words)-1].Probability < sureWord
}

// slips is suspects for a transducer: each phrase by itself, with the pauses around it, of which it shares one
// with another such. A part that runs on, or is all of the piece, gets the last try at once.
func (r Reading) slips(p cut.Piece, phrases []Phrase) (parts []cut.Extent) {
	kept, from := onlyKept(phrases), 0
	for i := 0; i < len(kept) && p.Depth < MaxDepth; i++ {
		runsOn := r.runsOn(kept, i)
		if !runsOn && !r.slipped(kept[i], len(kept) == 1) {
			from = kept[i].past()
			continue
		}
		end := p.Steps()
		if i+1 < len(kept) {
			if end = kept[i+1].first(); r.slipped(kept[i+1], false) || r.runsOn(kept, i+1) {
				end = (kept[i].past() + end) / 2
			}
		}
		part := p.Part(from, end)
		if runsOn || part.Steps() == p.Steps() {
			part.Depth = MaxDepth
		}
		parts, from = append(parts, part.Extent()), end
	}
	return parts
}
