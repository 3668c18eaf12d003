package vorbis

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// bitReader reads from the lowest bit of each byte, and gives zeros past the end.
type bitReader struct {
	data     []byte
	position uint
}

// peek returns at least 57 bits.
func (b *bitReader) peek() uint64 {
	rest := b.data[min(b.position/8, uint(len(b.data))):]
	if len(rest) < 8 {
		var last [8]byte
		copy(last[:], rest)
		rest = last[:]
	}
	return binary.LittleEndian.Uint64(rest) >> (b.position % 8)
}

func (b *bitReader) read(width int) int {
	word := b.peek()
	b.position += uint(width)
	return int(word & (1<<width - 1))
}

func (b *bitReader) flag() bool { return b.read(1) == 1 }
func (b *bitReader) over() bool { return b.position > 8*uint(len(b.data)) }

func (b *bitReader) float() float32 {
	mantissa, exponent := float64(b.read(21)), b.read(10)
	return float32(math.Ldexp(mantissa, exponent-788) * float64(1-2*b.read(1)))
}

func widthOf(value int) int { return bits.Len(uint(value)) }

const shortWordBits = 10

// codebook is a Huffman code, whose entries may stand for vectors.
type codebook struct {
	// short has entry*64 + length for each word of up to shortWordBits, by the bits that follow.
	short [1 << shortWordBits]int32
	// tree has the longer words. A branch is the next node, or an entry's complement, or 0 for no word.
	tree    [][2]int32
	width   int
	vectors []float32
}

// parse spends from a budget of values, and reports whether the book is well formed.
func (c *codebook) parse(b *bitReader, budget *int) bool {
	const mark = 0x564342
	marked, width, entries := b.read(24) == mark, b.read(16), b.read(24)
	if !marked || entries > *budget/max(width, 1) {
		return false
	}
	c.width, *budget = width, *budget-entries*max(width, 1)
	lengths := make([]int, entries)
	if ordered := b.flag(); ordered {
		for length, rest := b.read(5)+1, lengths; len(rest) > 0; length++ {
			count := b.read(widthOf(len(rest)))
			if count > len(rest) || length > 32 {
				return false
			}
			for ; count > 0; count, rest = count-1, rest[1:] {
				rest[0] = length
			}
		}
	} else {
		sparse := b.flag()
		for i := range lengths {
			if !sparse || b.flag() {
				lengths[i] = b.read(5) + 1
			}
		}
	}
	return !b.over() && c.assignWords(lengths) && c.readVectors(b, entries)
}

// assignWords gives each entry in turn the lowest word of its length that is still free.
func (c *codebook) assignWords(lengths []int) bool {
	// At most one branch of each length is free. Its first bit is the lowest.
	var free [33]struct {
		word uint32
		is   bool
	}
	free[0].is, c.tree = true, make([][2]int32, 1)
	for entry, length := range lengths {
		if length == 0 {
			continue
		}
		depth := length
		for depth >= 0 && !free[depth].is {
			depth--
		}
		if depth < 0 {
			return false
		}
		word := free[depth].word
		for free[depth].is = false; depth < length; depth++ {
			free[depth+1].word, free[depth+1].is = word|1<<depth, true
		}
		c.add(entry, word, length)
	}
	return true
}

func (c *codebook) add(entry int, word uint32, length int) {
	if length <= shortWordBits {
		for ; word < 1<<shortWordBits; word += 1 << length {
			c.short[word] = int32(entry<<6 | length)
		}
		return
	}
	var node int32
	for ; length > 1; length, word = length-1, word>>1 {
		if c.tree[node][word&1] == 0 {
			c.tree[node][word&1] = int32(len(c.tree))
			c.tree = append(c.tree, [2]int32{})
		}
		node = c.tree[node][word&1]
	}
	c.tree[node][word&1] = ^int32(entry)
}

func (c *codebook) readVectors(b *bitReader, entries int) bool {
	const lattice, list = 1, 2
	kind := b.read(4)
	if kind == 0 || kind > list || c.width == 0 || entries == 0 {
		return kind == 0
	}
	least, step, width, running := b.float(), b.float(), b.read(4)+1, b.flag()
	count := entries * c.width
	if kind == lattice {
		count = int(math.Pow(float64(entries)+0.5, 1/float64(c.width)))
	}
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(b.read(width))*step + least
	}
	c.vectors = make([]float32, 0, entries*c.width)
	for entry := range entries {
		var last float32
		for range c.width {
			index := len(c.vectors)
			if kind == lattice {
				index, entry = entry%count, entry/count
			}
			if c.vectors = append(c.vectors, values[index]+last); running {
				last += values[index]
			}
		}
	}
	return true
}

// read returns the next entry. Bits that are no word end the packet.
func (c *codebook) read(b *bitReader) int {
	next := b.peek()
	if word := c.short[next%(1<<shortWordBits)]; word != 0 {
		b.position += uint(word & 63)
		return int(word >> 6)
	}
	for node := int32(0); ; next >>= 1 {
		b.position++
		if node = c.tree[node][next&1]; node < 0 {
			return int(^node)
		} else if node == 0 {
			b.position = 8*uint(len(b.data)) + 1
			return 0
		}
	}
}
