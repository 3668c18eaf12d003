// Package wavheader writes the start of a WAV file, for samples that follow as they are.
package wavheader

import (
	"encoding/binary"
	"math"
)

const (
	// Size is where the samples start.
	Size = 44
	// Endless is the length of samples whose end is not known.
	Endless = math.MaxUint32
	// Limit is the least length that the file's own size cannot count.
	Limit = Endless - (Size - 8)
)

// The tags of two encodings.
const (
	Integers = 1
	Floats   = 3
)

// Format describes samples. Width is the bytes of one.
type Format struct {
	Tag                   uint16
	Width, Rate, Channels int
}

// For returns the header for so many bytes of samples.
func (f Format) For(length int64) (header []byte) {
	for _, field := range []any{
		[]byte("RIFF"), uint32(min(Size-8+length, Endless)), []byte("WAVEfmt "), uint32(16), f.Tag, uint16(f.Channels), uint32(f.Rate),
		uint32(f.Rate * f.Channels * f.Width), uint16(f.Channels * f.Width), uint16(8 * f.Width), []byte("data"), uint32(length),
	} {
		header, _ = binary.Append(header, binary.LittleEndian, field) // which cannot fail for numbers
	}
	return header
}
