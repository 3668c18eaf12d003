package layer3

import (
	"math"

	"github.com/whisper/whisper/audio/internal/bitstream"
)

// unpack reads a granule's data into the spectrum. positions says that its scale factors
// may be those of intensity stereo.
func (c *channel) unpack(b *bitstream.Reader, frame *Frame, positions bool) {
	end := b.Position + uint(c.bits)
	if frame.isMPEG1() {
		widths := mpeg1FactorBits[c.factorCode]
		c.readFactors(b, mpeg1Groups[c.layout.kind], [4]int{widths[0], widths[0], widths[1], widths[1]})
	} else {
		scheme, widths := mpeg2FactorBits(c.factorCode, positions)
		c.emphasized = scheme == 2
		c.readFactors(b, mpeg2Groups[scheme][c.layout.kind], widths)
	}
	wanted := lines
	if frame.halved() && !frame.Intensity { // where intensity stereo starts depends on all lines
		wanted = c.layout.heardLines
	}
	c.readLines(b, end, wanted)
	b.Position = end
	for i, band := range c.layout.bands {
		if band.start >= c.used {
			break
		}
		factor, exponent := c.factors[i], c.gain
		if band.window != longWindow {
			exponent += c.windowGains[band.window]
		} else if c.emphasized {
			factor += emphasis[i]
		}
		scale(c.spectrum[band.start:min(band.end, c.used)], quarterPower(exponent+factor*c.factorStep))
	}
}

// mpeg2FactorBits returns a row of mpeg2Groups and the widths of its groups, which the code
// holds as digits. The widths' bases depend on the range that the code lies in.
func mpeg2FactorBits(code int, positions bool) (scheme int, widths [4]int) {
	if positions {
		scheme, code = 3, code/2
	}
	for ; ; scheme++ {
		bases := [6][4]int{{5, 5, 4, 4}, {5, 5, 4, 1}, {4, 3, 1, 1}, {5, 6, 6, 1}, {4, 4, 4, 1}, {4, 3, 1, 1}}[scheme]
		if count := bases[0] * bases[1] * bases[2] * bases[3]; code >= count {
			code -= count
			continue
		}
		for i := 3; i >= 0; i-- {
			widths[i], code = code%bases[i], code/bases[i]
		}
		return scheme, widths
	}
}

func (c *channel) readFactors(b *bitstream.Reader, groups, widths [4]int) {
	band := 0
	for group, count := range groups {
		for end := band + count; band < end; band++ {
			if c.reused&(8>>group) == 0 {
				c.factors[band], c.factorBits[band] = b.Read(widths[group]), widths[group]
			}
		}
	}
	clear(c.factors[band:]) // the top band has none
}

// quarterPower returns 2 to the power of a quarter of the exponent, which is above -500.
func quarterPower(exponent int) float32 {
	roots := [4]float32{1, 1.18920712, math.Sqrt2, 1.68179283}
	return roots[exponent&3] * math.Float32frombits(uint32(127+exponent>>2)<<23)
}

func scale(values []float32, factor float32) {
	for i := range values {
		values[i] *= factor
	}
}
