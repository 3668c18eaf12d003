package audio

import (
	"math"
	"slices"
	"sync"

	"github.com/whisper/whisper/audio/internal/vector"
)

// FbankBands is the number of bands in a frame of Fbank.
const FbankBands = 80

const (
	fbankSize, fbankRadix = 512, 16
	preemphasis           = 0.97
	lowestHertz           = 20
	// leastPower is a float32's epsilon.
	leastPower = 0x1p-23
)

// Fbank returns Kaldi's log mel filter bank features, without dither, as [frames][FbankBands].
// Frame i is samples[160*i:][:400], and only whole frames are made. A frame's values do not
// depend on its place; multiples of 64 frames waste no work.
func Fbank(samples []float32) []float32 {
	frames := max(len(samples)-frameSize+frameHop, 0) / frameHop
	bands := make([]float32, frames*FbankBands)
	s, plan := fbankPool.Get().(*fbankScratch), fbankPlan()
	defer fbankPool.Put(s)

	for first := 0; first < frames; first += lanes {
		count, from := min(lanes, frames-first), samples[first*frameHop:]
		// The window is 0 at a frame's first sample, so all frames can be emphasized at once.
		emphasized := s.emphasized[:copy(s.emphasized[:], from)]
		for i, before := range from[:len(emphasized)-1] {
			emphasized[i+1] -= preemphasis * before
		}
		for lane := range count {
			s.byHop[offsetRow+lane] = vector.Dot(plan.offset, from[lane*frameHop:])
		}
		s.transform(plan.transformPlan, emphasized)
		for band := range plan.bank {
			plan.bank[band].Apply((*[lanes]float32)(s.byBand[band*lanes:]), s.power[:])
		}
		vector.Transpose(bands[first*FbankBands:], s.byBand[:], FbankBands, lanes, FbankBands, count)
	}
	for i, power := range bands {
		if power < leastPower {
			power = leastPower
		}
		bands[i] = math.Ln10 * log10(power)
	}
	return bands
}

type fbankScratch struct {
	spectra
	emphasized [batchSpan]float32
	byBand     [FbankBands * lanes]float32
}

var fbankPool = sync.Pool{New: func() any { return new(fbankScratch) }}

type fbankSums struct {
	*transformPlan
	// offset gives what the emphasis leaves of a frame's mean.
	offset []float32
	bank   [FbankBands]vector.Combination
}

var fbankPlan = sync.OnceValue(func() *fbankSums {
	povey := func(n int) float64 { return math.Pow(0.5-0.5*math.Cos(2*math.Pi*float64(n)/(frameSize-1)), 0.85) }
	plan := &fbankSums{
		transformPlan: newTransformPlan(fbankSize, fbankRadix, povey, true),
		offset:        slices.Repeat([]float32{(1 - preemphasis) / frameSize}, frameSize),
	}
	// The triangles have the same height, and are evenly spaced on this scale.
	mel := func(hertz float64) float64 { return math.Log(1 + hertz/700) }
	spacing := (mel(SampleRate/2) - mel(lowestHertz)) / (FbankBands + 1)
	for bin := range fbankSize / 2 {
		place := (mel(float64(bin)*SampleRate/fbankSize) - mel(lowestHertz)) / spacing
		for band := range plan.bank {
			if height := 1 - math.Abs(place-float64(band+1)); height > 0 {
				plan.bank[band].Add(bin*lanes, height)
			}
		}
	}
	return plan
})
