package audio

import "math"

// MelBins is the number of frequencies in a frame's spectrum, from 0 to 8 kHz.
const MelBins = frameSize/2 + 1

// Slaney's mel scale is linear below a knee and logarithmic above it.
const (
	kneeHertz      = 1000.0
	kneeMel        = 15.0
	melsPerLogUnit = 27 / 1.8562979903656263 // 27 mels to a factor of 6.4
)

// MelFilters returns Whisper's filter bank as [bands][MelBins]: triangles of equal
// area, evenly spaced on Slaney's mel scale from 0 to 8 kHz.
func MelFilters(bands int) []float32 { return slaneyFilters(bands, frameSize) }

// NeMoFilters returns NeMoMel's filter bank as [NeMoBands][257]: the same triangles over a transform of 512 samples.
func NeMoFilters() []float32 { return slaneyFilters(NeMoBands, fbankSize) }

func slaneyFilters(bands, size int) []float32 {
	bins := size/2 + 1
	topMel := kneeMel + melsPerLogUnit*math.Log(SampleRate/2/kneeHertz)
	corner := func(i int) float64 { return melToHertz(topMel * float64(i) / float64(bands+1)) }
	filters := make([]float32, bands*bins)
	for band := range bands {
		low, centre, high := corner(band), corner(band+1), corner(band+2)
		for bin := range bins {
			hertz := float64(bin) * SampleRate / float64(size)
			height := min((hertz-low)/(centre-low), (high-hertz)/(high-centre))
			filters[band*bins+bin] = float32(max(height, 0) * 2 / (high - low))
		}
	}
	return filters
}

func melToHertz(mel float64) float64 {
	if mel < kneeMel {
		return mel * kneeHertz / kneeMel
	}
	return kneeHertz * math.Exp((mel-kneeMel)/melsPerLogUnit)
}
