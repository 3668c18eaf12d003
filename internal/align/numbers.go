package align

import (
	"math"
	"slices"
)

// Softmax turns logits into probabilities, in place.
func Softmax(values []float32) {
	peak := greatest(values)
	var sum float32
	for i, value := range values {
		values[i] = exp(value - peak)
		sum += values[i]
	}
	scale := 1 / sum
	for i := range values {
		values[i] *= scale
	}
}

// exp is e to the power x, for x up to 0, to 4e-6 of its value, and faster than math.Exp.
func exp(x float32) float32 {
	if !(x > -87) {
		return 0
	}
	n := int32(x*math.Log2E - 0.5)
	r := x - float32(n)*math.Ln2
	series := 1 + r*(1+r*(1.0/2+r*(1.0/6+r*(1.0/24+r*(1.0/120+r*(1.0/720))))))
	return series * math.Float32frombits(uint32(n+127)<<23)
}

// roughExp2 is 2 to the power x, for x up to 0, to 0.3% of its value, and twice as fast as exp.
// It is 0 long before its square would be subnormal, which is slow.
func roughExp2(x float32) float32 {
	if !(x > -40) {
		return 0
	}
	// As a float's bits, this has the right exponent, and a mantissa that a parabola bends into shape.
	bits := int32(x*(1<<23)) + 127<<23
	part := bits & (1<<23 - 1) >> 8
	return math.Float32frombits(uint32(bits - part*(1<<15-part)>>7*87>>8))
}

// Median sorts the values and returns their median, or 0 if there are none.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
