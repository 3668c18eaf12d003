package script

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/transcript"
)

// film returns 60 cues, which each stay for up to 0.8 s after their speech, and that speech.
func film() (cues []transcript.Segment, heard *transcript.Transcript) {
	sentences := strings.SplitAfter(prose(1, 600), "! ")[:60]
	for i, text := range sentences {
		cues = append(cues, transcript.Segment{Start: 6 * float64(i), End: 6*float64(i) + 5 + float64(i%5)/5, Text: " " + strings.TrimSpace(text)})
	}
	return cues, say(strings.Join(sentences, "| "))
}

func moved(cues []transcript.Segment, rate, offset float64) []transcript.Segment {
	cues = slices.Clone(cues)
	for i := range cues {
		cues[i].Start, cues[i].End = rate*cues[i].Start+offset, rate*cues[i].End+offset
	}
	return cues
}

func TestMend(t *testing.T) {
	right, heard := film()
	scene := []transcript.Segment{{Start: 180, End: 185, Text: " My uncle grows plums."}, {Start: 186, End: 190, Text: " [door slams]"}}
	captioned := slices.Insert(slices.Clone(right), 11, transcript.Segment{Start: 65.2, End: 65.9, Text: " ♪"})
	captioned[20].Text, captioned[30].Text = " ANNA: (whispers)"+captioned[20].Text, " Something else altogether."
	for name, c := range map[string]struct {
		given, want         []transcript.Segment
		discarded, doubtful int
	}{
		"right":                 {given: right, want: right},
		"late and slow":         {given: moved(right, 1.04, 7), want: right},
		"early and fast":        {given: moved(right[10:], 24.0/25, -30), want: right[10:]},
		"two cues":              {given: moved(right[5:7], 1, 7), want: right[5:7]},
		"a scene was cut":       {given: moved(slices.Concat(right[:30], scene, moved(right[30:], 1, 12)), 1.04, 7), want: right, discarded: 2},
		"a scene was put in":    {given: slices.Concat(right[:20], moved(right[30:], 1, -60)), want: slices.Concat(right[:20], right[30:])},
		"a cut before the last": {given: slices.Concat(right[:59], moved(right[59:], 1, 40)), want: right},
		"a cut start":           {given: slices.Concat(moved(scene, 1, -180), moved(right, 1, 12)), want: right, discarded: 2},
		"captions":              {given: moved(captioned, 1.04, 7), want: captioned, doubtful: 1},
	} {
		got, err := Mend(c.given, heard)
		if err != nil || len(got.Segments) != len(c.want) || len(got.Discarded) != c.discarded {
			t.Errorf("%s: got %d cues, %d discarded and %v", name, len(got.Segments), len(got.Discarded), err)
			continue
		}
		for i, s := range got.Segments {
			if want := c.want[i]; s.Text != want.Text || math.Abs(s.Start-want.Start) > 0.02 || math.Abs(s.End-want.End) > 0.02 {
				t.Errorf("%s: cue %d is from %g to %g s, want %v", name, i, s.Start, s.End, want)
				break
			}
			if s.Doubtful != "" {
				c.doubtful--
			}
		}
		if c.doubtful != 0 {
			t.Errorf("%s: %d doubtful cues too few", name, c.doubtful)
		}
	}
}

func TestCuesWithoutUsefulTimesGetThoseOfTheirSpeech(t *testing.T) {
	right, heard := film()
	got, err := Mend(moved(right, 0, 0), heard)
	if err != nil || len(got.Segments) != len(right) {
		t.Fatal(got, err)
	}
	for i, s := range got.Segments {
		if s.Start != right[i].Start || s.End != s.Start+5 {
			t.Errorf("cue %d is from %g to %g s", i, s.Start, s.End)
		}
	}
}

func TestCuesThatSurroundTheirSpeechStayAroundIt(t *testing.T) {
	right, heard := film()
	for i := range right {
		right[i].Start, right[i].End = 6*float64(i)-0.2-float64(i%5)/10, 6*float64(i)+5.2+float64(i*2%5)/10
	}
	got, err := Mend(moved(right[1:], 1.04, 7), heard)
	if err != nil || math.Abs(got.Segments[30].Start-right[31].Start) > 0.05 {
		t.Errorf("got %v and %v, want %v", got.Segments[30], err, right[31])
	}
}
