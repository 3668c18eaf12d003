package pipeline_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
)

type tokens = []backend.Token

func transduce(t *testing.T, s *scripted.Transducer, r *scripted.Recording, asked request.Request) *scripted.Output {
	t.Helper()
	o, err := run(t.Context(), s.Decoder(t, asked), r.Source())
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func sentences(texts ...string) *scripted.Recording {
	r := new(scripted.Recording)
	for _, text := range texts {
		r.Speak(text).Pause(0.5)
	}
	return r
}

// misheard writes another text in place of the last words, and is unsure where it differs.
func misheard(held tokens, text string) tokens {
	ids := scripted.Pieces().Encode(" " + text)
	for i, id := range ids {
		if t := &held[len(held)-len(ids)+i]; t.ID != id {
			t.ID, t.LogProb = id, -0.9
		}
	}
	return held
}

func TestATransducersTextTellsEachSentencesLanguage(t *testing.T) {
	r, s := sentences(slices.Concat(slices.Repeat([]string{scripted.French}, 7), []string{scripted.English})...), &scripted.Transducer{}
	o := transduce(t, s, r, request.Request{})
	r.Expect(t, &o.Transcript)
	var languages []string
	for _, segment := range o.Segments {
		languages = append(languages, segment.Language)
	}
	if got := strings.Join(languages, " "); o.Language != "fr" || got != "fr fr fr fr fr fr fr en" || s.Encoded.Load() != 2 {
		t.Errorf("got %s, with %s, from %d encodings", o.Language, got, s.Encoded.Load())
	}
}

func TestWhatATransducerSkipsIsHeardAgain(t *testing.T) {
	for name, c := range map[string]struct {
		sentences int
		write     func(held tokens, frames int) tokens
	}{
		"a sentence among others": {3, func(held tokens, _ int) tokens {
			if len(held) > 30 {
				return slices.Delete(held, 13, 26)
			}
			return held
		}},
		"speech that is cut close": {1, func(held tokens, _ int) tokens {
			if held[0].Frame < 10 {
				return nil
			}
			return held
		}},
		"all of a long window": {5, func(held tokens, frames int) tokens {
			if frames > 250 {
				return nil
			}
			return held
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := sentences(slices.Repeat([]string{scripted.English}, c.sentences)...)
			o := transduce(t, &scripted.Transducer{Write: c.write}, r, request.Request{})
			if r.Expect(t, &o.Transcript); o.Language != "en" {
				t.Errorf("got the language %q", o.Language)
			}
		})
	}
}

func TestSpeechThatATransducerNeverWritesIsReported(t *testing.T) {
	o := transduce(t, &scripted.Transducer{Write: func(tokens, int) tokens { return nil }}, sentences(scripted.English), request.Request{})
	if len(o.Segments) != 0 || len(o.Discarded) != 1 || o.Discarded[0].Discarded != judge.Unwritten {
		t.Errorf("got %+v", o.Transcript)
	}
}

func TestASlipIntoEnglishIsHeardAgainOrDoubted(t *testing.T) {
	r := sentences(scripted.French, scripted.French)
	o := transduce(t, &scripted.Transducer{Write: func(held tokens, _ int) tokens {
		if len(held) > 20 {
			return misheard(held, scripted.Slipped)
		}
		return held
	}}, r, request.Request{})
	r.Expect(t, &o.Transcript)

	o = transduce(t, &scripted.Transducer{Write: func(held tokens, _ int) tokens { return misheard(held, scripted.Slipped) }}, r, request.Request{})
	if s := o.Segments; len(s) != 2 || s[0].Doubtful != "" || s[1].Doubtful != judge.Unlikely || s[1].Text != " "+scripted.Slipped {
		t.Errorf("got %+v", s)
	}
}

func TestASentenceThatOnlyItsNeighbourSpoilsIsHeardAgain(t *testing.T) {
	for _, c := range [][2]string{
		{scripted.English, strings.Replace(scripted.English, "coast", "COAST", 1)},
		{scripted.English, strings.Replace(scripted.English, "coast", "cоast", 1)},
		{scripted.French, "Le train pour la côte est en retard, la la la la attente."},
	} {
		r := sentences(c[0], c[0])
		o := transduce(t, &scripted.Transducer{Write: func(held tokens, _ int) tokens {
			if len(held) > 20 {
				return misheard(held, c[1])
			}
			return held
		}}, r, request.Request{})
		r.Expect(t, &o.Transcript)
	}
}

func TestAWordThatATransducerGuessesAfterTheLastCommaGoes(t *testing.T) {
	const clause = "The train to the coast was late,"
	for _, r := range []*scripted.Recording{
		new(scripted.Recording).Speak(clause).Pause(0.3),
		new(scripted.Recording).Speak(clause).Pause(1.2).Speak("and we had a long wait,").Pause(0.3),
	} {
		o := transduce(t, &scripted.Transducer{Write: func(held tokens, frames int) tokens {
			last, pieces := held[len(held)-1], scripted.Pieces()
			if pieces.Piece(held[0].ID) == " and" {
				held[0].ID = pieces.Encode(" And")[0]
			}
			if frames-int(last.Frame) < 15 {
				held = append(held, backend.Token{ID: pieces.Encode(" and")[0], Frame: last.Frame + 4, Duration: 2, LogProb: -0.6})
			}
			return held
		}}, r, request.Request{})
		if o.Text() != r.Text() {
			t.Errorf("got %q, want %q", o.Text(), r.Text())
		}
	}
}

func TestATransducersUnsureWordStaysOnlyIfItIsAllThatSounds(t *testing.T) {
	reply := func() *scripted.Recording { return new(scripted.Recording).Pause(1).Speak("Yeah.").Pause(1) }
	for name, c := range map[string]struct {
		*scripted.Recording
		logProb        float32
		threshold      *float64
		text, doubtful string
	}{
		"sure, among notes":   {reply().Play(8), -0.2, nil, " Yeah.", ""},
		"unsure, among notes": {reply().Play(8), -0.6, nil, "", ""},
		"with no threshold":   {reply().Play(8), -0.6, new(-math.MaxFloat64), " Yeah.", judge.Faint},
		"unsure and alone":    {reply(), -0.6, nil, " Yeah.", judge.Faint},
	} {
		s := &scripted.Transducer{Write: func(held tokens, _ int) tokens {
			for i := range held {
				held[i].LogProb = c.logProb
			}
			return held
		}}
		o := transduce(t, s, c.Recording, request.Request{LogProbThreshold: c.threshold})
		if o.Text() != c.text || c.text != "" && o.Segments[0].Doubtful != c.doubtful {
			t.Errorf("%s: got %+v", name, o.Segments)
		}
	}
}

func TestATransducerTakesEachTermThatIsNearlyAsLikely(t *testing.T) {
	for other, want := range map[float32]string{-1: " Hanna had the Train wait.", -20: " Hnna had the Traise wait."} {
		s := &scripted.Transducer{Other: other, Write: func(held tokens, _ int) tokens {
			for i := range held {
				held[i].LogProb = -0.2
			}
			return held
		}}
		r := sentences("Hnna had the Traise wait.") // Both terms save tokens.
		if o := transduce(t, s, r, request.Request{Vocabulary: []string{"Hanna", "Train"}}); o.Text() != want {
			t.Errorf("got %q, want %q", o.Text(), want)
		}
	}
}
