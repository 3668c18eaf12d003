package tune

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
	"golang.org/x/text/unicode/norm"

	"github.com/whisper/whisper/internal/script"
	"github.com/whisper/whisper/transcript"
)

// plainWords returns a text's words without case and punctuation. In a script without spaces, each character is one.
func plainWords(text string) (words []string) {
	text = strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(norm.NFKC.String(text)))
	for _, piece := range (transcript.Word{Text: text}).Pieces() {
		words = append(words, strings.FieldsFunc(piece.Text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })...)
	}
	return words
}

// wordErrors returns the fewest words to change, add or drop that turn what was heard into the text.
func wordErrors(text, heard string) int {
	others := plainWords(heard)
	row := make([]int, len(others)+1)
	for j := range row {
		row[j] = j
	}
	for i, word := range plainWords(text) {
		above := slices.Clone(row)
		row[0] = i + 1
		for j, other := range others {
			if row[j+1] = min(row[j], above[j+1], above[j]) + 1; word == other {
				row[j+1] = above[j]
			}
		}
	}
	return row[len(others)]
}

// fits reports whether a text can be a correction of what was heard. Any words may have been put right, but
// a model that is shown a text which is shorter or longer than the speech learns to drop speech, or to invent it.
func fits(text, heard string) bool {
	const slack = 15 // letters: about three words
	own, others := script.Letters(text), script.Letters(heard)
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	changes := differ.DiffMainRunes(own, others, false)
	if 2*differ.DiffLevenshtein(changes) > len(own)+slack || len(others) == 0 || len(others) > len(own)+len(own)/8+slack {
		return false
	}
	var written, spoken int // in the stretch that differs
	for _, change := range append(differ.DiffCleanupSemantic(changes), diffmatchpatch.Diff{Type: diffmatchpatch.DiffEqual}) {
		switch change.Type {
		case diffmatchpatch.DiffDelete:
			written += utf8.RuneCountInString(change.Text)
		case diffmatchpatch.DiffInsert:
			spoken += utf8.RuneCountInString(change.Text)
		case diffmatchpatch.DiffEqual:
			if max(written, spoken) > min(written, spoken)*3/2+slack {
				return false
			}
			written, spoken = 0, 0
		}
	}
	return true
}
