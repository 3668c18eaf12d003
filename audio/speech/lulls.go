package speech

import (
	"math"
	"slices"
	"sync"
)

// What makes a lull. Levels are taken over blocks of 100 ms.
const (
	blockSteps = StepsPerSecond / 10
	lullBlocks = 20
	// lullDepth is how far, in dB, a lull lies below the clip's loudest block, which a held note does not.
	lullDepth = 10
)

// Lull is the samples from First up to Past, both at whole steps.
type Lull struct{ First, Past int }

// Lulls returns, in order, the stretches of 2 s or more that hold nothing but a steady background.
// Each is measured by itself and in every octave, so a voice ends it however faint that is beside
// the others, and also under a hum or a hiss that is louder.
func Lulls(samples []float32) (lulls []Lull) {
	whole := blockLevels(powers(samples))
	if len(whole) < lullBlocks {
		return nil
	}
	bands := sync.OnceValue(func() (bands [][]float64) { // Unbroken speech never needs them.
		for _, band := range octaveLevels(samples) {
			for step, level := range band {
				band[step] = math.Pow(10, level)
			}
			bands = append(bands, blockLevels(band))
		}
		return bands
	})
	ceiling := slices.Max(whole) - lullDepth
	for at := 0; at+lullBlocks <= len(whole); at++ {
		rises := func(levels []float64) bool { return uneven(levels[at:][:lullBlocks]) }
		if slices.Max(whole[at:][:lullBlocks]) > ceiling || rises(whole) || slices.ContainsFunc(bands(), rises) {
			continue
		}
		const block = blockSteps * Step
		if len(lulls) == 0 || lulls[len(lulls)-1].Past <= at*block {
			lulls = append(lulls, Lull{First: at * block})
		}
		lulls[len(lulls)-1].Past = (at + lullBlocks) * block
	}
	return lulls
}

// uneven reports whether the highest level stands out from over a quarter of the others.
func uneven(levels []float64) bool {
	highest, below := slices.Max(levels), 0
	for _, level := range levels {
		if highest-level >= leastRange {
			below++
		}
	}
	return below > len(levels)/4
}

// blockLevels returns the mean power of each whole block, in dB.
func blockLevels(powers []float64) []float64 {
	out := make([]float64, len(powers)/blockSteps)
	for i := range out {
		out[i] = meanLevel(powers[i*blockSteps:][:blockSteps])
	}
	return out
}
