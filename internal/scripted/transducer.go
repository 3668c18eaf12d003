package scripted

import (
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/tokenizer"
)

// Sentences for a Transducer, which has a token for each of their words.
const (
	English = "The train to the coast was late, and we had a long wait."
	French  = "Le train pour la côte est en retard, et nous avons une longue attente."
	// Slipped is French, as a transducer may write it.
	Slipped = "Le train pour the coast est en retard, and nous avons une longue attente."
	// Others has a word with a Cyrillic о.
	Others = "Yeah. Hanna waits wait, And Wait Train COAST cоast"
)

// Pieces also has the starts of those words, by which they are encoded, and a token for each letter.
var Pieces = sync.OnceValue(func() *tokenizer.Tokenizer {
	spellings := []string{"<unk>"}
	for word := range strings.FieldsSeq(strings.Join([]string{English, French, Slipped, Others}, " ")) {
		for letters := []rune("▁" + word); len(letters) > 0; letters = letters[:len(letters)-1] {
			spellings = append(spellings, string(letters), string(letters[len(letters)-1]))
		}
	}
	slices.Sort(spellings[1:])
	return tokenizer.NewSentencePiece(slices.Compact(spellings), tokenizer.ParakeetLanguages())
})

// coarseTokens scales a token for the third sample of its word, where faint noise cannot change it.
const coarseTokens = 1 << 8

// Speak adds a text's words, 0.4 s apart, for a Transducer.
func (r *Recording) Speak(text string) *Recording {
	for _, id := range Pieces().Encode(" " + text) {
		at := len(r.Samples)
		r.Say(int(id), 1)
		r.Samples[at+2], r.Words[len(r.Words)-1].Text = float32(id)/coarseTokens, Pieces().Piece(id)
	}
	return r
}

// Transducer is Model for Parakeet.
type Transducer struct {
	// Write, if not nil, turns what a window of so many frames holds into what the model hears there.
	Write func(held []backend.Token, frames int) []backend.Token
	// Other is the log-probability of a word's tokens where it hears another.
	Other float32
	// Encoded counts the windows.
	Encoded atomic.Int32

	windows [][]backend.Token
}

// Decoder returns a decoder for a request, on a queue of its own.
func (s *Transducer) Decoder(t testing.TB, r request.Request) *decode.Decoder {
	t.Helper()
	checked, err := request.Model{Name: "script", Tokenizer: Pieces(), Transducer: true}.Check(r)
	if err != nil {
		t.Fatal(err)
	}
	queue := schedule.New(schedule.TransducerDevice(backend.Info{EncoderWindows: 2}, 2, func(windows int) (schedule.Transducer, error) {
		s.windows = make([][]backend.Token, windows)
		return transducerBatch{s}, nil
	}), schedule.Options{})
	t.Cleanup(queue.Close)
	return decode.New(queue, checked)
}

type transducerBatch struct{ *Transducer }

func (transducerBatch) Wait() error { return nil }
func (transducerBatch) Free()       {}

func (b transducerBatch) Encode(clips [][]float32, windows []int) error {
	for i, samples := range clips {
		var held []backend.Token
		for at := 0; at+2 < len(samples); at += backend.FrameHop {
			if math.Abs(float64(samples[at]-wordMarker)) < 0.01 {
				id := int32(math.Round(float64(samples[at+2]) * coarseTokens))
				held = append(held, backend.Token{ID: id, Frame: int32(at / parakeet.FrameSamples), Duration: 2, LogProb: -0.01})
			}
		}
		if b.Encoded.Add(1); b.Write != nil {
			held = b.Write(held, parakeet.Frames(len(samples)))
		}
		b.windows[windows[i]] = held
	}
	return nil
}

func (b transducerBatch) within(s backend.Search) []backend.Token {
	return slices.DeleteFunc(slices.Clone(b.windows[s.Window]), func(t backend.Token) bool { return int(t.Frame) < s.From || int(t.Frame) >= s.To })
}

func (b transducerBatch) Search(searches []backend.Search) (found [][]backend.Token, _ error) {
	for _, s := range searches {
		found = append(found, b.within(s))
	}
	return found, nil
}

// Rate gives a lattice in which all tokens come in the first frame.
func (b transducerBatch) Rate(s backend.Search, begin int) (lattice [][]backend.Rating, _ error) {
	const never = -1e9
	held, rated := b.within(s), s.Given[begin:]
	for i := range len(rated) + 1 {
		rating := backend.Rating{Token: never, Durations: []float32{0}}
		if i < len(rated) {
			if rating.Token, rating.Blank = b.Other, never; slices.ContainsFunc(held, func(t backend.Token) bool { return t.ID == rated[i] }) {
				rating.Token = 0
			}
		}
		lattice = append(lattice, slices.Repeat([]backend.Rating{rating}, s.To-s.From))
	}
	return lattice, nil
}
