package transcript_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/whisper/whisper/transcript"
)

func TestSubtitlesKeepWhatAPersonSettled(t *testing.T) {
	for name, test := range map[string]struct {
		second string
		kept   transcript.Kept
		want   string
	}{
		"nothing":      {" we\nleft", transcript.Kept{}, "0-4 [So we left at noon.] []"},
		"a break":      {" we left", transcript.Kept{Break: true}, "0-0.916 [So] [] 1-4 [we left at noon.] []"},
		"a line break": {" we\nleft", transcript.Kept{Lines: true}, "0-0.916 [So] [] 1-1.916 [we|left] [] 2-4 [at noon.] []"},
		"times":        {" we left", transcript.Kept{Times: true}, "0-0.916 [So] [] 1-1.7 [we left] [shown for 0.70 s, under 0.83] 2-4 [at noon.] []"},
		"both":         {" we\n\nall\nleft", transcript.Kept{Times: true, Lines: true}, "0-0.916 [So] [] 1-1.7 [we|all|left] [shown for 0.70 s, under 0.83 3 lines, over 2] 2-4 [at noon.] []"},
	} {
		text := &transcript.Transcript{Info: transcript.Info{Language: "en", Duration: 4}, Segments: []transcript.Segment{
			{End: 0.9, Text: " So"}, {Start: 1, End: 1.7, Text: test.second, Kept: test.kept}, {Start: 2, End: 3.8, Text: " at noon."},
		}}
		var out, saved, again strings.Builder
		cues, err := text.WriteSubtitles(&out, transcript.SRT, transcript.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, cue := range cues {
			got = append(got, fmt.Sprintf("%g-%g [%s] %v", cue.Start, cue.End, strings.Join(cue.Lines, "|"), cue.Rules))
			if !strings.Contains(out.String(), fmt.Sprintf(",%03d\n%s\n\n", int(1000*cue.End+0.5)%1000, strings.Join(cue.Lines, "\n"))) {
				t.Errorf("%s: %v is not in %q", name, cue, &out)
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %s, want %s", name, strings.Join(got, " "), test.want)
		}
		if err := text.Write(&saved, transcript.JSON, transcript.Options{}); err != nil {
			t.Fatal(err)
		}
		if text, err = transcript.Read(strings.NewReader(saved.String())); err != nil {
			t.Fatal(err)
		}
		if err := text.Write(&again, transcript.SRT, transcript.Options{KeepCues: true}); err != nil || again.String() != out.String() {
			t.Errorf("%s: got %q, and by way of JSON %q and %v", name, &out, &again, err)
		}
	}
	if _, err := new(transcript.Transcript).WriteSubtitles(io.Discard, transcript.TXT, transcript.Options{}); err == nil {
		t.Error("txt passes for subtitles")
	}
}

func TestCuesThatTouchBreakARuleAndANameInChineseBreaksNone(t *testing.T) {
	kept := transcript.Kept{Times: true, Lines: true}
	text := &transcript.Transcript{Info: transcript.Info{Language: "en"}, Segments: []transcript.Segment{
		{End: 4, Text: " This line is as wide as English allows.\nSo.", Speaker: "A", Kept: kept},
		{Start: 4, End: 8, Text: " This line is wider than Chinese is.\nSo.", Speaker: "李", Kept: kept},
	}}
	cues, err := text.WriteSubtitles(io.Discard, transcript.SRT, transcript.Options{})
	if err != nil || len(cues) != 2 || fmt.Sprint(cues[0].Rules, cues[1].Rules) != "[] [0.00 s after the last, under 0.08]" {
		t.Errorf("got %v and %v", cues, err)
	}
}
