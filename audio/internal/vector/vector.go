// Package vector has the sums that the audio front end spends its time in,
// in AVX2 and NEON assembly, each beside its plain Go twin.
package vector

//go:generate go run -C ../../../tools/vectorgen . -set audio ../../audio/internal/vector

// Lanes is how many sums a Combination makes at once.
const Lanes = 64

// Combination is a weighted sum of rows, which are runs of Lanes values that may
// start anywhere in a slice.
type Combination struct {
	terms []term
	reach int // one past the last value that a term reads
}

type term struct {
	offset uint32
	weight float32
}

// Add adds the row that starts at offset to the sum.
func (c *Combination) Add(offset int, weight float64) {
	c.terms = append(c.terms, term{uint32(offset), float32(weight)})
	c.reach = max(c.reach, offset+Lanes)
}

// Apply sets dst to the sum over the rows of src.
func (c *Combination) Apply(dst *[Lanes]float32, src []float32) {
	src = src[:c.reach:len(src)]
	if accelerated && len(c.terms) > 0 {
		combineVector(dst, src, c.terms)
		return
	}
	combinePlain(dst, src, c.terms)
}

func combinePlain(dst *[Lanes]float32, src []float32, terms []term) {
	clear(dst[:])
	for _, term := range terms {
		for lane, value := range (*[Lanes]float32)(src[term.offset:]) {
			dst[lane] += term.weight * value
		}
	}
}

// DotStep is how many values Dot takes at once. It is fastest on multiples of that.
const DotStep = 32

// Dot returns the sum of weights[i] * values[i].
func Dot(weights, values []float32) float32 {
	values = values[:len(weights):len(values)]
	if whole := len(weights) &^ (DotStep - 1); accelerated && whole > 0 {
		return dotVector(weights[:whole], values) + dotPlain(weights[whole:], values[whole:])
	}
	return dotPlain(weights, values)
}

func dotPlain(weights, values []float32) (sum float32) {
	for i, weight := range weights {
		sum += weight * values[i]
	}
	return sum
}
