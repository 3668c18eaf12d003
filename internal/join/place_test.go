package join_test

import (
	"reflect"
	"testing"

	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
	"github.com/whisper/whisper/transcript"
)

func TestNoWordOrSegmentReachesOverASplice(t *testing.T) {
	// The lull lasts from 2 to 12 s. Its middle, from 2.76 to 11.24 s, is omitted.
	cutter, _ := cut.From(new(scripted.Recording).Say(scripted.FirstWord, 5).Pause(10).Say(scripted.FirstWord, 5).Source(), 0)
	w, err := cutter.Next(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	r := scripted.Check(t, request.Request{})
	segment := func(seek int, words ...transcript.Word) transcript.Segment {
		s := transcript.Segment{Seek: seek, Start: words[0].Start, End: words[len(words)-1].End, Words: words}
		for _, word := range words {
			s.Text += word.Text
		}
		for _, id := range r.Tokenizer.Encode(s.Text) {
			s.Tokens = append(s.Tokens, int(id))
		}
		return s
	}
	word := func(text string, start, end float64) transcript.Word {
		return transcript.Word{Text: text, Start: start, End: end}
	}
	type segments = []transcript.Segment
	for name, c := range map[string]struct{ draft, want segments }{
		"a word ends late":    {segments{segment(0, word(" a", 1, 3), word(" b", 3.5, 4))}, segments{segment(0, word(" a", 1, 2.76)), segment(0, word(" b", 11.98, 12.48))}},
		"a word starts early": {segments{segment(0, word(" a", 1, 2), word(" b", 2.5, 4))}, segments{segment(0, word(" a", 1, 2)), segment(0, word(" b", 11.24, 12.48))}},
		"a later part":        {segments{segment(300, word(" a", 3.5, 4), word(" b", 4, 5))}, segments{segment(1148, word(" a", 11.98, 12.48), word(" b", 12.48, 13.48))}},
		"a voice without words": {
			segments{{Start: 1, End: 4, Discarded: judge.Unwritten}}, segments{{Start: 1, End: 12.48, Discarded: judge.Unwritten}},
		},
	} {
		if got := (join.Draft{Segments: c.draft}).Placed(w, r); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
