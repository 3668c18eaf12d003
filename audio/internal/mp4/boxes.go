package mp4

import (
	"encoding/binary"
	"iter"
)

// box is the body of a box, or what is left of it.
type box []byte

// children yields the boxes in a box, up to the first that is malformed.
func (b box) children() iter.Seq2[string, box] {
	return func(yield func(string, box) bool) {
		for rest := b; len(rest) >= 8; {
			name, header, size := parseHeader(rest)
			if size == 0 {
				size = int64(len(rest))
			}
			if size < header || size > int64(len(rest)) || !yield(name, rest[header:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// parseHeader gives a size of 0 for a box that runs to the end. A size below the header's is malformed.
func parseHeader(head box) (name string, header, size int64) {
	name, header, size = string(head[4:8]), 8, head.number(0, 4)
	if size == 1 && len(head) >= 16 {
		header, size = 16, head.number(8, 8)
	}
	return name, header, size
}

// find returns the first box down a path of names, or nil.
func (b box) find(path ...string) box {
	if len(path) == 0 {
		return b
	}
	for name, child := range b.children() {
		if name == path[0] {
			return child.find(path[1:]...)
		}
	}
	return nil
}

func (b box) from(offset int) box { return b[min(offset, len(b)):] }

// number reads up to 8 bytes, of which only all 8 have a sign. Past the end it is 0.
func (b box) number(offset, width int) int64 {
	var word [8]byte
	if offset+width <= len(b) {
		copy(word[8-width:], b[offset:])
	}
	return int64(binary.BigEndian.Uint64(word[:]))
}

// timeWidth is the size of the times in a box that starts with its version.
func (b box) timeWidth() int { return 4 + 4*int(b.number(0, 1)&1) }

// afterDates is the field that follows the times of creation and change in mvhd, tkhd and mdhd.
func (b box) afterDates() int64 { return b.number(4+2*b.timeWidth(), 4) }

// rows returns a table that follows a version and a count, cut to the rows that are there.
func (b box) rows(width int) box {
	table := b.from(8)
	return table[:int(min(b.number(4, 4), int64(len(table)/width)))*width]
}

// optional reads fields that are there only if a flag is set.
type optional struct {
	rest  box
	flags int64
	short bool // the box has ended too soon
}

func (o *optional) field(flag int64, width int, otherwise int64) int64 {
	if o.flags&flag == 0 {
		return otherwise
	}
	value := o.rest.number(0, width)
	o.short, o.rest = o.short || len(o.rest) < width, o.rest.from(width)
	return value
}
