// Package layer3 decodes the frames of MPEG audio layer III, at all nine rates.
//
// A frame has one or two granules of 576 spectral lines for each channel. The lines are
// unpacked, scaled, turned from mid and side into left and right, and then run through
// two filter banks. Those are done as small matrix products, which vector code is good at.
package layer3

import (
	"errors"
	"slices"

	"github.com/whisper/whisper/audio/internal/bitstream"
)

const (
	subbands = 32
	slots    = 18 // the lines of a subband, and its samples in a granule
	lines    = subbands * slots

	// heardSubbands are those of a halved frame.
	heardSubbands = 13

	// ReservoirBytes is how far back in earlier frames a frame's data may begin.
	ReservoirBytes = 511
)

var errDamaged = errors.New("the frame's side information is impossible")

// Frame is a frame with its header read.
type Frame struct {
	Rate, Channels int
	// MidSide and Intensity are the two forms of joint stereo.
	MidSide, Intensity bool
	// Side is the side information, and Data the rest of the frame.
	Side, Data []byte
	// Phase is 1 if the samples that a halved frame gives are the odd ones, and else 0.
	Phase int
}

// Thinning returns how many samples at a rate give one. From 44.1 kHz on, a decoder drops the subbands
// that do not reach below 8.6 kHz, and with them every other sample.
func Thinning(rate int) int { return max(rate/22050, 1) }

func (f *Frame) halved() bool  { return Thinning(f.Rate) > 1 }
func (f *Frame) isMPEG1() bool { return f.Rate >= 32000 }

// Decoder decodes the frames of one stream in turn. The zero value is ready for the first.
type Decoder struct {
	reservoir []byte
	bits      bitstream.Reader
	channels  [2]channel
}

// channel is one channel's current granule, and what it keeps for the next.
type channel struct {
	*granule
	// factors are the scale factors by band, and factorBits their widths.
	factors, factorBits [maxBands]int
	// spectrum is zero from used on. The last four values of a granule may reach past its end.
	spectrum [lines + 2]float32
	used     int
	filters  *filterBank
}

// Decode fills dst with the frame's samples after Thinning, interleaved and within -1..1. A frame
// whose data begins before the first that was given, as after a cut, is silent.
func (d *Decoder) Decode(dst []float32, frame Frame) error {
	d.bits.Reset(frame.Side)
	side, err := readSide(&d.bits, &frame)
	before := len(d.reservoir)
	d.reservoir = append(d.reservoir, frame.Data...)
	defer func() { d.reservoir = slices.Delete(d.reservoir, 0, max(len(d.reservoir)-ReservoirBytes, 0)) }()
	if err != nil {
		return err
	}
	if side.borrowed > before {
		side.silence()
	}
	data := d.reservoir[before-side.borrowed:]
	if side.bits() > 8*len(data) {
		return errDamaged
	}
	d.bits.Reset(data)
	channels := d.channels[:frame.Channels]
	for g := range side.count {
		for i := range channels {
			channels[i].granule = &side.granules[g][i]
			channels[i].unpack(&d.bits, &frame, frame.Intensity && i == 1)
		}
		if frame.Channels == 2 {
			separate(&channels[0], &channels[1], &frame)
		}
		for i := range channels {
			channels[i].synthesize(dst[g*lines/Thinning(frame.Rate)*frame.Channels+i:], &frame)
		}
	}
	return nil
}
