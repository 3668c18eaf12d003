package tokenizer

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Word is a run of tokens that gets one start and one end time.
type Word struct {
	// Text keeps its leading space. It is empty for a special token.
	Text string
	// Tokens is a part of the slice that was split.
	Tokens []int32
}

// unspaced lists the languages that are written without spaces between words.
var unspaced = []string{"zh", "ja", "th", "lo", "my", "yue"}

const asciiPunctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

// Words splits tokens as openai/whisper does. A word starts at a space, at a
// punctuation mark and at a special token. In a language without spaces, one
// starts wherever a token starts a character.
func (t *Tokenizer) Words(tokens []int32, language string) []Word {
	spaced := !slices.Contains(unspaced, language)
	var words []Word
	start := 0
	for next := 0; next < len(tokens); {
		group := tokens[next : next+t.wholeCharacters(tokens[next:])]
		text := t.Decode(group)
		if !spaced || len(words) == 0 || startsWord(text) {
			words, start = append(words, Word{}), next
		}
		next += len(group)
		last := &words[len(words)-1]
		last.Text += text
		last.Tokens = tokens[start:next:next]
	}
	return words
}

func startsWord(text string) bool {
	return strings.HasPrefix(text, " ") || strings.Contains(asciiPunctuation, strings.TrimSpace(text))
}

// wholeCharacters returns how many leading tokens it takes not to split a character.
func (t *Tokenizer) wholeCharacters(tokens []int32) int {
	text := t.Piece(tokens[0])
	n := 1
	for ; n < len(tokens) && endsInsideCharacter(text); n++ {
		piece := t.Piece(tokens[n])
		if piece == "" || utf8.RuneStart(piece[0]) {
			break
		}
		text += piece
	}
	return n
}

func endsInsideCharacter(text string) bool {
	for i := len(text) - 1; i >= 0; i-- {
		if utf8.RuneStart(text[i]) {
			return !utf8.FullRuneInString(text[i:])
		}
	}
	return false
}
