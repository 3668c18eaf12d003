package layer3

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/whisper/whisper/audio/internal/bitstream"
)

const (
	firstQuadTable = 32
	// lookupBits is how many bits one look into a table takes.
	lookupBits = 8
	// escape is the value that further bits may add to.
	escape, largestValue = 15, escape + 1<<13 - 1
)

// code is a symbol, or with a length of 0 the index of the lookup for the bits that follow.
type code struct {
	symbol, length uint8
	// signs is how many of the symbol's values are not 0.
	signs uint8
	_     uint8
}

type huffmanTable struct {
	lookups    [][1 << lookupBits]code
	escapeBits uint
}

type huffmanTables struct {
	// byNumber has no lookups for a table that stands for zeros.
	byNumber [firstQuadTable + 2]huffmanTable
	// magnitudes are the bits of each value to the power of 4/3, as a float32.
	magnitudes [largestValue + 1]uint32
}

var huffman = sync.OnceValue(func() *huffmanTables {
	all := new(huffmanTables)
	for number, book := range codeBooks {
		all.byNumber[number].lookups = newLookups(book, number >= firstQuadTable)
	}
	for i, bits := range escapeBits {
		all.byNumber[16+i] = huffmanTable{all.byNumber[16+i/8*8].lookups, bits}
	}
	for value := range all.magnitudes {
		all.magnitudes[value] = math.Float32bits(float32(float64(value) * math.Cbrt(float64(value))))
	}
	return all
})

func newLookups(book string, quads bool) [][1 << lookupBits]code {
	lookups := [][1 << lookupBits]code{{}}
	var next uint32 // the next code, at the top of the word
	for entry := range strings.FieldsSeq(book) {
		symbol, _ := strconv.ParseUint(entry[:2], 16, 8) // the tests cover every entry
		length, _ := strconv.ParseUint(entry[2:], 36, 8)
		signs := min(symbol>>4, 1) + min(symbol&15, 1)
		if quads {
			signs = symbol>>3 + symbol>>2&1 + symbol>>1&1 + symbol&1
		}
		at, rest, left := uint8(0), next, length
		for ; left > lookupBits; rest, left = rest<<lookupBits, left-lookupBits {
			if lookups[at][rest>>24].symbol == 0 {
				lookups[at][rest>>24].symbol = uint8(len(lookups))
				lookups = append(lookups, [1 << lookupBits]code{})
			}
			at = lookups[at][rest>>24].symbol
		}
		copy(lookups[at][rest>>24:], slices.Repeat([]code{{symbol: uint8(symbol), length: uint8(length), signs: uint8(signs)}}, 1<<(lookupBits-left)))
		next += 1 << (32 - length)
	}
	return lookups
}

// readLines fills the spectrum with the values that lie wholly before a position, unscaled. It may
// stop after the wanted ones.
func (c *channel) readLines(b *bitstream.Reader, end uint, wanted int) {
	tables := huffman()
	clear(c.spectrum[:])
	c.used = 0
	for region, last := range c.regionEnds {
		last = min(last, wanted)
		if table := &tables.byNumber[c.tables[region]]; table.lookups != nil {
			tables.readPairs(c.spectrum[c.used:last], b, table, end)
		}
		c.used = last
	}
	lookup := &tables.byNumber[c.quadTable].lookups[0]
	for position := b.Position; c.used < wanted && position < end; c.used += 4 {
		word := b.At(position)
		found := lookup[word>>(64-lookupBits)]
		if position += uint(found.length + found.signs); position > end {
			break
		}
		word <<= found.length % 64
		const one = 0x3f800000
		for i, quad := 0, c.spectrum[c.used:c.used+4]; i < 4; i++ {
			present := uint32(found.symbol) >> (3 - i) & 1
			quad[i] = math.Float32frombits(-present & (one | signOf(word)))
			word <<= present
		}
	}
	c.used = min(c.used, lines)
}

func (h *huffmanTables) readPairs(dst []float32, b *bitstream.Reader, table *huffmanTable, end uint) {
	position, first := b.Position, &table.lookups[0]
	for i := 1; i < len(dst); i += 2 {
		word := b.At(position)
		found := first[word>>(64-lookupBits)]
		for rest := word << lookupBits; found.length == 0; rest <<= lookupBits {
			found = table.lookups[found.symbol][rest>>(64-lookupBits)]
		}
		position += uint(found.length + found.signs)
		word <<= found.length % 64
		x, y := uint(found.symbol>>4), uint(found.symbol&15)
		if x == escape {
			x, word, position = x+uint(word>>(64-table.escapeBits)), word<<table.escapeBits, position+table.escapeBits
		}
		xBits := h.magnitudes[x] | signOf(word)
		word <<= min(x, 1)
		if y == escape {
			y, word, position = y+uint(word>>(64-table.escapeBits)), word<<table.escapeBits, position+table.escapeBits
		}
		if position > end {
			break
		}
		// A 0 has no sign, and takes the next bit for one without harm.
		dst[i-1], dst[i] = math.Float32frombits(xBits), math.Float32frombits(h.magnitudes[y]|signOf(word))
	}
	b.Position = position
}

// signOf returns a word's top bit as the sign of a float32.
func signOf(word uint64) uint32 { return uint32(word>>32) & (1 << 31) }
