package transcript

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// spoken times text as one segment from start on, with pace seconds for each character.
func spoken(text string, start, pace float64) Segment {
	segment := Segment{Start: start, End: start + pace*float64(len([]rune(text))), Text: text}
	segment.Words = segment.timedWords()
	return segment
}

func of(segments ...Segment) *Transcript { return &Transcript{Segments: segments} }

func write(t tester, transcript *Transcript, format Format, options Options) string {
	t.Helper()
	var out strings.Builder
	if err := transcript.Write(&out, format, options); err != nil {
		t.Fatalf("writing %s: %v", format, err)
	}
	return out.String()
}

type shown struct {
	start, end int64
	lines      []string
}

var timing = regexp.MustCompile(`^(\d+):(\d\d):(\d\d),(\d{3}) --> (\d+):(\d\d):(\d\d),(\d{3})$`)

func parseSRT(t tester, text string) []shown {
	t.Helper()
	var cues []shown
	for block := range strings.SplitSeq(strings.TrimSuffix(text, "\n\n"), "\n\n") {
		if block == "" {
			continue
		}
		lines := strings.Split(block, "\n")
		if len(lines) < 3 || lines[0] != strconv.Itoa(len(cues)+1) || !timing.MatchString(lines[1]) {
			t.Fatalf("malformed cue %q", block)
		}
		var times [2]int64
		for i, field := range timing.FindStringSubmatch(lines[1])[1:] {
			value, _ := strconv.ParseInt(field, 10, 64)
			times[i/4] += value * [...]int64{3600000, 60000, 1000, 1}[i%4]
		}
		cues = append(cues, shown{times[0], times[1], lines[2:]})
	}
	return cues
}

func layOut(t tester, layout Layout, segments ...Segment) []shown {
	t.Helper()
	return parseSRT(t, write(t, of(segments...), SRT, Options{Layout: layout}))
}

func allLines(cues []shown) []string {
	var lines []string
	for _, cue := range cues {
		lines = append(lines, cue.lines...)
	}
	return lines
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

const story = " The ferry left the harbour at dawn, and Dr. Maria Okafor stood on the deck with a flask of tea." +
	" She had crossed the strait a hundred times. Never had the water been so still, or the gulls so quiet." +
	" When the captain came down from the bridge to ask about the instruments in her crate, she told him" +
	" that they belonged to Mr. John F. Whitlock of the Northern Survey Office, who wanted them back by June."
