package decode

import (
	"math"
	"slices"
	"testing"

	"github.com/whisper/whisper/backend"
)

// table is one slot of a model that gives each token a fixed log-probability. It has a cache, as a device does.
type table struct {
	backend.Slots
	t        *testing.T
	logProbs map[int32]float32
	cache    [16]int32
	state    backend.State
	steps    int
}

func (d *table) State(int) backend.State { return d.state }

func (d *table) Set(_ int, s backend.Sequence) {
	d.state = backend.State{Tokens: s.Tokens, LogProbs: make([]float32, len(s.Tokens))}
}

func (d *table) run(position int) {
	tokens := d.state.Tokens
	if d.cache[position] = tokens[position]; !slices.Equal(d.cache[:position], tokens[:position]) {
		d.t.Errorf("%v runs on the cache of %v", tokens[:position+1], d.cache[:position])
	}
	if position+1 < len(tokens) {
		d.state.LogProbs[position+1] = d.logProbs[tokens[position+1]]
	} else {
		d.state.Candidates = []backend.Candidate{{Token: 7, LogProb: -0.1}, {Token: 0, LogProb: -float32(tokens[position])}}
	}
}

func TestTrialsGainTheSameAfterARestart(t *testing.T) {
	s := &hearing{Plan: Plan{Sequence: backend.Sequence{Tokens: []int32{9, 1, 2, 3, 4}, Begin: 1}}, ended: true, trials: []*trial{
		{change: change{4, 5, []int32{5}}, bonus: 4},       // -2 for -1, and the end is less likely by 1
		{change: change{2, 4, []int32{5, 5, 5}}, bonus: 5}, // -6 for -2
		{change: change{2, 3, []int32{6, 5}}, bonus: 4},    // falls behind at once
		{change: change{1, 2, []int32{5}}, bonus: 4},       // cannot gain on a token that is sure
	}}
	for _, steps := range []int{3, math.MaxInt} {
		device := &table{t: t, logProbs: map[int32]float32{1: -0.001, 2: -1, 3: -1, 4: -1, 5: -2, 6: -20}}
		for _, input := range s.Start(device, 0, []int{0}) {
			device.run(input.Position)
		}
		for done := false; !done && device.steps < steps; device.steps++ {
			rows, _ := s.Next(nil)
			device.run(rows[0].Position)
			done = s.Advance(device)
		}
		if want := min(steps, 1+2+5+1); device.steps != want {
			t.Errorf("it took %d steps, want %d", device.steps, want)
		}
	}
	if got := []float32{s.trials[0].gain, s.trials[1].gain, s.trials[2].gain, s.trials[3].gain}; got[0] != 2 || got[1] != 1 || max(got[2], got[3]) > 0 {
		t.Errorf("the gains are %v", got)
	}
}
