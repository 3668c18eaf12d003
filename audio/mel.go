package audio

import (
	"math"
	"sync"

	"github.com/whisper/whisper/audio/internal/vector"
)

const (
	silentPower  = -10 // log10 of the least mel power
	dynamicRange = 8   // how far below the peak NormalizeMel floors log10 powers
)

// LogMel fills dst, which is [frames][bands], with log10 mel powers, and returns the
// greatest. Frame i is samples[160*i:][:400], with zeros past the end. A frame's
// values do not depend on its place, so goroutines may share out a clip's frames;
// multiples of 64 waste no work.
func LogMel(dst, samples []float32, bands int) (peak float32) {
	bank := melBank(bands)
	spectra := spectraPool.Get().(*spectra)
	defer spectraPool.Put(spectra)

	peak = silentPower
	var powers [lanes]float32
	for first, frames := 0, len(dst)/bands; first < frames; first += lanes {
		spectra.transform(melPlan(), samples[min(first*frameHop, len(samples)):])
		for band := range bank {
			bank[band].Apply(&powers, spectra.power[:])
			for lane, power := range powers[:min(lanes, frames-first)] {
				value := float32(silentPower)
				if power > 1e-10 {
					value = log10(power)
				}
				dst[(first+lane)*bands+band] = value
				if value > peak {
					peak = value
				}
			}
		}
	}
	return peak
}

// log10 is exact to a float32's last bits for normal positive numbers, at a fraction
// of math.Log's cost. It splits x into 2^e·m with m near 1, and sums the series
// ln m = 2·artanh((m-1)/(m+1)).
func log10(x float32) float32 {
	const rootHalf = 0x3f3504f3
	exponent := int32(math.Float32bits(x)-rootHalf) >> 23
	m := math.Float32frombits(math.Float32bits(x) - uint32(exponent<<23))
	s := (m - 1) / (m + 1)
	square := s * s
	return float32(exponent)*(math.Ln2*math.Log10E) + 2*math.Log10E*s*(1+square*(1.0/3+square*(1.0/5+square*(1.0/7))))
}

// NormalizeMel turns LogMel's values into the network's input, in place: it raises
// them to 8 below peak, and scales them to about -1..1.
func NormalizeMel(values []float32, peak float32) {
	floor := peak - dynamicRange
	for i, value := range values {
		values[i] = (max(value, floor) + 4) / 4
	}
}

var (
	spectraPool = sync.Pool{New: func() any { return new(spectra) }}
	melBanks    sync.Map // bands → []vector.Combination
)

// melBank returns each band's filter as a sum over the rows of spectra.power.
func melBank(bands int) []vector.Combination {
	if bank, ok := melBanks.Load(bands); ok {
		return bank.([]vector.Combination)
	}
	bank := make([]vector.Combination, bands)
	for i, weight := range MelFilters(bands) {
		if weight > 0 {
			bank[i/MelBins].Add(i%MelBins*lanes, float64(weight))
		}
	}
	melBanks.Store(bands, bank)
	return bank
}
