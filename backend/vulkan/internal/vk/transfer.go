package vk

import "unsafe"

// StagingBytes is the most that one copy between the host and the device moves.
const StagingBytes = 8 << 20

// Upload sets a span, in order with the other commands. It has fill write each part before it returns.
func (s *Stream) Upload(to Span, fill func(part []byte, offset int)) {
	s.inParts(to, func(b *submission, staging, part Span) {
		fill(staging.Mapped(), part.Offset-to.Offset)
		s.copy(b, part, staging)
	})
}

// Download reads a span, in order with the other commands. take has been given each part by the end of the next Wait.
func (s *Stream) Download(from Span, take func(part []byte, offset int)) {
	s.inParts(from, func(b *submission, staging, part Span) {
		s.copy(b, staging, part)
		b.arrivals = append(b.arrivals, func() { take(staging.Mapped(), part.Offset-from.Offset) })
	})
}

// Clear zeroes a span of whole words.
func (s *Stream) Clear(span Span) {
	if b := s.next(false, 0, 0); b != nil {
		s.device.do("vkCmdFillBuffer", b.buffer, span.Block.buffer, uintptr(span.Offset), uintptr(span.Size), 0)
	}
}

func (s *Stream) inParts(span Span, move func(b *submission, staging, part Span)) {
	for offset := 0; offset < span.Size; offset += StagingBytes {
		size := min(span.Size-offset, StagingBytes)
		b := s.next(false, 0, size)
		if b == nil {
			return
		}
		move(b, Span{b.staging, b.staged, size}, span.Part(offset, size))
		b.staged += (size + Alignment - 1) &^ (Alignment - 1)
	}
}

func (s *Stream) copy(b *submission, to, from Span) {
	region := bufferCopy{uint64(from.Offset), uint64(to.Offset), uint64(to.Size)}
	s.device.do("vkCmdCopyBuffer", b.buffer, from.Block.buffer, to.Block.buffer, 1, uintptr(unsafe.Pointer(&region)))
}
