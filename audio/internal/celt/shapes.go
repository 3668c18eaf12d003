package celt

import "math"

const (
	// maxBandLines is the width of the top band in the longest frame.
	maxBandLines = 22 << maxScale
	// fullSpread is the setting at which long blocks without pulses get noise, and not lower lines.
	fullSpread = 3
)

// shapes is the bands' lines at unit energy (RFC 6716, section 4.3.4).
type shapes struct {
	lines [maxFrame]float32
	// folded is the same at unit energy a line, for the higher bands that have no pulses to borrow.
	folded [maxFrame]float32
	// filled has a bit for each of a band's blocks that holds anything.
	filled [bands]uint

	// These are of the band that is being read. left is the frame's eighths of a bit.
	band, left int
	// unheard says that its lines make no difference, so that its symbols are only passed.
	unheard           bool
	borrowed, scratch [maxBandLines]float32
}

func (d *Decoder) readShapes() {
	s, blocks := &d.shapes, 1
	if d.transient {
		blocks <<= d.scale
	}
	total, balance := 8*bit*len(d.coder.data)-d.refillBits, d.spare
	// Bands borrow from below the band lender, which follows them up while they have a bit a line.
	lender, follows := 0, true
	for i := range d.end {
		lines, used, bits := d.band(i), d.coder.used(), 0
		if i > 0 {
			balance -= used
		}
		// The noise of a refill depends on how much noise the upper bands have drawn.
		s.band, s.left, s.unheard = i, total-used-1, i >= heardBands && d.refillBits == 0
		if i < d.coded {
			bits = max(min(16383, s.left+1, d.shapeBits[i]+balance/min(3, d.coded-i)), 0)
		}
		if edges[i] >= width(i) && (follows || lender == 0) {
			lender = i
		}
		p := part{lines: lines, bits: bits, blocks: blocks, scale: d.scale, gain: 1, fill: 1<<blocks - 1}
		if lender > 0 && (d.spread != fullSpread || blocks > 1 || d.resolution[i] < 0) {
			p.source, p.fill = d.lend(lender, i)
		}
		s.filled[i] = d.readBand(p, int(d.resolution[i]))
		if gain, folded := sqrt(float32(len(lines))), s.folded[edges[i]<<d.scale:][:len(lines)]; i+1 < d.end && !s.unheard {
			for k, line := range lines {
				folded[k] = gain * line
			}
		}
		balance, follows = balance+d.shapeBits[i]+used, bits > len(lines)*bit
	}
}

// lend returns the lines that a band may borrow, and which of their blocks hold anything.
func (d *Decoder) lend(lender, band int) (source []float32, filled uint) {
	from := max(edges[lender]-width(band), 0)
	for i := band - 1; i >= 0 && edges[i+1] > from; i-- {
		if edges[i] < from+width(band) {
			filled |= d.shapes.filled[i]
		}
	}
	return d.shapes.folded[from<<d.scale:][:width(band)<<d.scale], filled
}

// readBand reads a band at its own resolution, and returns which of the frame's blocks it fills.
func (d *Decoder) readBand(p part, resolution int) (filled uint) {
	s, lines, blocks := &d.shapes, p.lines, p.blocks
	if len(lines) == 1 {
		if lines[0] = 1; s.left >= bit {
			lines[0], s.left = float32(1-2*d.coder.bits(1)), s.left-bit
		}
		return 1
	}
	if resolution == 0 && blocks == 1 {
		return d.readPart(&p)
	}
	if p.source != nil {
		p.source = append(s.borrowed[:0], p.source...)
	}
	joins, halvings := max(resolution, 0), 0
	for k := range joins {
		haar(p.source, 1<<k)
		either := p.fill | p.fill>>1
		p.fill, p.blocks = either&1|either>>1&2|either>>2&4|either>>3&8, p.blocks/2
	}
	for ; halvings < -resolution && len(lines)/p.blocks%2 == 0; halvings++ {
		haar(p.source, p.blocks)
		p.fill, p.blocks = p.fill|p.fill<<p.blocks, 2*p.blocks
	}
	count := p.blocks
	if count > 1 {
		s.sortByBlock(p.source, count<<joins, blocks == 1, false)
	}
	if filled = d.readPart(&p); count > 1 {
		s.sortByBlock(lines, count<<joins, blocks == 1, true)
	}
	for range halvings {
		count /= 2
		filled |= filled >> count
		haar(lines, count)
	}
	for k := range joins {
		filled = 3 * (filled&1 | filled&2<<1 | filled&4<<2 | filled&8<<3)
		haar(lines, 1<<k)
	}
	return filled & (1<<blocks - 1)
}

// haar turns the values that lie stride apart into their sums and differences.
func haar(lines []float32, stride int) {
	for ; len(lines) >= 2*stride; lines = lines[2*stride:] {
		first, second := lines[:stride], lines[stride:][:stride]
		for i := range first {
			a, b := first[i]*(1/math.Sqrt2), second[i]*(1/math.Sqrt2)
			first[i], second[i] = a+b, a-b
		}
	}
}

// sortByBlock puts interleaved blocks one after another, or back. Those that were made by
// halving a long block go in the order of their sequency.
func (s *shapes) sortByBlock(lines []float32, blocks int, halved, back bool) {
	from, size := append(s.scratch[:0], lines...), len(lines)/blocks
	for block := range blocks {
		at := block * size
		if halved {
			at = sequencies[blocks-2+block] * size
		}
		for k := block; k < len(lines); k, at = k+blocks, at+1 {
			if back {
				lines[k] = from[at]
			} else {
				lines[at] = from[k]
			}
		}
	}
}

// refill puts noise into the short blocks that got nothing, up to the level of the frames before.
func (d *Decoder) refill() {
	for i := range min(d.end, heardBands) {
		lines, blocks := d.band(i), 1<<d.scale
		if d.shapes.filled[i] == 1<<blocks-1 {
			continue
		}
		level := 2 * exp2(-max(d.levels[i]-min(d.earlier[0][i], d.earlier[1][i]), 0))
		if d.scale == maxScale {
			level *= math.Sqrt2
		}
		depth := (1 + d.shapeBits[i]) / len(lines)
		level = min(level, exp2(-float32(depth)/bit)/2) / sqrt(float32(len(lines)))
		for block := range blocks {
			for k := block; k < len(lines) && d.shapes.filled[i]>>block&1 == 0; k += blocks {
				lines[k] = level * d.randomSign()
			}
		}
		normalize(lines, 1)
	}
}

func (d *Decoder) random() uint32 {
	d.seed = 1664525*d.seed + 1013904223
	return d.seed
}

func (d *Decoder) randomSign() float32 { return float32(int32(d.random()>>14&2) - 1) }

func normalize(lines []float32, gain float32) {
	energy := float32(1e-15)
	for _, line := range lines {
		energy += line * line
	}
	scale(lines, gain/sqrt(energy))
}
