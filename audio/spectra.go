package audio

import (
	"math"
	"sync"

	"github.com/whisper/whisper/audio/internal/vector"
)

const (
	frameSize = 400
	frameHop  = 160
	radix     = 20 // frameSize is radix²
	lanes     = vector.Lanes

	// A batch of frames spans this many hops, rounded up to a whole vector.
	batchHops = lanes + 8
)

// spectra takes the power spectra of a batch of frames, one in each vector lane.
//
// With n = radix·a + b, bin k is the sum over b of e^(-2πi·bk/400) times a 20-point
// transform over a, which depends only on the residue of k modulo 20. Both stages
// are fixed sums of rows, with the window and the twiddles in their weights, so the
// transform needs no shuffles.
type spectra struct {
	// byHop is the samples as [frameHop][batchHops], in which the same sample of
	// successive frames is adjacent.
	byHop [frameHop * batchHops]float32
	// inner is the first stage's result, in the rows given by innerRow.
	inner [(radix/2 + 1) * 2 * radix * lanes]float32
	// power is [MelBins][lanes].
	power [MelBins * lanes]float32
}

func (s *spectra) transform(samples []float32) {
	s.load(samples)
	plan := spectraPlan()
	for i := range plan.inner {
		step := &plan.inner[i]
		step.re.Apply((*[lanes]float32)(s.inner[step.offset:]), s.byHop[:])
		step.im.Apply((*[lanes]float32)(s.inner[step.offset+lanes:]), s.byHop[:])
	}
	var re, im [lanes]float32
	for i := range plan.outer {
		step := &plan.outer[i]
		step.re.Apply(&re, s.inner[:])
		step.im.Apply(&im, s.inner[:])
		power := (*[lanes]float32)(s.power[step.offset:])
		for lane := range power {
			power[lane] = re[lane]*re[lane] + im[lane]*im[lane]
		}
	}
}

func (s *spectra) load(samples []float32) {
	const span = (lanes-1)*frameHop + frameSize
	if len(samples) < span {
		clear(s.byHop[:])
	}
	samples = samples[:min(span, len(samples))]
	for hop := 0; hop*frameHop < len(samples); hop++ {
		for i, sample := range samples[hop*frameHop : min((hop+1)*frameHop, len(samples))] {
			s.byHop[i*batchHops+hop] = sample
		}
	}
}

// complexSum gives the real and imaginary rows of the result that belongs at offset.
type complexSum struct {
	offset int
	re, im vector.Combination
}

// transformPlan lists each stage's sums, with those that read the same rows together.
type transformPlan struct{ inner, outer []complexSum }

var spectraPlan = sync.OnceValue(func() (plan transformPlan) {
	for b := range radix {
		for residue := 0; residue <= radix/2; residue++ {
			plan.inner = append(plan.inner, innerSum(b, residue))
		}
	}
	for residue := 0; residue <= radix/2; residue++ {
		for bin := range MelBins {
			if bin%radix == residue || bin%radix == radix-residue {
				plan.outer = append(plan.outer, outerSum(bin, residue))
			}
		}
	}
	return plan
})

// innerRow is the offset of a first-stage result's real row. The imaginary row follows.
func innerRow(b, residue int) int { return (residue*radix + b) * 2 * lanes }

// isReal reports whether a real signal's 20-point transform is real at this residue.
func isReal(residue int) bool { return residue%(radix/2) == 0 }

func innerSum(b, residue int) complexSum {
	sum := complexSum{offset: innerRow(b, residue)}
	for a := range radix {
		n := radix*a + b
		hann := 0.5 - 0.5*math.Cos(2*math.Pi*float64(n)/frameSize)
		sin, cos := math.Sincos(-2 * math.Pi * float64(a*residue) / radix)
		row := n%frameHop*batchHops + n/frameHop
		sum.re.Add(row, hann*cos)
		if !isReal(residue) {
			sum.im.Add(row, hann*sin)
		}
	}
	return sum
}

func outerSum(bin, residue int) complexSum {
	// Residues above 10 are the conjugates of those below.
	sign := 1.0
	if bin%radix != residue {
		sign = -1
	}
	sum := complexSum{offset: bin * lanes}
	for b := range radix {
		sin, cos := math.Sincos(-2 * math.Pi * float64(b*bin) / frameSize)
		row := innerRow(b, residue)
		sum.re.Add(row, cos)
		sum.im.Add(row, sin)
		if !isReal(residue) {
			sum.re.Add(row+lanes, -sign*sin)
			sum.im.Add(row+lanes, sign*cos)
		}
	}
	return sum
}
