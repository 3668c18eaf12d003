package ptxsim

import (
	"cmp"
	"time"

	"github.com/whisper/whisper/gpu/internal/driver"
)

// stream holds work until something waits for it.
type stream struct {
	queue []func()
	// done is how much work has left the queue.
	done    int
	capture *graph
}

// graph is work in the order of its capture, which honours every dependency.
type graph struct {
	work  []func()
	ended bool
}

// event is a mark in a stream, or in a capture. The zero event has been reached.
type event struct {
	stream  *stream
	mark    int
	reached *time.Time
	capture *graph
}

func (s *stream) capturing() bool { return s.capture != nil && !s.capture.ended }

func (s *stream) push(work func()) {
	if s.capturing() {
		s.capture.work = append(s.capture.work, work)
	} else {
		s.queue = append(s.queue, work)
	}
}

// queue puts work that touches memory on a stream, unless the card is idle.
func (c *context) queue(handle driver.Stream, work func()) {
	if s := find[stream](c, handle); !c.options.Idle {
		s.push(work)
	}
}

func (s *stream) end() int { return s.done + len(s.queue) }

// advance runs a stream's work up to a mark.
func (c *context) advance(s *stream, mark int) {
	for c.err == nil && s != nil && s.done < mark {
		work := s.queue[0]
		s.queue, s.done = s.queue[1:], s.done+1
		err := catch(work)
		c.err = cmp.Or(c.err, err)
	}
}

func (c *context) synchronize(s *stream) {
	if s.capturing() {
		failf("a wait for a stream that is being captured")
	}
	c.advance(s, s.end())
}

func (c *context) drain() {
	for _, s := range c.streams {
		c.advance(s, s.end())
	}
}

func (c *context) NewStream(bool) (handle driver.Stream, err error) {
	err = c.do(func() {
		s := &stream{}
		c.streams = append(c.streams, s)
		handle = driver.Stream(c.add(s))
	})
	return handle, err
}

func (c *context) Synchronize(s driver.Stream) error {
	return c.do(func() { c.synchronize(find[stream](c, s)) })
}

func (c *context) NewEvent() (handle driver.Event, err error) {
	err = c.do(func() { handle = driver.Event(c.add(&event{})) })
	return handle, err
}

func (c *context) Record(s driver.Stream, e driver.Event) error {
	return c.do(func() {
		s, e := find[stream](c, s), find[event](c, e)
		if s.capturing() {
			*e = event{capture: s.capture}
			return
		}
		reached := new(time.Time)
		s.push(func() { *reached = time.Now() })
		*e = event{stream: s, mark: s.end(), reached: reached}
	})
}

func (c *context) WaitEvent(e driver.Event) error {
	return c.do(func() {
		e := find[event](c, e)
		if e.capture != nil {
			failf("a wait for an event that was recorded in a capture")
		}
		c.advance(e.stream, e.mark)
	})
}

func (c *context) StreamWait(s driver.Stream, e driver.Event) error {
	return c.do(func() {
		s, e := find[stream](c, s), *find[event](c, e)
		switch {
		case e.capture != nil && !e.capture.ended:
			s.capture = e.capture
		case e.capture != nil || s.capturing() && e.stream != nil:
			failf("a dependency crosses the bounds of a capture")
		default:
			s.push(func() { c.advance(e.stream, e.mark) })
		}
	})
}

func (c *context) Elapsed(start, end driver.Event) (milliseconds float32, err error) {
	err = c.do(func() {
		from, to := find[event](c, start).reached, find[event](c, end).reached
		if from == nil || to == nil || from.IsZero() || to.IsZero() {
			failf("the time of an event that has not been reached")
		}
		milliseconds = float32(to.Sub(*from).Seconds() * 1000)
	})
	return milliseconds, err
}

func (c *context) Capture(s driver.Stream, record func() error) (handle driver.Graph, err error) {
	g := &graph{}
	err = c.do(func() {
		s := find[stream](c, s)
		if s.capturing() {
			failf("a capture within a capture")
		}
		s.capture = g
	})
	if err != nil {
		return 0, err
	}
	recordErr := record()
	err = c.do(func() {
		g.ended = true
		if recordErr == nil {
			handle = driver.Graph(c.add(g))
		}
	})
	return handle, cmp.Or(recordErr, err)
}

func (c *context) LaunchGraph(s driver.Stream, g driver.Graph) error {
	return c.do(func() {
		s := find[stream](c, s)
		if s.capturing() {
			failf("a graph launch within a capture")
		}
		s.queue = append(s.queue, find[graph](c, g).work...)
	})
}

func (c *context) FreeGraph(g driver.Graph) error {
	return c.do(func() {
		find[graph](c, g)
		delete(c.objects, uintptr(g))
	})
}
