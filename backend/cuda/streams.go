package cuda

import (
	"cmp"

	"github.com/whisper/whisper/gpu"
)

// streams lets the encoder run beside the decoder and the host, with results as if all ops ran in
// order. The two meet only in what is being loaded, and in the entries of the cross-attention cache.
type streams struct {
	// stream takes all but the encoder's ops. Its many short kernels go first.
	stream, encoder *gpu.Stream
	handover        *gpu.Event
	// loaded says that stream may have written something that the encoder has not waited for.
	loaded bool

	// A fill is the encoder's writes to some entries, counted from 1. Each of the last few that are
	// closed has an event. The decoder has waited for those up to awaited.
	fills                   [4]*gpu.Event
	newest, closed, awaited int
	filledBy                map[int]int
	// reading has the entries that the decoder may still be reading.
	reading map[int]bool
}

func newStreams(card *gpu.Device) (s streams, err error) {
	s.filledBy, s.reading = map[int]int{}, map[int]bool{}
	errs := make([]error, 3+len(s.fills))
	s.stream, errs[0] = card.NewUrgentStream()
	s.encoder, errs[1] = card.NewStream()
	s.handover, errs[2] = card.NewEvent()
	for i := range s.fills {
		s.fills[i], errs[3+i] = card.NewEvent()
	}
	return s, cmp.Or(errs...)
}

// follow holds one stream's later work until the other's so far has run.
func (s *streams) follow(later, earlier *gpu.Stream) {
	earlier.Mark(s.handover)
	later.After(s.handover)
}

// loader returns the stream for writing what either may read.
func (s *streams) loader() *gpu.Stream {
	if !s.loaded {
		s.follow(s.stream, s.encoder)
	}
	s.loaded = true
	s.stream.SetOverlap(false)
	return s.stream
}

// encoding returns the encoder's stream. Its ops read nothing before they wait, so each may start early.
func (s *streams) encoding() *gpu.Stream {
	if s.loaded {
		s.follow(s.encoder, s.stream)
	}
	s.loaded = false
	s.encoder.SetOverlap(true)
	return s.encoder
}

// willFill comes before the encoder writes some entries.
func (s *streams) willFill(entries []int) {
	s.newest = s.closed + 1
	for _, entry := range entries {
		if s.filledBy[entry] = s.newest; s.reading[entry] {
			s.follow(s.encoder, s.stream)
			clear(s.reading)
		}
	}
}

// closeFill marks the end of the newest fill, so that a wait for it is no wait for later work.
func (s *streams) closeFill() {
	if s.closed < s.newest {
		s.closed++
		s.encoder.Mark(s.fills[s.closed%len(s.fills)])
	}
}

// willRead comes before the decoder reads an entry.
func (s *streams) willRead(entry int) {
	s.reading[entry] = true
	if fill := s.filledBy[entry]; fill > s.awaited {
		s.closeFill()
		s.awaited = max(fill, s.closed+1-len(s.fills))
		s.stream.After(s.fills[s.awaited%len(s.fills)])
	}
}

func (s *streams) waitForDecoder() error {
	clear(s.reading)
	return s.stream.Wait()
}

// drain waits for both streams.
func (s *streams) drain() error { return cmp.Or(s.encoder.Wait(), s.waitForDecoder()) }
