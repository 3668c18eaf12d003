package vector

// A filter waits for its own output, or needs other weights for each. It runs in vectors if each
// lane of the rows has a stretch of the signal to itself.

// Width is how many lanes a Row has.
const Width = len(Row{})

// Deal sets dst[i][lane] to x[lane*stride+i], or past the end of x to 0.
func Deal(dst []Row, x []float32, stride int) {
	whole := min(max(len(x)-len(dst)+stride, 0)/stride, Width)
	if whole < Width {
		clear(dst)
	}
	Transpose(Flat(dst), x, Width, stride, whole, len(dst))
	for lane := whole; lane < Width && lane*stride < len(x); lane++ {
		transposePlain(Flat(dst)[lane:], x[lane*stride:], Width, stride, 1, len(x)-lane*stride)
	}
}

// Collect fills dst with the rows' lanes, one after another.
func Collect(dst []float32, rows []Row) {
	whole := len(dst) / len(rows)
	Transpose(dst, Flat(rows), len(rows), Width, len(rows), whole)
	for i := range dst[whole*len(rows):] {
		dst[whole*len(rows)+i] = rows[i][whole]
	}
}

// Transpose sets dst[col*dstStride+row] to x[row*stride+col].
func Transpose(dst, x []float32, dstStride, stride, rows, cols int) {
	r, c := rows&^(sampleStep-1), cols&^(sampleStep-1)
	if !accelerated || r == 0 || c == 0 {
		transposePlain(dst, x, dstStride, stride, rows, cols)
		return
	}
	transposeVector(dst[:(c-1)*dstStride+r:len(dst)], x[:(r-1)*stride+c:len(x)], dstStride, stride, r, c)
	if r < rows {
		transposePlain(dst[r:], x[r*stride:], dstStride, stride, rows-r, cols)
	}
	if c < cols {
		transposePlain(dst[c*dstStride:], x[c:], dstStride, stride, r, cols-c)
	}
}

func transposePlain(dst, x []float32, dstStride, stride, rows, cols int) {
	for row := range rows {
		for col, value := range x[row*stride:][:cols] {
			dst[col*dstStride+row] = value
		}
	}
}

// Weigh sets dst[r] to the sum of weights[r][k] times x[k], in order of k.
func Weigh(dst *[ProductRows]Row, x []Row, weights *[ProductRows][]float32) {
	a, b, c := weights[0][:len(x)], weights[1][:len(x)], weights[2][:len(x)]
	if accelerated && len(x) > 0 {
		weighVector(Flat(dst[:]), Flat(x), a, b, c)
		return
	}
	weighPlain(Flat(dst[:]), Flat(x), a, b, c)
}

func weighPlain(dst, x, a, b, c []float32) {
	for r, weights := range [...][]float32{a, b, c} {
		var sum Row
		for k, weight := range weights {
			for lane, value := range (*Row)(x[k*Width:]) {
				sum[lane] += weight * value
			}
		}
		copy(dst[r*Width:], sum[:])
	}
}

// Halve smooths each lane by 1, 2, 1 and keeps every other value, in the first half of x. before
// is the row before x. It returns the sum of the squares of four times what is smoothed away.
func Halve(x []Row, before *Row) (energy Row) {
	if x = x[:len(x)&^1]; accelerated && len(x) > 0 {
		halveVector(Flat(x), before[:], energy[:])
	} else {
		halvePlain(Flat(x), before[:], energy[:])
	}
	return energy
}

func halvePlain(x, before, energy []float32) {
	for lane, last := range before {
		var sum float32
		for from, to := lane, lane; from < len(x); from, to = from+2*Width, to+Width {
			middle, around := 2*x[from], last+x[from+Width]
			last, x[to] = x[from+Width], (middle+around)/4
			sum += (middle - around) * (middle - around)
		}
		energy[lane] = sum
	}
}

// HighPass is the state of a filter in each lane: its last input and the change that led to it,
// its last two outputs, and the sum of the squares of all.
type HighPass [5]Row

// Energy returns that sum.
func (h *HighPass) Energy() *Row { return &h[len(h)-1] }

// Run filters x. An output is the second difference of the input, plus a1 and a2 times the outputs before.
func (h *HighPass) Run(x []Row, a1, a2 float32) {
	if accelerated && len(x) > 0 {
		highPassVector(Flat(x), Flat(h[:]), a1, a2)
		return
	}
	highPassPlain(Flat(x), Flat(h[:]), a1, a2)
}

func highPassPlain(x, state []float32, a1, a2 float32) {
	const bias = 1e-12 // keeps the squares out of the slow subnormal range on silence
	x1, slope1, y1, y2, energy := (*Row)(state), (*Row)(state[Width:]), (*Row)(state[2*Width:]), (*Row)(state[3*Width:]), (*Row)(state[4*Width:])
	for ; len(x) > 0; x = x[Width:] {
		for lane, value := range (*Row)(x) {
			slope := value - x1[lane]
			y := slope - slope1[lane] + bias + a2*y2[lane] + a1*y1[lane]
			x1[lane], slope1[lane], y1[lane], y2[lane] = value, slope, y, y1[lane]
			energy[lane] += y * y
		}
	}
}
