package speech

import (
	"math"
	"slices"
)

// octaves is how many bands a contour has, from 8 kHz down to 250 Hz.
const octaves = 5

// Contour is the course of a clip's spectrum, step by step and without smoothing.
type Contour struct {
	// Level is the mean of the octaves' levels at each step, and Peak is their greatest.
	// An octave's level runs from 0, its background, to 1, its loud parts.
	Level, Peak []float64
	// Turns has one more entry, since Turns[i] lies between the steps i-1 and i.
	Turns []Turn
}

// Turn is how the spectrum changes from one step to the next, in tens of dB.
type Turn struct {
	// Change is the mean size of the octaves' changes.
	Change float64
	// Rise is their mean change over two steps to each side, and LowRise is that below 1 kHz.
	Rise, LowRise float64
}

// Contour measures the clip in octaves. All calls share the result, which is not to be changed.
func (p *Profile) Contour() Contour {
	if p.contour == nil {
		p.contour = new(p.measureContour())
	}
	return *p.contour
}

func (p *Profile) measureContour() Contour {
	const widest, narrowest = 5.5, 1.2 // bounds on an octave's range, in tens of dB
	n := p.Steps()
	c := Contour{make([]float64, n), make([]float64, n), make([]Turn, n+1)}
	if n == 0 {
		return c
	}
	bands := octaveLevels(p.samples)
	var background, loud [octaves]float64
	for b, band := range bands {
		background[b], loud[b] = ranked(band, n/10), ranked(band, n-1-min(n/20, StepsPerSecond/5))
	}
	for b, band := range bands {
		floor := max(background[b], slices.Max(loud[:])-widest)
		scale := 1 / max(loud[b]-floor, narrowest)
		for step := range band {
			band[step] = max(band[step], floor)
			level := min((band[step]-floor)*scale, 1)
			c.Level[step], c.Peak[step] = c.Level[step]+level/octaves, max(c.Peak[step], level)
		}
		for step := 1; step < n; step++ {
			turn, rise := &c.Turns[step], (band[step]+band[min(step+1, n-1)]-band[step-1]-band[max(step-2, 0)])/2
			turn.Change += math.Abs(band[step]-band[step-1]) / octaves
			turn.Rise += rise / octaves
			if b >= octaves-2 {
				turn.LowRise += rise / 2
			}
		}
	}
	return c
}

// ranked returns, to half a dB, the level that so many others lie below.
func ranked(levels []float64, below int) float64 {
	const least, parts = silence / 10, 20
	var counts [-2 * least * parts]int
	for _, level := range levels {
		counts[min(int((level-least)*parts), len(counts)-1)]++
	}
	part := 0
	for ; below >= counts[part]; part++ {
		below -= counts[part]
	}
	return least + (float64(part)+0.5)/parts
}
