package live

import (
	"strings"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
	"github.com/whisper/whisper/transcript"
)

func TestATransducerGoesOnAfterAPrefixThatItNowHearsOtherwise(t *testing.T) {
	r := new(scripted.Recording).Speak(scripted.English)
	decode := Passes(new(scripted.Transducer).Decoder(t, request.Request{}))
	for prefix, rest := range map[string]int{"": 0, " The train to the": 4, " The Train to a coast": 5, " The to the coast was": 6, " The train to the coast waits": 6} {
		heard, err := decode(t.Context(), Pass{Samples: r.Samples, Prefix: scripted.Pieces().Encode(prefix)})
		var got strings.Builder
		for _, w := range heard.Words {
			got.WriteString(w.Text)
		}
		want := prefix + (&scripted.Recording{Words: r.Words[rest:]}).Text()
		if err != nil || got.String() != want || heard.Language != "en" {
			t.Errorf("got %q in %q and %v, want %q", &got, heard.Language, err, want)
		}
	}
}

func TestATransducerThatFailsNowAndThenRepeatsAndLosesNothing(t *testing.T) {
	for name, fail := range map[string]func([]backend.Token) []backend.Token{
		"with nothing":         func([]backend.Token) []backend.Token { return nil },
		"after its first word": func(held []backend.Token) []backend.Token { return held[:min(len(held), 1)] },
		"up to its last word":  func(held []backend.Token) []backend.Token { return held[max(len(held)-1, 0):] },
	} {
		t.Run(name, func(t *testing.T) {
			r := new(scripted.Recording).Speak(scripted.English).Speak(scripted.French).Speak(scripted.English)
			s := new(scripted.Transducer)
			s.Write = func(held []backend.Token, _ int) []backend.Token {
				if s.Encoded.Load()%7 >= 4 { // three in a row, so that a pass's second try fails too
					return fail(held)
				}
				return held
			}
			var log Log
			f := newFollower(Passes(s.Decoder(t, request.Request{})), Options{Latency: DefaultLatency})
			simulate(t, f, new(Samples(r.Samples)).take, func() float64 { return 0.7 }, func(event Event, now float64) {
				if log.Add(event, now); !event.Final && event.Text == "" && now < r.Words[len(r.Words)-1].End {
					t.Errorf("the partial words are withdrawn at %g s", now)
				}
			})
			if log.Text() != r.Text() {
				t.Errorf("got %q", log.Text())
			}
		})
	}
}

func TestAFinalWordThatATransducerRespellsIsNotWrittenAgain(t *testing.T) {
	r := new(scripted.Recording).Speak("The train to the coast was late,")
	ids := scripted.Pieces().Encode(" The train to the nous")
	heard, err := Passes(new(scripted.Transducer).Decoder(t, request.Request{}))(t.Context(), Pass{Samples: r.Samples, Prefix: ids})
	if err != nil {
		t.Fatal(err)
	}
	coast := r.Words[4]
	w := window{final: []word{{Word: transcript.Word{Text: " The train to the nous", End: coast.End - 0.06}, Tokens: ids}}}
	var got strings.Builder
	for _, next := range w.newWords(heard) {
		got.WriteString(next.Text)
	}
	if got.String() != " was late," {
		t.Errorf("got %q", &got)
	}
}
