package aac

import "encoding/binary"

// maxPacketBytes is a power of two. The standard allows 768 for each channel.
const maxPacketBytes = 16384

// bitReader reads from the top bit of each byte. It holds a copy of the data, with zeros
// after it, so that no read needs a check.
type bitReader struct {
	data     [maxPacketBytes + 8]byte
	size     int
	position uint
}

func (b *bitReader) reset(data []byte) {
	size := copy(b.data[:], data)
	clear(b.data[size:max(size, b.size)])
	b.size, b.position = size, 0
}

// at returns at least 57 bits from a position on, at the top of a word.
func (b *bitReader) at(position uint) uint64 {
	first := position / 8 % maxPacketBytes
	return binary.BigEndian.Uint64(b.data[first:first+8]) << (position % 8)
}

func (b *bitReader) read(bits int) int {
	word := b.at(b.position)
	b.position += uint(bits)
	return int(word >> (64 - bits))
}

func (b *bitReader) flag() bool { return b.read(1) == 1 }

// left is negative once more has been read than there is.
func (b *bitReader) left() int { return 8*b.size - int(b.position) }
