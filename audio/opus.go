package audio

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"github.com/whisper/whisper/audio/internal/celt"
	"github.com/whisper/whisper/audio/internal/media"
)

const (
	opusHeadBytes      = 19
	opusMaxPacketBytes = 61440
	opusMaxFrames      = celt.Rate * 120 / 1000
	// A stream counts its positions in ticks, of which opusTicks make a frame.
	opusTicksPerSecond = 48000
	opusTicks          = opusTicksPerSecond / celt.Rate
	// opusJitterTicks is how far a page's position may be off without a gap.
	opusJitterTicks = opusTicksPerSecond * 15 / 1000
)

// opusSplitter finds the packets of an Ogg Opus file.
type opusSplitter struct {
	oggStream
	format *packetFormat
	// preSkip is the ticks at the start that are not the recording's, and head the frames of them still to be dropped.
	preSkip int64
	head    int
}

func openOpus(pages oggStream, head []byte, warn *warner) (decoder, error) {
	format, err := newOpusFormat(head)
	if err != nil {
		return nil, notBuiltIn("an Ogg file", err)
	}
	s := &opusSplitter{oggStream: pages, format: format, preSkip: int64(binary.LittleEndian.Uint16(head[10:])), head: format.delay}
	expected := time.Duration(-1)
	if last, ok := lastOggPage(s.in); ok && last.serial == s.serial {
		expected = format.shape.duration(max(s.framesUpTo(last.granule), 0))
	}
	return newPacketDecoder(s.in, s, format.shape, expected, warn), nil
}

func newOpusFormat(head []byte) (*packetFormat, error) {
	if len(head) < opusHeadBytes || string(head[:8]) != "OpusHead" {
		return nil, media.UnsupportedError("Opus without its header")
	}
	shape := plainLayout(celt.Rate, int(head[9]))
	if err := shape.check(); err != nil {
		return nil, err
	}
	if family := head[18]; family != 0 || shape.channels > 2 {
		return nil, media.UnsupportedError("multichannel Opus")
	}
	decibels := float64(int16(binary.LittleEndian.Uint16(head[16:]))) / 256
	gain := float32(math.Pow(10, decibels/20))
	return &packetFormat{
		stream:  &stream{shape, &coding{newCodec: func() codec { return newOpusCodec(shape.channels, gain) }, leadIn: opusLeadIn}},
		measure: measureOpus, delay: int(nearestFrame(int64(binary.LittleEndian.Uint16(head[10:])))),
	}, nil
}

func measureOpus(data []byte) (p packet) {
	if len(data) > 0 {
		p.frames = min(opusFrames(data), opusMaxFrames)
	}
	if len(data) > 2 { // or else the encoder sent nothing during a silence
		p.data = data
	}
	return p
}

func nearestFrame(ticks int64) int64 { return (ticks + opusTicks/2) / opusTicks }

// framesUpTo returns how many frames of the recording start before a position.
func (s *opusSplitter) framesUpTo(position int64) int64 { return (position-s.preSkip-1)/opusTicks + 1 }

func (s *opusSplitter) split() ([]packet, error) {
	return s.takePage(s.format, func(page oggPage, _ bool) []packet { return s.place(page, s.audioPackets(page)) })
}

func (s *opusSplitter) audioPackets(page oggPage) []packet {
	packets := make([]packet, 0, len(page.lacing))
	for _, data := range s.packets.add(page, opusMaxPacketBytes) {
		if len(data) > 0 && !bytes.HasPrefix(data, []byte("OpusTags")) {
			packets = append(packets, s.format.packet(data))
		}
	}
	return packets
}

// place puts a page's packets on the timeline: it fills a gap before them, and takes
// off the padding at the stream's ends.
func (s *opusSplitter) place(page oggPage, packets []packet) []packet {
	if len(packets) == 0 {
		return nil
	}
	start := page.granule
	for _, p := range packets {
		start -= opusTicks * int64(p.frames)
	}
	if s.position < 0 {
		s.position = max(start, 0) // a capture may join a broadcast late
	}
	if missing := start - s.position; missing > opusJitterTicks {
		if missing < maxGapSeconds*opusTicksPerSecond {
			packets = append(gap(s.format.stream, nearestFrame(missing), missingAudio), packets...)
		} else {
			s.position = start
		}
	}
	for i := range packets {
		p := &packets[i]
		p.head = min(s.head, p.frames)
		s.head -= p.head
		s.position += opusTicks * int64(p.frames)
		if s.ended && page.granule > 0 {
			given := s.position/opusTicks - nearestFrame(s.preSkip)
			p.tail = int(min(max(given-s.framesUpTo(page.granule), 0), int64(p.frames)))
		}
	}
	return packets
}

// opusFrames is a packet's length at 16 kHz, from its table of contents (RFC 6716, section 3.1).
func opusFrames(data []byte) int {
	var frames int
	switch configuration := data[0] >> 3; {
	case configuration < 12: // SILK
		frames = [4]int{160, 320, 640, 960}[configuration%4]
	case configuration < 16: // hybrid
		frames = 160 << (configuration % 2)
	default: // CELT
		frames = 40 << (configuration % 4)
	}
	if code := data[0] & 3; code < 3 {
		return frames * min(int(code)+1, 2)
	}
	if len(data) < 2 {
		return 0
	}
	return frames * int(data[1]&0x3f)
}
