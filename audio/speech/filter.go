package speech

import "math"

// bias keeps outputs and their squares out of the slow subnormal range on silence.
const bias = 1e-12

// biquad is a second-order Butterworth filter, with its last two inputs and outputs.
type biquad struct {
	b0, b1, a1, a2 float64
	x1, x2, y1, y2 float64
}

// newBiquad returns a filter whose corner is the given fraction of the sample rate.
func newBiquad(corner float64, highPass bool) *biquad {
	k := math.Tan(math.Pi * corner)
	scale := 1 / (1 + math.Sqrt2*k + k*k)
	f := &biquad{b0: k * k * scale, b1: 2 * k * k * scale, a1: 2 * (k*k - 1) * scale, a2: (1 - math.Sqrt2*k + k*k) * scale}
	if highPass {
		f.b0, f.b1 = scale, -2*scale
	}
	return f
}

// run filters src into dst, which may be src. An output waits for the one before it through
// a single product and difference, and the state stays in registers.
func (f *biquad) run(dst, src []float32) {
	x1, x2, y1, y2 := f.x1, f.x2, f.y1, f.y2
	dst = dst[:len(src)]
	for i, sample := range src {
		x := float64(sample)
		y := f.b0*(x+x2) + f.b1*x1 + bias - f.a2*y2 - f.a1*y1
		dst[i] = float32(y)
		x1, x2, y1, y2 = x, x1, y, y1
	}
	f.x1, f.x2, f.y1, f.y2 = x1, x2, y1, y2
}

// dot multiplies a, whose length is a multiple of 4, by the start of b.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for b = b[:len(a)]; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	return s0 + s1 + s2 + s3
}
