package kernels

import (
	"math"

	"github.com/whisper/whisper/kernels/ptx"
)

// combine joins two values, as ptx.Value.Add and ptx.Value.Max do.
type combine func(ptx.Value, ptx.Operand) ptx.Value

// fold joins values as a balanced tree.
func fold(values []ptx.Value, join combine) ptx.Value {
	if len(values) == 1 {
		return values[0]
	}
	half := len(values) / 2
	return join(fold(values[:half], join), fold(values[half:], join))
}

// acrossLanes joins v over the lanes whose indexes differ in the bits from first up to limit.
func acrossLanes(v ptx.Value, first, limit int, join combine) ptx.Value {
	for mask := first; mask < limit; mask *= 2 {
		v = join(v, v.ShuffleXor(mask))
	}
	return v
}

func each(values []ptx.Value, f func(ptx.Value) ptx.Value) []ptx.Value {
	results := make([]ptx.Value, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

func setAll(registers, values []ptx.Value) {
	for i, v := range values {
		registers[i].Set(v)
	}
}

// packHalves rounds values to f16, two to a word.
func packHalves(values []ptx.Value) []ptx.Value {
	words := make([]ptx.Value, len(values)/2)
	for i := range words {
		words[i] = ptx.PackHalves(values[2*i], values[2*i+1])
	}
	return words
}

func unpackHalves(words []ptx.Value) []ptx.Value {
	var values []ptx.Value
	for _, word := range words {
		low, high := word.Halves()
		values = append(values, low, high)
	}
	return values
}

// magnitude returns the greatest of the values'. A NaN among them must reach the scale, for 8 bits would hide it.
func magnitude(values []ptx.Value) ptx.Value {
	return fold(each(values, ptx.Value.Abs), ptx.Value.MaxOrNaN)
}

// scaleFor returns the scale of a Scaled row with this greatest magnitude, and its inverse.
func (t Type) scaleFor(greatest ptx.Value) (scale, inverse ptx.Value) {
	largest := float64(math.MaxInt8)
	if t == FP8 {
		largest = 448
	}
	scale = greatest.MaxOrNaN(1e-30).Mul(1 / largest)
	return scale, scale.Reciprocal()
}

// packBytes rounds values, times inverse, to int8, four to a word.
func packBytes(values []ptx.Value, inverse ptx.Value) []ptx.Value {
	// Adding 1.5 * 2^23 leaves the rounded integer in the low bits.
	low := each(values, func(v ptx.Value) ptx.Value { return v.MulAdd(inverse, 3<<22).As(ptx.U32) })
	words := make([]ptx.Value, len(values)/4)
	for i := range words {
		b := low[4*i:]
		words[i] = b[0].Permute(b[1], 0x40).Permute(b[2].Permute(b[3], 0x40), 0x5410)
	}
	return words
}

// unpackBytes widens int8 values to F32, by way of 2^23 + 128 + value.
func unpackBytes(words []ptx.Value) []ptx.Value {
	var values []ptx.Value
	for _, word := range words {
		unsigned := word.Xor(0x80808080)
		for i := range 4 {
			values = append(values, unsigned.Permute(0x4b000000, 0x7650+i).As(ptx.F32).Sub(1<<23+128))
		}
	}
	return values
}

// loadFloats reads up to 16 bytes of an F16 or F32 array where the condition holds.
func loadFloats(from ptx.Pointer, t Type, n int, condition ptx.Value) []ptx.Value {
	if t == F16 && n == 1 {
		return []ptx.Value{from.LoadIf(condition, ptx.F16, 1)[0].To(ptx.F32)}
	}
	if t == F16 {
		return unpackHalves(from.LoadIf(condition, ptx.U32, n/2))
	}
	return from.LoadIf(condition, ptx.F32, n)
}

// storeFloats writes up to 16 bytes of an F16 or F32 array where the condition holds.
func storeFloats(to ptx.Pointer, t Type, condition ptx.Value, values []ptx.Value) {
	if t == F16 && len(values) == 1 {
		values = []ptx.Value{values[0].To(ptx.F16)}
	} else if t == F16 {
		values = packHalves(values)
	}
	to.StoreIf(condition, values...)
}

// Activation is a function applied to each element.
type Activation int

// The activations. The zero value is the identity.
const (
	// GELU is the exact (erf) kind.
	GELU Activation = iota + 1
	ReLU
	// SiLU is x / (1 + exp(-x)).
	SiLU
)

func (a Activation) apply(x ptx.Value) ptx.Value {
	switch a {
	case GELU:
		return gelu(x)
	case ReLU:
		return x.MaxOrNaN(0)
	case SiLU:
		return x.Mul(sigmoid(x))
	}
	return x
}

func sigmoid(x ptx.Value) ptx.Value { return x.Mul(-math.Log2E).Exp2().Add(1).Reciprocal() }

// normalTail is a minimax fit of log2 of the normal distribution's upper tail,
// highest power first. It puts gelu within 1e-6 of the truth everywhere.
var normalTail = [...]float64{-0.000487630444, 0.00719439323, -0.0521316863, -0.459620058, -1.15098227, -1.0000051}

// upperTail returns the share of the normal distribution above a size, which is not negative.
func upperTail(size ptx.Value) ptx.Value {
	exponent := size.MulAdd(normalTail[0], normalTail[1])
	for _, coefficient := range normalTail[2:] {
		exponent = exponent.MulAdd(size, coefficient)
	}
	return exponent.Exp2()
}

// gelu returns max(x, 0) - |x| * tail(|x|).
func gelu(x ptx.Value) ptx.Value {
	size := x.Abs()
	return size.Neg().MulAdd(upperTail(size), x.Max(0))
}
