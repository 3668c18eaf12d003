// Package aac decodes AAC-LC (ISO/IEC 14496-3) of up to 5.1 channels, in packets of 1,024 frames.
package aac

import (
	"errors"
	"math"
	"sync"

	"github.com/whisper/whisper/audio/internal/bitstream"
	"github.com/whisper/whisper/audio/internal/mdct"
	"github.com/whisper/whisper/audio/internal/media"
)

// Frames is the length of a packet.
const Frames = 1024

// The elements of a packet.
const (
	singleElement = iota
	pairElement
	couplingElement
	lowFrequencyElement
	dataElement
	programmeElement
	fillElement
	endElement
)

var errDamaged = errors.New("damaged AAC packet")

// Decoder decodes packets in order. A packet's samples depend on one packet before it.
type Decoder struct {
	config      Config
	bits        bitstream.Reader
	channels    []channel
	long, short *mdct.Transform
	seed        uint32
}

// NewDecoder returns a decoder for a configuration that ParseConfig has accepted.
func NewDecoder(config Config) *Decoder {
	return &Decoder{config: config, channels: make([]channel, max(config.Channels, 2)), long: mdct.New(Frames), short: mdct.New(shortLines)}
}

// Decode fills dst with Frames interleaved frames. A media.UnsupportedError says that the packet
// needs more than AAC-LC, though damage may look like that too.
func (d *Decoder) Decode(dst []float32, packet []byte) error {
	count, err := d.readElements(packet)
	if err != nil {
		return err
	}
	// Streams do change between mono and stereo, whatever their header says.
	width := d.config.Channels
	if count != width && count*width != 2 {
		return errDamaged
	}
	for i := range count {
		d.synthesize(&d.channels[i])
	}
	if count > width {
		for i, right := range d.channels[1].samples[:Frames] {
			dst[i] = (d.channels[0].samples[i] + right) / 2
		}
		return nil
	}
	for from, to := range channelOrders[width] {
		for i, sample := range d.channels[min(from, count-1)].samples[:Frames] {
			dst[i*width+to] = sample
		}
	}
	return nil
}

// readElements returns how many channels it has read.
func (d *Decoder) readElements(packet []byte) (count int, err error) {
	if len(packet) > bitstream.MaxBytes {
		return 0, errDamaged
	}
	b := &d.bits
	for b.Reset(packet); err == nil; {
		element := b.Read(3)
		if b.Left() < 0 {
			return 0, errDamaged
		}
		switch tag, free := b.Read(4), d.channels[count:]; {
		case element == endElement:
			return count, nil
		case element == dataElement:
			skipData(b)
		case element == fillElement:
			err = skipFill(b, tag)
		case element == couplingElement || element == programmeElement:
			err = media.UnsupportedError("AAC in an unusual layout of channels")
		case element == pairElement && len(free) >= 2:
			err, count = d.readPair(&free[0], &free[1]), count+2
		case element != pairElement && len(free) >= 1:
			if err, count = free[0].read(b, d.config.table, false), count+1; err == nil {
				free[0].addNoise(&d.seed)
			}
		default:
			err = errDamaged
		}
	}
	return 0, err
}

func skipData(b *bitstream.Reader) {
	aligned, size := b.Flag(), b.Read(8)
	if size == 255 {
		size += b.Read(8)
	}
	if b.Position += 8 * uint(size); aligned {
		b.Position += -b.Position % 8
	}
}

// skipFill finds the HE-AAC that a header does not announce.
func skipFill(b *bitstream.Reader, size int) error {
	const replication, checkedReplication = 13, 14
	if size == 15 {
		size += b.Read(8) - 1
	}
	if kind := b.At(b.Position) >> 60; size > 0 && (kind == replication || kind == checkedReplication) {
		return errHighEfficiency
	}
	b.Position += 8 * uint(size)
	return nil
}

func (d *Decoder) readPair(left, right *channel) error {
	const someJoined, allJoined = 1, 2
	b := &d.bits
	var joined [8][maxBands]bool
	shared := b.Flag()
	if shared {
		if err := left.framing.read(b, d.config.table); err != nil {
			return err
		}
		right.framing = left.framing
		mode := b.Read(2)
		if mode > allJoined {
			return errDamaged
		}
		for group := range left.groups {
			for band := range left.bands {
				joined[group][band] = mode == allJoined || mode == someJoined && b.Flag()
			}
		}
	}
	for _, c := range [...]*channel{left, right} {
		if err := c.read(b, d.config.table, shared); err != nil {
			return err
		}
		c.addNoise(&d.seed)
	}
	if shared {
		unjoin(left, right, &joined)
	}
	return nil
}

// synthesize leaves the packet's samples at the start of the channel's.
func (d *Decoder) synthesize(c *channel) {
	const joint = Frames / 2
	for i := range c.filters {
		c.filters[i].apply(c.lines[:])
	}
	copy(c.samples[:], c.samples[Frames:])
	slopes := windows()
	if c.sequence == eightShort {
		for at := 0; at < Frames; at += shortLines {
			if d.short.Inverse(c.samples[joint+at:], c.lines[at:]); at > 0 {
				mdct.Blend(c.samples[:], joint+at, slopes[1][c.shape])
			}
		}
	} else {
		d.long.Inverse(c.samples[joint:], c.lines[:])
	}
	steep := 0
	if c.before.sequence == longStart || c.before.sequence == eightShort || c.sequence >= eightShort {
		steep = 1
	}
	mdct.Blend(c.samples[:], joint, slopes[steep][c.before.shape])
	c.before = c.framing
}

// windows are the long and the short slopes, each in both shapes.
var windows = sync.OnceValue(func() *[2][2][]float32 {
	return &[2][2][]float32{{sineSlope(Frames), kaiserSlope(Frames, 4)}, {sineSlope(shortLines), kaiserSlope(shortLines, 6)}}
})

func sineSlope(size int) []float32 {
	slope := make([]float32, size)
	for i := range slope {
		slope[i] = float32(math.Sin(math.Pi / 2 * (float64(i) + 0.5) / float64(size)))
	}
	return slope
}

// kaiserSlope is the root of the running sum of a Kaiser window.
func kaiserSlope(size int, alpha float64) []float32 {
	sums, sum := make([]float64, size+1), 0.0
	for i := range sums {
		x := math.Pi * alpha / float64(size)
		for k, term := 1.0, 1.0; k < 50; k++ { // the series of the Bessel function I0
			sum += term
			term *= x * x * float64(i*(size-i)) / (k * k)
		}
		sums[i] = sum
	}
	slope := make([]float32, size)
	for i := range slope {
		slope[i] = float32(math.Sqrt(sums[i] / sum))
	}
	return slope
}
