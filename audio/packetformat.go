package audio

import (
	"errors"
	"fmt"
	"slices"

	"github.com/whisper/whisper/audio/internal/aac"
	"github.com/whisper/whisper/audio/internal/media"
)

// packetFormat is a codec as it is set up for one track, in whatever container.
type packetFormat struct {
	*stream
	// measure sets a packet's data and frames. It is given the packets in order.
	measure func(data []byte) packet
	// delay is the frames at the start that are not the recording's.
	delay int
}

func (f *packetFormat) packet(data []byte) packet {
	p := f.measure(data)
	p.stream = f.stream
	return p
}

func newPacketFormat(t media.Track) (*packetFormat, error) {
	switch t.Codec {
	case "aac":
		return newAACFormat(t.Setup[0])
	case "opus":
		return newOpusFormat(t.Setup[0])
	case "vorbis":
		return newVorbisFormat(t.Setup)
	}
	return nil, media.UnsupportedError(t.Codec + " audio")
}

func newAACFormat(setup []byte) (*packetFormat, error) {
	config, err := aac.ParseConfig(setup)
	if err != nil {
		return nil, err
	}
	newCodec := func() codec { return limited(aac.NewDecoder(config).Decode) }
	return &packetFormat{
		stream:  &stream{plainLayout(config.Rate, config.Channels), &coding{newCodec: newCodec, leadIn: lastPacket}},
		measure: func(data []byte) packet { return packet{data: data, frames: aac.Frames} },
	}, nil
}

// limited keeps what damage decodes to within the range of sound.
func limited(decode codec) codec {
	return func(dst []float32, data []byte) error {
		err := decode(dst, data)
		if err == nil && limitFloats(dst) {
			return errors.New("the samples are far beyond full scale")
		}
		return err
	}
}

// lastPacket is the lead-in of a codec whose blocks just overlap.
func lastPacket(history []packet) []packet {
	for i, p := range slices.Backward(history) {
		if p.data != nil {
			return history[i : i+1]
		}
	}
	return nil
}

// notBuiltIn leaves a file to ffmpeg if err says that something in it is not supported.
func notBuiltIn(file string, err error) error {
	if part, ok := errors.AsType[media.UnsupportedError](err); ok {
		return &notBuiltInError{fmt.Sprint(file, " with ", string(part))}
	}
	return err
}
