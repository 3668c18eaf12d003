package aac

import (
	"math"

	"github.com/whisper/whisper/audio/internal/bitstream"
)

// Window sequences.
const (
	onlyLong = iota
	longStart
	eightShort
	longStop
)

// The books that code no lines.
const (
	zeroBook     = 0
	reservedBook = 12
	noiseBook    = 13
	opposedBook  = 14 // intensity stereo, out of phase
	alignedBook  = 15
)

const (
	shortLines = Frames / 8
	maxBands   = 51
)

// framing is how a channel's lines are cut into windows and bands.
type framing struct {
	sequence, shape int
	bands           int
	edges           []int
	// Windows that are grouped share their bands' books and gains.
	groups int
	starts [9]int // each group's first window, and then the number of windows
}

// short is 1 for short windows, and else 0.
func (f *framing) short() int { return f.starts[f.groups] / 8 }

func (f *framing) read(b *bitstream.Reader, table *rateTable) error {
	b.Read(1)
	*f = framing{sequence: b.Read(2), shape: b.Read(1), groups: 1}
	if f.sequence == eightShort {
		f.bands = b.Read(4)
		for window := 1; window < 8; window++ {
			if !b.Flag() {
				f.starts[f.groups] = window
				f.groups++
			}
		}
		f.starts[f.groups] = 8
	} else if f.bands, f.starts[1] = b.Read(6), 1; b.Flag() {
		return errDamaged // prediction is of another profile
	}
	if f.edges = table.edges[f.short()]; f.bands >= len(f.edges) {
		return errDamaged
	}
	return nil
}

// channel is one channel of a packet, and what is left of the packet before.
type channel struct {
	framing
	books   [8][maxBands]uint8
	gains   [8][maxBands]float32
	filters []filter
	lines   [Frames]float32

	before  framing
	samples [Frames + Frames/2]float32
}

func (c *channel) band(window, band int) []float32 {
	return c.lines[window*shortLines:][c.edges[band]:c.edges[band+1]]
}

// read reads an individual_channel_stream, which lacks its framing if that is shared.
func (c *channel) read(b *bitstream.Reader, table *rateTable, shared bool) error {
	level := b.Read(8)
	if !shared {
		if err := c.framing.read(b, table); err != nil {
			return err
		}
	}
	if !c.readBooks(b) || !c.readGains(b, level) {
		return errDamaged
	}
	var pulses [4]pulse
	if b.Flag() && !c.readPulses(b, &pulses) {
		return errDamaged
	}
	if c.filters = c.filters[:0]; b.Flag() && !c.readFilters(b, table) {
		return errDamaged
	}
	if b.Flag() {
		return errDamaged // gain control is of another profile
	}
	if !c.readLines(b) {
		return errDamaged
	}
	c.addPulses(&pulses)
	return nil
}

func (c *channel) readBooks(b *bitstream.Reader) bool {
	width := 5 - 2*c.short()
	for group := range c.groups {
		for band := 0; band < c.bands; {
			book, end := b.Read(4), band
			for more := true; more && end <= c.bands; {
				step := b.Read(width)
				end, more = end+step, step == 1<<width-1
			}
			if book == reservedBook || end > c.bands || b.Left() < 0 {
				return false
			}
			for ; band < end; band++ {
				c.books[group][band] = uint8(book)
			}
		}
	}
	return true
}

// quarterPowers[i] is 2 to the power of (i-unity)/4.
var quarterPowers = func() (powers [512]float32) {
	for i := range powers {
		powers[i] = float32(math.Exp2(float64(i-unity) / 4))
	}
	return powers
}()

const unity = 256

// readGains reads three series of differences: of scale factors, noise levels and stereo positions.
func (c *channel) readGains(b *bitstream.Reader, level int) bool {
	const middle = 60
	// The gains take in the transform's scale, and that of 16-bit samples.
	scale := unity - 4*(15+10-3*c.short())
	code, noise, position, firstNoise := &books()[0], level-90, 0, true
	for group := range c.groups {
		for band, book := range c.books[group][:c.bands] {
			var power int
			switch book {
			case zeroBook:
			case noiseBook:
				if firstNoise {
					noise, firstNoise = noise+b.Read(9)-256, false
				} else {
					noise += code.read(b) - middle
				}
				power = scale + min(max(noise, -100), 155)
			case opposedBook, alignedBook:
				position += code.read(b) - middle
				power = unity - min(max(position, -155), 100)
			default:
				if level += code.read(b) - middle; level < 0 || level > 255 {
					return false
				}
				power = scale + level - 100
			}
			c.gains[group][band] = quarterPowers[power]
		}
	}
	return true
}

func (c *channel) readLines(b *bitstream.Reader) bool {
	clear(c.lines[:])
	all := books()
	for group := range c.groups {
		for band, book := range c.books[group][:c.bands] {
			if book == zeroBook || book > reservedBook {
				continue
			}
			for window := c.starts[group]; window < c.starts[group+1]; window++ {
				if !all[book].readLines(b, c.band(window, band), c.gains[group][band]) {
					return false
				}
			}
		}
	}
	return true
}
