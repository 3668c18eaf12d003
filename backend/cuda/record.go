package cuda

import (
	"math"
	"unsafe"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/quant"
)

// A slot's record is a row of 32-bit words on the card. These come first.
const (
	fieldWindow = iota
	fieldKeepScores
	fieldLength
	fieldBegin
	fieldLimit
	fieldProbe
	fieldTimes
	fieldMaxFirstTime
	fieldTemperature
	fieldSeed
	fieldCandidates
	// Pick writes the rest, and the length.
	fieldDone
	fieldDamaged
	fieldNoSpeech
	fieldReported
	headerWords
)

// layout places the arrays that follow a record's header.
type layout struct {
	positions  int
	vocabulary backend.Vocabulary
}

func (l layout) tokens() int     { return headerWords }
func (l layout) logProbs() int   { return l.tokens() + l.positions + 1 }
func (l layout) origins() int    { return l.logProbs() + l.positions + 1 }
func (l layout) languages() int  { return l.origins() + l.positions }
func (l layout) candidates() int { return l.languages() + l.vocabulary.Languages }
func (l layout) words() int      { return l.candidates() + 2*backend.MaxCandidates }

// maskWords is the size of a set of tokens.
func (l layout) maskWords() int { return quant.CeilDiv(l.vocabulary.Size, 32) }

func (l layout) write(record []int32, slot int, s backend.Sequence) {
	flag := map[bool]int32{true: 1}
	clear(record)
	copy(record, []int32{
		fieldWindow: int32(s.Window), fieldKeepScores: flag[s.KeepScores], fieldLength: int32(len(s.Tokens)),
		fieldBegin: int32(s.Begin), fieldLimit: int32(s.Limit), fieldProbe: int32(s.Probe),
		fieldTimes: flag[s.Times], fieldMaxFirstTime: int32(min(s.MaxFirstTime, l.vocabulary.Size)),
		fieldTemperature: int32(math.Float32bits(s.Temperature)), fieldSeed: int32(s.Seed), fieldCandidates: int32(s.Candidates),
	})
	copy(record[l.tokens():l.logProbs()], s.Tokens)
	origins := record[l.origins():l.languages()]
	for i := copy(origins, s.Origins); i < len(origins); i++ {
		origins[i] = int32(slot)
	}
}

func (l layout) read(record []int32) backend.State {
	float := func(word int32) float32 { return math.Float32frombits(uint32(word)) }
	floats := func(words []int32) []float32 {
		return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(words))), len(words))
	}
	length := int(record[fieldLength])
	state := backend.State{
		Tokens: record[l.tokens():][:length:length], LogProbs: floats(record[l.logProbs():][:length]), Done: record[fieldDone] != 0,
		NoSpeech: float(record[fieldNoSpeech]), Languages: floats(record[l.languages():l.candidates()]),
	}
	for i := range int(record[fieldReported]) {
		pair := record[l.candidates()+2*i:]
		state.Candidates = append(state.Candidates, backend.Candidate{Token: pair[0], LogProb: float(pair[1])})
	}
	return state
}
