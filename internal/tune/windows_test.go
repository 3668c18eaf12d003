package tune

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/transcript"
)

// timedText has a word each second, of 0.8 s. "_" is a second of silence, "?" a passage that was not found, and a word with ":" takes no time.
func timedText(text string) *transcript.Transcript {
	timed := &transcript.Transcript{Segments: make([]transcript.Segment, 1)}
	for word := range strings.FieldsSeq(text) {
		sentence, now := &timed.Segments[len(timed.Segments)-1], timed.Duration
		switch {
		case word == "?":
			timed.Discarded = append(timed.Discarded, transcript.Segment{Start: now, End: now})
		case word == strings.ToUpper(word) && strings.HasSuffix(word, ":"):
			sentence.Words = append(sentence.Words, transcript.Word{Text: " " + word, Start: now, End: now})
		case word == "_":
			timed.Duration++
		default:
			sentence.Words = append(sentence.Words, transcript.Word{Text: " " + word, Start: now, End: now + 0.8})
			if timed.Duration++; strings.HasSuffix(word, ".") {
				timed.Segments = append(timed.Segments, transcript.Segment{})
			}
		}
	}
	return timed
}

func TestCuttingWindows(t *testing.T) {
	for text, want := range map[string]string{
		"a b c d e f g _ h i j k":       "0.0-7.3 a b c d e f g|7.5-12.0 h i j k",
		"a b _ _ _ _ c d":               "0.0-2.3 a b|5.5-8.0 c d",
		"a b. ? c d":                    "0.0-1.9 a b.|1.9-4.0 c d",
		"ANNA: a b. Plan: c":            "0.0-4.0 a b. Plan: c",
		"lengthy lengthy lengthy":       "0.0-1.9 lengthy lengthy|1.9-3.0 lengthy",
		"a antidisestablishmentarian b": "0.0-0.9 a|1.9-3.0 b",
	} {
		var got []string
		for _, w := range cutWindows(timedText(text), []float64{10}, func(word string) int { return len(word) }, 22) {
			got = append(got, fmt.Sprintf("%.1f-%.1f%s", w.start, w.end, w.text()))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q gives %q, not %q", text, got, want)
		}
	}
}

func TestOnlyCorrectionsFit(t *testing.T) {
	const heard = "Doctor Nevin put her on met forming in May, and she has felt much better since. We will see her again in six weeks."
	for text, want := range map[string]bool{
		"Dr. Niamh put her on metformin in May, and she's felt much better since. We'll see her again in 6 weeks.": true,
		"Doctor Nevin put her on metformin in May. We will see her again in six weeks.":                            false,
		heard + " Please send a copy to her family doctor.":                                                        false,
		"Im Mai bekam sie Metformin, und seitdem geht es ihr viel besser. Wir sehen sie in sechs Wochen wieder.":   false,
	} {
		if fits(text, heard) != want {
			t.Errorf("%q fits: %t", text, !want)
		}
	}
	if fits("Yes.", "") {
		t.Error("text fits silence")
	}
}

func TestWordErrors(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"It's here, Anna.", "its here anna"}: 0, {"a b c d", "a x d e"}: 3, {"a b", ""}: 2, {"今天下雨。", "今天下雪"}: 1,
	} {
		if got := wordErrors(pair[0], pair[1]); got != want {
			t.Errorf("%q has %d errors, not %d", pair, got, want)
		}
	}
}

func TestTokensOfEachForm(t *testing.T) {
	vocabulary := openTiny(t).Tokenizer
	s, text := vocabulary.Special(), vocabulary.Encode
	german, _ := vocabulary.LanguageToken("de")
	w := &window{language: "de", before: " Vorher.", phrases: []phrase{{0.5, 1, " Eins."}, {2, 3, " Zwei."}}}
	untimed := slices.Concat([]int32{s.Start, german, s.Transcribe, s.NoTimes}, text(" Eins. Zwei."), []int32{s.End})
	for f, want := range map[form][]int32{
		plain:    untimed,
		prompted: slices.Concat([]int32{s.Previous}, text(" Vorher."), untimed),
		withTimes: slices.Concat([]int32{s.Start, german, s.Transcribe, s.FirstTime + 25}, text(" Eins."), []int32{s.FirstTime + 50, s.FirstTime + 100},
			text(" Zwei."), []int32{s.FirstTime + 150, s.End}),
	} {
		var ids, learned []int32
		for _, token := range tokensOf(w, f, vocabulary, 100) {
			if ids = append(ids, token.ID); token.Given == 1 {
				learned = append(learned, token.ID)
			}
		}
		if !slices.Equal(ids, want) || !slices.Equal(learned, untimed[4:]) {
			t.Errorf("form %d has %v and learns %v, not %v and the text", f, ids, learned, want)
		}
	}
	w.rehearsed = true
	for _, token := range tokensOf(w, plain, vocabulary, 100) {
		if token.Given != 0 {
			t.Errorf("a rehearsal teaches %+v", token)
		}
	}
}
