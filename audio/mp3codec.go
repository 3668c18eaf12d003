package audio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/hajimehoshi/go-mp3"
)

// go-mp3 drops the padding byte of MPEG-2 frames at half of the bit rates, and then
// decodes noise. Only 22,050 Hz has such frames. They are repacked at the top bit rate.
const (
	paddedRate      = 22050
	topBitrateIndex = 14
	topFrameBytes   = 522
)

// mp3Unsupported says what go-mp3 cannot decode about a frame, or returns "".
func mp3Unsupported(header mp3Header, frame []byte) string {
	const jointStereo, intensityStereo = 1, 0x10
	switch {
	case header.shape.rate < 16000:
		return fmt.Sprintf("an MP3 file at %d Hz", header.shape.rate)
	case header.shape.rate == paddedRate && header.size > topFrameBytes:
		return "an MP3 file at 22050 Hz and 160 kbit/s"
	case !header.isMPEG1() && frame[3]>>6 == jointStereo && frame[3]&intensityStereo != 0:
		return "an MP3 file with MPEG-2's intensity stereo"
	}
	return ""
}

// mp3Codec hands go-mp3 one whole frame at a time, and never one that borrows bytes
// which it has not seen.
type mp3Codec struct {
	feed    bytes.Buffer
	decoder *mp3.Decoder
	// reservoir is the main data that the next frame may borrow from.
	reservoir []byte
	stereo    [1152 * 2 * 2]byte
}

func newMP3Codec() codec { return new(mp3Codec).decode }

func (c *mp3Codec) decode(dst []float32, frame []byte) (err error) {
	header, _ := parseMP3Header(frame)
	if header.borrowed(frame) > len(c.reservoir) {
		header.silence(frame, len(c.reservoir))
	}
	c.reservoir = append(c.reservoir[len(c.reservoir)-header.borrowed(frame):], frame[header.sideEnd:]...)
	if header.shape.rate == paddedRate {
		frame = repack(header, frame, c.reservoir)
	}
	frame[3] &^= 3 // go-mp3 takes one value of the unused emphasis field for lost sync
	c.feed.Write(frame)
	if c.decoder == nil {
		if c.decoder, err = mp3.NewDecoder(&c.feed); err != nil {
			return err
		}
	}
	stereo := c.stereo[:header.frames*4]
	if _, err := io.ReadFull(c.decoder, stereo); err != nil {
		return err
	}
	if header.shape.channels == 1 {
		for i := range dst {
			stereo[2*i], stereo[2*i+1] = stereo[4*i], stereo[4*i+1]
		}
	}
	decodeInt16(dst, stereo)
	return nil
}

// repack returns an MPEG-2 frame at the top bit rate, without padding. data is what the
// frame borrows and then its own. The new room goes between the part that it uses and
// the part that it leaves for the next frame.
func repack(header mp3Header, frame, data []byte) []byte {
	const channelBits, mostBorrowed = 63, 255
	usedBits := 0
	for channel := range header.shape.channels {
		at := 8*header.sideStart + 8 + header.shape.channels + channel*channelBits
		usedBits += int(binary.BigEndian.Uint32(frame[at/8:]) << (at % 8) >> 20)
	}
	left := data[min(max((usedBits+7)/8, len(data)-mostBorrowed), len(data)):]
	wide := make([]byte, topFrameBytes)
	copy(wide, frame)
	copy(wide[topFrameBytes-len(left):], left)
	wide[2] = topBitrateIndex<<4 | frame[2]&0x0d
	return wide
}
