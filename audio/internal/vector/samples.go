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
