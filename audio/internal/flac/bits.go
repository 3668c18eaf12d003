package flac

import (
	"encoding/binary"
	"math/bits"
)

// padding is how many bytes of ones follow a frame, so that reads need no check and a run of zeros ends.
const padding = 16

// bitReader reads from the top bit of each byte.
type bitReader struct {
	data     []byte
	position uint
}

func (b *bitReader) reset(data []byte) {
	b.data, b.position = append(b.data[:0], data...), 0
	for range padding {
		b.data = append(b.data, 0xff)
	}
}

// overrun reports whether more has been read than there is.
func (b *bitReader) overrun() bool { return b.position > 8*uint(len(b.data)-padding) }

// peek returns at least 57 bits, at the top of a word.
func (b *bitReader) peek() uint64 {
	return binary.BigEndian.Uint64(b.data[min(b.position/8, uint(len(b.data)-8)):]) << (b.position % 8)
}

func (b *bitReader) read(count uint) uint {
	word := b.peek()
	b.position += count
	return uint(word >> (64 - count))
}

func (b *bitReader) signed(count uint) int64 {
	word := b.peek()
	if b.position += count; count == 0 {
		return 0
	}
	return int64(word) >> (64 - count)
}

// unary counts the zeros before a one.
func (b *bitReader) unary() (zeros uint) {
	const sure = 56
	for {
		more := uint(bits.LeadingZeros64(b.peek()))
		if more < sure {
			b.position += more + 1
			return zeros + more
		}
		zeros, b.position = zeros+sure, b.position+sure
	}
}

// rice reads numbers whose high part is in unary, and whose low part has so many bits.
func rice[T sample](b *bitReader, dst []T, low uint) {
	for len(dst) > 0 {
		if dst = dst[shortRice(b, dst, low):]; len(dst) > 0 {
			dst[0] = T(unfold(uint32(b.unary()<<low | b.read(low))))
			dst = dst[1:]
		}
	}
}

// shortRice is rice as long as each number fits a word, and returns how many it has read. It
// takes two from a word where it can, since each word's place waits for the numbers before it.
func shortRice[T sample](b *bitReader, dst []T, low uint) (i int) {
	data, position := b.data, b.position
	for ; i+1 < len(dst) && position/8+8 <= uint(len(data)); i += 2 {
		word := binary.BigEndian.Uint64(data[position/8:position/8+8]) << (position % 8)
		// Each is the place of a number's last bit, from the word's lowest.
		first := uint(bits.Len64(word|1)) - 1 - low
		rest := word & (1<<(first&63) - 1)
		second := uint(bits.Len64(rest|1)) - 1 - low
		if int(first|(second-7)) < 0 {
			break
		}
		// Each number is shifted down with the one that ends its zeros, which counts as one of them.
		dst[i] = T(unfold(uint32((62-low-first)<<(low&31)) + uint32(word>>(first&63))))
		dst[i+1] = T(unfold(uint32((first-2-low-second)<<(low&31)) + uint32(rest>>(second&63))))
		position += 64 - second
	}
	b.position = position
	return i
}

// unfold takes 0, 1, 2, 3 to 0, -1, 1, -2.
func unfold(folded uint32) int32 { return int32(folded>>1) ^ -int32(folded&1) }
