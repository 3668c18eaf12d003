package celt

// allocation is how a frame's bits are shared out (RFC 6716, section 4.3.3).
type allocation struct {
	// coded is how many bands have pulses.
	coded int
	// shapeBits are in eighths, and so is spare, which no band could take.
	shapeBits [bands]int
	spare     int
	fineBits  [bands]int
	// roundedUp marks the bands that are last to get a further fine bit.
	roundedUp [bands]bool
	// refillBits is what is kept back for the flag that asks to refill empty blocks.
	refillBits int
}

// claim is what one band may get, in eighths of a bit.
type claim struct {
	// least is what is worth a shape, and most what a shape can use.
	least, most int
	boost, tilt int
	// Between two rows of the table, it gets base and a share of extra.
	base, extra int
}

// shareSteps is how finely the space between two rows of the table is divided.
const shareSteps = 64

func (d *Decoder) allocate() {
	var all [bands]claim
	claims, r := all[:d.end], &d.coder
	d.readClaims(claims)
	total := 8*bit*len(r.data) - r.used() - 1
	if d.transient && d.scale >= 2 && total >= (d.scale+2)*bit {
		d.refillBits = bit
	}
	total = max(total-d.refillBits, 0)
	skipBits := 0
	if total >= bit {
		skipBits = bit
	}
	total -= skipBits

	row := highest(len(qualities), func(row int) bool {
		for i := range claims {
			claims[i].base = d.atRow(&claims[i], row, i)
		}
		return d.grant(claims, 0) <= total
	})
	for i := range claims {
		c := &claims[i]
		c.base = d.atRow(c, row, i)
		c.extra = max(d.atRow(c, row+1, i)-c.base, 0)
	}
	share := highest(shareSteps, func(share int) bool { return d.grant(claims, share) <= total })
	left := d.readSkips(claims, total-d.grant(claims, share), skipBits)

	each, rest := left/edges[d.coded], left%edges[d.coded]
	for i := range d.coded {
		more := min(rest, width(i))
		d.shapeBits[i], rest = d.shapeBits[i]+each*width(i)+more, rest-more
		d.splitOffFineBits(i, claims[i].most)
	}
	for i := d.coded; i < d.end; i++ {
		d.fineBits[i], d.shapeBits[i] = d.shapeBits[i]/bit, 0
		d.roundedUp[i] = d.fineBits[i] == 0
	}
}

// highest returns the last number below end that fits, by bisection. 0 is taken to fit.
func highest(end int, fits func(int) bool) (low int) {
	for end-low > 1 {
		if middle := (low + end) / 2; fits(middle) {
			low = middle
		} else {
			end = middle
		}
	}
	return low
}

// readClaims reads the bands' boosts, and the tilt across them.
func (d *Decoder) readClaims(claims []claim) {
	r, rarity := &d.coder, 6
	total := 8 * bit * len(r.data)
	for i := range claims {
		c, lines := &claims[i], width(i)<<d.scale
		c.least, c.most = max(bit, 3*lines*bit>>4), (int(mostBits[d.scale][i])+64)*lines>>2
		step := min(lines*bit, max(6*bit, lines))
		for next := rarity; r.used()+next*bit < total && c.boost < c.most && r.flag(next); next = 1 {
			c.boost, total = c.boost+step, total-step
		}
		if c.boost > 0 {
			rarity = max(rarity-1, 2)
		}
	}
	trim := 5
	if r.used()+6*bit <= total {
		trim = r.symbol([]uint8{126, 124, 119, 109, 87, 41, 19, 9, 4, 2, 0}, 7)
	}
	for i := range claims {
		lines := width(i) << d.scale
		if claims[i].tilt = lines * (trim - 5 - d.scale) * (d.end - i - 1) * bit >> 6; lines == 1 {
			claims[i].tilt -= bit
		}
	}
}

// atRow returns what a band asks for at a row of the table. Past the last, that is all that it can use.
func (d *Decoder) atRow(c *claim, row, band int) int {
	if row == 0 {
		return 0
	}
	bits := c.most
	if row < len(qualities) {
		bits = width(band) * int(qualities[row][band]) << (d.scale & maxScale) >> 2
	}
	if bits > 0 {
		bits = max(bits+c.tilt, 0)
	}
	return bits + c.boost
}

// grant sets shapeBits for a share of the extras, and returns their sum. The bands above the last
// that is worth a shape get at most a fine bit.
func (d *Decoder) grant(claims []claim, share int) (sum int) {
	granted, i := d.shapeBits[:len(claims)], len(claims)-1
	for ; i >= 0; i-- {
		bits := claims[i].base + share*claims[i].extra>>6
		if bits >= claims[i].least {
			break
		}
		granted[i] = min(bits, bit) &^ (bit - 1)
		sum += granted[i]
	}
	for i := range claims[:i+1] {
		c := &claims[i]
		granted[i] = min(c.base+share*c.extra>>6, c.most)
		sum += granted[i]
	}
	return sum
}

// readSkips finds how many bands are coded, from the top down, and returns the bits that are then left.
func (d *Decoder) readSkips(claims []claim, left, skipBits int) int {
	lowest := 0
	for i := range claims {
		if claims[i].boost > 0 {
			lowest = i
		}
	}
	for d.coded = d.end; d.coded-1 > lowest; d.coded-- {
		i := d.coded - 1
		each, rest := left/edges[d.coded], left%edges[d.coded]
		bits := d.shapeBits[i] + each*width(i) + max(rest-edges[i], 0)
		if bits >= max(claims[i].least, 2*bit) {
			if d.coder.flag(1) {
				return left
			}
			left, bits = left-bit, bits-bit
		}
		kept := min(bits, bit) &^ (bit - 1)
		left, d.shapeBits[i] = left+d.shapeBits[i]-kept, kept
	}
	return left + skipBits
}

// splitOffFineBits gives some of a band's bits to its level, and passes on what it cannot use.
func (d *Decoder) splitOffFineBits(band, most int) {
	lines, bits := width(band)<<d.scale, d.shapeBits[band]+d.spare
	if lines == 1 {
		most = bit
	}
	excess := max(bits-most, 0)
	bits -= excess
	fine, roundedUp := 0, true
	if lines > 1 {
		size := lines * (logWidths[band] + d.scale*bit)
		offset := size>>1 - 21*lines
		if lines == 2 {
			offset += lines * bit >> 2
		}
		if bits+offset < 2*lines*bit {
			offset += size >> 2
		} else if bits+offset < 3*lines*bit {
			offset += size >> 3
		}
		fine = min(int(uint32(max(bits+offset+lines*bit/2, 0))/uint32(lines*bit)), bits/bit, maxFineBits)
		bits, roundedUp = bits-fine*bit, fine*lines*bit >= bits+offset
	}
	if excess > 0 {
		more := min(excess/bit, maxFineBits-fine)
		fine, roundedUp, excess = fine+more, more*bit >= excess-d.spare, excess-more*bit
	}
	d.shapeBits[band], d.fineBits[band], d.roundedUp[band], d.spare = bits, fine, roundedUp, excess
}
