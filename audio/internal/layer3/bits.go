package layer3

import "encoding/binary"

// bitReaderBytes is a power of two with room for the largest frame and the reservoir.
const bitReaderBytes = 2048

// bitReader reads from the top bit of each byte. It holds a copy of the data, with zeros
// after it, so that no read needs a check.
type bitReader struct {
	data     [bitReaderBytes + 8]byte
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
	first := position / 8 % bitReaderBytes
	return binary.BigEndian.Uint64(b.data[first:first+8]) << (position % 8)
}

func (b *bitReader) read(bits int) int {
	word := b.at(b.position)
	b.position += uint(bits)
	return int(word >> (64 - bits))
}

func (b *bitReader) flag() bool { return b.read(1) == 1 }
