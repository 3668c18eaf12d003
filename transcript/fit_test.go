package transcript

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTextIsSetOnGivenCues(t *testing.T) {
	// The second sentence starts a little early, the third cue has no speech, and the last words have no cue.
	text := of(spoken(" We land at six.", 0, 0.1), spoken(" Then we walk to the old town.", 1.5, 0.1), spoken(" Goodbye.", 30, 0.1))
	got := write(t, text, SRT, Options{Cues: []Span{{0, 1.9}, {2, 4.75}, {15, 17}}})
	expect(t, got, "1\n00:00:00,000 --> 00:00:01,900\nWe land at six.\n\n2\n00:00:02,000 --> 00:00:04,750\nThen we walk to the old town.\n\n"+
		"3"+strings.TrimPrefix(write(t, of(text.Segments[2]), SRT, Options{}), "1"))
}

func TestGivenCuesLoseNoWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var cues []Span
		at := 0.0
		for range rapid.IntRange(1, 30).Draw(t, "cues") {
			start := at + float64(rapid.IntRange(0, 50).Draw(t, "gap"))/10
			at = start + float64(rapid.IntRange(1, 300).Draw(t, "length"))/10
			cues = append(cues, Span{start, at})
		}
		segment := spoken(strings.Repeat(story, rapid.IntRange(1, 8).Draw(t, "times")), 1, rapid.Float64Range(0.005, 0.2).Draw(t, "pace"))
		got := strings.Join(allLines(parseSRT(t, write(t, of(segment), SRT, Options{Cues: cues}))), " ")
		if got != strings.TrimSpace(segment.Text) {
			t.Fatalf("the text is %q", got)
		}
	})
}
