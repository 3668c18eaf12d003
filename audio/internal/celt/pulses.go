package celt

import "math"

const (
	// A vector's size stands for its number of pulses.
	maxSize, maxPulses = 40, 128
	// lookBehind is how many counts are compared at once.
	lookBehind = 4
)

func pulsesOf(size int) int {
	if size < 8 {
		return size
	}
	return (8 + size&7) << (size>>3 - 1)
}

// codebook has the vectors of one length whose values' magnitudes add up to a number of pulses.
type codebook struct {
	// below[lookBehind+k] counts the vectors of k pulses that start above 0. Those that start at
	// 0 or above are as many as the next entry says. Counts stop at the largest that fits.
	below [lookBehind + maxPulses + 2]uint32
	// cost is each size's eighths of a bit, and sizeFor the size that comes nearest to a budget.
	cost    [maxSize + 1]int
	sizeFor [33 * bit]uint8
	// mostBits is the budget above which a part is halved.
	mostBits int
}

func newCodebooks() (books [maxBandLines + 1]*codebook) {
	books[0] = new(codebook)
	books[0].below[lookBehind] = 1
	for n := 1; n < len(books); n++ {
		b, shorter := new(codebook), &books[n-1].below
		for k := lookBehind + 1; k < len(b.below); k++ {
			b.below[k] = uint32(min(uint64(shorter[k])+uint64(shorter[k-1])+uint64(b.below[k-1]), math.MaxUint32))
		}
		sizes := 0
		for ; sizes < maxSize && b.count(pulsesOf(sizes+1)) <= math.MaxUint32; sizes++ {
			b.cost[sizes+1] = int(math.Ceil(bit * math.Log2(float64(b.count(pulsesOf(sizes+1))))))
		}
		if n == 11 {
			b.cost[9]++ // the format's logarithm is coarser, and only here does that show
		}
		b.mostBits = b.cost[sizes] + 11
		above := 1
		for budget := range b.sizeFor {
			for above < sizes && b.cost[above] < budget {
				above++
			}
			if b.sizeFor[budget] = uint8(above); budget-b.cost[above-1] <= b.cost[above]-budget {
				b.sizeFor[budget]--
			}
		}
		books[n] = b
	}
	return books
}

func (b *codebook) count(pulses int) uint64 {
	return uint64(b.below[lookBehind+pulses]) + uint64(b.below[lookBehind+pulses+1])
}

// readPulses reads a part as one vector, and returns which of its blocks have a pulse.
func (d *Decoder) readPulses(p *part, pulses int) (filled uint) {
	lines := p.lines
	index := d.coder.uniform(uint32(d.books[len(lines)].count(pulses)))
	if d.shapes.unheard {
		return 0
	}
	energy := d.unrank(lines, pulses, int64(index))
	if filled = 1; p.blocks > 1 {
		filled = filledBlocks(lines, p.blocks)
	}
	scale(lines, p.gain/sqrt(float32(energy)))
	if 2*pulses < len(lines) && d.spread > 0 {
		spread(lines, p.blocks, float32(len(lines))/float32(len(lines)+(20-5*d.spread)*pulses))
	}
	return filled
}

// unrank sets lines to the vector with an index, and returns its energy. No processor can predict
// the values, so it branches only on large ones.
func (t *tables) unrank(lines []float32, pulses int, index int64) (energy int64) {
	last, left := len(lines)-1, int64(pulses)
	for i := range lines[:last] {
		if left == 0 {
			clear(lines[i:])
			return energy
		}
		below, before := &t.books[len(lines)-i].below, left
		near := (*[lookBehind + 2]uint32)(below[left:])
		positives := int64(near[lookBehind+1])
		negative := ^((index - positives) >> 63)
		index -= positives & negative
		for index < int64(near[0]) {
			left -= lookBehind
			near = (*[lookBehind + 2]uint32)(below[left:])
		}
		fewer := ((index-int64(near[4]))>>63 + (index-int64(near[3]))>>63) + ((index-int64(near[2]))>>63 + (index-int64(near[1]))>>63)
		left += fewer
		index -= int64(below[lookBehind+left])
		value := before - left
		lines[i], energy = float32((value^negative)-negative), energy+value*value
	}
	lines[last] = float32(left * (1 - 2*index))
	return energy + left*left
}

func filledBlocks(lines []float32, blocks int) (filled uint) {
	size := len(lines) / blocks
	for block := range blocks {
		var held uint32
		for _, line := range lines[block*size:][:size] {
			held |= math.Float32bits(line)
		}
		filled |= uint(min(held, 1)) << block
	}
	return filled
}

// spread smears few pulses over their neighbours, by rotations that grow with sparseness.
func spread(lines []float32, blocks int, sparseness float32) {
	// The angle is at most π/4, where these series are exact to a float32.
	x := math.Pi / 4 * sparseness * sparseness
	xx := x * x
	cos := 1 + xx*(-1.0/2+xx*(1.0/24+xx*(-1.0/720+xx*(1.0/40320))))
	sin := x * (1 + xx*(-1.0/6+xx*(1.0/120+xx*(-1.0/5040+xx*(1.0/362880)))))
	far := 0
	if len(lines) >= 8*blocks {
		for far = 1; (far*far+far)*blocks+blocks/4 < len(lines); {
			far++
		}
	}
	size := len(lines) / blocks
	for block := range blocks {
		lines := lines[block*size:][:size]
		if far > 0 {
			rotate(lines, far, sin, cos)
		}
		rotateNeighbours(lines, cos, sin)
	}
}

// rotate turns each pair of lines that lie stride apart, upwards and then downwards.
func rotate(lines []float32, stride int, cos, sin float32) {
	high := lines[stride:]
	low := lines[:len(high)]
	for i := range high {
		a, b := low[i], high[i]
		low[i], high[i] = cos*a-sin*b, cos*b+sin*a
	}
	for i := len(high) - stride - 1; i >= 0; i-- {
		a, b := low[i], high[i]
		low[i], high[i] = cos*a-sin*b, cos*b+sin*a
	}
}

// rotateNeighbours is rotate with a stride of 1. The line that two pairs share stays in a register.
func rotateNeighbours(lines []float32, cos, sin float32) {
	if len(lines) < 2 {
		return
	}
	a := lines[0]
	for i, b := range lines[1:] {
		lines[i], a = cos*a-sin*b, cos*b+sin*a
	}
	lines[len(lines)-1] = a
	b := lines[len(lines)-2]
	for i := len(lines) - 3; i >= 0; i-- {
		b, lines[i+1] = cos*lines[i]-sin*b, cos*b+sin*lines[i]
	}
	lines[0] = b
}
