package vector

import "math"

func plainActivate(dst, x, gain, shift []float32, rows, dstStride, stride int, slope float32) {
	for row := range rows {
		for i, v := range x[row*stride:][:len(gain)] {
			v = v*gain[i] + shift[i]
			dst[row*dstStride+i] = max(v, slope*v)
		}
	}
}

func plainMoments(sums, squares, centre, x []float32, rows, stride int) {
	for i, middle := range centre {
		var sum, square float32
		for row := range rows {
			v := x[row*stride+i] - middle
			sum, square = sum+v, square+v*v
		}
		sums[i] += sum
		squares[i] += square
	}
}

func plainPool(dst, x []float32, width int) {
	for row := range len(dst) / width {
		from := x[PoolSize*row*width:]
		for i := range width {
			dst[row*width+i] = max(from[i], from[width+i], from[2*width+i])
		}
	}
}

func plainCells(hidden, cells, gates []float32) {
	gate := func(number, i int) float64 { return float64(gates[number*len(cells)+i]) }
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	for i, before := range cells {
		cell := sigmoid(gate(2, i))*float64(before) + sigmoid(gate(0, i))*math.Tanh(gate(3, i))
		cells[i], hidden[i] = float32(cell), float32(sigmoid(gate(1, i))*math.Tanh(cell))
	}
}

func plainSinc(dst, x, filters []float32, half int) {
	clear(dst)
	count := len(dst) / Strip
	for filter := range count {
		weights, sign := filters[filter/SincGroup*half*SincGroup+filter%SincGroup:], float32(1-2*(2*filter/count))
		for output := range PoolSize {
			var sums [Strip]float32
			from := x[output*SincStride*Strip:]
			for tap := range half {
				early, late := (*[Strip]float32)(from[tap*Strip:]), (*[Strip]float32)(from[(2*half-2-tap)*Strip:])
				for lane := range sums {
					sums[lane] += weights[tap*SincGroup] * (early[lane] + sign*late[lane])
				}
			}
			for lane, sum := range sums {
				dst[filter*Strip+lane] = max(dst[filter*Strip+lane], abs(sum))
			}
		}
	}
}
