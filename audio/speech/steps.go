package speech

import (
	"iter"
	"math"

	"github.com/whisper/whisper/audio/internal/vector"
)

// sideBySide yields the whole steps in groups, one in each lane, with the number of the first.
func sideBySide(samples []float32) iter.Seq2[int, []vector.Row] {
	return func(yield func(int, []vector.Row) bool) {
		rows := make([]vector.Row, Step)
		for first := 0; first < len(samples)/Step; first += vector.Width {
			if vector.Deal(rows, samples[first*Step:], Step); !yield(first, rows) {
				return
			}
		}
	}
}

// passOn gives each step the value of the step before it. carried takes it from one group to the next.
func passOn(row *vector.Row, carried *float32) {
	last := row[len(row)-1]
	copy(row[1:], row[:])
	row[0], *carried = *carried, last
}

// powers returns each step's mean square, without the rumble below 150 Hz.
func powers(samples []float32) []float64 {
	out := make([]float64, len(samples)/Step)
	if len(out) == 0 {
		return nil
	}
	f := newBiquad(150.0/sampleRate, true)
	a1, a2 := float32(-f.a1), float32(-f.a2)
	carried := [len(vector.HighPass{})]float32{samples[0]} // A constant offset must not ring it.
	for first, rows := range sideBySide(samples) {
		// The filter forgets within a step, to 116 dB. So a first run finds the state that each step ends in.
		state := vector.HighPass{rows[0]}
		state.Run(rows, a1, a2)
		*state.Energy() = vector.Row{}
		for i := range state {
			passOn(&state[i], &carried[i])
		}
		state.Run(rows, a1, a2)
		for lane, energy := range state.Energy()[:min(vector.Width, len(out)-first)] {
			out[first+lane] = float64(energy) * (f.b0 * f.b0 / Step)
		}
	}
	return out
}

// octaveLevels returns each octave's level at each step, in tens of dB, from the highest octave down.
// Each is what is lost when the sample rate is halved once more.
func octaveLevels(samples []float32) (bands [octaves][]float64) {
	var carried [octaves]float32
	for b := range bands {
		bands[b], carried[b] = make([]float64, len(samples)/Step), samples[0]
	}
	for first, rows := range sideBySide(samples) {
		for b, band := range bands {
			before := rows[len(rows)-1]
			passOn(&before, &carried[b])
			energies := vector.Halve(rows, &before)
			rows = rows[:len(rows)/2]
			for lane, energy := range energies[:min(vector.Width, len(band)-first)] {
				band[first+lane] = silence / 10
				if level := math.Log10(float64(energy) / float64(16*len(rows))); level > silence/10 && !math.IsInf(level, 0) {
					band[first+lane] = level
				}
			}
		}
	}
	return bands
}
