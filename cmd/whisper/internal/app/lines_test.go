package app

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/transcript"
)

// shelved starts the app on a finished item with the given transcript.
func shelved(t *testing.T, text string) (*session, string) {
	options := optionsFor(t, t.TempDir(), newScripted(true))
	s := start(t, options)
	item := s.upload("talk.wav")
	check(t, os.WriteFile(filepath.Join(options.Library, s.reach(done, 2).ID, transcriptName), []byte(text), 0o600))
	return s, item
}

// lines describes an item's lines, with ~ after estimated times.
func (s *session) lines(item string) string {
	var list []shown
	check(s.t, json.Unmarshal([]byte(s.call("GET", item+"/segments", "", 200)), &list))
	var described []string
	for _, l := range list {
		described = append(described, fmt.Sprintf("%d:%.2f-%.2f%s%s", l.Key, l.Start, l.End, map[bool]string{true: "~"}[l.Estimated], l.Text))
		for i, word := range l.Words {
			if word.End <= word.Start || word.Start < l.Start || word.End > l.End || i > 0 && word.Start < l.Words[i-1].End-1e-9 || word.Speaker != l.Speaker {
				s.t.Errorf("the word %v does not fit in %v", word, l)
			}
		}
	}
	return strings.Join(described, "|")
}

const twoLines = `{"duration":5,"language":"en","segments":[
{"start":1,"end":2,"text":" One two.","words":[{"word":" One","start":1,"end":1.5},{"word":" two.","start":1.5,"end":2}]},
{"start":4,"end":5,"text":" Three.","words":[{"word":" Three.","start":4,"end":5}]}]}`

func TestTypedWordsGetAnEstimateAndThenTheModelsTimes(t *testing.T) {
	for _, test := range []struct{ edits, estimated, timed string }{
		{`{"index":0,"was":" One two.","text":" One too."}`, "0:1.00-2.00 One too.|1:4.00-5.00 Three.", ""},
		{`{"index":0,"was":" One two.","text":" One two. "}`, "0:1.00-2.00 One two. |1:4.00-5.00 Three.", ""},
		{`{"index":0,"was":" One two.","text":" two."}`, "0:1.50-2.00 two.|1:4.00-5.00 Three.", ""},
		{`{"index":0,"was":" One two.","text":" So One two. And a half."}`, "0:0.80-2.80~ So One two. And a half.|1:4.00-5.00 Three.", "0:0.50-2.80 So One two. And a half.|1:4.00-5.00 Three."},
		{`{"index":0,"was":" One two.","text":" One or two."}`, "0:1.00-2.00~ One or two.|1:4.00-5.00 Three.", "0:1.00-2.00 One or two.|1:4.00-5.00 Three."},
		{`{"index":7,"after":0,"start":3,"end":3,"text":" Half","base":[]}`, "0:1.00-2.00 One two.|7:3.00-3.33~ Half|1:4.00-5.00 Three.", "0:1.00-2.00 One two.|7:2.50-2.75 Half|1:4.00-5.00 Three."},
		{`{"index":7,"after":99,"start":3,"end":3,"text":"","base":[]}`, "0:1.00-2.00 One two.|7:3.00-3.00|1:4.00-5.00 Three.", ""},
		{`{"index":0,"was":" One two.","text":" One two.","fixed":true,"start":1.2,"end":3}`, "0:1.20-3.00 One two.|1:4.00-5.00 Three.", ""},
		{`{"index":0,"was":" One two.","text":" One two.","fixed":true,"start":2,"end":3.5}`, "0:2.00-3.50~ One two.|1:4.00-5.00 Three.", "0:2.00-3.50 One two.|1:4.00-5.00 Three."},
		{`{"index":1,"was":" Three.","text":" Three.","base":[{"word":" Three.","start":0.2,"end":0.9}]}`, "0:1.00-2.00 One two.|1:2.00-2.47~ Three.", "0:1.00-2.00 One two.|1:2.50-2.75 Three."},
		{`{"index":0,"was":" One two.","removed":true}`, "1:4.00-5.00 Three.", ""},
	} {
		s, item := shelved(t, twoLines)
		s.call("PATCH", item+"/segments", "["+test.edits+"]", 200)
		s.stop()
		s = start(t, s.options)
		expect(t, s.lines(item), test.estimated)
		s.call("POST", item+"/timing", "", 200)
		if test.timed == "" {
			test.timed = test.estimated
		}
		expect(t, s.lines(item), test.timed)
		expect(t, len(s.snapshot().Items[0].Displaced), 0)
	}
}

