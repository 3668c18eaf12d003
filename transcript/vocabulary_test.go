package transcript_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/whisper/whisper/transcript"
)

func TestAVocabularyAsPeopleSaveIt(t *testing.T) {
	want := []string{"Zoë Ball", "Acme, Inc.", "2,4-D", "#MeToo", "张小明"}
	clean := "Zoë Ball\n\"Acme, Inc.\"\n2,4-D\n#MeToo\n张小明"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\t\r\n"))
	for name, text := range map[string]string{
		"clean":            clean,
		"a list":           "- Zoë Ball\n* \"Acme, Inc.\"\n1. 2,4-D\n12) #MeToo\n•\t张小明",
		"for Excel":        "sep=,\n" + clean,
		"UTF-16":           wide,
		"a column of CSV":  "\ufeff,Zoë Ball,\r\n,\"Acme, Inc.\",\r\n,,\r\n,\"2,4-D\",\r\n,#MeToo,\r\n,张小明,\r\n",
		"with semicolons":  strings.ReplaceAll(clean, "\n", ";;\r"),
		"typed and pasted": "# People, firms\n  Zoe\u0308\u00a0 Ball \n\n\"Acme, Inc.\"\nZoë Ball\n2,4-D\n#Me\u200bToo\n张小明、\n",
	} {
		if got, err := transcript.ReadVocabulary(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAWrongVocabularyIsRefused(t *testing.T) {
	var thousand strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&thousand, "term", i)
	}
	if got, err := transcript.ReadVocabulary(strings.NewReader(thousand.String())); err != nil || len(got) != 1000 {
		t.Errorf("got %d terms, %v", len(got), err)
	}
	for text, want := range map[string]string{
		thousand.String() + "more": "line 1001: there are more terms than the limit of 1000",
		strings.Repeat("é", 101):   "limit of 100 characters",
		"Ada\nGrace, Alan":         `line 2: "Grace, Alan" looks like several terms`,
		"Ada\tcountess":            "several terms or columns",
		`"Ada","countess"`:         "several terms or columns",
		"Ada\n---":                 "line 2: the term \"---\" has no letter",
		"Staff list,\n,\nAda,":     `line 1: "Staff list" looks like a title`,
		"Ada\n\"Grace\nHopper\"":   "line 2: \"\\\"Grace\" opens a quote",
		"Zo\xeb":                   "not UTF-8",
	} {
		if _, err := transcript.ReadVocabulary(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
