package vector

import "math"

// Gate sets the first Step elements of rows of dst to x·sigmoid(gates). The rows of x and of gates lie stride apart.
func (k *Kernels) Gate(dst []float32, dstStride int, x, gates []float32, stride, rows int) {
	checkRows(dst, rows, Step, dstStride)
	checkRows(x, rows, Step, stride)
	checkRows(gates, rows, Step, stride)
	k.gate(dst, x, gates, rows, dstStride, stride)
}

// SiLU applies x·sigmoid(x) to the first Step elements of rows that lie stride apart.
func (k *Kernels) SiLU(x []float32, rows, stride int) { k.Gate(x, stride, x, x, stride, rows) }

const (
	// FilterSide is how many taps a filter has in each of its two directions.
	FilterSide = 3
	// FilterSize is the length of a filter's weights: a Step for each tap, then one of biases.
	FilterSize = (FilterSide*FilterSide + 1) * Step
)

// Filter runs a filter over Step channels, each on its own. For row r of dst, the channels
// under tap (a, b) are at x[r*stride + a*gap + b*Step:].
func (k *Kernels) Filter(dst []float32, dstStride int, x []float32, stride, gap, rows int, weights []float32) {
	require(gap >= 0)
	checkRows(dst, rows, Step, dstStride)
	checkRows(x[(FilterSide-1)*gap:], rows, FilterSide*Step, stride)
	k.filter(dst, x, weights[:FilterSize], rows, dstStride, stride, gap)
}

func plainGate(dst, x, gates []float32, rows, dstStride, stride int) {
	for row := range rows {
		for i, v := range x[row*stride:][:Step] {
			dst[row*dstStride+i] = v / float32(1+math.Exp(-float64(gates[row*stride+i])))
		}
	}
}

func plainFilter(dst, x, weights []float32, rows, dstStride, stride, gap int) {
	for row := range rows {
		sums := dst[row*dstStride:][:Step]
		copy(sums, weights[FilterSize-Step:])
		for tap := range FilterSide * FilterSide {
			for i, v := range x[row*stride+tap/FilterSide*gap+tap%FilterSide*Step:][:Step] {
				sums[i] += v * weights[tap*Step+i]
			}
		}
	}
}
