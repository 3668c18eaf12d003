package audio

import (
	"math"
	"sync"

	"github.com/whisper/whisper/audio/internal/vector"
)

// NeMoBands is the number of bands in a frame of NeMoMel.
const NeMoBands = 128

// NeMoMel fills dst, which is [frames][NeMoBands], with NeMo's log-mel features of a clip, from frame first on.
//
// Each sample loses 0.97 of the one before it. Frame i is the 400 of those from 160*i-200 on, with zeros
// outside the clip, under a symmetric Hann window. Its power spectrum over 512 samples goes through
// NeMoFilters, and a value is the natural log of a band's power plus 2^-24. A frame's values do not depend
// on its place in dst; multiples of 64 frames waste no work.
func NeMoMel(dst, clip []float32, first int) {
	s, plan := fbankPool.Get().(*fbankScratch), nemoPlan()
	defer fbankPool.Put(s)

	var powers [lanes]float32
	for done, frames := 0, len(dst)/NeMoBands; done < frames; done += lanes {
		start := (first+done)*frameHop - frameSize/2
		clear(s.emphasized[:])
		var before float32
		for i := max(0, start-1); i < min(len(clip), start+batchSpan); i++ {
			if i >= start {
				s.emphasized[i-start] = clip[i] - preemphasis*before
			}
			before = clip[i]
		}
		s.transform(plan.transformPlan, s.emphasized[:])
		for band := range plan.bank {
			plan.bank[band].Apply(&powers, s.power[:])
			for lane, power := range powers[:min(lanes, frames-done)] {
				dst[(done+lane)*NeMoBands+band] = math.Ln10*log10(power+0x1p-24) + 0*power // log10 would hide a NaN
			}
		}
	}
}

// NormalizeBands takes each band's mean from a clip's NeMoMel, and divides by its sample standard
// deviation plus 1e-5. A band that never changes, as in digital silence, becomes exactly 0.
func NormalizeBands(values []float32) {
	frames := len(values) / NeMoBands
	var means, squares [NeMoBands]float64
	for i, value := range values {
		means[i%NeMoBands] += float64(value)
	}
	for band := range means {
		means[band] /= float64(frames)
	}
	for i, value := range values {
		values[i] = float32(float64(value) - means[i%NeMoBands])
		squares[i%NeMoBands] += float64(values[i] * values[i])
	}
	var scales [NeMoBands]float32
	for band, sum := range squares {
		scales[band] = float32(1 / (math.Sqrt(sum/float64(max(1, frames-1))) + 1e-5))
	}
	for i := range values {
		values[i] *= scales[i%NeMoBands]
	}
}

type nemoSums struct {
	*transformPlan
	bank [NeMoBands]vector.Combination
}

var nemoPlan = sync.OnceValue(func() *nemoSums {
	const bins = fbankSize/2 + 1
	hann := func(n int) float64 { return 0.5 - 0.5*math.Cos(2*math.Pi*float64(n)/(frameSize-1)) }
	plan := &nemoSums{transformPlan: newTransformPlan(fbankSize, fbankRadix, hann, false)}
	for i, weight := range NeMoFilters() {
		if weight > 0 {
			plan.bank[i/bins].Add(i%bins*lanes, float64(weight))
		}
	}
	return plan
})
