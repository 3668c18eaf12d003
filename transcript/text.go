package transcript

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxTextSize is the most bytes that ReadText takes: about 100 hours of JSON with word times.
const maxTextSize = 128 << 20

var errTextTooLarge = fmt.Errorf("larger than the limit of %d MiB for text", maxTextSize>>20)

// colourCode is in text that was saved from a terminal.
var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// ReadText reads a text file as editors save it: in UTF-8, or in UTF-16 with a byte order
// mark. It drops the mark and a terminal's colour codes, and turns every kind of line end into "\n". It refuses over 128 MiB.
func ReadText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, encoding.BOMOverride(transform.Nop)), maxTextSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxTextSize {
		return "", errTextTooLarge
	}
	text := string(data)
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%w: save it as UTF-8", ErrEncoding)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(colourCode.ReplaceAllLiteralString(text, "")), nil
}

// isBlank reports whether r separates words. No-break spaces do not; control characters do.
func isBlank(r rune) bool {
	return r != '\u00a0' && r != '\u202f' && (unicode.IsSpace(r) || unicode.IsControl(r))
}

// oneLine makes text valid UTF-8 on a single line, with single spaces between its words. It drops
// embeddings of direction, which only the lines of subtitles get, and only from this package.
func oneLine(text string) string {
	text = strings.Map(func(r rune) rune {
		if r >= '\u202a' && r <= '\u202c' {
			return -1
		}
		return r
	}, strings.ToValidUTF8(text, "\uFFFD"))
	return strings.Join(strings.FieldsFunc(text, isBlank), " ")
}

// firstWord returns the first run of text without blanks.
func firstWord(text string) string {
	text = strings.TrimLeftFunc(text, isBlank)
	if end := strings.IndexFunc(text, isBlank); end >= 0 {
		return text[:end]
	}
	return text
}

// cutLastWord returns the last run of text without blanks, and what is before it.
func cutLastWord(text string) (rest, word string) {
	text = strings.TrimRightFunc(text, isBlank)
	rest = strings.TrimRightFunc(text, func(r rune) bool { return !isBlank(r) })
	return rest, text[len(rest):]
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

func isKana(r rune) bool { return unicode.Is(unicode.Hiragana, r) || isKatakana(r) }

func isKatakana(r rune) bool { return r == 'ー' || r == 'ｰ' || unicode.Is(unicode.Katakana, r) }

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

// isFullWidthMark reports whether r is from the blocks of Chinese and Japanese punctuation.
func isFullWidthMark(r rune) bool { return r >= 0x3001 && r <= 0x303f || r >= 0xff01 && r <= 0xff65 }

// isSoutheastAsian reports whether r is from an alphabet that puts spaces only between phrases.
func isSoutheastAsian(r rune) bool {
	return unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// isUnspaced reports whether r is from a script that has no spaces between words.
func isUnspaced(r rune) bool {
	return r >= 0x0e00 && (isHan(r) || isKana(r) || isFullWidthMark(r) || isSoutheastAsian(r))
}

// needsSpace reports whether a space belongs between text and the segment that follows it.
func needsSpace(text, next string) bool {
	return isBlank(firstRune(next)) || !isUnspaced(lastRune(text)) && !isUnspaced(firstRune(next))
}

// pieces cuts text before each run of blanks and, in scripts without spaces, around each
// grapheme. The pieces join up to give the text again.
func pieces(text string) []string {
	if !strings.ContainsFunc(strings.TrimLeftFunc(text, isBlank), func(r rune) bool { return isBlank(r) || isUnspaced(r) }) {
		return []string{text}
	}
	var found []string
	start, previous, state := 0, ' ', -1
	for rest := text; rest != ""; {
		at := len(text) - len(rest)
		var grapheme string
		grapheme, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		r := firstRune(grapheme)
		if !isBlank(previous) && (isBlank(r) || isUnspaced(r) || isUnspaced(previous)) {
			found, start = append(found, text[start:at]), at
		}
		previous = r
	}
	return append(found, text[start:])
}

// cells returns the width of text on a display: two for a full-width character, none for an accent.
func cells(text string) int {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}

// isFullWidth reports whether r is a letter of Chinese, Japanese or Korean.
func isFullWidth(r rune) bool {
	return r >= 0x1100 && (isHan(r) || isKana(r) || unicode.Is(unicode.Hangul, r))
}
