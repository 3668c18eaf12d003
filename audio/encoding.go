package audio

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/whisper/whisper/audio/internal/vector"
)

type sampleKind int

const (
	integerSamples sampleKind = iota // signed, except in one byte without signedByte
	floatSamples
	aLawSamples
	muLawSamples
)

// encoding says how uncompressed samples are stored.
type encoding struct {
	kind      sampleKind
	bytes     int
	bigEndian bool
	// unusedHighBits is not 0 for integers that sit at the low end of their bytes.
	unusedHighBits int
	signedByte     bool
}

var rawEncodings = map[string]encoding{
	"s16le": {kind: integerSamples, bytes: 2},
	"f32le": {kind: floatSamples, bytes: 4},
}

func (e encoding) supported() bool {
	switch e.kind {
	case integerSamples:
		return e.bytes >= 1 && e.bytes <= 8
	case floatSamples:
		return e.bytes == 4 || e.bytes == 8
	default:
		return e.bytes == 1
	}
}

// decode fills dst from data, which it may change.
func (e encoding) decode(dst []float32, data []byte) error {
	if e.bigEndian {
		for sample := range slices.Chunk(data, e.bytes) {
			slices.Reverse(sample)
		}
	}
	switch {
	case e.kind == aLawSamples:
		expand(dst, data, aLaw)
	case e.kind == muLawSamples:
		expand(dst, data, muLaw)
	case e.kind == floatSamples:
		decodeFloats(dst, data, e.bytes)
	case e.signedByte:
		expand(dst, data, func(sample byte) int { return int(int8(sample)) << 8 })
	case e.bytes == 2:
		vector.FromInt16(dst, data)
	case e.bytes == 1 || e.bytes == 4 && e.unusedHighBits == 0:
		return decodeWithLibrary(dst, data, e.bytes)
	default:
		decodeWideIntegers(dst, data, e.bytes, e.unusedHighBits)
	}
	return nil
}

// decodeWideIntegers reads the top three bytes of each sample, which is all that a
// float32 holds.
func decodeWideIntegers(dst []float32, data []byte, width, unusedHighBits int) {
	top := width - unusedHighBits/8 - 3
	for i := range dst {
		at := i*width + top
		dst[i] = float32(int32(int8(data[at+2]))<<16|int32(data[at+1])<<8|int32(data[at])) / (1 << 23)
	}
}

func decodeFloats(dst []float32, data []byte, width int) {
	for i := range dst {
		if width == 4 {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
		} else {
			dst[i] = float32(math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:])))
		}
	}
}

// limitFloats silences samples that are not numbers, or so large that their power
// would overflow. It reports whether any sample is too large to be sound; recorders do
// go somewhat over full scale.
func limitFloats(samples []float32) (wild bool) {
	const plausible, limit = 1000, 1 << 16
	if vector.Dot(samples, samples) <= plausible*plausible {
		return false
	}
	for i, sample := range samples {
		if sample >= -plausible && sample <= plausible {
			continue
		}
		if wild = true; !(sample >= -limit && sample <= limit) {
			samples[i] = 0
		}
	}
	return wild
}

func expand(dst []float32, data []byte, law func(byte) int) {
	for i := range dst {
		dst[i] = float32(law(data[i])) / (1 << 15)
	}
}

// aLaw and muLaw expand a G.711 code, which is a sign, three bits of exponent and four
// of mantissa, to 16 bits.
func aLaw(code byte) int {
	code ^= 0x55
	size := int(code&15)<<4 + 8
	if exponent := code >> 4 & 7; exponent > 0 {
		size = (size + 256) << (exponent - 1)
	}
	return size * (int(code>>7)*2 - 1)
}

func muLaw(code byte) int {
	const bias = 132
	code = ^code
	size := (int(code&15)<<3+bias)<<(code>>4&7) - bias
	return size * (1 - int(code>>7)*2)
}
