package celt

import "math/bits"

// rangeCoder reads symbols from a frame's start and raw bits from its end (RFC 6716, section 4.1).
// Past either end it reads zeros.
type rangeCoder struct {
	data        []byte
	front, back int // how many bytes each end has given
	last        uint32
	width       uint32
	value       uint32
	// unit is the width of one count in the symbol that is being read.
	unit    uint32
	raw     uint64
	rawBits int
	taken   int // bits from both ends
}

func (r *rangeCoder) reset(data []byte) {
	*r = rangeCoder{data: data, front: 1, last: uint32(data[0]), width: 128, value: 127 - uint32(data[0]>>1), taken: 9}
	r.normalize()
}

func (r *rangeCoder) normalize() {
	for r.width <= 1<<23 {
		both := r.last << 8
		if r.last = 0; r.front < len(r.data) {
			r.last = uint32(r.data[r.front])
		}
		r.value = (r.value<<8 + 255&^((both|r.last)>>1)) & (1<<31 - 1)
		r.front, r.taken, r.width = r.front+1, r.taken+8, r.width<<8
	}
}

// count returns where the next symbol lies among total counts. take must follow.
func (r *rangeCoder) count(total uint32) uint32 {
	r.unit = r.width / total
	return total - min(r.value/r.unit+1, total)
}

// take passes the symbol that has the counts from low up to high.
func (r *rangeCoder) take(low, high, total uint32) {
	above := r.unit * (total - high)
	r.value, r.width = r.value-above, r.width-above
	if low > 0 {
		r.width = r.unit * (high - low)
	}
	r.normalize()
}

// flag reads a symbol that is true once in 2^rarity.
func (r *rangeCoder) flag(rarity int) bool {
	part := r.width >> (rarity & 31)
	set := r.value < part
	if set {
		r.width = part
	} else {
		r.value, r.width = r.value-part, r.width-part
	}
	r.normalize()
	return set
}

// symbol reads by a table of how many of 2^precision counts lie above each symbol.
func (r *rangeCoder) symbol(above []uint8, precision int) (symbol int) {
	unit, high := r.width>>precision, r.width
	for ; r.value < unit*uint32(above[symbol]); symbol++ {
		high = unit * uint32(above[symbol])
	}
	low := unit * uint32(above[symbol])
	r.value, r.width = r.value-low, high-low
	r.normalize()
	return symbol
}

// uniform reads a number below total.
func (r *rangeCoder) uniform(total uint32) uint32 {
	rawBits := max(bits.Len32(total-1)-8, 0) & 31
	coarse := (total-1)>>rawBits + 1
	top := r.count(coarse)
	r.take(top, top+1, coarse)
	return min(top<<rawBits|uint32(r.bits(rawBits)), total-1)
}

// bits reads up to 25 raw bits.
func (r *rangeCoder) bits(count int) int {
	if r.rawBits < count {
		for ; r.rawBits <= 56; r.rawBits += 8 {
			if r.back++; r.back <= len(r.data) {
				r.raw |= uint64(r.data[len(r.data)-r.back]) << (r.rawBits & 63)
			}
		}
	}
	value := r.raw & (1<<(count&63) - 1)
	r.raw, r.rawBits, r.taken = r.raw>>(count&63), r.rawBits-count, r.taken+count
	return int(value)
}

// laplace reads a signed number. Of 2^15 counts, 0 has size, and each step from it decay/2^14 of the last.
func (r *rangeCoder) laplace(size, decay uint32) (value int) {
	const total = 1 << 15
	var low uint32
	if at := r.count(total); at >= size {
		value, low, size = 1, size, (total-32-size)*(total/2-decay)>>15+1
		for ; size > 1 && at >= low+2*size; value++ {
			low, size = low+2*size, (2*size-2)*decay>>15+1
		}
		if size <= 1 {
			steps := (at - low) / 2
			value, low = value+int(steps), low+2*steps
		}
		if at < low+size {
			value = -value
		} else {
			low += size
		}
	}
	r.take(low, min(low+size, total), total)
	return value
}

// left returns how many whole bits of the frame are unread.
func (r *rangeCoder) left() int { return 8*len(r.data) - r.taken + bits.Len32(r.width) }

// eighthRoots are 2^15 times the powers of the eighth root of 2.
var eighthRoots = [8]uint32{35733, 38967, 42495, 46340, 50535, 55109, 60097, 65535}

// used returns how many eighths of a bit have been read.
func (r *rangeCoder) used() int {
	whole := bits.Len32(r.width)
	top := r.width >> ((whole - 16) & 31)
	eighths := top >> 12 & 7
	return bit*(r.taken-whole) - int(eighths+(eighthRoots[eighths]-top)>>31)
}
