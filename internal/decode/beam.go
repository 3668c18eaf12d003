package decode

import (
	"cmp"
	"math"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model"
)

// beamSearch is the reference's beam search. Each step, beam i moves to slot i and
// names the slots that hold its past, so no cache is copied. A slot's position is
// written once, which keeps the past of finished beams valid too.
type beamSearch struct {
	Plan
	size int
	// wanted is how many finished beams end the search.
	wanted        int
	lengthPenalty *float64
	result        hypothesis

	slots          []int
	live, finished []beam
}

type beam struct {
	tokens, origins []int32
	logProbs        []float32
	sum             float32
}

func (s *beamSearch) Width() int    { return s.size }
func (s *beamSearch) Steered() bool { return true }

func (s *beamSearch) Start(device backend.Slots, entry int, slots []int) []model.Input {
	s.Window, s.Candidates, s.slots, s.finished, s.result = entry, s.size+1, slots, nil, hypothesis{}
	given := len(s.Tokens)
	s.live = []beam{{tokens: s.Tokens, origins: slices.Repeat([]int32{int32(slots[0])}, given-1), logProbs: make([]float32, given)}}
	device.Set(slots[0], s.Sequence)
	return s.given(slots[0])
}

func (s *beamSearch) Next(rows []backend.Row) ([]backend.Row, int) {
	for i, b := range s.live {
		rows = append(rows, backend.Row{Slot: s.slots[i], Position: len(b.tokens) - 1})
	}
	return rows, 1
}

func (s *beamSearch) Advance(device backend.Slots) bool {
	if len(s.live[0].tokens) == len(s.Tokens) {
		s.result.setProbe(device.State(s.slots[0]))
	}
	s.extend(device)
	if len(s.live) > 0 && s.catchLoops && endsInLoop(s.live[0].tokens[s.Begin:]) {
		s.result.looped = true
		s.choose(device, s.live[0])
		return true
	}
	if len(s.finished) >= s.wanted || len(s.live) == 0 || len(s.live[0].tokens) >= s.Limit {
		s.choose(device, s.best())
		return true
	}
	for i, b := range s.live {
		sequence := s.Sequence
		sequence.Tokens, sequence.Origins = b.tokens, b.origins
		device.Set(s.slots[i], sequence)
	}
	return false
}

// extend replaces the live beams by their likeliest continuations.
func (s *beamSearch) extend(device backend.Slots) {
	type offer struct {
		backend.Candidate
		parent int
		sum    float32
	}
	var offers []offer
	for i, b := range s.live {
		for _, candidate := range device.State(s.slots[i]).Candidates {
			offers = append(offers, offer{candidate, i, b.sum + candidate.LogProb})
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(b.sum, a.sum) })
	parents := s.live
	s.live = nil
	for i, o := range offers {
		if len(s.live) == s.size || i > 0 && math.IsInf(float64(o.sum), -1) {
			break
		}
		parent := parents[o.parent]
		child := beam{
			tokens:   append(slices.Clip(parent.tokens), o.Token),
			origins:  append(slices.Clip(parent.origins), int32(s.slots[o.parent])),
			logProbs: append(slices.Clip(parent.logProbs), o.LogProb),
			sum:      o.sum,
		}
		if o.Token != s.end {
			s.live = append(s.live, child)
		} else if len(s.finished) < s.wanted {
			s.finished = append(s.finished, child)
		}
	}
}

// best ranks the finished beams, and live ones where too few have finished.
func (s *beamSearch) best() beam {
	missing := min(max(s.size-len(s.finished), 0), len(s.live))
	score := func(b beam) float64 {
		length := len(b.tokens) - s.Begin
		if b.tokens[len(b.tokens)-1] == s.end {
			length--
		}
		return rank(b.sum, length, s.lengthPenalty)
	}
	return slices.MaxFunc(append(s.finished, s.live[:missing]...), func(a, b beam) int { return cmp.Compare(score(a), score(b)) })
}

func (s *beamSearch) choose(device backend.Slots, b beam) {
	s.result.setTokens(&s.Plan, b.tokens, b.logProbs)
	s.result.Attention = s.fetchAttention(device, len(b.origins), func(position int) int { return int(b.origins[position]) })
}

// rank scores a finished sequence: by its length, or by Google NMT's penalty on that.
func rank(sum float32, length int, penalty *float64) float64 {
	if penalty == nil {
		return float64(sum) / float64(max(length, 1))
	}
	return float64(sum) / math.Pow(float64(5+length)/6, *penalty)
}