func TestTypedWordsPushNoneOffItsSpeech(t *testing.T) {
	timed := func(times ...float64) (words []transcript.Word) {
		for i := 1; i < len(times); i++ {
			words = append(words, transcript.Word{Start: times[i-1], End: times[i]})
		}
		return words
	}
	before, held := timed(1, 2, 2.25, 4, 5), []bool{true, false, true, true}
	expect(t, fmt.Sprint(hold(before, timed(1, 2, 6, 7, 8), held)), fmt.Sprint(before))
	expect(t, fmt.Sprint(hold(before, timed(1, 1.5, 3, 4, 7), held)), fmt.Sprint(timed(1, 1.5, 3, 4, 5)))
}

func TestSpeechWithoutWordsIsItsTurnsSpeakers(t *testing.T) {
	s, item := shelved(t, `{"duration":5,"segments":[{"start":0,"end":1,"text":" One.","speaker":"A"}],
"discarded":[{"start":2,"end":3,"text":"","discarded":"not in the script"}],"turns":[{"start":0,"end":1,"speaker":"A"},{"start":2,"end":3,"speaker":"B"}]}`)
	expect(t, s.call("GET", item+"/left-out", "", 200), `[{"start":2,"end":3,"speaker":"B"}]`+"\n")
}

func TestALongTextIsTimedInPartsThatFitAWindow(t *testing.T) {
	words := make([]transcript.Word, 600)
	for i := range words {
		words[i].Text = " word"
	}
	share(words, 0, 200)
	check(t, timeWords(words, 0, 300, func(text string, from, to float64) ([]transcript.Word, error) {
		expect(t, len(text) <= partBytes && to-from < windowSeconds+1e-9, true)
		return newScripted(true).TimeWords(t.Context(), nil, text, "en")
	}))
	for i := 1; i < len(words); i++ {
		expect(t, words[i].Start > words[i-1].End-1e-9 && words[i].End-words[i].Start < 0.26, true)
	}
}

func TestWindowsThatRemoveAndChangeOneLineLoseNothing(t *testing.T) {
	const changing, removing = `[{"writer":"a","index":0,"after":-1,"was":" One two.","text":" One too.","base":[{"word":" One two.","start":1,"end":2}]}]`, `[{"writer":"b","index":0,"was":" One two.","removed":true}]`
	s, item := shelved(t, twoLines)
	s.call("PATCH", item+"/segments", removing, 200)
	expect(t, strings.Contains(s.call("GET", item+"/edits", "", 200), `"removed":true`), true)
	s.call("PATCH", item+"/segments", changing, 200)
	expect(t, s.call("GET", item+"/export/txt", "", 200), "One too.\n\nThree.\n")

	s, item = shelved(t, twoLines)
	s.call("PATCH", item+"/segments", changing, 200)
	s.call("PATCH", item+"/segments", removing, 200)
	expect(t, s.snapshot().Items[0].Displaced[0].Text, " One too.")
	for _, wrong := range []string{`"start":-1`, `"speaker":"A\nB"`} {
		s.call("PATCH", item+"/segments", `[{"index":1,`+wrong+`}]`, 400)
	}
}

