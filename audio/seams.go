package audio

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
)

// seams finds where one file ends and the next starts, in formats whose decoders would read
// on into it, or stop without a word.
type seams struct {
	in    *input
	marks []mark
	// inHeader says that the search began before the file's header.
	inHeader bool
	// attachedUpTo is the size of a Matroska file that gives one. Other formats within it are attachments.
	attachedUpTo int64
	// end, if not 0, is where the sizes read so far say that the file may end.
	end    int64
	tables broadcastTables // nil unless the file is a transport stream
	ogg    *oggTail        // nil unless the file is Ogg
	frames frameWalk
}

func newSeams(in *input) *seams {
	s := &seams{in: in, marks: marks, inHeader: in.offset() == 0, frames: frameWalk{next: -1}}
	if !in.hasPrefix("RIFF") { // WAV and AVI may hold an MP3 file, tag and all
		s.marks = slices.Concat(marks, tagMarks)
	}
	if s.inHeader {
		head := in.peek(sniffBytes)
		if s.attachedUpTo, _ = matroskaSize(head); isTransportStream(head) {
			s.tables = broadcastTables{}
		}
		if in.hasPrefix("OggS") {
			s.ogg = new(oggTail)
		}
		s.end, s.frames.next = cmp.Or(s.attachedUpTo, boxSize(head)), in.body
	}
	return s
}

// take returns some of the file's bytes, which last until the next call, or none at its end.
func (s *seams) take() []byte {
	if s.end > 0 && s.end == s.in.offset() {
		s.passEnd()
	}
	if s.in.atSeam {
		return nil
	}
	data := s.in.available(1)
	at := s.find(data, 0)
	if at == 0 && len(data) > 0 {
		if s.in.atSeam = s.isSeam(); s.in.atSeam {
			return nil
		}
		data = s.in.available(1)
		at = s.find(data, 1)
	}
	if s.ogg != nil {
		s.ogg.add(data[:at])
	}
	s.in.skip(int64(at))
	return data[:at]
}

// available is input.available for the file's own bytes, and takes none of them. It waits for more
// than n only while one of those may start a mark. Fewer than n before a seam are passed.
func (s *seams) available(n int) []byte {
	for from := 0; ; {
		data := s.in.available(n)
		at := s.find(data, from)
		if at >= n || at == len(data) {
			return data[:at]
		}
		if s.in.atSeam = startsMarkedOrTaggedFile(peekPast(s.in.peek, at)); s.in.atSeam {
			s.in.skip(int64(at))
			return nil
		}
		from = at + 1
	}
}

// passEnd finds the next MP4 box, or else a file, which here needs no mark.
func (s *seams) passEnd() {
	if size := boxSize(s.in.peek(boxHeaderBytes)); size > 0 {
		s.end += size
	} else {
		s.end, s.in.atSeam = 0, Recognize(pastTag(s.in.peek)(4096))
	}
}

func (s *seams) isSeam() bool {
	return startsMarkedOrTaggedFile(s.in.peek) ||
		s.tables != nil && s.tables.change(s.in.peek(transportPacketBytes)) || s.frames.isSeam(s.in)
}

// find returns how many of the bytes are sure to be the file's own, which the first from are.
func (s *seams) find(data []byte, from int) int {
	end := len(data)
	if s.end > 0 {
		end = int(min(int64(end), s.end-s.in.offset()))
	}
	unmarked := max(from, markSieve().unmarked(data[:min(end+longestMark, len(data))]))
	for _, m := range s.marks {
		own := s.in.body + 1 - s.in.offset()
		if s.inHeader {
			own += m.within
		}
		if !strings.HasPrefix(m.pattern, matroskaSignature) {
			own = max(own, s.attachedUpTo-s.in.offset())
		}
		end = min(end, m.find(data, int(min(max(own, int64(unmarked)), int64(len(data))))))
	}
	if s.tables != nil {
		end = min(end, s.tables.find(data, from, end))
	}
	return s.frames.find(data, s.in.offset(), end)
}

// untilNextFile reads the rest of the file that the input is in.
func (s *seams) untilNextFile(ctx context.Context) io.Reader {
	var rest []byte
	return readerFunc(func(p []byte) (int, error) {
		if len(rest) == 0 {
			if rest = s.take(); len(rest) == 0 {
				return 0, io.EOF
			}
		}
		n := copy(p, rest)
		rest = rest[n:]
		return n, ctx.Err()
	})
}

// isJoined reports whether a file on disk, which is at its start and is left there, holds more than one.
// It is searched only if the sizes in its headers do not account for all of it.
func (s *seams) isJoined(ctx context.Context) bool {
	in := s.in
	if size, known := matroskaSize(in.peek(sniffBytes)); known && size == in.size || isOneMP4(in.file, in.size) {
		return false
	}
	for more := true; more && ctx.Err() == nil; {
		more = len(s.take()) > 0
	}
	joined := in.atSeam
	in.atSeam = false
	in.seek(0)
	return joined
}
