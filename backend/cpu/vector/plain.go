package vector

import (
	"math"

	"github.com/whisper/whisper/backend"
)

func plainKernels() *Kernels {
	floats, bytes := plainLayout{width: 16}.format(), plainLayout{width: 16, span: 1, group: 4}.format()
	return &Kernels{
		Name: "go", Floats: floats, Bytes: bytes, CoarseBytes: bytes, RectifiedBytes: bytes,
		elementwise: elementwise{
			norm: plainNorm, gelu: plainGELU, add: plainAdd, affine: plainAffine,
			maximum: plainMaximum, exp: plainExp, rotate: plainRotate, softmax: plainSoftmax,
			transpose: plainTranspose, dotRows: plainDotRows, mixRows: plainMixRows,
			activate: plainActivate, moments: plainMoments, pool: plainPool, cells: plainCells, sinc: plainSinc,
			gate: plainGate, filter: plainFilter,
		},
	}
}

func plainNorm(dst, x, gain, shift []float32) {
	var sum, squares float32
	for _, v := range x {
		sum += v
	}
	mean := sum / float32(len(x))
	for _, v := range x {
		squares += (v - mean) * (v - mean)
	}
	scale := float32(1 / math.Sqrt(float64(squares/float32(len(x))+backend.NormEpsilon)))
	for i, v := range x {
		dst[i] = (v-mean)*scale*gain[i] + shift[i]
	}
}

func plainGELU(x []float32, rows, stride int) {
	for row := range rows {
		for i, v := range x[row*stride:][:Step] {
			x[row*stride+i] = v * float32(0.5+0.5*math.Erf(float64(v)/math.Sqrt2))
		}
	}
}

func plainAdd(dst, x []float32) {
	for i, v := range x {
		dst[i] += v
	}
}

func plainAffine(dst, x []float32, scale, offset float32) {
	for i, v := range x {
		dst[i] = v*scale + offset
	}
}

func plainMaximum(x []float32) float32 {
	peak := negativeInfinity
	for _, v := range x {
		if v > peak {
			peak = v
		}
	}
	return peak
}

// expFloor is the least argument that exp tells from lower ones.
const expFloor = -60

func plainExp(dst, x []float32, peak float32) float32 {
	var sum float64
	for i, v := range x {
		power := math.Exp(float64(max(v-peak, expFloor)))
		dst[i] = float32(power)
		sum += power
	}
	return float32(sum)
}

func plainRotate(dst, x []float32) {
	copy(dst, x)
	for distance := 1; distance < Step; distance *= 2 {
		for i := range x {
			if i&distance == 0 {
				dst[i], dst[i+distance] = dst[i]+dst[i+distance], dst[i]-dst[i+distance]
			}
		}
	}
}

func plainTranspose(dst, x []float32, rows, cols int) {
	for row := range rows {
		for col, v := range x[row*cols:][:cols] {
			dst[col*rows+row] = v
		}
	}
}

// plainSoftmax gives each block's peak the byte 255. A float's bits are close to
// linear in its logarithm, which yields the other bytes to within 6%, and 2% on average.
func plainSoftmax(dst []byte, x []float32, stride int) (total float32) {
	top := plainMaximum(x)
	for block := range len(x) / SoftmaxBlock {
		scores, row := x[block*SoftmaxBlock:][:SoftmaxBlock], dst[block*stride:]
		peak, sum := plainMaximum(scores), 0
		for i, v := range scores {
			bits := max(0, float32(math.Float32bits(255))+(v-peak)*(math.Log2E*(1<<23)))
			row[i] = byte(round(math.Float32frombits(uint32(bits))))
			sum += int(row[i])
		}
		terms := Floats(row[SoftmaxBlock:])
		terms[1] = 0
		total += float32(sum) * plainExp(terms, []float32{peak}, top)
	}
	return total
}

func plainDotRows(dst, query, table []float32, starts []int) {
	for i, start := range starts {
		var sum float32
		for k, v := range table[start:][:len(query)] {
			sum += v * query[k]
		}
		dst[i] = sum
	}
}

func plainMixRows(dst, weights, table []float32, starts []int) {
	clear(dst)
	for i, start := range starts {
		for k, v := range table[start:][:len(dst)] {
			dst[k] += v * weights[i]
		}
	}
}
