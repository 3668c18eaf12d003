package gpu

import (
	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/quant"
)

const (
	segmentBytes = 8 << 20
	segments     = 4
)

// staging is a ring of page-locked memory, which transfers pass through so that
// they run at the speed of the bus and need no wait.
type staging struct {
	segments [segments]segment
	current  int
	crew     crew
}

type segment struct {
	memory []byte
	used   int
	// done follows the segment's last transfer, and arrivals then hand downloads over.
	done     driver.Event
	arrivals []func()
}

// reset frees the segment, whose transfers are over.
func (g *segment) reset(deliver bool) {
	for _, arrive := range g.arrivals {
		if deliver {
			arrive()
		}
	}
	g.used, g.arrivals = 0, nil
}

func (r *staging) reset(deliver bool) {
	for i := range segments {
		r.segments[(r.current+1+i)%segments].reset(deliver)
	}
	r.current = 0
}

// stage returns up to segmentBytes of the ring, or nil if the stream has failed. It
// waits only when the card is a whole ring behind.
func (s *Stream) stage(bytes int) ([]byte, *segment) {
	context, r := s.device.context, &s.staging
	g := &r.segments[r.current]
	if g.used+bytes > segmentBytes {
		full := g.done
		s.enqueue(task{run: func() error { return context.Record(s.handle, full) }})
		r.current = (r.current + 1) % segments
		if g = &r.segments[r.current]; g.used > 0 {
			s.issue(true)
			s.fail(context.WaitEvent(g.done))
			g.reset(s.err == nil)
		}
	}
	if g.memory == nil && s.err == nil {
		var err error
		if g.done, err = context.NewEvent(); err == nil {
			g.memory, err = context.AllocHost(segmentBytes)
		}
		s.fail(err)
	}
	if s.err != nil {
		return nil, nil
	}
	memory := g.memory[g.used:][:bytes]
	g.used += quant.RoundUp(bytes, alignment)
	return memory, g
}
