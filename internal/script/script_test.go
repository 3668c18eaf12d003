package script

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/whisper/whisper/transcript"
)

// say returns a transcript in which each word takes half a second, and each "|" is a pause of a second.
func say(text string) *transcript.Transcript {
	heard := &transcript.Transcript{Info: transcript.Info{Language: "en"}, Segments: make([]transcript.Segment, 1)}
	for field := range strings.FieldsSeq(text) {
		if heard.Duration += 0.5; field == "|" {
			heard.Duration += 0.5
			continue
		}
		heard.Segments[0].Words = append(heard.Segments[0].Words, transcript.Word{Text: " " + field, Start: heard.Duration - 0.5, End: heard.Duration, Probability: 1})
	}
	return heard
}

func deaf(context.Context, float64, float64, string) ([]transcript.Word, error) { return nil, nil }

// outline gives each segment as its start and its text, and then each discarded one after a "!".
func outline(t *transcript.Transcript) string {
	var parts []string
	for _, s := range t.Segments {
		parts = append(parts, fmt.Sprintf("%g%s", s.Start, s.Text))
	}
	for _, s := range t.Discarded {
		parts = append(parts, fmt.Sprintf("!%g%s", s.Start, s.Text))
	}
	return strings.Join(parts, " / ")
}

func TestTime(t *testing.T) {
	const ferry, bridge = "The ferry leaves at noon.", "Nobody takes the bridge."
	for name, c := range map[string]struct{ heard, text, want string }{
		"the text's own spelling": {"the cafe is open | come in", "“The CAFÉ—is open!”\n\n— Come  in…", "0 “The CAFÉ—is open!” / 3 — Come in…"},
		"speech that it skips":    {ferry + " | The weather is turning cold. | " + bridge, ferry + " " + bridge, "0 " + ferry + " / 7 " + bridge},
		"text that was not spoken": {ferry + " | " + bridge, ferry + " The quick fox jumps over a dog. " + bridge,
			"0 " + ferry + " / 3.5 " + bridge + " / !2.5 The quick fox jumps over a dog."},
		"text in place of speech": {ferry + " | We sell tickets on board. | " + bridge, ferry + " My uncle grows plums. " + bridge,
			"0 " + ferry + " / 7 " + bridge + " / !2.5 My uncle grows plums."},
		"a misheard name after a skip": {"We sell tickets. | Stefan knows Dedalus took the ferry.", "Stephanos Dedalos took the ferry.", "2.5 Stephanos Dedalos took the ferry."},
		"a misheard clip":              {"| Robin Fitzsouth", "Robyn Fitzooth.", "1 Robyn Fitzooth."},
		"a clip with words unheard":    {"I'll show you some tricks.", "Aye, and show you some pretty tricks.", "0 Aye, and show you some pretty tricks."},
		"a retake": {"The ferry leaves the harbour at sorry | The ferry leaves the harbour at noon each day.", "The ferry leaves the harbour at noon each day.",
			"4.5 The ferry leaves the harbour at noon each day."},
		"numbers":         {"It has 182 teeth in all.", "It has one hundred and eighty two teeth in all.", "0 It has one hundred and eighty two teeth in all."},
		"wrapped lines":   {ferry + " " + bridge, "The ferry\nleaves at noon. Nobody\ntakes the bridge.", "0 " + ferry + " / 2.5 " + bridge},
		"lines alone":     {"the ferry leaves | nobody minds", "the ferry leaves\nnobody minds", "0 the ferry leaves / 2.5 nobody minds"},
		"names and notes": {"| " + ferry + " | " + bridge, "ANNA: " + ferry + "\n[Music]\nBen: " + bridge, "1 ANNA: " + ferry + " / 4.5 Ben: " + bridge + " / !3.5 [Music]"},
		"no marks": {"the ferry leaves at noon | nobody takes the bridge", "THE FERRY LEAVES AT NOON MY UNCLE GROWS PLUMS IN HIS YARD NOBODY TAKES THE BRIDGE",
			"0 THE FERRY LEAVES AT NOON / 3.5 NOBODY TAKES THE BRIDGE / !2.5 MY UNCLE GROWS PLUMS IN HIS YARD"},
		"no spaces": {"渡船 中午 出发 | 没有 人走 那座 桥", "渡船中午出发。我叔叔种李子。「没有人走那座桥。」", "0 渡船中午出发。 / 2.5「没有人走那座桥。」 / !1.5我叔叔种李子。"},
	} {
		got, err := Time(t.Context(), c.text, say(c.heard), deaf)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if outline(got) != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, outline(got), c.want)
		}
	}
}

