package aac

import (
	"math"
	"slices"

	"github.com/whisper/whisper/audio/internal/bitstream"
	"github.com/whisper/whisper/audio/internal/vector"
)

// What the standard calls tools: the steps between the coded lines and the transform.

// pulse is what was taken off a line before it was coded.
type pulse struct{ line, height int }

func (c *channel) readPulses(b *bitstream.Reader, pulses *[4]pulse) bool {
	count, band := b.Read(2)+1, b.Read(6)
	if c.short() == 1 || band >= len(c.edges) {
		return false
	}
	line := c.edges[band]
	for i := range count {
		line += b.Read(5)
		pulses[i] = pulse{line, b.Read(4)}
	}
	return line < Frames
}

func (c *channel) addPulses(pulses *[4]pulse) {
	for _, p := range pulses {
		if p.height == 0 {
			continue
		}
		above, _ := slices.BinarySearch(c.edges, p.line+1)
		if band := above - 1; band < c.bands && c.books[0][band] != zeroBook && c.books[0][band] < reservedBook {
			gain, line := c.gains[0][band], &c.lines[p.line]
			value := int(math.Round(math.Pow(math.Abs(float64(*line/gain)), 0.75))) + p.height
			if *line <= 0 {
				value = -value
			}
			*line = gain * expand(value)
		}
	}
}

// addNoise fills the bands of which only the level is coded.
func (c *channel) addNoise(seed *uint32) {
	for group := range c.groups {
		for band, book := range c.books[group][:c.bands] {
			for window := c.starts[group]; book == noiseBook && window < c.starts[group+1]; window++ {
				lines, state := c.band(window, band), *seed
				for i := range lines {
					state = state*1664525 + 1013904223
					lines[i] = float32(int32(state))
				}
				*seed = state
				scaleInto(lines, lines, c.gains[group][band]/float32(math.Sqrt(float64(vector.Dot(lines, lines)))))
			}
		}
	}
}

func scaleInto(dst, lines []float32, gain float32) {
	for i, line := range lines {
		dst[i] = gain * line
	}
}

// unjoin turns mid and side, and intensity stereo, into left and right.
func unjoin(left, right *channel, joined *[8][maxBands]bool) {
	for group := range right.groups {
		for band, book := range right.books[group][:right.bands] {
			gain, marked := right.gains[group][band], joined[group][band]
			for window := right.starts[group]; window < right.starts[group+1]; window++ {
				first, second := left.band(window, band), right.band(window, band)
				switch other := left.books[group][band]; {
				case book >= opposedBook && (book == opposedBook) != marked:
					scaleInto(second, first, -gain)
				case book >= opposedBook:
					scaleInto(second, first, gain)
				case marked && book == noiseBook && other == noiseBook: // the same noise in both
					scaleInto(second, first, gain/left.gains[group][band])
				case marked && book < noiseBook && other < noiseBook:
					second = second[:len(first)]
					for i, mid := range first {
						first[i], second[i] = mid+second[i], mid-second[i]
					}
				}
			}
		}
	}
}

const maxOrder = 12

// filter is temporal noise shaping: it predicts each of a range of lines from those before it.
type filter struct {
	from, to, order int
	downwards       bool
	weights         [maxOrder]float32
}

func (c *channel) readFilters(b *bitstream.Reader, table *rateTable) bool {
	short := c.short()
	reach := min(table.shaped[short], c.bands)
	for window := range c.starts[c.groups] {
		count, precision, top := b.Read(2-short), 3, len(c.edges)-1
		if count > 0 {
			precision += b.Read(1)
		}
		for range count {
			bottom := max(top-b.Read(6-2*short), 0)
			f := filter{from: window*shortLines + c.edges[min(bottom, reach)], to: window*shortLines + c.edges[min(top, reach)]}
			if f.order, top = b.Read(5-2*short), bottom; f.order > maxOrder {
				return false
			}
			if f.order > 0 {
				f.downwards = b.Flag()
				f.readWeights(b, precision)
				c.filters = append(c.filters, f)
			}
		}
	}
	return true
}

// readWeights reads reflection coefficients, which are coded as angles.
func (f *filter) readWeights(b *bitstream.Reader, precision int) {
	width := precision - b.Read(1)
	for m := range f.order {
		value, steps := b.Read(width), 1<<precision-1
		if value >= 1<<(width-1) {
			value, steps = value-1<<width, steps+2
		}
		reflection, lower := float32(math.Sin(math.Pi*float64(value)/float64(steps))), f.weights
		for i := range m {
			f.weights[i] += reflection * lower[m-1-i]
		}
		f.weights[m] = reflection
	}
}

func (f *filter) apply(lines []float32) {
	if lines = lines[f.from:f.to]; f.downwards {
		slices.Reverse(lines)
		defer slices.Reverse(lines)
	}
	for at, line := range lines {
		for i := min(at, f.order); i > 0; i-- {
			line -= f.weights[i-1] * lines[at-i]
		}
		lines[at] = line
	}
}
