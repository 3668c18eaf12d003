package vector

import "math"

// plainLayout holds the twins of the kernels behind a Format.
type plainLayout struct{ width, span, group int }

func (l plainLayout) format() *Format {
	if l.span == 0 {
		return &Format{Width: l.width, Rows: 1, multiply: l.multiplyFloats, convolve: l.convolve}
	}
	return &Format{
		Width: l.width, Rows: 1, Span: l.span, group: l.group,
		multiply: l.multiplyBytes, convolve: l.convolve, quantizeRow: plainQuantizeRow, quantizePanel: l.quantizePanel,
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

// plainQuantizeRow spreads the 256 bytes from the least of x to the greatest.
func plainQuantizeRow(dst []byte, x []float32) {
	low, high := x[0], x[0]
	for _, v := range x {
		low, high = min(low, v), max(high, v)
	}
	spread := max(high-low, leastRange)
	for i, v := range x {
		dst[i] = byte(round((v - low) * (255 / spread)))
	}
	terms := Floats(dst[len(x):])
	terms[0], terms[1] = spread/255, low
}

// quantizePanel scales each column so that among the weights of one 16-bit sum,
// those of one sign add up to at most 128. Times 255, that cannot saturate.
func (l plainLayout) quantizePanel(panel []byte, x []float32, stride, depth int) {
	limit := float32(128 - (l.span+1)/2) // rounding may add a half to each
	terms := Floats(panel[depth*l.width:])
	for lane := range l.width {
		var peak float32 = leastRange
		for k := 0; k < depth; k += l.span {
			var sum, size float32
			for i := range l.span {
				v := x[spanOrder(k+i)*stride+lane]
				sum, size = sum+v, size+abs(v)
			}
			peak = max(peak, (size+abs(sum))/2)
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

// spanOrder lists a column's weights so that those of one 16-bit sum are
// neighbours: VPMADDUBSW adds pairs, and a span of 4 adds the pair 4 further on.
func spanOrder(i int) int { return i&^7 + [...]int{0, 1, 4, 5, 2, 3, 6, 7}[i&7] }

func abs(v float32) float32 { return max(v, -v) }

func round(v float32) int32 { return int32(math.RoundToEven(float64(v))) }
