package gpu_test

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/kernels"
)

func dot(a, b []float64) float64 { return floats.Dot(a, b) }

var activations = map[kernels.Activation]func(float64) float64{
	0:            func(x float64) float64 { return x },
	kernels.GELU: func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 },
	kernels.ReLU: func(x float64) float64 { return max(x, 0) },
	kernels.SiLU: func(x float64) float64 { return x / (1 + math.Exp(-x)) },
}

// multiply returns rows times the transpose of weights, both that deep.
func multiply(rows, weights []float64, depth int) (product []float64) {
	for row := range slices.Chunk(rows, depth) {
		for column := range slices.Chunk(weights, depth) {
			product = append(product, dot(row, column))
		}
	}
	return product
}

// gate returns SiLU(first) * second of each pair.
func gate(pairs []float64) (gated []float64) {
	for pair := range slices.Chunk(pairs, 2) {
		gated = append(gated, activations[kernels.SiLU](pair[0])*pair[1])
	}
	return gated
}

const epsilon = 1e-5

// normalize takes runs as long as gain. It is a layer norm if there is a shift, and else an RMS norm.
func normalize(values, gain, shift []float64) (results []float64) {
	for run := range slices.Chunk(slices.Clone(values), len(gain)) {
		if shift != nil {
			floats.AddConst(-floats.Sum(run)/float64(len(run)), run)
		}
		floats.Scale(1/math.Sqrt(dot(run, run)/float64(len(run))+epsilon), run)
		if floats.Mul(run, gain); shift != nil {
			floats.Add(run, shift)
		}
		results = append(results, run...)
	}
	return results
}

func softmax(row []float64, scale float64) []float64 {
	scaled := floats.ScaleTo(make([]float64, len(row)), scale, row)
	total := floats.LogSumExp(scaled)
	for i, v := range scaled {
		scaled[i] = math.Exp(v - total)
	}
	return scaled
}

// attend returns one head's attention to keys and values, each [time][the query's size].
func attend(query, keys, values []float64) []float64 {
	size := len(query)
	mixed := make([]float64, size)
	for time, weight := range softmax(multiply(query, keys, size), 1/math.Sqrt(float64(size))) {
		floats.AddScaled(mixed, weight, values[time*size:][:size])
	}
	return mixed
}

const rotaryBase = 10000

// rotate turns a head in place.
func rotate(head []float64, position int, halves bool) {
	for pair := range len(head) / 2 {
		i, j := 2*pair, 2*pair+1
		if halves {
			i, j = pair, pair+len(head)/2
		}
		sine, cosine := math.Sincos(float64(position) / math.Pow(rotaryBase, 2*float64(pair)/float64(len(head))))
		head[i], head[j] = head[i]*cosine-head[j]*sine, head[j]*cosine+head[i]*sine
	}
}
