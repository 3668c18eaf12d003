package audio

import (
	"encoding/binary"

	"github.com/whisper/whisper/audio/internal/layer3"
)

const (
	mp3HeaderBytes   = 4
	mp3MaxFrameBytes = 1441
	// mp3DecoderDelay is how many frames late any decoder's output is.
	mp3DecoderDelay = 529
)

// mp3Header is what the four bytes before an MPEG layer III frame say.
type mp3Header struct {
	shape  layout
	frames int
	size   int // in bytes, with the header
	// The side information lies between these offsets. The main data follows.
	sideStart, sideEnd int
}

var (
	mpeg1Rates    = [3]int{44100, 48000, 32000}
	mpeg1Kilobits = [15]int{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}
	mpeg2Kilobits = [15]int{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}
)

func parseMP3Header(data []byte) (h mp3Header, ok bool) {
	if len(data) < mp3HeaderBytes || data[0] != 0xff || data[1]&0xe6 != 0xe2 {
		return h, false
	}
	version, bitrate, rate := data[1]>>3&3, data[2]>>4, data[2]>>2&3
	if version == 1 || bitrate == 0 || bitrate == 15 || rate == 3 {
		return h, false
	}
	h.shape = plainLayout(mpeg1Rates[rate]/[4]int{4, 0, 2, 1}[version], 2)
	if data[3]>>6 == 3 {
		h.shape.channels = 1
	}
	kilobits, sideBytes := mpeg2Kilobits[bitrate], 1+8*h.shape.channels
	if h.frames = 576; h.isMPEG1() {
		h.frames, kilobits, sideBytes = 1152, mpeg1Kilobits[bitrate], 2+15*h.shape.channels
	}
	h.size = h.frames*kilobits*125/h.shape.rate + int(data[2]>>1&1)
	h.sideStart = mp3HeaderBytes + 2*int(^data[1]&1) // a checksum may come between
	h.sideEnd = h.sideStart + sideBytes
	return h, true
}

func (h mp3Header) isMPEG1() bool { return h.shape.rate >= 32000 }

// thinning is how many of the frames give one that is decoded.
func (h mp3Header) thinning() int { return layer3.Thinning(h.shape.rate) }

// newMP3Stream returns a stream whose decoded frames start at the one numbered phase.
func newMP3Stream(h mp3Header, phase int) *stream {
	return &stream{plainLayout(h.shape.rate/h.thinning(), h.shape.channels), &coding{func() codec { return newMP3Codec(phase) }, mp3LeadIn}}
}

func newMP3Codec(phase int) codec {
	var decoder layer3.Decoder
	return func(dst []float32, frame []byte) error {
		const jointStereo, midSide, intensity = 1, 0x20, 0x10
		h, _ := parseMP3Header(frame)
		joint := frame[3]>>6 == jointStereo
		return decoder.Decode(dst, layer3.Frame{
			Rate: h.shape.rate, Channels: h.shape.channels,
			MidSide: joint && frame[3]&midSide != 0, Intensity: joint && frame[3]&intensity != 0,
			Side: frame[h.sideStart:h.sideEnd], Data: frame[h.sideEnd:], Phase: phase,
		})
	}
}

// mp3Summary is the content of a Xing, Info or VBRI frame, which holds no sound.
type mp3Summary struct {
	packets, bytes int64 // 0 if not given
	// head and tail are how many decoded frames are not the recording's.
	head, tail int
}

func (h mp3Header) parseSummary(frame []byte) (summary mp3Summary, ok bool) {
	if len(frame) >= 54 && string(frame[36:40]) == "VBRI" {
		return mp3Summary{packets: int64(binary.BigEndian.Uint32(frame[50:])), bytes: int64(binary.BigEndian.Uint32(frame[46:]))}, true
	}
	// Encoders ignore the checksum in placing the tag.
	tag := frame[h.sideEnd-h.sideStart+mp3HeaderBytes:]
	if len(tag) < 12 || string(tag[:4]) != "Xing" && string(tag[:4]) != "Info" {
		return summary, false
	}
	flags, at := tag[7], 8
	if flags&1 != 0 {
		summary.packets = int64(binary.BigEndian.Uint32(tag[at:]))
	}
	if size := tag[at+4*int(flags&1):]; flags&2 != 0 && len(size) >= 4 {
		summary.bytes = int64(binary.BigEndian.Uint32(size))
	}
	for bit, size := range []int{4, 4, 100, 4} {
		at += size * int(flags>>bit&1)
	}
	if lame := tag[min(at, len(tag)):]; len(lame) >= 24 && (string(lame[:4]) == "LAME" || string(lame[:3]) == "Lav") {
		both := int(binary.BigEndian.Uint32(lame[20:]))
		summary.head, summary.tail = both>>12&0xfff+mp3DecoderDelay, max(both&0xfff-mp3DecoderDelay, 0)
	}
	return summary, true
}

// mp3LeadIn is the two frames whose sound reaches into the next, and those that they
// may borrow from. With them, the next frame decodes exactly as it would in sequence.
func mp3LeadIn(history []packet) []packet {
	first := max(len(history)-2, 0)
	for lent := 0; first > 0 && lent < layer3.ReservoirBytes; {
		first--
		if header, ok := parseMP3Header(history[first].data); ok {
			lent += header.size - header.sideEnd
		}
	}
	return history[first:]
}
