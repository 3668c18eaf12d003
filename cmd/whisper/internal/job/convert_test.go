package job

import (
	"strings"
	"testing"
)

func TestTheEncodingToTryFitsTheText(t *testing.T) {
	for text, want := range map[string]string{"H\x00i\x00": "utf-16le", "\x00H\x00i": "utf-16be", "\xe6\xf8": "windows-1252"} {
		if _, _, err := ReadText(strings.NewReader(text), ""); err == nil || !strings.HasSuffix(err.Error(), "--encoding "+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
