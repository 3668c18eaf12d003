package decode

import (
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model"
)

// single is a search in one slot, which the device takes forward by itself: greedy
// decoding, one sample, or with a Limit that leaves no room, a pass over given tokens.
type single struct {
	Plan
	result hypothesis

	slot, length int
}

func (s *single) Width() int    { return 1 }
func (s *single) Steered() bool { return false }

func (s *single) Start(device backend.Slots, entry int, slots []int) []model.Input {
	s.Window, s.slot, s.length, s.result = entry, slots[0], len(s.Tokens), hypothesis{}
	device.Set(s.slot, s.Sequence)
	return s.given(s.slot)
}

func (s *single) Next(rows []backend.Row) ([]backend.Row, int) {
	return append(rows, backend.Row{Slot: s.slot, Position: s.length - 1}), max(s.Limit-s.length, 1)
}

func (s *single) Advance(device backend.Slots) bool {
	state := device.State(s.slot)
	// The text is cut where the loop first shows, however many steps ran past that.
	for s.length < len(state.Tokens) && !s.result.looped {
		s.length++
		s.result.looped = s.catchLoops && endsInLoop(state.Tokens[s.Begin:s.length])
	}
	if !state.Done && !s.result.looped && s.Limit > len(s.Tokens) {
		return false
	}
	s.result.setTokens(&s.Plan, state.Tokens[:s.length], state.LogProbs[:s.length])
	s.result.setProbe(state)
	s.result.Attention = s.fetchAttention(device, max(s.length-1, len(s.Tokens)), func(int) int { return s.slot })
	return true
}

// A loop is a run of tokens that comes loopRepeats times on end and fills loopTokens.
const (
	loopRepeats = 6
	loopTokens  = 24
)

// endsInLoop reports whether the last tokens are a loop.
func endsInLoop(tokens []int32) bool {
	n := len(tokens)
	for period := 1; max(period*loopRepeats, loopTokens) <= n; period++ {
		from := n - max(period*loopRepeats, loopTokens)
		if slices.Equal(tokens[from:n-period], tokens[from+period:]) {
			return true
		}
	}
	return false
}
