package audio

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"time"
)

const (
	id3HeaderBytes = 10
	// mp3SyncFrames is how many frames in a row tell MP3 from chance.
	mp3SyncFrames = 4
)

var trailingTag = regexp.MustCompile(`^(TAG|APETAGEX|LYRICSBEGIN|ID3)`)

// id3Size is the size of the ID3v2 tag that data starts with, or 0.
func id3Size(data []byte) int64 {
	if len(data) < id3HeaderBytes || string(data[:3]) != "ID3" || data[3] < 2 || data[3] > 4 {
		return 0
	}
	var size int64
	for _, b := range data[6:id3HeaderBytes] {
		size = size<<7 | int64(b&0x7f)
	}
	footers := int64(data[5] >> 4 & 1)
	return size + (1+footers)*id3HeaderBytes
}

// startsMP3 reports whether frames of one rate follow each other from an offset, up to
// mp3SyncFrames of them, or two and then a tag or the very end.
func startsMP3(peek func(int) []byte, offset int) bool {
	rate := 0
	for count := range mp3SyncFrames {
		data := peek(offset + mp3HeaderBytes)
		if len(data) < offset {
			return false
		}
		header, ok := parseMP3Header(data[offset:])
		if !ok || rate != 0 && header.shape.rate != rate {
			return count > 1 && (len(data) == offset || trailingTag.Match(peek(offset + 11)[offset:]))
		}
		offset, rate = offset+header.size, header.shape.rate
	}
	return true
}

// findMP3 returns the offset of the first frame, which is not 0 in a capture that
// began in the middle of one, or -1.
func findMP3(peek func(int) []byte) int {
	for offset := range mp3MaxFrameBytes {
		if startsMP3(peek, offset) {
			return offset
		}
	}
	return -1
}

// mp3Splitter finds an MP3 file's frames, passing over tags and damage.
type mp3Splitter struct {
	in     *input
	stream *stream
	last   mp3Header
	// What the summary frame says, less what has been read since.
	summary mp3Summary
	// damaged says that frames have been lost since the summary, so its count of those left is a guess.
	damaged bool
	// phase is that of the recording's first frame, where only some are decoded.
	phase int
	// The frames so far, whose mean size tells how much time a damaged stretch held.
	packets, bytes int64
}

func openMP3(in *input, offset int, warn *warner) decoder {
	in.skip(int64(offset))
	header, _ := parseMP3Header(in.peek(mp3HeaderBytes))
	expected := time.Duration(-1)
	if summary, _ := header.parseSummary(in.peek(header.size)); summary.packets > 0 {
		expected = header.shape.duration(max(summary.packets*int64(header.frames)-int64(summary.head+summary.tail), 0))
	} else if in.remaining() >= 0 {
		expected = header.shape.duration(estimateMP3Frames(in))
	}
	s := &mp3Splitter{in: in}
	s.follow(header)
	return newPacketDecoder(in, s, s.stream.shape, expected, warn)
}

// estimateMP3Frames takes the bit rate of a file's start for that of the whole.
func estimateMP3Frames(in *input) int64 {
	data, size, frames := in.peek(inputBufferBytes), 0, 0
	for header, ok := parseMP3Header(data); ok; header, ok = parseMP3Header(data[min(size, len(data)):]) {
		size, frames = size+header.size, frames+header.frames
	}
	return in.remaining() * int64(frames) / int64(size)
}

func (s *mp3Splitter) follow(header mp3Header) {
	switch {
	case header.shape.rate != s.last.shape.rate:
		s.phase = 0
		s.stream = newMP3Stream(header, s.phase)
	case header.shape != s.last.shape: // the reservoir lasts through a change of channels
		s.stream = &stream{plainLayout(s.stream.shape.rate, header.shape.channels), s.stream.coding}
	}
	s.last = header
}

func (s *mp3Splitter) split() ([]packet, error) {
	header, ok := parseMP3Header(s.in.peek(mp3HeaderBytes))
	if !ok || header.shape != s.last.shape && !startsMP3(s.in.peek, 0) {
		return s.resync()
	}
	frame := bytes.Clone(s.in.peek(header.size))
	if s.in.skip(int64(header.size)) < int64(header.size) {
		return s.finish(0)
	}
	s.follow(header)
	if summary, ok := header.parseSummary(frame); ok {
		summary.bytes -= int64(header.size)
		if s.summary, s.damaged = summary, false; summary.head%header.thinning() != s.phase {
			s.phase = summary.head % header.thinning()
			s.stream = newMP3Stream(header, s.phase)
		}
		return nil, nil
	}
	s.packets, s.bytes = s.packets+1, s.bytes+int64(header.size)
	s.summary.bytes -= int64(header.size)
	return []packet{s.packet(frame)}, nil
}

// packet takes the encoder's padding off the next frame, which is nil if it was lost.
func (s *mp3Splitter) packet(frame []byte) packet {
	p := packet{stream: s.stream, data: frame, frames: s.last.frames}
	p.head = min(s.summary.head, p.frames)
	s.summary.head -= p.head
	if s.summary.packets > 0 {
		s.summary.packets--
		p.tail = int(max(int64(s.summary.tail)-s.summary.packets*int64(p.frames), 0))
	}
	step := s.last.thinning()
	p.frames, p.head, p.tail = p.frames/step, p.head/step, (p.tail+s.phase)/step
	return p
}

// resync moves to the next frame, and returns silence for any that were lost on the way.
func (s *mp3Splitter) resync() ([]packet, error) {
	var lost int64
	for tagged := false; !startsMP3(s.in.peek, 0); {
		if len(s.in.peek(1)) == 0 || startsMarkedFile(s.in.peek) || framingAt(s.in.peek) != nil {
			return s.finish(lost)
		}
		head := s.in.peek(11)
		tagged = tagged || lost == 0 && trailingTag.Match(head)
		if skipped := s.in.skip(max(id3Size(head), 1)); !tagged {
			lost += skipped
		}
	}
	if lost == 0 {
		return nil, nil
	}
	s.damaged, s.summary.bytes = true, s.summary.bytes-lost
	count := s.packetsIn(lost)
	if count == 0 {
		return gap(s.stream, 0, "a frame is damaged, and some may be missing"), nil
	}
	s.summary.packets = max(s.summary.packets-count, 0)
	frames := min(count*int64(s.last.frames/s.last.thinning()), maxGapSeconds*int64(s.stream.shape.rate))
	// The frames that follow must not borrow from those before the damage.
	s.stream = newMP3Stream(s.last, s.phase)
	return gap(s.stream, frames, fmt.Sprintf("%d damaged bytes are replaced by silence", lost)), nil
}

func (s *mp3Splitter) packetsIn(bytes int64) int64 {
	mean := float64(s.bytes+int64(s.last.size)) / float64(s.packets+1)
	return int64(float64(bytes)/mean + 0.5)
}

func (s *mp3Splitter) finish(lost int64) ([]packet, error) {
	switch {
	case s.summary.packets > 1 && !s.damaged:
		return gap(s.stream, 0, cutOff), io.EOF
	case s.summary.packets > 1 && s.summary.bytes > 0:
		return gap(s.stream, 0, fmt.Sprintf("the file lacks %d bytes that its header gives, at the damage or at the end", s.summary.bytes)), io.EOF
	case s.packetsIn(lost) > mp3SyncFrames:
		return gap(s.stream, 0, unreadableEnd(lost)), io.EOF
	}
	return nil, io.EOF
}
