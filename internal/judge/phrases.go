package judge

import (
	"strings"
	"unicode/utf8"

	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/transcript"
)

// Phrase is the words of one segment, with the reason, if any, to doubt or to discard them.
type Phrase struct {
	Words               []align.Word
	Doubtful, Discarded string
	// Language is set where its words tell that, and the model does not.
	Language string
	// open says that its sentence goes on after it.
	open bool
}

func (ph Phrase) first() int { return ph.Words[0].First }
func (ph Phrase) past() int  { return ph.Words[len(ph.Words)-1].Past }
func (ph Phrase) kept() bool { return ph.Discarded == "" }

// split breaks a reading's words at gaps and at the ends of sentences.
func (r Reading) split() (phrases []Phrase) {
	words, first := r.Words, 0
	for i, w := range words {
		open := i+1 < len(words) && !transcript.EndsSentence(text(words[max(i-2, 0):i+1]), text(words[i+1:min(i+3, len(words))]), r.Written)
		if !open || words[i+1].First-w.Past >= phraseGap {
			phrases = appendShortened(phrases, words[first:i+1])
			phrases[len(phrases)-1].open, first = open, i+1
		}
	}
	return phrases
}

func text(words []align.Word) string {
	var all strings.Builder
	for _, w := range words {
		all.WriteString(w.Text)
	}
	return all.String()
}

// appendShortened appends words as one phrase, or if they last too long, as several that
// break at the longest pauses near their middle, by preference after a comma.
func appendShortened(phrases []Phrase, words []align.Word) []Phrase {
	n := len(words)
	if n < 4 || words[n-1].Past-words[0].First <= longestPhrase {
		return append(phrases, Phrase{Words: words, open: true})
	}
	at, best := n/2, -1
	for i := n / 4; i <= 3*n/4; i++ {
		score := words[i].First - words[i-1].Past
		if mark, _ := utf8.DecodeLastRuneInString(words[i-1].Text); strings.ContainsRune(",;:，、；", mark) {
			score += phraseGap / 2
		}
		if score > best {
			at, best = i, score
		}
	}
	return appendShortened(appendShortened(phrases, words[:at]), words[at:])
}
