package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func timesOf(segments ...Segment) string {
	var text strings.Builder
	for _, segment := range segments {
		for _, word := range segment.Words {
			fmt.Fprintf(&text, "%s@%g-%g", word.Text, word.Start, word.End)
		}
		text.WriteString(";")
	}
	return text.String()
}

// counted gives each word of text a second, and a second's pause after it.
func counted(text string, start float64) Segment {
	segment := Segment{Start: start, Text: text}
	for i, piece := range pieces(text) {
		segment.End = start + float64(2*i+1)
		segment.Words = append(segment.Words, Word{piece, segment.End - 1, segment.End, 0.5, ""})
	}
	return segment
}

func TestSetTextKeepsTimes(t *testing.T) {
	for text, want := range map[string]string{
		" a x c":    " a@0-1 x@2-3 c@4-5;",
		" x y z":    " x@0-1 y@2-3 z@4-5;",
		" a x y c":  " a@0-1 x@2-2.5 y@2.5-3 c@4-5;",
		" a x":      " a@0-1 x@2-5;",
		" a c":      " a@0-1 c@4-5;",
		" a x b c":  " a@0-1 x@1-2 b@2-3 c@4-5;",
		" x a b c!": " x@0-0 a@0-1 b@2-3 c!@4-5;",
		"":          ";",
	} {
		segment := counted(" a b c", 0)
		segment.SetText(text)
		expect(t, timesOf(segment), want)
	}
}

func TestReplacements(t *testing.T) {
	rules := []Replacement{{"cat", "dog"}, {"dog", "cat"}, {"new york", "New York"}, {"new york city", "NYC"}, {"um", ""}, {"東京", "京都"}}
	for _, test := range []struct {
		segments []Segment
		want     string
	}{
		{[]Segment{counted(" cat, dog catalog Cat", 0)}, " dog,@0-1 cat@2-3 catalog@4-5 Cat@6-7;"},
		{[]Segment{counted(" um new york city", 0)}, " NYC@0-7;"},
		{[]Segment{counted(" so um yes", 0)}, " so@0-1 yes@4-5;"},
		{[]Segment{counted("は東京だ", 0)}, "は@0-1京@4-5都@5-6だ@6-7;"},
		{[]Segment{counted(" in new", 0), counted(" york now", 4)}, " in@0-1 New@2-3 York@4-5; now@6-7;"},
		{[]Segment{counted(" new", 0), counted(" york", 2), counted(" city", 4)}, " NYC@0-5;"},
		{[]Segment{counted(" new", 0), counted(" yorker", 2)}, " new@0-1; yorker@2-3;"},
	} {
		before := timesOf(test.segments...)
		got := read(t, write(t, of(test.segments...), JSON, Options{Replacements: rules}))
		expect(t, timesOf(got.Segments...), test.want)
		expect(t, timesOf(test.segments...), before)
	}
}

func TestReplacementFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "# names\ncafe => café\nnew york\tNew York\num =>\n"
	wide := []byte{0xff, 0xfe}
	for _, code := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(code), byte(code>>8))
	}
	want := []Replacement{{"cafe", "café"}, {"new york", "New York"}, {"um", ""}}
	for _, file := range []string{
		clean, "\ufeff" + strings.ReplaceAll(clean, "\n", " \r\n\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "é", "e\u0301"), string(wide),
	} {
		if got, err := ReadReplacements(strings.NewReader(file)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %q, %v", file, got, err)
		}
	}
	for file, cause := range map[string]string{
		"a => b\n\nc, d": "line 3", "=> b": "line 1", "a => b => c": "line 1", "a => b\na => c": "already", "caf\xe9 => x": "UTF-8",
	} {
		if _, err := ReadReplacements(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want a mention of %q", file, err, cause)
		}
	}
}
