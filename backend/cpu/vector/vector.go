// Package vector holds the CPU device's kernels: a set in assembly for each
// instruction set, and a plain Go twin of each kernel that defines what it does.
//
// The assembly is written by tools/vectorgen. It checks no bounds, so every
// method here checks them first.
package vector

//go:generate go run -C ../../../tools/vectorgen . ../../backend/cpu/vector

import (
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/whisper/whisper/backend"
)

// Step is the multiple of elements that the assembly works in.
const Step = 64

// Kernels are the routines of one instruction set.
type Kernels struct {
	// Name is that of the instruction set.
	Name string
	// Floats multiplies in f32, and Bytes in 8 bits.
	Floats, Bytes *Format
	// CoarseBytes is Bytes or, where that is faster, a format with smaller weights.
	CoarseBytes *Format
	// RectifiedBytes is Bytes or, where that is faster, a format that is only accurate for rows
	// with many small values and none far below 0, as a ReLU leaves them.
	RectifiedBytes *Format

	elementwise
}

// elementwise are the kernels that work along one row. Their twins are in plain.go.
type elementwise struct {
	norm      func(dst, x, gain, shift []float32)
	gelu      func(x []float32, rows, stride int)
	add       func(dst, x []float32)
	affine    func(dst, x []float32, scale, offset float32)
	maximum   func(x []float32) float32
	exp       func(dst, x []float32, peak float32) float32
	transpose func(dst, x []float32, rows, cols int)
	rotate    func(dst, x []float32)
	softmax   func(dst []byte, x []float32, stride int) float32
	dotRows   func(dst, query, table []float32, starts []int)
	mixRows   func(dst, weights, table []float32, starts []int)

	// These have their twins in plain_layers.go.
	activate func(dst, x, gain, shift []float32, rows, dstStride, stride int, slope float32)
	moments  func(sums, squares, centre, x []float32, rows, stride int)
	pool     func(dst, x []float32, width int)
	cells    func(hidden, cells, gates []float32)
	sinc     func(dst, x, filters []float32, half int)

	// These have their twins in conformer.go.
	gate   func(dst, x, gates []float32, rows, dstStride, stride int)
	filter func(dst, x, weights []float32, rows, dstStride, stride, gap int)
}

// Available returns the kernels that this processor runs, fastest first.
func Available() []*Kernels { return append(native(), plainKernels()) }

// Select returns the named kernels, or the fastest for "".
func Select(name string) (*Kernels, error) {
	var names []string
	for _, kernels := range Available() {
		if name == "" || name == kernels.Name {
			return kernels, nil
		}
		names = append(names, kernels.Name)
	}
	return nil, fmt.Errorf("this processor cannot run the kernels %q: it has %s", name, strings.Join(names, ", "))
}

// Norm writes the layer norm of x, whose length is a multiple of Step.
func (k *Kernels) Norm(dst, x, gain, shift []float32) {
	n := len(x)
	require(n > 0 && n%Step == 0)
	k.norm(dst[:n], x, gain[:n], shift[:n])
}

// GELU applies the exact GELU to the first Step elements of rows that lie stride apart.
func (k *Kernels) GELU(x []float32, rows, stride int) {
	require(rows > 0 && stride >= Step && (rows-1)*stride+Step <= len(x))
	k.gelu(x, rows, stride)
}

// Add adds x, whose length is a multiple of Step, to dst.
func (k *Kernels) Add(dst, x []float32) {
	require(len(x) > 0 && len(x)%Step == 0)
	k.add(dst[:len(x)], x)
}

// Affine writes x·scale + offset.
func (k *Kernels) Affine(dst, x []float32, scale, offset float32) {
	whole := len(x) &^ (Step - 1)
	if whole > 0 {
		k.affine(dst[:whole], x[:whole], scale, offset)
	}
	plainAffine(dst[whole:], x[whole:], scale, offset)
}

// Max returns the greatest of x, or -Inf if it is empty.
func (k *Kernels) Max(x []float32) float32 {
	whole := len(x) &^ (Step - 1)
	peak := plainMaximum(x[whole:])
	if whole > 0 {
		peak = max(peak, k.maximum(x[:whole]))
	}
	return peak
}

// Exp writes exp(x - peak) and returns its sum. No element of x is above peak.
// Results below 1e-26 may be raised to that, which keeps denormals out of products.
func (k *Kernels) Exp(dst, x []float32, peak float32) (sum float32) {
	whole := len(x) &^ (Step - 1)
	if whole > 0 {
		sum = k.exp(dst[:whole], x[:whole], peak)
	}
	if whole < len(x) {
		sum += plainExp(dst[whole:], x[whole:], peak)
	}
	return sum
}

// Hadamard multiplies each Step of x by a Hadamard matrix, which spreads an outlier
// over its neighbours. Doing it twice multiplies by Step, and so does doing it to both
// sides of a dot product.
func (k *Kernels) Hadamard(dst, x []float32) {
	require(len(x) > 0 && len(x)%Step == 0)
	k.rotate(dst[:len(x)], x)
}

// Transpose turns x, which is [rows][cols], into [cols][rows]. Both are multiples of 16.
func (k *Kernels) Transpose(dst, x []float32, rows, cols int) {
	require(rows > 0 && cols > 0 && rows%16 == 0 && cols%16 == 0)
	k.transpose(dst[:rows*cols], x[:rows*cols], rows, cols)
}

// SoftmaxBlock is how many scores Softmax turns into one row.
const SoftmaxBlock = 256

// Softmax encodes each block of scores as a row of weights, stride bytes after the
// one before. Divided by the total that it returns, the weights are the softmax.
func (k *Kernels) Softmax(f *Format, dst []byte, stride int, scores []float32) (total float32) {
	blocks, size := len(scores)/SoftmaxBlock, f.RowSize(SoftmaxBlock)
	require(blocks > 0 && len(scores)%SoftmaxBlock == 0 && stride >= size && (blocks-1)*stride+size <= len(dst))
	if f.Span > 0 {
		return k.softmax(dst, scores, stride)
	}
	peak := k.maximum(scores)
	for block := range blocks {
		total += k.exp(Floats(dst[block*stride:]), scores[block*SoftmaxBlock:][:SoftmaxBlock], peak)
	}
	return total
}

// DotRows sets dst[i] to the product of a head's query and the head at table[starts[i]:].
func (k *Kernels) DotRows(dst, query, table []float32, starts []int) {
	checkStarts(table, starts)
	k.dotRows(dst[:len(starts)], query[:backend.HeadSize], table, starts)
}

// MixRows sets a head to the sum of the heads at table[starts[i]:], each times weights[i].
func (k *Kernels) MixRows(dst, weights, table []float32, starts []int) {
	checkStarts(table, starts)
	k.mixRows(dst[:backend.HeadSize], weights[:len(starts)], table, starts)
}

func checkStarts(table []float32, starts []int) {
	require(len(starts) > 0)
	for _, start := range starts {
		require(start >= 0 && start+backend.HeadSize <= len(table))
	}
}

// require stops a call that would take a kernel outside its buffers.
func require(fits bool) {
	if !fits {
		panic("vector: an operand does not fit the kernel")
	}
}

// Floats views bytes, which are aligned to 4, as floats.
func Floats(data []byte) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/4)
}

var negativeInfinity = float32(math.Inf(-1))
