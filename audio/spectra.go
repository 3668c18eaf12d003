package audio

import (
	"math"
	"sync"

	"github.com/whisper/whisper/audio/internal/vector"
)

const (
	frameSize = 400
	frameHop  = 160
	lanes     = vector.Lanes

	// A batch of frames spans this many hops, rounded up to a whole vector.
	batchHops = lanes + 8
	// batchSpan is how many samples it reads.
	batchSpan = (lanes-1)*frameHop + frameSize
	offsetRow = frameHop * batchHops
)

// spectra takes the power spectra of a batch of frames, one in each vector lane.
//
// With n = radix·a + b, bin k is the sum over b of e^(-2πi·bk/size) times a
// transform over a, which depends only on the residue of k modulo size/radix. Both stages
// are fixed sums of rows, with the window and the twiddles in their weights, so the
// transform needs no shuffles.
type spectra struct {
	// byHop is the samples as [frameHop][batchHops], in which the same sample of
	// successive frames is adjacent. The row at offsetRow follows.
	byHop [offsetRow + lanes]float32
	// inner is the first stage's result, in the rows given by innerRow.
	inner [(fbankSize + 2*fbankRadix) * lanes]float32
	// power is [bins][lanes].
	power [(fbankSize/2 + 1) * lanes]float32
}

func (s *spectra) transform(plan *transformPlan, samples []float32) {
	s.load(samples)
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
	if len(samples) < batchSpan {
		clear(s.byHop[:offsetRow])
	}
	samples = samples[:min(batchSpan, len(samples))]
	hops := len(samples) / frameHop
	vector.Transpose(s.byHop[:], samples, batchHops, frameHop, hops, frameHop)
	for i, sample := range samples[hops*frameHop:] {
		s.byHop[i*batchHops+hops] = sample
	}
}

// complexSum gives the real and imaginary rows of the result that belongs at offset.
type complexSum struct {
	offset int
	re, im vector.Combination
}

// transformPlan lists each stage's sums, with those that read the same rows together.
type transformPlan struct {
	// A frame and the zeros after it are size samples, which is radix times residues.
	size, radix, residues int
	window                func(n int) float64
	// centred says that each frame's value in the row at offsetRow is taken from its samples.
	centred      bool
	inner, outer []complexSum
}

var melPlan = sync.OnceValue(func() *transformPlan {
	hann := func(n int) float64 { return 0.5 - 0.5*math.Cos(2*math.Pi*float64(n)/frameSize) }
	return newTransformPlan(frameSize, 20, hann, false)
})

func newTransformPlan(size, radix int, window func(int) float64, centred bool) *transformPlan {
	p := &transformPlan{size: size, radix: radix, residues: size / radix, window: window, centred: centred}
	for b := range radix {
		for residue := 0; residue <= p.residues/2; residue++ {
			p.inner = append(p.inner, p.innerSum(b, residue))
		}
	}
	for residue := 0; residue <= p.residues/2; residue++ {
		for bin := range size/2 + 1 {
			if bin%p.residues == residue || bin%p.residues == p.residues-residue {
				p.outer = append(p.outer, p.outerSum(bin, residue))
			}
		}
	}
	return p
}

// innerRow is the offset of a first-stage result's real row. The imaginary row follows.
func (p *transformPlan) innerRow(b, residue int) int { return (residue*p.radix + b) * 2 * lanes }

// isReal reports whether a real signal's first stage is real at this residue.
func (p *transformPlan) isReal(residue int) bool { return residue%(p.residues/2) == 0 }

func (p *transformPlan) innerSum(b, residue int) complexSum {
	sum := complexSum{offset: p.innerRow(b, residue)}
	add := func(row int, re, im float64) {
		sum.re.Add(row, re)
		if !p.isReal(residue) {
			sum.im.Add(row, im)
		}
	}
	var re, im float64
	for a := range frameSize / p.radix {
		n := p.radix*a + b
		weight := p.window(n)
		sin, cos := math.Sincos(-2 * math.Pi * float64(a*residue) / float64(p.residues))
		add(n%frameHop*batchHops+n/frameHop, weight*cos, weight*sin)
		re, im = re+weight*cos, im+weight*sin
	}
	if p.centred {
		add(offsetRow, -re, -im)
	}
	return sum
}

func (p *transformPlan) outerSum(bin, residue int) complexSum {
	// The upper residues are the conjugates of the lower.
	sign := 1.0
	if bin%p.residues != residue {
		sign = -1
	}
	sum := complexSum{offset: bin * lanes}
	for b := range p.radix {
		sin, cos := math.Sincos(-2 * math.Pi * float64(b*bin) / float64(p.size))
		row := p.innerRow(b, residue)
		sum.re.Add(row, cos)
		sum.im.Add(row, sin)
		if !p.isReal(residue) {
			sum.re.Add(row+lanes, -sign*sin)
			sum.im.Add(row+lanes, sign*cos)
		}
	}
	return sum
}