func TestTurnsFollowTheLines(t *testing.T) {
	const talk = `{"duration":9,"segments":[
{"start":0.1,"end":1,"text":" One.","speaker":"A","words":[{"word":" One.","start":0.1,"end":1,"speaker":"A"}]},
{"start":2,"end":2.9,"text":" Two too.","speaker":"A","words":[{"word":" Two","start":2,"end":2.5,"speaker":"A"},{"word":" too.","start":2.5,"end":2.9,"speaker":"A"}]},
{"start":4,"end":5,"text":" Three.","speaker":"B","words":[{"word":" Three.","start":4,"end":5,"speaker":"B"}]}],
"turns":[{"start":0,"end":3,"speaker":"A"},{"start":3,"end":5,"speaker":"B"},{"start":4.5,"end":6,"speaker":"A"}]}`
	for edits, want := range map[string]string{
		`{"index":0,"speaker":"Anna"},{"index":1,"speaker":"Anna"}`:                     "[{0 3 Anna} {3 5 B} {4.5 6 Anna}]",
		`{"index":0,"speaker":"B"},{"index":1,"speaker":"B"},{"index":2,"speaker":"A"}`: "[{0 3 B} {3 5 A} {4.5 6 B}]",
		`{"index":1,"speaker":"B"}`:                           "[{0 1.5 A} {1.5 5 B} {4.5 6 A}]",
		`{"index":2,"speaker":"A"}`:                           "[{0 6 A}]",
		`{"index":2,"speaker":"A"}|{"index":2,"speaker":"B"}`: "[{0 3 A} {3 5 B} {4.5 6 A}]",
		`{"index":2,"was":" Three.","removed":true}|{"index":9,"after":1,"text":" Three.","speaker":"A","base":[{"word":" Three.","start":4,"end":5}]}`:  "[{0 6 A}]",
		`{"index":1,"was":" Two too.","text":" Two"},{"index":9,"after":1,"text":" too.","speaker":"C","base":[{"word":" too.","start":2.5,"end":2.9}]}`: "[{0 2.5 A} {2.5 3 C} {3 5 B} {4.5 6 A}]",
		`{"index":9,"after":2,"start":7,"end":8,"fixed":true,"text":" Four.","speaker":"C","base":[]}`:                                                   "[{0 3 A} {3 5 B} {4.5 6 A} {7 8 C}]",
	} {
		s, item := shelved(t, talk)
		for batch := range strings.SplitSeq(edits, "|") {
			s.call("PATCH", item+"/segments", "["+batch+"]", 200)
			s.stop()
			s = start(t, s.options)
		}
		s.lines(item)
		text, err := transcript.Read(strings.NewReader(s.call("GET", item+"/export/json", "", 200)))
		check(t, err)
		expect(t, fmt.Sprint(text.Turns), want)
		expect(t, strings.Count(s.call("GET", item+"/export/rttm", "", 200), "SPEAKER talk 1"), len(text.Turns))
	}
}

func TestLinesThatComeBackLateStayInOrder(t *testing.T) {
	s, item := shelved(t, twoLines)
	back := func(key, after int, start float64) string {
		return fmt.Sprintf(`{"index":%d,"after":%d,"text":" Back.","base":[{"word":" Back.","start":%g,"end":%g}]}`, key, after, start, start+0.2)
	}
	s.call("PATCH", item+"/segments", "["+back(7, 0, 4.2)+","+back(8, 7, 4.5)+"]", 200)
	expect(t, s.lines(item), "0:1.00-2.00 One two.|7:3.60-4.00~ Back.|8:4.00-4.02~ Back.|1:4.00-5.00 Three.")
}

