package align

import "math"

//go:generate go run -C ../../tools/vectorgen . -set align ../../internal/align

// vectorStep is how many values the assembly takes at once.
const vectorStep = 32

// inVectors returns how many of the values the assembly can take.
func inVectors(values []float32) int {
	if !accelerated {
		return 0
	}
	return len(values) &^ (vectorStep - 1)
}

// greatest is slices.Max without its care for NaN and the sign of zero, and so faster.
func greatest(values []float32) float32 {
	if whole := inVectors(values); whole > 0 {
		return max(greatestVector(values[:whole]), greatestVector(values[len(values)-vectorStep:]))
	}
	return greatestPlain(values)
}

func greatestPlain(values []float32) float32 {
	peak := values[0]
	for _, value := range values {
		if value > peak {
			peak = value
		}
	}
	return peak
}

// toRoots turns scores into about the square roots of their weights, that of peak being 1. It returns the weights' sum.
func toRoots(scores []float32, peak float32) (total float32) {
	whole := inVectors(scores)
	if whole > 0 {
		total = rootsVector(scores[:whole], peak)
	}
	return total + rootsPlain(scores[whole:], peak)
}

func rootsPlain(scores []float32, peak float32) (total float32) {
	for i, score := range scores {
		root := roughExp2((score - peak) * (math.Log2E / 2))
		scores[i], total = root, total+root*root
	}
	return total
}

// addScaled adds scale times each value to dst.
func addScaled(dst, values []float32, scale float32) {
	dst = dst[:len(values):len(dst)]
	whole := inVectors(values)
	if whole > 0 {
		addScaledVector(dst, values[:whole], scale)
	}
	addScaledPlain(dst[whole:], values[whole:], scale)
}

func addScaledPlain(dst, values []float32, scale float32) {
	for i, value := range values {
		dst[i] += float32(scale * value)
	}
}

func sum(values []float32) (total float32) {
	whole := inVectors(values)
	if whole > 0 {
		total = sumVector(values[:whole])
	}
	return total + sumPlain(values[whole:])
}

func sumPlain(values []float32) (total float32) {
	for _, value := range values {
		total += value
	}
	return total
}

// toLogs turns positive values into their logarithms.
func toLogs(values []float32) {
	whole := inVectors(values)
	if whole > 0 {
		logsVector(values[:whole])
	}
	logsPlain(values[whole:])
}

func logsPlain(values []float32) {
	for i, value := range values {
		values[i] = float32(math.Log(float64(value)))
	}
}

// toExps raises e to each value up to 80, or to -80 if that is more.
func toExps(values []float32) {
	whole := inVectors(values)
	if whole > 0 {
		expsVector(values[:whole])
	}
	expsPlain(values[whole:])
}

func expsPlain(values []float32) {
	for i, value := range values {
		values[i] = float32(math.Exp(float64(max(value, -80))))
	}
}
