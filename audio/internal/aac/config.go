package aac

import (
	"fmt"

	"github.com/whisper/whisper/audio/internal/bitstream"
	"github.com/whisper/whisper/audio/internal/media"
)

// Object types.
const (
	lowComplexity    = 2
	bandReplication  = 5
	parametricStereo = 29
)

// errHighEfficiency refuses a stream whose core alone would lack the upper part of speech.
const errHighEfficiency = media.UnsupportedError("HE-AAC")

// Config describes a stream.
type Config struct {
	Rate, Channels int

	table *rateTable
}

// ParseConfig reads an AudioSpecificConfig. An error is a media.UnsupportedError, beside which Channels may be known.
func ParseConfig(data []byte) (c Config, err error) {
	const extensionMark = 0x2b7
	b := new(bitstream.Reader)
	b.Reset(data)
	object, rate, channels := b.Read(5), b.Read(4), b.Read(4)
	if channels <= 7 {
		c.Channels = channels + channels/7
	}
	switch {
	case object == bandReplication || object == parametricStereo:
		return c, errHighEfficiency
	case object != lowComplexity:
		return c, media.UnsupportedError(fmt.Sprint("AAC of object type ", object))
	case rate >= len(rateTables):
		return c, media.UnsupportedError("AAC at an unusual rate")
	case channels < 1 || channels >= len(channelOrders):
		return c, media.UnsupportedError("AAC in an unusual layout of channels")
	case b.Flag():
		return c, media.UnsupportedError("AAC with frames of 960")
	}
	if dependsOnCore := b.Flag(); dependsOnCore { // which some encoders say without cause
		b.Read(14)
	}
	if extended := b.Flag(); extended {
		b.Read(1)
	}
	if b.Read(11) == extensionMark && b.Read(5) == bandReplication && b.Flag() {
		return c, errHighEfficiency
	}
	c.table = &rateTables[rate]
	c.Rate = c.table.rate
	return c, nil
}

// channelOrders says, for each count of channels, where those of a packet go in the order of WAV.
var channelOrders = [][]int{1: {0}, 2: {0, 1}, 3: {2, 0, 1}, 4: {2, 0, 1, 3}, 5: {2, 0, 1, 3, 4}, 6: {2, 0, 1, 4, 5, 3}}
