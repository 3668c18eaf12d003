package audio

import (
	"slices"

	"github.com/pion/opus"

	"github.com/whisper/whisper/audio/internal/celt"
)

// opusCodec decodes straight to 16 kHz. Package celt takes the usual packets, at twice the
// library's speed. From the first other one on, the library takes all.
type opusCodec struct {
	channels int
	gain     float32
	usual    *celt.Decoder
	// recent are the packets that usual has had, which lead the library in.
	recent  []packet
	library *opus.Decoder
}

func newOpusCodec(channels int, gain float32) codec {
	return (&opusCodec{channels: channels, gain: gain, usual: celt.NewDecoder()}).decode
}

func (c *opusCodec) decode(dst []float32, data []byte) error {
	if c.library == nil && c.channels == 1 && celt.Decodes(data) {
		c.usual.Decode(dst, data)
		if len(c.recent) == cap(c.recent) {
			c.recent = slices.Grow(opusLeadIn(c.recent), 256)
		}
		c.recent = append(c.recent, packet{data: data, frames: len(dst)})
	} else if err := c.decodeInLibrary(dst, data); err != nil {
		return err
	}
	for i := 0; c.gain != 1 && i < len(dst); i++ {
		dst[i] *= c.gain
	}
	limitFloats(dst)
	return nil
}

func (c *opusCodec) decodeInLibrary(dst []float32, data []byte) error {
	if c.library == nil {
		library, err := opus.NewDecoderWithOutput(celt.Rate, c.channels)
		if err != nil {
			return err
		}
		c.library = &library
		for _, p := range opusLeadIn(c.recent) {
			_, _ = library.DecodeToFloat32(p.data, make([]float32, p.frames)) // any bytes are such a packet
		}
	}
	_, err := c.library.DecodeToFloat32(data, dst)
	return err
}

func opusLeadIn(history []packet) []packet {
	// enough is how much a new codec hears before its output is used.
	const enough = celt.Rate * 400 / 1000
	first := len(history)
	for frames := 0; first > 0 && frames < enough; frames += history[first].frames {
		first--
	}
	return history[first:]
}
