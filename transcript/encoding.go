package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding/htmlindex"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEncoding is matched by the error for text whose encoding has to be named.
var ErrEncoding = errors.New("not UTF-8 text")

// CheckEncoding refuses a name that ReadEncoded does not know.
func CheckEncoding(name string) error {
	if _, err := htmlindex.Get(name); err != nil {
		return fmt.Errorf("unknown encoding %q: give one such as windows-1252, windows-1251, gbk, big5, shift_jis or utf-16le", name)
	}
	return nil
}

// ReadEncoded is ReadText for a file that may be in an older encoding, such as "windows-1252" or "shift_jis".
// With no name, text that ReadText refuses is read in the encoding that its language shows, which is returned as detected.
func ReadEncoded(r io.Reader, name string) (text, detected string, err error) {
	data, err := io.ReadAll(io.LimitReader(r, maxTextSize+1))
	switch {
	case err != nil:
		return "", "", err
	case len(data) > maxTextSize:
		return "", "", errTextTooLarge
	case name != "":
		text, err = decodeText(data, name)
		return text, "", err
	}
	if text, err = ReadText(bytes.NewReader(data)); !errors.Is(err, ErrEncoding) || bytes.IndexByte(data, 0) >= 0 {
		return text, "", err
	}
	if text, detected = detectEncoding(data); detected == "" {
		return "", "", err
	}
	return text, detected, nil
}

func decodeText(data []byte, name string) (string, error) {
	named, err := htmlindex.Get(name)
	if err != nil {
		return "", CheckEncoding(name)
	}
	text, err := ReadText(transform.NewReader(bytes.NewReader(data), encoding.BOMOverride(named.NewDecoder())))
	if errors.Is(err, ErrEncoding) || strings.ContainsFunc(text, func(r rune) bool { return r == unicode.ReplacementChar || r >= 0x80 && r < 0xa0 }) {
		return "", fmt.Errorf("not text in %s", name)
	}
	return text, err
}

// detectEncoding returns no name unless one reading is likely, and clearly likelier than any other.
func detectEncoding(data []byte) (text, name string) {
	const sampleSize, likely, margin = 64 << 10, 20, 1.25 // The detector's confidence is from 0 to 100.
	var sample []byte
	for line := range bytes.Lines(data) {
		if !bytes.Contains(line, []byte("-->")) && len(bytes.Trim(line, "0123456789 \r\n")) > 0 && len(sample) < sampleSize {
			sample = append(sample, line...)
		}
	}
	results, _ := chardet.NewTextDetector().DetectAll(sample) // It fails if it has none.
	best := 0
	for _, result := range results {
		charset := cmp.Or(map[string]string{"GB-18030": "gb18030"}[result.Charset], result.Charset)
		reading, err := decodeText(data, charset)
		switch {
		case charset == "UTF-8" && best == 0, best == 0 && result.Confidence < likely: // The first is UTF-8 with damage.
			return "", ""
		case err != nil:
		case best == 0:
			known, _ := htmlindex.Get(charset)
			name, _ = htmlindex.Name(known)
			text, best = reading, result.Confidence
		case reading != text && margin*float64(result.Confidence) > float64(best):
			return "", ""
		}
	}
	return text, name
}
