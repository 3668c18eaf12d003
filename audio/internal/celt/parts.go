package celt

import (
	"math"
	"math/bits"
)

// part is a band, or a half of a part that has too many bits for one vector of pulses.
type part struct {
	// source, if set, is what it borrows if it gets no pulses.
	lines, source       []float32
	bits, blocks, scale int
	gain                float32
	// fill has a bit for each block that is not to stay empty.
	fill uint
}

// rightAngle is the angle at which the second half of a part has all of its energy.
const rightAngle = 1 << 14

// readPart returns which of the part's blocks hold anything.
func (d *Decoder) readPart(p *part) (filled uint) {
	s, book := &d.shapes, d.books[len(p.lines)]
	if p.scale >= 0 && p.bits > book.mostBits && len(p.lines) > 2 {
		return d.readHalves(p)
	}
	size := int(book.sizeFor[min(p.bits, len(book.sizeFor)-1)])
	for size > 0 && book.cost[size] > s.left {
		size--
	}
	s.left -= book.cost[size]
	all := uint(1)<<p.blocks - 1
	switch {
	case size > 0:
		return d.readPulses(p, pulsesOf(size))
	case p.fill&all == 0 || s.unheard:
		clear(p.lines)
		return 0
	case p.source == nil:
		for i := range p.lines {
			p.lines[i] = float32(int32(d.random()) >> 20)
		}
		filled = all
	default:
		for i := range p.lines {
			p.lines[i] = p.source[i] + d.randomSign()/256
		}
		filled = p.fill & all
	}
	normalize(p.lines, p.gain)
	return filled
}

// readHalves reads how a part's energy is shared between its halves, and then each of them, the
// richer one first. It uses up p.
func (d *Decoder) readHalves(p *part) (filled uint) {
	s, n, blocks := &d.shapes, len(p.lines)/2, p.blocks
	if blocks == 1 {
		p.fill = p.fill&1 | p.fill<<1
	}
	p.scale, p.blocks = p.scale-1, (blocks+1)/2
	used := d.coder.used()
	angle := d.readAngle(n, p.bits, p.scale, blocks > 1)
	used = d.coder.used() - used
	budget := p.bits - used
	s.left -= used

	first, second := p, &part{lines: p.lines[n:], blocks: p.blocks, scale: p.scale, fill: p.fill >> p.blocks}
	if first.lines = p.lines[:n]; p.source != nil {
		second.source = p.source[n:]
	}
	var cos, sin, lead int // lead is how many more bits the second half gets
	switch angle {
	case 0:
		cos, lead, second.fill = math.MaxInt16, -rightAngle, 0
	case rightAngle:
		sin, lead, first.fill = math.MaxInt16, rightAngle, 0
	default:
		cos, sin = exactCos(angle), exactCos(rightAngle-angle)
		lead = product((n-1)<<7, exactLog2(sin)-exactLog2(cos))
		if blocks > 1 && angle > rightAngle/2 {
			lead -= lead >> (4 - p.scale)
		} else if blocks > 1 {
			lead = min(lead+n*bit>>(5-p.scale), 0)
		}
	}
	first.gain, second.gain = p.gain*float32(cos)/(1<<15), p.gain*float32(sin)/(1<<15)
	first.bits = max(min(budget, (budget-lead)/2), 0)
	second.bits = budget - first.bits

	shifts, empty := [2]int{0, blocks / 2}, 0
	if first.bits < second.bits {
		first, second, shifts, empty = second, first, [2]int{blocks / 2, 0}, rightAngle
	}
	unspent := first.bits - s.left
	filled = d.readPart(first) << shifts[0]
	if unspent += s.left; unspent > 3*bit && angle != empty {
		second.bits += unspent - 3*bit
	}
	second.bits = max(second.bits, 0)
	return filled | d.readPart(second)<<shifts[1]
}

// readAngle reads the angle between two halves of n lines. Unless it is uniform, those near the middle are likelier.
func (d *Decoder) readAngle(n, budget, scale int, uniform bool) int {
	r, logLines := &d.coder, logWidths[d.shapes.band]+scale*bit
	precision := min(int(int32(budget+(2*n-1)*(logLines>>1-4))/int32(2*n-1)), budget-logLines-4*bit, 8*bit)
	if precision < bit/2 {
		return 0
	}
	steps := (angleSteps[precision&7]>>(14-precision>>3) + 1) &^ 1
	if uniform {
		return int(r.uniform(steps+1) * rightAngle / steps)
	}
	triangle := func(count uint32) uint32 { return (uint32(math.Sqrt(float64(8*count+1))) - 1) / 2 }
	half := steps / 2
	total := (half + 1) * (half + 1)
	at := r.count(total)
	if at < half*(half+1)/2 {
		step := triangle(at)
		r.take(step*(step+1)/2, (step+1)*(step+2)/2, total)
		return int(step * rightAngle / steps)
	}
	back := triangle(total - 1 - at)
	r.take(total-(back+1)*(back+2)/2, total-back*(back+1)/2, total)
	return int((steps - back) * rightAngle / steps)
}

// product multiplies two fractions of 2^15.
func product(a, b int) int { return (a*b + 1<<14) >> 15 }

// exactCos is the cosine in fractions of 2^15. The sharing of bits depends on every digit of it.
func exactCos(angle int) int {
	square := (angle*angle + 1<<12) >> 13
	return 1<<15 - square + product(square, -7651+product(square, 8277+product(-626, square)))
}

// exactLog2 is the logarithm in fractions of 2^11, but for a constant.
func exactLog2(x int) int {
	whole := bits.Len(uint(x))
	x <<= 15 - whole
	return whole<<11 + product(x, product(x, -2597)+7932)
}
