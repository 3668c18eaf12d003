package transcript

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
)

// exchange is one segment in which a word takes 0.3 s, and "A|" says who speaks from there on.
func exchange(script string) Segment {
	var segment Segment
	speaker := ""
	for text := range strings.FieldsSeq(script) {
		if name, rest, ok := strings.Cut(text, "|"); ok {
			speaker, text = name, rest
		}
		word := Word{Text: " " + text, Start: segment.End, End: roundTime(segment.End + 0.3), Probability: 1, Speaker: speaker}
		segment.Words, segment.Text, segment.End = append(segment.Words, word), segment.Text+word.Text, word.End
	}
	return segment
}

func quickExchange() *Transcript {
	whole := exchange("Anna|Did you lock the door? Ben|Yes. Anna|And the shed? Ben|No. Anna|Then we have to go back.")
	return of(whole.BySpeaker(nil)...)
}

func wantOneSpeakerEach(t *testing.T, segments []Segment) {
	t.Helper()
	for _, segment := range segments {
		for _, word := range segment.Words {
			if word.Speaker == "" || word.Speaker != segment.Speaker {
				t.Errorf("%q of %q is in a segment of %q", word.Text, word.Speaker, segment.Speaker)
			}
		}
	}
}

func TestBySpeaker(t *testing.T) {
	whole := exchange("Anna|Did you? Ben|Yes. Anna|Good.")
	whole.Tokens, whole.Doubtful = []int{1, 2, 3}, "faint"
	var got []string
	parts := whole.BySpeaker(func(text string) []int { return []int{len(text)} })
	for _, part := range parts {
		got = append(got, fmt.Sprint(part.Speaker, part.Text, " ", part.Start, part.End, part.Tokens, part.Doubtful))
	}
	expect(t, strings.Join(got, "|"), "Anna Did you? 0 0.6 [9]faint|Ben Yes. 0.6 0.9 [5]faint|Anna Good. 0.9 1.2 [6]faint")
	wantOneSpeakerEach(t, parts)

	for _, whole := range []Segment{exchange("Ben|All mine."), {End: 1, Text: " No words."}} {
		whole.Tokens = []int{7}
		parts := whole.BySpeaker(func(string) []int { return nil })
		if len(whole.Words) > 0 {
			whole.Speaker = "Ben"
		}
		if !reflect.DeepEqual(parts, []Segment{whole}) {
			t.Errorf("%+v became %+v", whole, parts)
		}
	}
}

func TestQuickExchangesBreakInEveryFormat(t *testing.T) {
	talk := quickExchange()
	lines := []string{"Anna: Did you lock the door?", "Ben: Yes.", "Anna: And the shed?", "Ben: No.", "Anna: Then we have to go back."}
	expect(t, write(t, talk, TXT, Options{}), strings.Join(lines, "\n\n")+"\n")
	expect(t, strings.ReplaceAll(write(t, talk, MD, Options{}), "**", ""), strings.Join(lines, "\n\n")+"\n")
	expect(t, strings.Split(write(t, talk, TSV, Options{}), "\n")[2], "1500\t1800\tYes.\tBen")
	expect(t, strings.Split(write(t, talk, CSV, Options{}), "\n")[2], "1500,1800,Yes.,Ben,")
	expect(t, strings.Join(allLines(layOut(t, Layout{}, talk.Segments...)), "|"), strings.Join(lines, "|"))
}

func TestAShortReplyStaysLongEnoughToRead(t *testing.T) {
	whole := exchange("Anna|We have to go back there, because I told Ben|Mm. Anna|them that we would be there by six o'clock. Ben|Yes.")
	cues := layOut(t, Layout{}, whole.BySpeaker(nil)...)
	expect(t, fmt.Sprint(cues[1]), "{2700 3534 [Ben: Mm.]}")
	expect(t, cues[3].start, 5700)

	// However long an exchange goes on, its cues keep up with it.
	whole = exchange(strings.Repeat("Anna|Yes. Ben|No. ", 30))
	for i, cue := range layOut(t, Layout{}, whole.BySpeaker(nil)...) {
		if late := cue.start - 300*int64(i); late > 1000 {
			t.Errorf("cue %d is %d ms late", i, late)
		}
	}
}

