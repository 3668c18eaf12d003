package decode

import (
	"math"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model"
)

// change puts one or more other tokens in place of a sequence's from one position up to another.
type change struct {
	from, to int
	tokens   []int32
}

// trial asks how likely a change is.
type trial struct {
	change
	// bonus is added to its log-probability.
	bonus float32
	// gain is how far that puts it ahead of the text as it is. One that is not above 0 is only a bound.
	gain float32
}

// following is how many tokens after a change are scored with it. They are unlikely if it takes too
// much or too little of the audio.
const following = 2

// hearing is a search that rates the plan's tokens, and then each trial's until it falls behind. The trials
// come last place first, so that the slot's cache always holds the text before the next one.
type hearing struct {
	Plan
	trials []*trial
	// ended says that the end token came after the plan's.
	ended bool

	slot int
	// own are the log-probabilities of the plan's tokens, and then the end token's.
	own []float32
	// The trial at turn has this sequence, whose row at position is run next.
	turn, position int
	sequence       backend.Sequence
}

func (s *hearing) Width() int    { return 1 }
func (s *hearing) Steered() bool { return true }

func (s *hearing) Start(device backend.Slots, entry int, slots []int) []model.Input {
	const endAmong = 4
	s.Window, s.Candidates, s.Limit, s.Probe, s.KeepScores, s.rated = entry, endAmong, len(s.Tokens)+1, -1, false, true
	s.slot, s.own, s.turn, s.position = slots[0], nil, -1, len(s.Tokens)-1
	device.Set(s.slot, s.Sequence)
	return s.given(s.slot)
}

func (s *hearing) Next(rows []backend.Row) ([]backend.Row, int) {
	return append(rows, backend.Row{Slot: s.slot, Position: s.position}), 1
}

func (s *hearing) Advance(device backend.Slots) bool {
	state := device.State(s.slot)
	if s.turn < 0 {
		s.own = append(slices.Clone(state.LogProbs), s.ending(state))
		return s.begin(device)
	}
	t, last := s.trials[s.turn], len(s.sequence.Tokens)-1
	if s.position++; s.position <= last {
		t.gain += state.LogProbs[s.position]
	} else {
		t.gain += s.ending(state)
	}
	if t.gain > 0 && (s.position < last || s.position == last && s.reachesEnd(t)) {
		return false
	}
	return s.begin(device)
}

// begin sets the next trial that can gain, or reports that none is left.
func (s *hearing) begin(device backend.Slots) (done bool) {
	for s.turn++; s.turn < len(s.trials); s.turn++ {
		t := s.trials[s.turn]
		past := min(t.to+following, len(s.Tokens))
		t.gain = t.bonus
		for _, logProb := range s.own[t.from:past] {
			t.gain -= logProb
		}
		if s.reachesEnd(t) {
			t.gain -= s.own[past]
		}
		// Its first token has at most what the text's own leaves over, which spares most trials.
		most := t.gain + leftOver(s.own[t.from])
		if most <= 0 && t.from < t.to && t.tokens[0] != s.Tokens[t.from] {
			t.gain = most
			continue
		}
		s.sequence, s.position = s.Sequence, t.from-1
		s.sequence.Tokens = slices.Concat(s.Tokens[:t.from], t.tokens, s.Tokens[t.to:past])
		s.sequence.Limit = len(s.sequence.Tokens) + 1
		device.Set(s.slot, s.sequence)
		return false
	}
	return true
}

// leftOver returns the log-probability of all tokens but one.
func leftOver(logProb float32) float32 {
	const rounding = 1e-6
	return float32(math.Log(rounding - math.Expm1(float64(logProb))))
}

func (s *hearing) reachesEnd(t *trial) bool { return s.ended && t.to+following > len(s.Tokens) }

// ending returns the log-probability of the end token, or the most that it can be.
func (s *hearing) ending(state backend.State) (logProb float32) {
	for _, candidate := range state.Candidates {
		if logProb = candidate.LogProb; candidate.Token == s.end {
			break
		}
	}
	return logProb
}