func TestAnotherRecordingsTextIsRefused(t *testing.T) {
	for _, heard := range []string{"", "The ferry leaves at noon, and nobody takes the bridge in winter."} {
		if got, err := Time(t.Context(), "My uncle grows plums behind the shed. They ripen late.", say(heard), deaf); !errors.Is(err, ErrMismatch) {
			t.Errorf("%q: got %v and %v", heard, got, err)
		}
	}
}

func TestASentenceThatWasNotHeardIsKeptIfTheModelBelievesIt(t *testing.T) {
	for probability, want := range map[float64]string{
		0.9: "0 The ferry leaves. / 2 Hans stirs. / 4.5 Nobody minds.",
		0.1: "0 The ferry leaves. / 4.5 Nobody minds. / !1.5 Hans stirs.",
	} {
		got, err := Time(t.Context(), "The ferry leaves. Hans stirs. Nobody minds.", say("The ferry leaves. | | | Nobody minds."),
			func(_ context.Context, _, _ float64, text string) ([]transcript.Word, error) {
				words := say(text).Segments[0].Words
				for i := range words {
					words[i].Start, words[i].End, words[i].Probability = words[i].Start+0.5, words[i].End+0.5, probability
				}
				return words, nil
			})
		if err != nil || outline(got) != want {
			t.Errorf("at %g: got %s and %v, want %s", probability, outline(got), err, want)
		}
	}
}

func TestAWindowIsCompletedOnlyWithinItsSentences(t *testing.T) {
	complete := Completer(prose(1, 300) + " But UM THE FERRY LEAVES THE UH HARBOUR AT NOON. Never. Nobody takes the old bridge [laughs] today. " + prose(2, 300))
	for heard, want := range map[string]string{
		" The ferry leaves the harbour at noon.":                   " The ferry leaves the, uh, harbour at noon.",
		" the harbour at noon. Nobody takes the old bridge today.": " the, uh, harbour at noon. Nobody takes the old bridge today.",
		" at noon. Nobody takes the old bridge today.":             "",
		" My uncle grows plums.":                                   "",
	} {
		if got := complete(heard, "en"); got != want {
			t.Errorf("%q: got %q, want %q", heard, got, want)
		}
	}
}

// prose returns sentences of ten made-up words.
func prose(seed uint64, words int) string {
	chance := rand.New(rand.NewPCG(seed, 0))
	var text []byte
	for i := range words {
		for k := range 2 + chance.IntN(6) {
			if text = append(text, byte('a'+chance.IntN(26))); k == 0 && i%10 == 0 {
				text[len(text)-1] -= 'a' - 'A'
			}
		}
		if i%10 == 9 {
			text = append(text, '!')
		}
		text = append(text, ' ')
	}
	return string(text)
}

func TestHoursWithLongStretchesThatOneSideLacks(t *testing.T) {
	first, second, refrain := prose(1, 10_000), prose(2, 10_000), strings.Repeat(prose(3, 20), 200)
	got, err := Time(t.Context(), first+prose(4, 3000)+second+refrain, say(first+prose(5, 5000)+second+refrain), deaf)
	if err != nil || len(got.Segments) != 2400 || len(got.Discarded) != 300 {
		t.Fatalf("got %d segments, %d discarded and %v", len(got.Segments), len(got.Discarded), err)
	}
	for i, s := range got.Segments {
		if want := 5 * float64(i+min(i/1000, 1)*500); s.Start != want {
			t.Fatalf("sentence %d starts at %g s, want %g", i, s.Start, want)
		}
	}
}

func TestEveryWordComesBackOnceAndInOrder(t *testing.T) {
	texts := rapid.SliceOfN(rapid.SampledFrom(strings.Split("the ,ferry ,leaves. ,Noon ,uh ,| ,\n,[x] ,A: ,— ,渡,。,1984 ,«,\u00a0,harbourmaster ,ℵ,™", ",")), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		text, heard := strings.Join(texts.Draw(t, "text"), ""), say(strings.Join(texts.Draw(t, "heard"), ""))
		Completer(text)(join(transcriptWords(heard)), "en")
		got, err := Time(context.Background(), text, heard, func(_ context.Context, _, _ float64, text string) ([]transcript.Word, error) {
			return say(text).Segments[0].Words, nil
		})
		if errors.Is(err, ErrMismatch) {
			return
		}
		count, reached := 0, 0.0
		for _, s := range got.Segments {
			for _, w := range s.Words {
				if count += len(strings.Join(strings.Fields(w.Text), "")); w.Start < reached || w.End < w.Start || math.IsNaN(w.Start+w.End) {
					t.Fatalf("%v comes after %g s", w, reached)
				}
				reached = w.End
			}
		}
		for _, s := range got.Discarded {
			count += len(strings.Join(strings.Fields(s.Text), ""))
		}
		if count != len(strings.Join(strings.Fields(text), "")) {
			t.Fatalf("got %s", outline(got))
		}
	})
}