func TestWordsKeepTheirSpeakerThroughEdits(t *testing.T) {
	talk := quickExchange()
	talk.Segments[0].SetText(" So, did you shut and bolt the big door? Really?")
	talk.Segments[1].SetSpeaker("Cy")
	wantOneSpeakerEach(t, talk.Segments)

	talk.Segments[3].Speaker = "Dee"
	wantOneSpeakerEach(t, Merge(talk).Segments)
	rules := []Replacement{{"the shed", "a garden hut"}, {"No. Then", "never"}, {"have to", ""}}
	saved := write(t, talk, JSON, Options{Replacements: rules})
	expect(t, strings.Count(saved, `"speaker":"Dee"`), 2)
	expect(t, strings.Contains(saved, "never"), false)
	expect(t, talk.Segments[3].Words[0].Speaker, "Ben")
	wantOneSpeakerEach(t, read(t, saved).Segments)
	wantOneSpeakerEach(t, read(t, strings.Replace(saved, `"speaker":"Dee"`, `"speaker":"Eve"`, 1)).Segments)
}

func TestTurnsAreSavedAndWritten(t *testing.T) {
	talk := of(spoken(" Hello.", 1, 0.1))
	talk.Turns = []Turn{{2.5, 3, "Mary_Ann"}, {1, 4, "Mary Ann"}, {5, 6.25, "Mary Ann"}, {0, 0.5, "Cut"}}
	saved := read(t, write(t, talk, JSON, Options{Offset: -0.5}))
	expect(t, write(t, saved, RTTM, Options{Recording: "the call"}), "SPEAKER the_call 1 0.500 3.000 <NA> <NA> Mary_Ann <NA> <NA>\n"+
		"SPEAKER the_call 1 2.000 0.500 <NA> <NA> Mary_Ann_ <NA> <NA>\nSPEAKER the_call 1 4.500 1.250 <NA> <NA> Mary_Ann <NA> <NA>\n")
	expect(t, strings.Contains(write(t, of(), JSON, Options{}), "turns"), false)

	for _, turn := range []string{`{"start":1,"end":2}`, `{"end":2,"speaker":"A"}`, `{"start":3,"end":2,"speaker":"A"}`, `{"start":-1,"end":2,"speaker":"A"}`, `7`} {
		if _, err := Read(strings.NewReader(`{"segments":[],"turns":[` + turn + `]}`)); err == nil || !strings.HasPrefix(err.Error(), "turn 0: ") {
			t.Errorf("%s gives %v", turn, err)
		}
	}
}

func TestTurnsComeFromSegmentsIfThereAreNone(t *testing.T) {
	left := of(Segment{End: 2, Text: " One."}, Segment{Start: 2.2, End: 4, Text: " Two."}, Segment{Start: 6, End: 7, Text: " Three."})
	right := of(Segment{Start: 1, End: 1.5, Text: " Yes."})
	const others = "SPEAKER audio 1 0.000 4.000 <NA> <NA> Speaker_1 <NA> <NA>\n%sSPEAKER audio 1 6.000 1.000 <NA> <NA> Speaker_1 <NA> <NA>\n"
	expect(t, write(t, Merge(left, right), RTTM, Options{}), fmt.Sprintf(others, "SPEAKER audio 1 1.000 0.500 <NA> <NA> Speaker_2 <NA> <NA>\n"))
	right.Turns = []Turn{{0.9, 1.6, "Ben"}}
	expect(t, write(t, Merge(left, right), RTTM, Options{}), fmt.Sprintf(others, "SPEAKER audio 1 0.900 0.700 <NA> <NA> Ben <NA> <NA>\n"))

	expect(t, errors.Is(left.Write(io.Discard, RTTM, Options{}), ErrNoSpeakers), true)
	expect(t, write(t, of(), RTTM, Options{}), "")
}
