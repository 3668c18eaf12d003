// Package script times a text that is given, by what was heard in its recording:
//
//	anchor -> match -> place -> force -> sentences, or cues on a mended timeline
//
// It knows words and their times, and no model.
package script

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/whisper/whisper/transcript"
)

// word is one of the text or of what was heard. In a script without spaces, it is a character.
type word struct {
	transcript.Word
	// key is what is compared: its letters, and then a space.
	key []rune
	// opens says that a sentence or a cue starts with it. In what was heard, so does a pause.
	opens bool
	// heardAs is how the model wrote it, if it heard the same letters.
	heardAs string
	// aside says that it is a speaker's name or a note in brackets, which is seldom spoken.
	aside bool
	// timed is set once it has been found, and lost if it is left out.
	timed, lost bool
}

// appendKey adds a text's letters and digits, without case and accents. One that takes
// longer to say than a Latin letter is repeated, so that a key's length stands for time.
func appendKey(key []rune, text string) []rune {
	for _, r := range norm.NFKD.String(text) {
		count := 1
		switch {
		case unicode.IsDigit(r):
			count = 5
		case unicode.Is(unicode.Han, r):
			count = 3
		case unicode.In(r, unicode.Hiragana, unicode.Katakana):
			count = 2
		case !unicode.IsLetter(r) && !unicode.Is(unicode.Mc, r):
			count = 0
		}
		for range count {
			key = append(key, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return key
}

// split returns the words of a text, which join up to it again unless it has no letters. Marks that stand
// alone go with a word beside them.
func split(whole transcript.Word) (words []word) {
	var waiting strings.Builder
	for _, piece := range whole.Pieces() {
		key := appendKey(nil, piece.Text)
		mark, _ := utf8.DecodeRuneInString(strings.TrimSpace(piece.Text))
		switch last := len(words) - 1; {
		case len(key) > 0:
			piece.Text = waiting.String() + piece.Text
			words = append(words, word{Word: piece, key: append(key, ' ')})
			waiting.Reset()
		case last < 0 || waiting.Len() > 0 || len(words[last].Text) > longestWord || strings.Contains(piece.Text, "\n") || unicode.In(mark, unicode.Ps, unicode.Pi):
			waiting.WriteString(piece.Text)
		default:
			words[last].Text, words[last].End = words[last].Text+piece.Text, piece.End
		}
	}
	if len(words) > 0 {
		words[len(words)-1].Text += waiting.String()
	}
	return words
}

// longestWord, in bytes, bounds the work on a row of marks.
const longestWord = 1000

// sentenceWords returns a script's words. A line's end ends a sentence, unless the line was only wrapped.
func sentenceWords(text, language string) []word {
	text = " " + strings.TrimSpace(text)
	words := split(transcript.Word{Text: text})
	markAsides(words, text)
	marked := 0
	for i := range words {
		if words[i].opens = i == 0 || transcript.EndsSentence(join(words[max(i-2, 0):i]), join(words[i:min(i+2, len(words))]), language); words[i].opens {
			marked++
		}
	}
	for i := range words {
		w := &words[i]
		first, _ := utf8.DecodeRuneInString(strings.TrimSpace(w.Text))
		lines := strings.Count(w.Text, "\n")
		w.opens = w.opens || lines > 1 || lines == 1 && (marked == 1 || !unicode.IsLower(first) || strings.ContainsAny(words[i-1].Text, ".?!"))
		spaced := strings.TrimLeftFunc(w.Text, unicode.IsSpace) != w.Text
		if w.Text = strings.Join(strings.FieldsFunc(w.Text, breaks), " "); spaced {
			w.Text = " " + w.Text
		}
	}
	return words
}

var (
	note  = regexp.MustCompile(`\[[^\[\]]*\]|<[^<>]*>`)
	aside = regexp.MustCompile(note.String() + `|(?m:^[ \t]*\p{Lu}[\pL\d.]*(?: [\p{Lu}\d][\pL\d.]*){0,2}:)`)
)

// WithoutNotes returns a text without what it has in brackets.
func WithoutNotes(text string) string { return note.ReplaceAllString(text, "") }

// Letters returns a text's letters and digits without case and accents, each as often as it takes long to say.
func Letters(text string) []rune { return appendKey(nil, text) }

func markAsides(words []word, text string) {
	asides, at := aside.FindAllStringIndex(text, -1), 0
	for i := range words {
		letter := at + strings.IndexFunc(words[i].Text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		for len(asides) > 0 && asides[0][1] <= letter {
			asides = asides[1:]
		}
		words[i].aside, at = len(asides) > 0 && asides[0][0] <= letter, at+len(words[i].Text)
	}
}

// breaks reports whether r is white space that may be laid out anew.
func breaks(r rune) bool { return unicode.IsSpace(r) && r != '\u00a0' && r != '\u202f' }

// heardWords returns the words that a model wrote in a language.
func heardWords(heard []transcript.Word, language string) (words []word) {
	const pause = 0.25
	for _, whole := range heard {
		for _, w := range split(whole) {
			last := len(words) - 1
			w.opens = last < 0 || w.Start-words[last].End >= pause || transcript.EndsSentence(words[last].Text, w.Text, language)
			words = append(words, w)
		}
	}
	return words
}

func transcriptWords(heard *transcript.Transcript) []word {
	var words []transcript.Word
	for _, segment := range heard.Segments {
		words = append(words, segment.Words...)
	}
	return heardWords(words, heard.Language)
}

func join(words []word) string {
	var text strings.Builder
	for _, w := range words {
		text.WriteString(w.Text)
	}
	return text.String()
}

// letters returns the length of the words' keys.
func letters(words []word) (count int) {
	for _, w := range words {
		count += len(w.key)
	}
	return count
}

// runs calls do with each longest run of words that are wanted and lie in one sentence.
func runs(words []word, wanted func(word) bool, do func(from, to int)) {
	for from := 0; from < len(words); {
		to := from + 1
		if wanted(words[from]) {
			for to < len(words) && !words[to].opens && wanted(words[to]) {
				to++
			}
			do(from, to)
		}
		from = to
	}
}
