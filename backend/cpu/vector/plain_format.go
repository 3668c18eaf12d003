package vector

import (
	"math"
	"slices"
)

// plainLayout holds the twins of the kernels behind a Format.
type plainLayout struct{ width, span, group int }

func (l plainLayout) format() *Format {
	if l.span == 0 {
		return &Format{Width: l.width, Rows: 1, multiply: l.multiplyFloats, convolve: l.convolve}
	}
	return &Format{
		Width: l.width, Rows: 1, Span: l.span, group: l.group,
		multiply: l.multiplyBytes, convolve: l.convolve, quantizeRow: l.quantizeRow, rectifyRow: l.rectifyRow, quantizePanel: l.quantizePanel,
	}
}

// weightIndex returns where in an 8-bit panel a column's weight k lies.
func (l plainLayout) weightIndex(k, lane int) int {
	within := k & (l.group - 1)
	return (k-within)*l.width + l.group*lane + within
}

func (l plainLayout) multiplyFloats(out []float32, in, matrix []byte, rows, depth, outStride, inStride int, accumulate bool) {
	for panels := Floats(matrix); len(panels) > 0; panels, out = panels[(depth+1)*l.width:], out[l.width:] {
		bias := panels[depth*l.width:]
		for row := range rows {
			for lane := 0; lane < l.width; lane += 4 {
				var a, b, c, d float32
				for k, v := range Floats(in[row*inStride:])[:depth] {
					w := (*[4]float32)(panels[k*l.width+lane:])
					a, b, c, d = a+v*w[0], b+v*w[1], c+v*w[2], d+v*w[3]
				}
				for j, sum := range [...]float32{a, b, c, d} {
					put(&out[row*outStride+lane+j], sum+bias[lane+j], accumulate)
				}
			}
		}
	}
}

func (l plainLayout) multiplyBytes(out []float32, in, matrix []byte, rows, depth, outStride, inStride int, accumulate bool) {
	for ; len(matrix) > 0; matrix, out = matrix[(depth+12)*l.width:], out[l.width:] {
		terms := Floats(matrix[depth*l.width:])
		scales, sums, bias := terms, terms[l.width:], terms[2*l.width:]
		for row := range rows {
			values := in[row*inStride:]
			scale, offset := Floats(values[depth:])[0], Floats(values[depth:])[1]
			for lane := range l.width {
				var sum int32
				for k := 0; k < depth; k += 4 {
					v, w := (*[4]byte)(values[k:]), (*[4]byte)(matrix[l.weightIndex(k, lane):])
					sum += int32(v[0])*int32(int8(w[0])) + int32(v[1])*int32(int8(w[1])) +
						int32(v[2])*int32(int8(w[2])) + int32(v[3])*int32(int8(w[3]))
				}
				put(&out[row*outStride+lane], (float32(sum)*scale+offset*sums[lane])*scales[lane]+bias[lane], accumulate)
			}
		}
	}
}

func put(out *float32, value float32, accumulate bool) {
	if accumulate {
		value += *out
	}
	*out = value
}

// leastRange keeps a scale above zero when all values are equal.
const leastRange = 1e-20

// long reports whether a span is too long to allow for bytes that are all 255. Its bytes are then kept
// to a Euclidean length under 256, and its weights of one sign to 128, so their products cannot overflow.
func (l plainLayout) long() bool { return l.span > 4 }

// spanAt returns where element i of a span lies. VPMADDUBSW adds neighbours, and the kernel every other such pair.
func (l plainLayout) spanAt(span, i int) int {
	if l.span == 1 {
		return span
	}
	return span&^1*l.span + span&1*2 + i&^1*2 + i&1
}

// quantizeRow spreads the 256 bytes from the least of x to the greatest, or as far as a long span allows.
func (l plainLayout) quantizeRow(dst []byte, x []float32) {
	if !l.long() {
		low := slices.Min(x)
		l.storeRow(dst, x, slices.Max(x)-low, low)
		return
	}
	low := min(slices.Min(x), 0)
	l.storeRow(dst, x, l.longest(x)-low*root(float32(l.span)), low)
}

func (l plainLayout) rectifyRow(dst []byte, x, input, gain, shift []float32) {
	plainActivate(x, input, gain, shift, 1, 0, 0, 0)
	if l.long() {
		l.storeRow(dst, x, l.longest(x), 0)
	} else {
		l.storeRow(dst, x, slices.Max(x), 0)
	}
}

// longest returns the greatest length of any span.
func (l plainLayout) longest(x []float32) (peak float32) {
	for span := range len(x) / l.span {
		var squares float32
		for i := range l.span {
			squares += x[l.spanAt(span, i)] * x[l.spanAt(span, i)]
		}
		peak = max(peak, squares)
	}
	return root(peak)
}

func (l plainLayout) storeRow(dst []byte, x []float32, spread, low float32) {
	var limit float32 = 255
	if l.long() {
		limit = 255.5 - root(float32(l.span))/2 // rounding may add a half to each
	}
	spread = max(spread, leastRange)
	for i, v := range x {
		dst[i] = byte(round((v - low) * (limit / spread)))
	}
	terms := Floats(dst[len(x):])
	terms[0], terms[1] = spread/limit, low
}

// quantizePanel scales each column so that no span's load is above 128.
func (l plainLayout) quantizePanel(panel []byte, x []float32, stride, depth int) {
	limit := float32(128 - (l.span+1)/2) // rounding may add a half to each
	if l.long() {
		limit = 128 - root(float32(l.span))/2
	}
	terms, weights := Floats(panel[depth*l.width:]), make([]float32, l.span)
	for lane := range l.width {
		var peak float32 = leastRange
		for span := range depth / l.span {
			for i := range weights {
				weights[i] = x[l.spanAt(span, i)*stride+lane]
			}
			peak = max(peak, l.load(weights))
		}
		var total int32
		for k := range depth {
			weight := round(x[k*stride+lane] * (limit / peak))
			panel[l.weightIndex(k, lane)] = byte(weight)
			total += weight
		}
		terms[lane], terms[l.width+lane] = peak/limit, float32(total)
	}
}

// load returns the most that a span's weights of one sign add up to, or if it is long, their length.
func (l plainLayout) load(weights []float32) float32 {
	if l.long() {
		var above, below float32
		for _, v := range weights {
			above, below = above+float32(max(v, 0)*v), below+float32(min(v, 0)*v)
		}
		return root(max(above, below, leastRange))
	}
	var sum, size float32
	for _, v := range weights {
		sum, size = sum+v, size+abs(v)
	}
	return (size + abs(sum)) / 2
}

func root(v float32) float32 { return float32(math.Sqrt(float64(v))) }

func abs(v float32) float32 { return max(v, -v) }

func round(v float32) int32 { return int32(math.RoundToEven(float64(v))) }
