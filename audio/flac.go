package audio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"time"

	"github.com/whisper/whisper/audio/internal/flac"
)

const (
	flacInfoBytes      = 34
	flacMaxHeaderBytes = 16
)

// flacSplitter finds FLAC frames. They have no length field: one ends where a header
// with the next number starts.
type flacSplitter struct {
	in     *input
	seams  *seams
	stream *stream
	depth  int
	// block is the length of every frame but the last, where frames are numbered.
	block, total int64
	// position is where the next frame should start, or -1 before the first.
	position int64
	window   []byte // taken from the input, and not yet split
	// foreign says that frames of another format have been passed.
	foreign bool
}

func openFLAC(in *input, warn *warner) (decoder, error) {
	s := &flacSplitter{in: in, position: -1}
	if err := s.readHeader(); err != nil {
		return nil, fmt.Errorf("FLAC: %w", err)
	}
	s.seams = newSeams(in)
	expected := time.Duration(-1)
	if s.total > 0 {
		expected = s.stream.shape.duration(s.total)
	}
	return newPacketDecoder(in, s, s.stream.shape, expected, warn), nil
}

func (s *flacSplitter) readHeader() error {
	s.in.skip(4)
	head := s.in.peek(4 + flacInfoBytes)
	if len(head) < 4+flacInfoBytes {
		return errHeaderCutOff
	}
	if head[0]&0x7f != 0 {
		return errors.New("the header does not start with the stream's description")
	}
	packed := binary.BigEndian.Uint64(head[14:])
	shape := plainLayout(int(packed>>44), int(packed>>41&7)+1)
	s.block, s.depth, s.total = int64(binary.BigEndian.Uint16(head[6:])), int(packed>>36&31)+1, int64(packed&(1<<36-1))
	if err := shape.check(); err != nil {
		return err
	}
	s.stream = &stream{shape, &coding{newCodec: s.newCodec, leadIn: func([]packet) []packet { return nil }}}
	for last := false; !last; {
		if head = s.in.peek(4); len(head) < 4 {
			return errHeaderCutOff
		}
		last = head[0]&0x80 != 0
		if err := s.in.skipHeader(4 + int64(binary.BigEndian.Uint32(head)&0xffffff)); err != nil {
			return err
		}
	}
	return nil
}

// flacHeader is what a frame's header says.
type flacHeader struct {
	position int64
	frames   int
	size     int // of the header, in bytes
}

// parseHeader accepts only a header that fits the stream and its own checksum.
func (s *flacSplitter) parseHeader(data []byte) (h flacHeader, ok bool) {
	var head [flacMaxHeaderBytes]byte
	copy(head[:], data)
	blockCode, rateCode, channelCode := head[2]>>4, head[2]&15, int(head[3]>>4)
	channels := channelCode + 1
	if channelCode >= 8 {
		channels = 2
	}
	// The number is coded as UTF-8 is, but in up to 7 bytes.
	ones := bits.LeadingZeros8(^head[4])
	if head[0] != 0xff || head[1]&0xfe != 0xf8 || blockCode == 0 || channels != s.stream.shape.channels || ones == 1 || ones == 8 {
		return h, false
	}
	h.position, h.size = int64(head[4]&(0x7f>>ones)), 4+max(ones, 1)
	for _, b := range head[5:h.size] {
		h.position = h.position<<6 | int64(b&0x3f)
	}
	if head[1]&1 == 0 {
		h.position *= s.block
	}
	switch {
	case blockCode == 1:
		h.frames = 192
	case blockCode <= 5:
		h.frames = 144 << blockCode
	case blockCode == 6:
		h.frames, h.size = int(head[h.size])+1, h.size+1
	case blockCode == 7:
		h.frames, h.size = int(binary.BigEndian.Uint16(head[h.size:]))+1, h.size+2
	default:
		h.frames = 1 << blockCode
	}
	h.size += [16]int{12: 1, 13: 2, 14: 2}[rateCode] + 1
	return h, h.size <= len(data) && flacHeaderChecksum.of(head[:h.size]) == 0
}

// need reports whether the window could be filled to a size.
func (s *flacSplitter) need(size int) bool {
	for len(s.window) < size {
		data := s.seams.take()
		if len(data) == 0 {
			return false
		}
		s.window = append(s.window, data...)
	}
	return true
}

// find returns the offset in the window of a header with the given position, or else
// that of the first header of any position, or else where the search ended.
func (s *flacSplitter) find(from, limit int, position int64) int {
	first, at := -1, from
	for ; at < limit && s.need(at+1); at++ {
		searched := s.window[at:min(len(s.window), limit)]
		sync := bytes.IndexByte(searched, 0xff)
		if sync < 0 {
			at += len(searched) - 1
			continue
		}
		at += sync
		s.need(at + flacMaxHeaderBytes)
		if at+1 < len(s.window) && s.window[at+1]&0xfe != 0xf8 {
			continue
		}
		if header, ok := s.parseHeader(s.window[at:]); ok && (position < 0 || header.position == position) {
			return at
		} else if ok && first < 0 {
			first = at
		}
	}
	if first >= 0 {
		return first
	}
	return at
}

func (s *flacSplitter) split() ([]packet, error) {
	header, lost, ok := s.sync()
	switch {
	case !ok && s.foreign:
		return nil, &unreadError{errors.New("a stream in another format is joined on")}
	case !ok && max(s.position, 0) < s.total:
		return gap(s.stream, 0, cutOff), io.EOF
	case !ok && lost > 0:
		return gap(s.stream, 0, unreadableEnd(lost)), io.EOF
	case !ok:
		return nil, io.EOF
	}
	var packets []packet
	// A stream may be joined in its middle, but a file's first frames may also be lost.
	if s.position < 0 && lost > 0 && s.total > 0 {
		s.position = 0
	}
	if missing := header.position - s.position; s.position >= 0 && missing > 0 && missing < maxGapSeconds*int64(s.stream.shape.rate) {
		packets = gap(s.stream, missing, "lost frames are replaced by silence")
	}
	s.position = header.position + int64(header.frames)
	// No sound frame is twice the size of its samples.
	end := s.find(header.size, 1024+header.frames*s.stream.shape.channels*s.depth/4, s.position)
	packets = append(packets, packet{stream: s.stream, data: s.window[:end:end], frames: header.frames})
	s.window = s.window[end:]
	return packets, nil
}

// sync moves the window to a header, and returns it with the bytes passed.
func (s *flacSplitter) sync() (header flacHeader, lost int64, ok bool) {
	for s.need(1) {
		s.need(flacMaxHeaderBytes)
		if header, ok = s.parseHeader(s.window); ok {
			break
		}
		at := s.find(1, inputBufferBytes, -1)
		for i := 0; i < at && !s.foreign; i++ {
			peek := peekInto(s.window[i:])
			s.foreign = framingAt(peek) != nil || startsMP3(peek, 0)
		}
		s.window, lost = s.window[at:], lost+int64(at)
	}
	return header, lost, ok
}

func (s *flacSplitter) newCodec() codec {
	const checksumBytes = 2
	var decoder flac.Decoder
	channels := s.stream.shape.channels
	return func(dst []float32, data []byte) error {
		header, _ := s.parseHeader(data)
		size, err := decoder.Decode(dst, flac.Frame{Channels: channels, Depth: s.depth, ChannelCode: int(data[3] >> 4), Body: data[header.size:]})
		if size += header.size + checksumBytes; err == nil && (size > len(data) || flacFrameChecksum.of(data[:size]) != 0) {
			return errors.New("the frame does not fit its checksum")
		}
		return err
	}
}
