package layer3

import (
	"math"
	"sync"

	"github.com/whisper/whisper/audio/internal/vector"
)

const (
	// Even and odd time slots are kept apart, since each stage treats them differently.
	pairs = slots / 2
	// taps is how many pairs of slots the polyphase filter spans.
	taps = 8
)

// filterBank is what a channel's filters carry from one granule to the next, and their workspace.
// It holds no pointers and its rows come first, so that the heap aligns them.
type filterBank struct {
	blocks  [slots]vector.Row
	samples [2 * slots]vector.Row
	out     [2][1 + pairs]vector.Row
	// history has the slots' 64 modulated values, by parity of the slot and by half.
	history [2][2][taps + pairs]vector.Row
	// The second half of the samples overlaps the next granule's, and reaches so many subbands.
	reach int
}

// matrices are the constant factors of the filter banks.
type matrices struct {
	// transforms take a subband's lines to 36 windowed samples, for each type of block.
	// Each half of those has its even samples first.
	transforms [4][2 * slots]vector.Row
	// modulation takes a slot's subbands to its 64 values, by parity and half. In odd
	// slots it inverts the odd subbands.
	modulation [2][2][subbands]vector.Row
	// window weighs those values, by half, from the oldest pair of slots on.
	window [2][taps]vector.Row
	// halved has both for half of the samples, by their phase. Its rows hold the two halves side by side.
	halved [2]struct {
		modulation [2][heardSubbands]vector.Row
		window     [taps]vector.Row
	}
	// aliasCos and aliasSin are the rotations at the subbands' edges.
	aliasCos, aliasSin [len(aliasSlopes)]float32
}

var constants = sync.OnceValue(func() *matrices {
	m := new(matrices)
	for i := range 4 * 2 * slots * slots {
		blockType, n, line := i/slots/(2*slots), i/slots%(2*slots), i%slots
		m.transforms[blockType][n/slots*slots+n%2*pairs+n%slots/2][line] = float32(transform(blockType, n, line))
	}
	for i := range 64 * subbands {
		n, subband := i/subbands, i%subbands
		weight := float32(math.Cos(float64((16+n)*(2*subband+1)) * math.Pi / 64))
		m.modulation[0][n/32][subband][n%32] = weight
		m.modulation[1][n/32][subband][n%32] = weight * float32(1-subband%2*2)
	}
	for n := range 64 * taps {
		m.window[n/32%2][taps-1-n/64][n%32] = float32(prototype[min(n, 512-n)]) / 65536 * float32(1-n/64%2*2)
	}
	for n := range 64 {
		h := &m.halved[n%2]
		for i := range 2 * heardSubbands {
			h.modulation[i%2][i/2][n/2] = m.modulation[i%2][n/32][i/2][n%32]
		}
		for tap := range taps {
			h.window[tap][n/2] = m.window[n/32][tap][n%32]
		}
	}
	for i, slope := range aliasSlopes {
		sin, cos := math.Sincos(math.Atan(slope))
		m.aliasSin[i], m.aliasCos[i] = float32(sin), float32(cos)
	}
	return m
})

// transform is the weight of a line in sample n of the windowed inverse MDCT.
func transform(blockType, n, line int) float64 {
	sine := func(n, size int) float64 { return math.Sin(math.Pi * (float64(n) + 0.5) / float64(size)) }
	cosine := func(n, line, size int) float64 {
		return math.Cos(math.Pi * float64((2*n+1+size/2)*(2*line+1)) / float64(2*size))
	}
	if blockType == shortBlock {
		if n -= 6 + 6*(line%3); n < 0 || n >= 12 {
			return 0
		}
		return sine(n, 12) * cosine(n, line/3, 12)
	}
	window, at := sine(n, 36), n
	if blockType == stopBlock {
		at = 35 - n
	}
	switch {
	case blockType == normalBlock || at < 18:
	case at < 24:
		window = 1
	case at < 30:
		window = sine(at-18, 12)
	default:
		window = 0
	}
	return window * cosine(n, line, 36)
}

