// Package vorbis decodes Vorbis I, except for floors of type 0, which are obsolete.
package vorbis

import (
	"errors"
	"math"
	"slices"

	"github.com/whisper/whisper/audio/internal/mdct"
)

var errDamaged = errors.New("damaged Vorbis packet")

// channelOrders says, for each count of channels, where those of a packet go in the order of WAV, if elsewhere.
var channelOrders = map[int][]int{
	3: {0, 2, 1}, 5: {0, 2, 1, 3, 4}, 6: {0, 2, 1, 4, 5, 3}, 7: {0, 2, 1, 5, 6, 4, 3}, 8: {0, 2, 1, 6, 7, 4, 5, 3},
}

// Decoder decodes packets in order. A packet's samples depend on one packet before it.
type Decoder struct {
	setup      *Setup
	transforms [2]*mdct.Transform
	channels   []channel

	spectra [][]float32
	woven   []float32
	classes []uint8
}

type channel struct {
	place   int
	outline outline
	// A channel that is coupled to one that sounds has a residue, even if it is silent itself.
	sounds, coded bool
	lines         []float32
	// samples has the second half of the block before, up to the middle of a long block, and then the next block.
	samples []float32
}

// NewDecoder returns a decoder for a stream.
func NewDecoder(setup *Setup) *Decoder {
	d := &Decoder{setup: setup, transforms: [2]*mdct.Transform{mdct.New(setup.lines[0]), mdct.New(setup.lines[1])}}
	for i := range setup.Channels {
		if order := channelOrders[setup.Channels]; order != nil {
			i = order[i]
		}
		d.channels = append(d.channels, channel{place: i, lines: make([]float32, setup.lines[1]), samples: make([]float32, 3*setup.lines[1]/2)})
	}
	return d
}

// Decode fills dst with as many interleaved frames as Setup.Half says.
func (d *Decoder) Decode(dst []float32, packet []byte) error {
	b := bitReader{data: packet}
	m := d.setup.readMode(&b)
	if m == nil {
		return errDamaged
	}
	b.read(2 * m.long) // the sizes of the neighbours, of which dst tells the one that matters
	size, width, joint := d.setup.lines[m.long], len(d.channels), d.setup.lines[1]/2
	slope := d.setup.slopes[0]
	if len(dst) == size*width {
		slope = d.setup.slopes[m.long]
	}
	d.readSpectra(&b, m.mapping, size)
	for i := range d.channels {
		c := &d.channels[i]
		if c.sounds {
			m.mapping.groups[m.mapping.groupOf[i]].floor.apply(&c.outline, c.lines)
			d.transforms[m.long].Inverse(c.samples[joint:], c.lines)
		} else {
			clear(c.samples[joint:])
		}
		mdct.Blend(c.samples, joint, slope)
		for k, sample := range c.samples[joint+size/2-len(dst)/width : joint+size/2] {
			dst[k*width+c.place] = sample
		}
		copy(c.samples[joint-size/2:], c.samples[joint+size/2:joint+size])
	}
	return nil
}

func (d *Decoder) readSpectra(b *bitReader, m *mapping, size int) {
	for i := range d.channels {
		c := &d.channels[i]
		c.sounds = m.groups[m.groupOf[i]].floor.read(b, &c.outline)
		c.coded, c.lines = c.sounds, c.lines[:size]
		clear(c.lines)
	}
	for _, couple := range m.couples {
		if first, second := &d.channels[couple[0]], &d.channels[couple[1]]; first.coded || second.coded {
			first.coded, second.coded = true, true
		}
	}
	for number, group := range m.groups {
		coded := false
		d.spectra = d.spectra[:0]
		for i := range d.channels {
			if c := &d.channels[i]; m.groupOf[i] == number && (c.coded || group.residue.kind == interleaved) {
				d.spectra, coded = append(d.spectra, c.lines), coded || c.coded
			}
		}
		if coded {
			d.readResidue(b, group.residue, size)
		}
	}
	for _, couple := range slices.Backward(m.couples) {
		uncouple(d.channels[couple[0]].lines, d.channels[couple[1]].lines)
	}
}

func (d *Decoder) readResidue(b *bitReader, r *residue, size int) {
	count := len(d.spectra)
	if r.kind != interleaved || count == 1 {
		r.read(b, d.spectra, &d.classes)
		return
	}
	woven := slices.Grow(d.woven[:0], count*size)[:count*size]
	clear(woven)
	r.read(b, [][]float32{woven}, &d.classes)
	for channel, lines := range d.spectra {
		for i := range lines {
			lines[i] = woven[i*count+channel]
		}
	}
	d.woven = woven
}

// uncouple turns magnitudes and angles into two channels. The signs are as good as random, so it does not branch on them.
func uncouple(magnitudes, angles []float32) {
	const sign = 1 << 31
	angles = angles[:len(magnitudes)]
	for i, magnitude := range magnitudes {
		angle := math.Float32bits(angles[i])
		negative, flip := uint32(int32(angle)>>31), math.Float32bits(0-magnitude)&sign^sign
		magnitudes[i] = magnitude + math.Float32frombits(angle&negative^flip)
		angles[i] = magnitude - math.Float32frombits(angle&^negative^flip)
	}
}
