// Package mdct is the inverse modified discrete cosine transform of AAC and Vorbis. A block of n
// lines gives n samples, which are whole once Blend has been run on the joints with both neighbours.
package mdct

import (
	"math"
	"math/bits"
)

// pair is a complex number. Go multiplies its own complex64 in float64.
type pair struct{ re, im float32 }

func (a pair) times(b pair) pair { return pair{a.re*b.re - a.im*b.im, a.re*b.im + a.im*b.re} }
func (a pair) plus(b pair) pair  { return pair{a.re + b.re, a.im + b.im} }
func (a pair) minus(b pair) pair { return pair{a.re - b.re, a.im - b.im} }

func turn(turns float64) pair {
	sin, cos := math.Sincos(-2 * math.Pi * turns)
	return pair{float32(cos), float32(sin)}
}

// Transform works through a complex Fourier transform of half its size. It is for one goroutine.
type Transform struct {
	before, after, values []pair
	places                []uint16
	// passes each join four transforms into one.
	passes [][][3]pair
}

// New returns the transform of a number of lines, which is a power of two from 8 to 65,536.
func New(size int) *Transform {
	half := size / 2
	depth := bits.TrailingZeros(uint(half))
	t := &Transform{values: make([]pair, half)}
	for k := range half {
		t.before = append(t.before, turn(float64(4*k+1)/float64(8*size)))
		t.after = append(t.after, turn(float64(k)/float64(2*size)))
		t.places = append(t.places, bits.Reverse16(uint16(k))>>(16-depth))
	}
	for span := 1 << (depth % 2); span < half; span *= 4 {
		turns := make([][3]pair, span)
		for k := range turns {
			angle := float64(k) / float64(4*span)
			turns[k] = [3]pair{turn(2 * angle), turn(angle), turn(3 * angle)}
		}
		t.passes = append(t.passes, turns)
	}
	return t
}

// Inverse sets dst to the middle half of the lines' transform, which is not scaled.
func (t *Transform) Inverse(dst, lines []float32) {
	values, last := t.values, 2*len(t.values)-1
	for k, place := range t.places {
		values[place] = pair{lines[2*k], lines[last-2*k]}.times(t.before[k])
	}
	if len(t.passes[0]) == 2 {
		for k := 1; k < len(values); k += 2 {
			values[k-1], values[k] = values[k-1].plus(values[k]), values[k-1].minus(values[k])
		}
	}
	for _, turns := range t.passes {
		join(values, turns)
	}
	for k, value := range values {
		value = value.times(t.after[k])
		dst[2*k], dst[last-2*k] = value.im, -value.re
	}
}

func join(values []pair, turns [][3]pair) {
	for span := len(turns); len(values) > 0; values = values[4*span:] {
		first, second, third, fourth := values[:span], values[span:][:span], values[2*span:][:span], values[3*span:][:span]
		for k := range turns {
			by := &turns[k]
			a, b, c, d := first[k], second[k].times(by[0]), third[k].times(by[1]), fourth[k].times(by[2])
			a, b, c, d = a.plus(b), a.minus(b), c.plus(d), pair{c.im - d.im, d.re - c.re}
			first[k], second[k], third[k], fourth[k] = a.plus(c), b.plus(d), a.minus(c), b.minus(d)
		}
	}
}

// Blend overlaps the blocks that meet at samples[joint]. The window is the rising slope, and is centred there.
func Blend(samples []float32, joint int, window []float32) {
	samples = samples[joint-len(window)/2:][:len(window)]
	for left, right := 0, len(window)-1; left < right; left, right = left+1, right-1 {
		a, b, low, high := samples[left], samples[right], window[left], window[right]
		samples[left], samples[right] = a*high-b*low, a*low+b*high
	}
}
