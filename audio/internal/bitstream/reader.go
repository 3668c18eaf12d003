// Package bitstream reads the packets of MPEG's audio codecs.
package bitstream

import "encoding/binary"

// MaxBytes is a power of two. AAC allows 768 for each channel, and MP3 needs 2048 for a frame and its reservoir.
const MaxBytes = 16384

// Reader reads from the top bit of each byte. It holds a copy of the data, with zeros
// after it, so that no read needs a check.
type Reader struct {
	data [MaxBytes + 8]byte
	size int
	// Position counts bits.
	Position uint
}

// Reset starts on up to MaxBytes of data.
func (r *Reader) Reset(data []byte) {
	size := copy(r.data[:], data)
	clear(r.data[size:max(size, r.size)])
	r.size, r.Position = size, 0
}

// At returns at least 57 bits from a position on, at the top of a word.
func (r *Reader) At(position uint) uint64 {
	first := position / 8 % MaxBytes
	return binary.BigEndian.Uint64(r.data[first:first+8]) << (position % 8)
}

// Read returns the next bits, up to 57.
func (r *Reader) Read(bits int) int {
	word := r.At(r.Position)
	r.Position += uint(bits)
	return int(word >> (64 - bits))
}

// Flag reports whether the next bit is set.
func (r *Reader) Flag() bool { return r.Read(1) == 1 }

// Left is negative once more bits have been read than there are.
func (r *Reader) Left() int { return 8*r.size - int(r.Position) }
