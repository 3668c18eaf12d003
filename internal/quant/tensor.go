// Package quant holds the number formats that checkpoints store weights in.
package quant

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// Type is a tensor's element format.
type Type int

// The element formats.
const (
	F32 Type = iota
	F16
)

// Tensor is a row-major array as a checkpoint stores it. Data is little-endian,
// has no particular alignment, and is often a read-only mapping of the file.
type Tensor struct {
	Type  Type
	Shape []int
	Data  []byte
}

// FromFloat32 returns an F32 tensor that holds a copy of values.
func FromFloat32(values []float32, shape ...int) Tensor {
	data := make([]byte, 0, 4*len(values))
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v))
	}
	return Tensor{Type: F32, Shape: shape, Data: data}
}

// Len returns the number of elements.
func (t Tensor) Len() int {
	n := 1
	for _, size := range t.Shape {
		n *= size
	}
	return n
}

// Float32s returns every element.
func (t Tensor) Float32s() []float32 {
	values := make([]float32, t.Len())
	t.ReadFloat32(values, 0)
	return values
}

// ReadFloat32 fills dst with the elements from index first on.
func (t Tensor) ReadFloat32(dst []float32, first int) {
	for i := range dst {
		if t.Type == F32 {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(t.Data[4*(first+i):]))
		} else {
			dst[i] = FromHalf(binary.LittleEndian.Uint16(t.Data[2*(first+i):]))
		}
	}
}

// ReadHalf fills dst with the elements from index first on, rounded to f16.
func (t Tensor) ReadHalf(dst []uint16, first int) {
	var one [1]float32
	for i := range dst {
		t.ReadFloat32(one[:], first+i)
		dst[i] = ToHalf(one[0])
	}
}

// ToHalf rounds v to the nearest f16, ties to even.
func ToHalf(v float32) uint16 { return float16.Fromfloat32(v).Bits() }

// FromHalf widens an f16.
func FromHalf(bits uint16) float32 { return float16.Frombits(bits).Float32() }
