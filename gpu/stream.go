package gpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/kernels"
)

// Stream is an ordered queue of work. One goroutine uses it at a time.
type Stream struct {
	device *Device
	handle driver.Stream
	err    error

	// held are tasks that wait behind a kernel that is being compiled, so that the
	// kernels after it compile at the same time. Under Capture it has every task.
	held      []task
	capturing bool
	overlap   bool

	staging staging
	scratch [scratchUses]*Tensor
	profile *profile
	// badBlock is where LZ4's kernels report one, once the stream has had such an op.
	badBlock *Tensor
}

// task is one call of the driver. It needs its kernel, if it has one.
type task struct {
	kernel *kernel
	run    func() error
}

// NewStream returns a stream that waits for no other. It lasts until the device closes.
func (d *Device) NewStream() (*Stream, error) { return d.newStream(false) }

// NewUrgentStream is NewStream for work that goes ahead of other streams' where both could run.
func (d *Device) NewUrgentStream() (*Stream, error) { return d.newStream(true) }

func (d *Device) newStream(urgent bool) (*Stream, error) {
	handle, err := d.context.NewStream(urgent)
	if err != nil {
		return nil, err
	}
	return &Stream{device: d, handle: handle}, nil
}

// Wait returns when all work has run, with the stream's first error.
func (s *Stream) Wait() error {
	if s.refuseCapture("Wait") {
		return s.err
	}
	blockError := s.fetchBlockError()
	s.issue(true)
	s.fail(s.device.context.Synchronize(s.handle))
	s.staging.reset(s.err == nil)
	s.fail(blockError())
	s.collectProfile()
	return s.err
}

// Err returns the stream's first error so far, without waiting.
func (s *Stream) Err() error { return s.err }

// SetOverlap lets each op that follows start while the one before it runs, on cards
// that can. It waits before it reads its input, but not before it reads weights,
// cursors, tables, or a cache that is not causal. So no op may write those that
// is still under way: an upload, a graph's start or an op without overlap ends all before it.
func (s *Stream) SetOverlap(on bool) { s.overlap = on }

func (s *Stream) fail(err error) { s.err = cmp.Or(s.err, err) }

// require fails the stream with the message unless ok, and reports whether the stream is sound.
func (s *Stream) require(ok bool, format string, args ...any) bool {
	if !ok {
		s.fail(fmt.Errorf(format, args...))
	}
	return s.err == nil
}

func (s *Stream) refuseCapture(what string) bool {
	s.require(!s.capturing, "%s cannot be part of a graph", what)
	return s.capturing
}

func (s *Stream) enqueue(t task) {
	s.held = append(s.held, t)
	if !s.capturing {
		s.issue(false)
	}
}

// issue hands held tasks to the driver, in order. Unless patient, it stops at a
// kernel that is not ready.
func (s *Stream) issue(patient bool) {
	done := 0
	for _, t := range s.held {
		if !patient && t.kernel != nil && !t.kernel.isReady() {
			break
		}
		if s.err == nil {
			s.fail(t.run())
		}
		done++
	}
	s.held = slices.Delete(s.held, 0, done)
}

// scratchUse names memory that an op needs only while it runs.
type scratchUse int

const (
	scratchRows scratchUse = iota
	scratchWeights
	scratchCodes
	scratchPartials
	// scratchCounters is zero between ops.
	scratchCounters
	scratchUses
)

// temporary returns scratch memory as a tensor, or nil if the stream has failed.
// Outgrown memory is kept, for a graph may still use it.
func (s *Stream) temporary(use scratchUse, t kernels.Type, shape ...int) *Tensor {
	words := (&Tensor{t: t, shape: shape}).footprint()/4 + 1
	if old := s.scratch[use]; old == nil || old.Columns() < words {
		if old != nil {
			words = max(words, 2*old.Columns())
		}
		if s.scratch[use] = s.output(nil, kernels.Int32, words); s.err != nil {
			return nil
		}
		if use == scratchCounters {
			s.fail(s.device.context.Fill(s.handle, s.scratch[use].data, 0, words))
		}
	}
	return s.scratch[use].View(0, t, shape...)
}

// output returns the caller's tensor, or else a new one.
func (s *Stream) output(given *Tensor, t kernels.Type, shape ...int) *Tensor {
	if given != nil || s.err != nil {
		return given
	}
	made, err := s.device.NewTensor(t, shape...)
	s.fail(err)
	return made
}

// is reports whether the tensor exists and has one of the types.
func (t *Tensor) is(types ...kernels.Type) bool { return t != nil && slices.Contains(types, t.t) }

// isMatrix reports whether the tensor has that size and one of the types.
func (t *Tensor) isMatrix(rows, columns int, types ...kernels.Type) bool {
	return t.is(types...) && t.Rows() == rows && t.Columns() == columns
}

// Event is a point in a stream, which another stream can wait for.
type Event struct {
	handle driver.Event
	stream *Stream
}

// NewEvent returns an event. It lasts until the device closes.
func (d *Device) NewEvent() (*Event, error) {
	handle, err := d.context.NewEvent()
	if err != nil {
		return nil, err
	}
	return &Event{handle: handle}, nil
}

// Mark moves the event to the end of the stream's work so far.
func (s *Stream) Mark(e *Event) {
	if s.require(e != nil, "there is no event to mark") && !s.refuseCapture("an event") {
		e.stream = s
		s.enqueue(task{run: func() error { return s.device.context.Record(s.handle, e.handle) }})
	}
}

// After holds the stream's later work until the event's last mark, if it has one, is
// reached, and takes on an error that the marking stream has met. It uses both streams.
func (s *Stream) After(e *Event) {
	if !s.require(e != nil, "there is no event to wait for") || e.stream == nil || s.refuseCapture("an event") {
		return
	}
	e.stream.issue(true)
	s.fail(e.stream.err)
	s.issue(true)
	s.enqueue(task{run: func() error { return s.device.context.StreamWait(s.handle, e.handle) }})
}
