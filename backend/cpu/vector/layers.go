package vector

import "unsafe"

// Strip is the multiple of columns that the kernels of this file work in.
const Strip = 16

// Activate sets rows of dst to the greater of v and slope·v, where v is x·gain + shift.
// The slope 0 makes that a ReLU, and 1 leaves v as it is.
func (k *Kernels) Activate(dst []float32, dstStride int, x []float32, stride, rows int, gain, shift []float32, slope float32) {
	checkRows(dst, rows, len(gain), dstStride)
	checkRows(x, rows, len(gain), stride)
	k.activate(dst, x, gain, shift[:len(gain)], rows, dstStride, stride, slope)
}

// Moments adds each column's distances from its centre to sums, and their squares to squares.
func (k *Kernels) Moments(sums, squares, centre, x []float32, stride, rows int) {
	checkRows(x, rows, len(centre), stride)
	k.moments(sums[:len(centre)], squares[:len(centre)], centre, x, rows, stride)
}

func checkRows(x []float32, rows, width, stride int) {
	require(rows > 0 && width > 0 && width%Strip == 0 && stride >= 0 && (rows-1)*stride+width <= len(x))
}

// PoolSize is how many rows Pool and Sinc take the greatest of.
const PoolSize = 3

// Pool sets each row of dst to the greatest of the next PoolSize rows of x.
func (k *Kernels) Pool(dst, x []float32, width int) {
	require(len(dst) > 0 && width > 0 && width%Strip == 0 && len(dst)%width == 0)
	k.pool(dst, x[:PoolSize*len(dst)], width)
}

// Cells takes one step of an LSTM. gates has the sums of the input, output and forget gates
// and of the candidates, each as many as the cells.
func (k *Kernels) Cells(hidden, cells, gates []float32) {
	require(len(cells) > 0 && len(cells)%Strip == 0)
	k.cells(hidden[:len(cells)], cells, gates[:4*len(cells)])
}

const (
	// SincStride is how many samples lie between two outputs of a filter.
	SincStride = 10
	// SincGroup is how many filters lie together.
	SincGroup = 8
)

// Sinc sets dst, which is [filters][Strip], to the greatest magnitude of each filter's first PoolSize
// outputs, for each of the signals in x, which is [samples][Strip].
//
// The first half of the filters are even about their middle tap, and the rest odd, which halves the work.
// They are [groups][half][SincGroup], where tap half-1 is the middle, at half of its weight.
func (k *Kernels) Sinc(dst, x, filters []float32, half int) {
	require(half > 0 && len(dst) > 0 && len(dst)%(2*SincGroup*Strip) == 0)
	k.sinc(dst, x[:(2*half-1+(PoolSize-1)*SincStride)*Strip], filters[:len(dst)/Strip*half], half)
}

// Bytes views floats as bytes.
func Bytes(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}
