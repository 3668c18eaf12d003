package vector

import "encoding/binary"

// sampleStep is how many results the functions of this file make at once.
const sampleStep = 8

// FromInt16 fills dst from 16-bit little-endian samples, scaled to -1..1.
func FromInt16(dst []float32, data []byte) {
	data = data[: 2*len(dst) : len(data)]
	if whole := len(dst) &^ (sampleStep - 1); accelerated && whole > 0 {
		fromInt16Vector(dst[:whole], data)
		dst, data = dst[whole:], data[2*whole:]
	}
	fromInt16Plain(dst, data)
}

func fromInt16Plain(dst []float32, data []byte) {
	for i := range dst {
		dst[i] = float32(int16(binary.LittleEndian.Uint16(data[2*i:]))) / (1 << 15)
	}
}

// FromInt32 sets dst[i] to scale*x[i].
func FromInt32(dst []float32, x []int32, scale float32) {
	x = x[:len(dst):len(x)]
	if whole := len(dst) &^ (sampleStep - 1); accelerated && whole > 0 {
		fromInt32Vector(dst[:whole], x, scale)
		dst, x = dst[whole:], x[whole:]
	}
	fromInt32Plain(dst, x, scale)
}

func fromInt32Plain(dst []float32, x []int32, scale float32) {
	for i := range dst {
		dst[i] = float32(x[i]) * scale
	}
}

// MixPairs sets dst[i] to left*pairs[2i] + right*pairs[2i+1].
func MixPairs(dst, pairs []float32, left, right float32) {
	pairs = pairs[: 2*len(dst) : len(pairs)]
	if whole := len(dst) &^ (sampleStep - 1); accelerated && whole > 0 {
		mixPairsVector(dst[:whole], pairs, left, right)
		dst, pairs = dst[whole:], pairs[2*whole:]
	}
	mixPairsPlain(dst, pairs, left, right)
}

func mixPairsPlain(dst, pairs []float32, left, right float32) {
	for i := range dst {
		dst[i] = left*pairs[2*i] + right*pairs[2*i+1]
	}
}

// Limit sets dst[i] to gain*x[i], held within -1..1. dst may be x.
func Limit(dst, x []float32, gain float32) {
	x = x[:len(dst):len(x)]
	if whole := len(dst) &^ (sampleStep - 1); accelerated && whole > 0 {
		limitVector(dst[:whole], x, gain)
		dst, x = dst[whole:], x[whole:]
	}
	limitPlain(dst, x, gain)
}

func limitPlain(dst, x []float32, gain float32) {
	for i := range dst {
		dst[i] = max(min(gain*x[i], 1), -1)
	}
}

// MultiplyAdd adds a[i]*b[i] to dst[i].
func MultiplyAdd(dst, a, b []float32) {
	a, b = a[:len(dst):len(a)], b[:len(dst):len(b)]
	if whole := len(dst) &^ (sampleStep - 1); accelerated && whole > 0 {
		multiplyAddVector(dst[:whole], a, b)
		dst, a, b = dst[whole:], a[whole:], b[whole:]
	}
	multiplyAddPlain(dst, a, b)
}

func multiplyAddPlain(dst, a, b []float32) {
	for i := range dst {
		dst[i] += a[i] * b[i]
	}
}

// AddEcho adds to dst[i] fade[i] times a symmetric filter over the five values from past[i] on,
// in order of i. past may run into dst, if it starts at least 12 values before it.
func AddEcho(dst, past, fade []float32, centre, near, far float32) {
	past, fade = past[:len(dst)+4:len(past)], fade[:len(dst):len(fade)]
	if whole := len(dst) &^ (sampleStep - 1); accelerated && whole > 0 {
		addEchoVector(dst[:whole], past, fade, centre, near, far)
		dst, past, fade = dst[whole:], past[whole:], fade[whole:]
	}
	addEchoPlain(dst, past, fade, centre, near, far)
}

func addEchoPlain(dst, past, fade []float32, centre, near, far float32) {
	for i := range dst {
		dst[i] += fade[i] * (centre*past[i+2] + near*(past[i+1]+past[i+3]) + far*(past[i]+past[i+4]))
	}
}