func TestALineThatOverlapsItsNeighbourKeepsItsTimes(t *testing.T) {
	const (
		talk = `{"duration":5,"segments":[
{"start":1,"end":3,"text":" One two.","speaker":"A","words":[{"word":" One","start":1,"end":2,"speaker":"A"},{"word":" two.","start":2,"end":3,"speaker":"A"}]},
{"start":1.5,"end":2.5,"text":" Three.","speaker":%[1]q,"words":[{"word":" Three.","start":1.5,"end":2.5,"speaker":%[1]q}]}]}`
		split   = `{"index":0,"was":" One two.","text":" One"},{"index":9,"after":0,"text":" two.","base":[{"word":" two.","start":2,"end":3}]}`
		retyped = `{"index":1,"was":" Three.","text":""}|{"index":1,"was":"","text":" Tree.","base":[{"word":" Three.","start":1.5,"end":2.5}]}`
	)
	for _, test := range []struct{ second, edits, want string }{
		{"A", `{"index":0,"was":" One two.","text":" One too."}`, "0:1.00-3.00 One too.|1:1.50-2.50 Three."},
		{"A", `{"index":1,"was":" Three.","text":" Tree."}`, "0:1.00-3.00 One two.|1:1.50-2.50 Tree."},
		{"A", split, "0:1.00-2.00 One|9:2.00-3.00 two.|1:1.50-2.50 Three."},
		{"B", retyped, "0:1.00-3.00 One two.|1:1.50-2.50 Tree."},
	} {
		s, item := shelved(t, fmt.Sprintf(talk, test.second))
		for batch := range strings.SplitSeq(test.edits, "|") {
			s.call("PATCH", item+"/segments", "["+batch+"]", 200)
		}
		expect(t, s.lines(item), test.want)
	}
}

func TestTheJSONGivesTheSubtitlesOfTheApp(t *testing.T) {
	s, item := shelved(t, `{"duration":5,"segments":[{"start":0,"end":1,"text":" So we"},{"start":1,"end":2,"text":" left at"},
{"start":2,"end":3,"text":" noon, all"},{"start":3,"end":4,"text":" of us."}]}`)
	s.call("PATCH", item+"/segments", `[{"index":1,"break":true},{"index":2,"was":" noon, all","text":" noon,\nall"},{"index":3,"fixed":true,"start":3.2,"end":4.9}]`, 200)
	want := s.call("GET", item+"/export/srt", "", 200)
	expect(t, strings.Count(want, "-->") == 4 && strings.Contains(want, "noon,\nall") && strings.Contains(want, "03,200 --> 00:00:04,900"), true)
	stored, err := os.ReadFile(filepath.Join(s.options.Library, strings.TrimPrefix(item, "items/"), transcriptName))
	check(t, err)
	for _, saved := range []string{s.call("GET", item+"/export/json", "", 200), string(stored)} {
		text, err := transcript.Read(strings.NewReader(saved))
		check(t, err)
		var got strings.Builder
		check(t, text.Write(&got, transcript.SRT, transcript.Options{}))
		expect(t, got.String(), want)
	}
}

func TestATimetableFindsWhatOverlapsInAnyOrder(t *testing.T) {
	turns := []transcript.Turn{{Start: 1, End: 9}, {Start: 2, End: 3}, {Start: 6, End: 7}, {Start: 0, End: 2}, {Start: 5, End: 5}, {Start: 8, End: 10}}
	for from := range 11 {
		for to := from; to < 11; to++ {
			var got []transcript.Turn
			for turn := range turnsByTime(turns).within(float64(from), float64(to)) {
				got = append(got, *turn)
			}
			apart := func(turn transcript.Turn) bool { return turn.End <= float64(from) || turn.Start >= float64(to) }
			expect(t, fmt.Sprint(got), fmt.Sprint(slices.DeleteFunc(slices.Clone(turns), apart)))
		}
	}
}

func BenchmarkTurnsOfADay(b *testing.B) {
	day := new(transcript.Transcript)
	for at := 0; at < 24*3600; at += 4 {
		turn := transcript.Turn{Start: float64(at), End: float64(at + 3), Speaker: fmt.Sprint(at % 3)}
		day.Turns = append(day.Turns, turn)
		day.Add(transcript.Segment{Start: turn.Start, End: turn.End, Speaker: turn.Speaker, Text: " So."})
	}
	d := newDocument(day)
	for b.Loop() {
		d.attribute()
	}
}
