package speech

import (
	"math"
	"slices"
	"testing"
)

func TestPowersAreThoseOfOneFilter(t *testing.T) {
	samples := mix(mix(hiss(3.03, 0.001), hiss(0.4, 0.3), 0.5), tone(1, 100, 300, 0.1), 1.2)
	for i := range samples {
		samples[i] += 0.2
	}
	filter, filtered := newBiquad(150.0/sampleRate, true), slices.Clone(samples)
	filter.x1, filter.x2 = float64(samples[0]), float64(samples[0])
	filter.run(filtered, filtered)
	for step, got := range powers(samples) {
		own := filtered[step*Step:][:Step]
		if want := float64(dot(own, own)) / Step; !(math.Abs(got/want-1) < 1e-3) {
			t.Errorf("step %d has the power %g, want %g", step, got, want)
		}
	}
}

func TestOctavesDoNotDependOnTheLane(t *testing.T) {
	samples := hiss(3, 0.1)
	later := octaveLevels(samples[5*Step:])
	for b, band := range octaveLevels(samples) {
		if !slices.Equal(band[6:], later[b][1:]) {
			t.Errorf("octave %d has the levels %v, and %v from a later start", b, band[6:], later[b][1:])
		}
	}
}
