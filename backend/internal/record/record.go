// Package record lays out a slot's sequence as a row of 32-bit words, for the devices that pick on a GPU.
package record

import (
	"math"
	"unsafe"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/quant"
)

// The words that come first.
const (
	Window = iota
	KeepScores
	Length
	Begin
	Limit
	Probe
	Times
	MaxFirstTime
	Temperature
	Seed
	Candidates
	// Pick writes the rest, and the length.
	Done
	Damaged
	NoSpeech
	Reported
	headerWords
)

// Layout places the arrays that follow a record's header.
type Layout struct {
	Positions  int
	Vocabulary backend.Vocabulary
}

// Tokens is where the tokens start.
func (l Layout) Tokens() int { return headerWords }

// LogProbs is where their log-probabilities start.
func (l Layout) LogProbs() int { return l.Tokens() + l.Positions + 1 }

// Origins is where the slot of each position starts.
func (l Layout) Origins() int { return l.LogProbs() + l.Positions + 1 }

// Languages is where the languages' logits start.
func (l Layout) Languages() int { return l.Origins() + l.Positions }

// Candidates is where the pairs of a token and its log-probability start.
func (l Layout) Candidates() int { return l.Languages() + l.Vocabulary.Languages }

// Words is the size of a record.
func (l Layout) Words() int { return l.Candidates() + 2*backend.MaxCandidates }

// MaskWords is the size of a set of tokens.
func (l Layout) MaskWords() int { return quant.CeilDiv(l.Vocabulary.Size, 32) }

// Write makes a record that of a sequence in a slot.
func (l Layout) Write(record []int32, slot int, s backend.Sequence) {
	flag := map[bool]int32{true: 1}
	clear(record)
	copy(record, []int32{
		Window: int32(s.Window), KeepScores: flag[s.KeepScores], Length: int32(len(s.Tokens)),
		Begin: int32(s.Begin), Limit: int32(s.Limit), Probe: int32(s.Probe),
		Times: flag[s.Times], MaxFirstTime: int32(min(s.MaxFirstTime, l.Vocabulary.Size)),
		Temperature: int32(math.Float32bits(s.Temperature)), Seed: int32(s.Seed), Candidates: int32(s.Candidates),
	})
	copy(record[l.Tokens():l.LogProbs()], s.Tokens)
	origins := record[l.Origins():l.Languages()]
	for i := copy(origins, s.Origins); i < len(origins); i++ {
		origins[i] = int32(slot)
	}
}

// Read returns the state in a record, whose memory it shares.
func (l Layout) Read(record []int32) backend.State {
	float := func(word int32) float32 { return math.Float32frombits(uint32(word)) }
	floats := func(words []int32) []float32 {
		return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(words))), len(words))
	}
	length := int(record[Length])
	state := backend.State{
		Tokens: record[l.Tokens():][:length:length], LogProbs: floats(record[l.LogProbs():][:length]), Done: record[Done] != 0,
		NoSpeech: float(record[NoSpeech]), Languages: floats(record[l.Languages():l.Candidates()]),
	}
	for i := range int(record[Reported]) {
		pair := record[l.Candidates()+2*i:]
		state.Candidates = append(state.Candidates, backend.Candidate{Token: pair[0], LogProb: float(pair[1])})
	}
	return state
}
