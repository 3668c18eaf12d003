// Package speech measures 16 kHz audio without a model: where it pauses, where it
// rises above its background, and where it sounds like a voice.
package speech

import (
	"math"
	"slices"
)

// Step is the number of samples in a step, the package's unit of time: 20 ms, which is
// also one position of Whisper's encoder.
const Step = 320

// StepsPerSecond is how many steps make a second.
const StepsPerSecond = 50

const sampleRate = Step * StepsPerSecond

// Levels, in dB of full scale.
const (
	// silence is below the least sound that 16-bit samples hold.
	silence = -100
	// gatedRange is the least range of a clip that has digital silence in it.
	gatedRange = 20
	// leastRange is what speech adds to steady noise that is somewhat louder than itself.
	leastRange = 2.5
)

// Profile is the course of a clip's loudness.
type Profile struct {
	samples []float32
	// levels are in dB, over the 100 ms around each step.
	levels           []float64
	background, loud float64
	periods          []float32
	contour          *Contour
}

// Analyze measures a clip of up to about 30 s, whose background it takes to be even.
// The profile refers to the samples.
func Analyze(samples []float32) *Profile {
	p := &Profile{samples: samples, levels: levels(powers(samples), 2), background: silence, loud: silence}
	if n := len(p.levels); n > 0 {
		sorted := slices.Sorted(slices.Values(p.levels))
		p.loud = sorted[n-1-min(n/20, StepsPerSecond/5)]
		// Digital silence says nothing of the background of what lies between it.
		silent, _ := slices.BinarySearch(sorted, silence+1)
		p.background = sorted[min(silent+(n-silent)/10, n-1)]
		if silent > 0 {
			p.background = min(p.background, p.loud-gatedRange)
		}
	}
	return p
}

// Steps returns the clip's length.
func (p *Profile) Steps() int { return len(p.levels) }

// Loud returns the level of the clip's loud parts, in dB of full scale.
func (p *Profile) Loud() float64 { return p.loud }

// Steady reports whether the clip is silence, hum or hiss: too even to hold speech.
// A clip that could be one drawn-out vowel is steady only if it is silent.
func (p *Profile) Steady() bool {
	return p.Steps() == 0 || slices.Max(p.levels) <= silence || p.Steps() > StepsPerSecond && slices.Max(p.levels)-p.background < leastRange
}

// Quiet reports whether a step is in the lowest fifth of the clip's range.
func (p *Profile) Quiet(step int) bool {
	return p.levels[step] <= silence || p.levels[step] < p.background+0.2*(p.loud-p.background)
}

// Quietest returns the step from first to last, inclusive, that has the lowest level.
func (p *Profile) Quietest(first, last int) int {
	within := p.levels[first : last+1]
	return first + slices.Index(within, slices.Min(within))
}

// Sound returns the steps from the first that is not quiet up to the end of the last,
// and how many of them are not.
func (p *Profile) Sound() (first, end, count int) {
	for step := range p.levels {
		if !p.Quiet(step) {
			if count == 0 {
				first = step
			}
			end = step + 1
			count++
		}
	}
	return first, end, count
}

// Syllables counts the peaks of loudness that stand out as the syllables of speech do.
func (p *Profile) Syllables() (count int) {
	const prominence = 5 // dB
	extreme, rising := float64(silence), false
	for step, level := range p.levels {
		switch {
		case step == 0, rising == (level > extreme):
			extreme = level
		case rising && level < extreme-prominence, !rising && level > extreme+prominence && !p.Quiet(step):
			if extreme, rising = level, !rising; rising {
				count++
			}
		}
	}
	return count
}

// Brightness returns the root mean square of the clip's frequencies, in Hz, by their energy. It is
// about right up to 4 kHz.
func (p *Profile) Brightness() float64 {
	var change, energy float64
	for i := 1; i < len(p.samples); i++ {
		sample, step := float64(p.samples[i]), float64(p.samples[i]-p.samples[i-1])
		change, energy = change+step*step, energy+sample*sample
	}
	return math.Sqrt(change/energy) * sampleRate / (2 * math.Pi)
}

// Pause returns the best place to cut the samples, at or after from: the middle of the
// quietest 0.4 s. Of pauses that are about as quiet, the latest wins.
func Pause(samples []float32, from int) int {
	const reach, handicap = StepsPerSecond / 5, 0.02 / StepsPerSecond // steps, and dB a step
	first := max(from/Step-reach, 0)
	around := levels(powers(samples[first*Step:]), reach)
	best, lowest := len(samples), math.Inf(1)
	for i := from/Step - first; i < len(around)-reach; i++ {
		if score := around[i] - handicap*float64(i); score < lowest {
			best, lowest = (first+i)*Step, score
		}
	}
	return best
}

// levels returns the mean power within reach of each step, in dB.
func levels(powers []float64, reach int) []float64 {
	out := make([]float64, len(powers))
	for i := range out {
		out[i] = meanLevel(powers[max(i-reach, 0):min(i+reach+1, len(powers))])
	}
	return out
}

// meanLevel returns the mean of some powers, in dB.
func meanLevel(powers []float64) float64 {
	var sum float64
	for _, power := range powers {
		sum += power
	}
	if level := 10 * math.Log10(sum/float64(len(powers))); level > silence {
		return level
	}
	return silence
}