// synthesize turns the spectrum into the granule's samples, which lie a frame's channels apart in dst.
func (c *channel) synthesize(dst []float32, frame *Frame) {
	if c.filters == nil {
		c.filters = new(filterBank)
	}
	m, bank := constants(), c.filters
	blocks, samples := &bank.blocks, &bank.samples
	reach := c.arrange(blocks, m)

	clear(samples[copy(samples[:], samples[slots:]):])
	if c.mixed {
		var low [slots]vector.Row
		count := max(c.layout.longLines%lines/slots, 2)
		for i := range low {
			clear(blocks[i][:copy(low[i][:], blocks[i][:count])])
		}
		vector.AddProduct(samples[:], m.transforms[normalBlock][:], low[:])
	}
	vector.AddProduct(samples[:], m.transforms[c.blockType][:], blocks[:])
	if reach, bank.reach = max(reach, bank.reach), reach; frame.halved() {
		bank.joinHalved(dst, frame, m)
	} else {
		bank.join(dst, frame.Channels, reach, m)
	}
}

// join runs the polyphase filter. A slot takes the first half of the slots of its own parity, and the second half of the others.
func (bank *filterBank) join(dst []float32, stride, reach int, m *matrices) {
	for i := range 4 {
		bank.modulate(i/2, i%2, m.modulation[i/2][i%2][:reach])
	}
	clear(bank.out[:])
	for parity := range bank.out {
		vector.AddFiltered(bank.out[parity][:pairs], m.window[0][:], bank.history[parity][0][1:])
		vector.AddFiltered(bank.out[parity][:pairs], m.window[1][:], bank.history[1-parity][1][parity:])
	}
	for slot := range slots {
		emit(dst[slot*subbands*stride:], bank.out[slot%2][slot/2][:], stride)
	}
}

// joinHalved is join for every other sample. Each slot's row has its first half, and the second half of the next slot.
func (bank *filterBank) joinHalved(dst []float32, frame *Frame, m *matrices) {
	const half = subbands / 2
	h := &m.halved[frame.Phase]
	clear(bank.out[:])
	for parity := range bank.out {
		bank.modulate(parity, 0, h.modulation[parity][:])
		vector.AddFiltered(bank.out[parity][:], h.window[:], bank.history[parity][0][:])
	}
	var samples [slots * half]float32
	for slot := range slots {
		own, before, sums := &bank.out[slot%2][1+slot/2], &bank.out[1-slot%2][(1+slot)/2], (*[half]float32)(samples[slot*half:])
		for i := range sums {
			sums[i] = own[i] + before[half+i]
		}
	}
	emit(dst, samples[:], frame.Channels)
}

// modulate moves a history on by the granule's slots of one parity.
func (bank *filterBank) modulate(parity, half int, modulation []vector.Row) {
	history := &bank.history[parity][half]
	clear(history[copy(history[:], history[pairs:]):])
	vector.AddProduct(history[taps:], bank.samples[parity*pairs:], modulation)
}

// emit limits samples, and puts them stride apart in dst.
func emit(dst, samples []float32, stride int) {
	if stride == 1 {
		vector.Limit(dst[:len(samples)], samples, 1)
		return
	}
	vector.Limit(samples, samples, 1)
	for i, sample := range samples {
		dst[i*stride] = sample
	}
}

// arrange undoes the aliasing between long subbands, and gives each subband a column. It
// returns how many columns may hold anything.
func (c *channel) arrange(blocks *[slots]vector.Row, m *matrices) (reach int) {
	used := c.used
	for edge := slots; edge < min(c.layout.longLines, c.used+len(aliasSlopes)); edge += slots {
		around := (*[16]float32)(c.spectrum[edge-8:])
		for i := range aliasSlopes {
			below, above := around[7-i], around[8+i]
			around[7-i], around[8+i] = below*m.aliasCos[i]-above*m.aliasSin[i], above*m.aliasCos[i]+below*m.aliasSin[i]
		}
		used = max(used, edge+8)
	}
	clear(blocks[:])
	values, spectrum := vector.Flat(blocks[:]), c.spectrum[:used]
	for i, place := range c.layout.places[:used] {
		values[place] = spectrum[i]
	}
	if c.blockType == shortBlock {
		return subbands
	}
	return (used + slots - 1) / slots
}
