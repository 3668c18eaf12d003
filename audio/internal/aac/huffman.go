package aac

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/whisper/whisper/audio/internal/bitstream"
)

const (
	shortWordBits = 9
	escape        = 16
)

// book is a Huffman code. A word is held as its index times 32, plus its length.
type book struct {
	// short is looked up by the next shortWordBits, and is 0 for longer words. Those count up from firstLong.
	short     [1 << shortWordBits]uint16
	long      []uint16
	firstLong uint64
	longShift uint
	// In a spectral book, an index stands for width lines.
	width  int
	tuples []tuple
}

type tuple struct {
	lines [4]float32
	// signAt says which of the signs that follow the word is each line's, or is past them all.
	signAt  [4]uint8
	signs   uint8
	escapes [2]bool
}

var books = sync.OnceValue(func() *[12]book {
	all := new([12]book)
	for number, order := range codeOrders {
		b, indices, longest := &all[number], order.indices, len(order.counts)
		b.longShift = uint(64 - longest)
		short := b.short[:0]
		for i, count := range order.counts {
			for length := i + 1; count > 0; count, indices = count-1, indices[1:] {
				if word := []uint16{indices[0]<<5 | uint16(length)}; length <= shortWordBits {
					short = append(short, slices.Repeat(word, 1<<(shortWordBits-length))...)
				} else {
					b.long = append(b.long, slices.Repeat(word, 1<<(longest-length))...)
				}
			}
		}
		b.firstLong = uint64(1<<longest - len(b.long))
		if number > 0 {
			b.makeTuples(number, len(order.indices))
		}
	}
	return all
})

func (b *book) makeTuples(number, count int) {
	// An index has a digit for each line. Books whose digits start from 0 have signs after the word.
	kind := [...]struct{ width, base, least int }{{4, 3, -1}, {4, 3, 0}, {2, 9, -4}, {2, 8, 0}, {2, 13, 0}, {2, 17, 0}}[(number-1)/2]
	b.width, b.tuples = kind.width, make([]tuple, count)
	for index := range b.tuples {
		t, unit := &b.tuples[index], count
		for i := range kind.width {
			unit /= kind.base
			value := index/unit%kind.base + kind.least
			t.lines[i], t.signAt[i] = expand(value), 63
			if kind.least == 0 && value != 0 {
				t.signAt[i] = t.signs
				t.signs++
			}
			if value == escape {
				t.escapes[i] = true
			}
		}
	}
}

// expand undoes the quantizer's power law.
func expand(value int) float32 { return float32(float64(value) * math.Cbrt(math.Abs(float64(value)))) }

var expanded = sync.OnceValue(func() *[8192]float32 {
	table := new([8192]float32)
	for value := range table {
		table[value] = expand(value)
	}
	return table
})

func (b *book) find(next uint64) (index int, length uint) {
	word := b.short[next>>(64-shortWordBits)]
	if word == 0 {
		word = b.long[next>>(b.longShift&63)-b.firstLong]
	}
	return int(word >> 5), uint(word & 31)
}

func (b *book) read(from *bitstream.Reader) int {
	index, length := b.find(from.At(from.Position))
	from.Position += length
	return index
}

// signed flips a value if a bit of signs, counted from the top, is set.
func signed(value float32, signs uint64, at uint8) float32 {
	return math.Float32frombits(math.Float32bits(value) ^ uint32(signs<<(at&63)>>63<<31))
}

// readLines fills a band, and reports whether its values are within the standard's range.
func (b *book) readLines(from *bitstream.Reader, lines []float32, gain float32) bool {
	position := from.Position
	for i := 0; i+1 < len(lines); i += b.width {
		next := from.At(position)
		index, length := b.find(next)
		t, signs := &b.tuples[index], next<<length
		position += length + uint(t.signs)
		first, second := t.lines[0], t.lines[1]
		if b.width == 4 {
			lines[i+2], lines[i+3] = signed(gain*t.lines[2], signs, t.signAt[2]), signed(gain*t.lines[3], signs, t.signAt[3])
		} else if t.escapes != [2]bool{} {
			values := [2]float32{first, second}
			for k, escapes := range t.escapes {
				if !escapes {
					continue
				}
				next = from.At(position)
				ones := uint(bits.LeadingZeros64(^next))
				if ones > 8 {
					return false
				}
				values[k] = expanded()[escape<<ones|next<<(ones+1)>>(60-ones)]
				position += 2*ones + 5
			}
			first, second = values[0], values[1]
		}
		lines[i], lines[i+1] = signed(gain*first, signs, t.signAt[0]), signed(gain*second, signs, t.signAt[1])
	}
	from.Position = position
	return true
}
