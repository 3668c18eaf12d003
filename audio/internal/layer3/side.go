package layer3

import (
	"sync"

	"github.com/whisper/whisper/audio/internal/bitstream"
)

// The types of block, which differ in their windows. Only a short one has three transforms.
const (
	normalBlock = iota
	startBlock
	shortBlock
	stopBlock
)

// sideInfo says how a frame's data is coded.
type sideInfo struct {
	// borrowed is how many bytes of the data lie in earlier frames.
	borrowed int
	count    int
	granules [2][2]granule // by time and channel
}

// granule is the side information of 576 lines.
type granule struct {
	bits int
	// gain and windowGains are exponents, in quarters of a doubling. factorStep is that of a scale factor.
	gain, factorStep int
	windowGains      [3]int
	// factorCode gives the scale factors' widths. reused has a bit, from the top of
	// four, for each group of them that stays as it was in the granule before.
	factorCode, reused int
	emphasized         bool

	blockType int
	// mixed gives the lowest subbands a normal block, whatever the others have.
	mixed  bool
	layout *layout

	// Pairs of values fill three regions, each with its own table. Small values follow in fours.
	regionEnds, tables [3]int
	quadTable          int
}

func readSide(b *bitstream.Reader, frame *Frame) (side sideInfo, err error) {
	if side.count = 1; frame.isMPEG1() {
		side.count, side.borrowed = 2, b.Read(9)
		b.Read(7 - 2*frame.Channels) // private bits
		for i := range frame.Channels {
			side.granules[1][i].reused = b.Read(4)
		}
	} else {
		side.borrowed = b.Read(8)
		b.Read(frame.Channels)
	}
	for g := range side.count {
		for i := range frame.Channels {
			if !side.granules[g][i].read(b, frame) {
				return side, errDamaged
			}
		}
	}
	return side, nil
}

func (g *granule) read(b *bitstream.Reader, frame *Frame) (ok bool) {
	g.bits = b.Read(12)
	paired := 2 * b.Read(9)
	g.gain = b.Read(8) - 210
	if frame.isMPEG1() {
		g.factorCode = b.Read(4)
	} else {
		g.factorCode = b.Read(9)
	}
	layouts := layoutsByRate()[frame.Rate]
	g.layout = &layouts[longLayout]
	longEnd := func(band int) int { return layouts[longLayout].bands[min(band, 21)].end }
	g.regionEnds = [3]int{longEnd(7), lines, lines}
	switched := b.Flag()
	if switched {
		g.blockType, g.mixed = b.Read(2), b.Flag()
		g.tables = [3]int{b.Read(5), b.Read(5)}
		g.windowGains = [3]int{-8 * b.Read(3), -8 * b.Read(3), -8 * b.Read(3)}
	} else {
		g.tables = [3]int{b.Read(5), b.Read(5), b.Read(5)}
		first, second := b.Read(4), b.Read(3)
		g.regionEnds[0], g.regionEnds[1] = longEnd(first), longEnd(first+1+second)
	}
	if g.blockType == shortBlock {
		g.layout, g.regionEnds[0], g.reused = &layouts[shortLayout], layouts[mixedLayout].longLines, 0
		if g.mixed {
			g.layout = &layouts[mixedLayout]
		}
	}
	for i, end := range g.regionEnds {
		g.regionEnds[i] = min(end, paired)
	}
	g.emphasized = frame.isMPEG1() && b.Flag()
	g.factorStep, g.quadTable = -2<<b.Read(1), firstQuadTable+b.Read(1)
	return paired <= lines && (!switched || g.blockType != normalBlock)
}

func (s *sideInfo) bits() int {
	return s.granules[0][0].bits + s.granules[0][1].bits + s.granules[1][0].bits + s.granules[1][1].bits
}

// silence leaves the frame without data.
func (s *sideInfo) silence() {
	s.borrowed = 0
	for i := range 4 {
		s.granules[i/2][i%2].bits = 0
	}
}

// maxBands is thirteen short bands in each of three windows.
const maxBands = 39

// The kinds of layout.
const (
	longLayout = iota
	shortLayout
	mixedLayout
)

// layout is the order in which a granule's lines are coded.
type layout struct {
	kind  int
	bands []band
	// longLines is how many lines come before the short bands.
	longLines int
	// heardLines is an even number of lines, after which none bears on the heardSubbands.
	heardLines int
	// places has each line's index in a matrix with a column for each subband.
	places [lines]uint16
}

// band is lines that share a scale factor.
type band struct {
	start, end int
	// window is 0 to 2 in a short block, and else longWindow.
	window int
}

const longWindow = 3

var layoutsByRate = sync.OnceValue(func() map[int]*[3]layout {
	all := map[int]*[3]layout{}
	for rate, edges := range bandEdges {
		all[rate] = &[3]layout{
			newLayout(longLayout, edges, lines), newLayout(shortLayout, edges, 0), newLayout(mixedLayout, edges, 3*edges[1][3]),
		}
	}
	return all
})

func newLayout(kind int, edges [2][]int, longLines int) layout {
	l := layout{kind: kind, longLines: longLines}
	at := 0
	add := func(first, count, stride, window int) {
		l.bands = append(l.bands, band{at, at + count, window})
		for line := first; count > 0; at, line, count = at+1, line+stride, count-1 {
			l.places[at] = uint16(line%slots*subbands + line/slots)
			if line < heardSubbands*slots+len(aliasSlopes) {
				l.heardLines = at&^1 + 2
			}
		}
	}
	for long := edges[0]; long[0] < longLines; long = long[1:] {
		add(long[0], long[1]-long[0], 1, longWindow)
	}
	for short := edges[1]; len(short) > 1; short = short[1:] {
		for window := 0; window < 3 && 3*short[0] >= longLines; window++ {
			add(3*short[0]+window, short[1]-short[0], 3, window)
		}
	}
	return l
}
