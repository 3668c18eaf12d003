package vector

import "unsafe"

// Row is 32 values, which fill four or eight registers.
type Row = [32]float32

// ProductRows is how many rows AddProduct makes at once.
const ProductRows = 3

// AddProduct adds weights[r][k] times src[k] to dst[r], for each k. dst has a multiple of
// ProductRows rows, and src at most 32.
func AddProduct(dst, weights, src []Row) {
	if len(dst)%ProductRows != 0 || len(weights) < len(dst) || len(src) > len(Row{}) {
		panic("vector: the shapes of a product do not fit")
	}
	if accelerated && len(dst) > 0 && len(src) > 0 {
		addProductVector(dst, weights, src)
		return
	}
	addProductPlain(dst, weights, src)
}

func addProductPlain(dst, weights, src []Row) {
	for r := range dst {
		sum := &dst[r]
		for k := range src {
			weight := weights[r][k]
			for lane, value := range &src[k] {
				sum[lane] += weight * value
			}
		}
	}
}

// AddFiltered adds taps[k] times src[r+k] to dst[r], lane by lane, for each k.
func AddFiltered(dst, taps, src []Row) {
	if len(dst) == 0 || len(taps) == 0 {
		return
	}
	if src = src[: len(dst)+len(taps)-1 : len(src)]; accelerated {
		addFilteredVector(dst, taps, src)
		return
	}
	addFilteredPlain(dst, taps, src)
}

func addFilteredPlain(dst, taps, src []Row) {
	for r := range dst {
		for k := range taps {
			sum, tap := &dst[r], &taps[k]
			for lane, value := range &src[r+k] {
				sum[lane] += tap[lane] * value
			}
		}
	}
}

// Flat returns the rows' values, one row after another.
func Flat(rows []Row) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(rows))), len(rows)*len(Row{}))
}
