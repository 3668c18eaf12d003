package transcript_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whisper/whisper/transcript"
)

func TestEachVoiceOfACueIsASpeaker(t *testing.T) {
	const given = "WEBVTT\n\n00:01.000 --> 00:08.000\n<v Ben>Yes</v>\n<v Anna>No</v>\n\n"
	saved, err := transcript.Read(strings.NewReader(rewritten(t, given, transcript.JSON, transcript.Options{})))
	if err != nil {
		t.Fatal(err)
	}
	var lines strings.Builder
	for _, s := range saved.Segments {
		fmt.Fprintf(&lines, "%g-%g %s:%s;", s.Start, s.End, s.Speaker, s.Text)
	}
	got := lines.String()
	if want := "1-5 Ben: Yes;5-8 Anna: No;"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for format, want := range map[transcript.Format]string{transcript.TXT: "Ben: Yes\n\nAnna: No\n", transcript.VTT: given} {
		if got := rewritten(t, given, format, transcript.Options{}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDialogueKeepsItsLinesInANewLayout(t *testing.T) {
	read, err := transcript.ReadSubtitles(strings.NewReader("0:01 --> 0:02\nSo\n\n0:02 --> 0:05\n- Hello, you there?\n- Yes.\n\n0:05 --> 0:06\nGood\n"))
	if err != nil {
		t.Fatal(err)
	}
	for width, want := range map[int]string{42: " So| - Hello, you there?\n- Yes.| Good|", 12: " So| - Hello,\nyou there?| - Yes.| Good|"} {
		var out strings.Builder
		if err := read.Write(&out, transcript.SRT, transcript.Options{Layout: transcript.Layout{LineWidth: width}}); err != nil {
			t.Fatal(err)
		}
		again, err := transcript.ReadSubtitles(strings.NewReader(out.String()))
		if err != nil {
			t.Fatal(err)
		}
		got, end := "", 0.0
		for _, s := range again.Segments {
			if s.Start < end || s.End <= s.Start {
				t.Errorf("the times are out of order in %s", out.String())
			}
			got, end = got+s.Text+"|", s.End
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
