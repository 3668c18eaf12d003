// Package schedule keeps a device's batch full, and has its callers take turns. Their windows
// share one Queue, whose goroutine is the only one that touches the device.
package schedule

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model"
)

// The errors of work that the Queue was closed before or during, and of work that the device failed.
var (
	ErrClosed = errors.New("the model is closed")
	ErrDevice = errors.New("the device failed")
)

// Window is up to 30 s of audio. Its first task encodes it, and it keeps its entry
// of the cross-attention cache for later tasks until it is released.
type Window struct {
	Clip backend.Clip
	// Urgent windows go first.
	Urgent bool
	// Beam is the widest search that the window's request may run.
	Beam int

	// The rest belongs to the queue's goroutine.
	turn *Turn
	// encoded says that it has an entry, and begun that a task has used that.
	encoded, begun bool
	// pass is set while the entry is not yet filled.
	pass *pass
	// rested is when its last task ended.
	rested time.Time
}

// Task is one search on a window.
type Task struct {
	Window *Window
	Search Search

	ctx  context.Context
	done chan error
	// faults counts the times that the device failed under it.
	faults int
	// displaced says that it has once had to give up its slots.
	displaced bool
}

// Search decodes in a fixed number of slots. Its methods run on the queue's goroutine,
// so they do no more than steer.
type Search interface {
	Width() int
	// Start begins afresh: it sets the slots, and returns the tokens to run before the first step.
	Start(device backend.Slots, entry int, slots []int) []model.Input
	// Next appends the rows to run, and says how many steps at most are of use.
	Next(rows []backend.Row) ([]backend.Row, int)
	// Steered reports whether the search must see the result of every step.
	Steered() bool
	// Advance reads what the steps gave, and reports whether the search has ended. The scores
	// that it asks for as it ends are there before its task is done.
	Advance(device backend.Slots) (ended bool)
}

// Options say how a Queue meets trouble. Both run on its goroutine, and may be nil.
type Options struct {
	// Resized is told when the batch shrinks for lack of memory, or grows back.
	Resized func(from, to int)
	// Reopen returns a device in place of one that has failed, so many times in a row.
	// The tasks that were running start again there. Its error ends the queue.
	Reopen func(cause error, faults int) (Device, error)
}

// Queue is safe for concurrent use.
type Queue struct {
	// InFlight holds a token for each window of any source that is being worked on. It has room for
	// the batch's, and half as many again, which are being read or timed, so that the batch never waits.
	InFlight chan struct{}
	// hasty has a batch's more, so that a new source need not wait for a window of another to end.
	hasty chan struct{}

	device  atomic.Pointer[Device]
	wake    chan struct{}
	stopped chan struct{}

	mutex    sync.Mutex
	incoming []*Task
	released []*Window
	err      error
}

// New starts a queue, which is the device's only user until it is closed.
func New(device Device, options Options) *Queue {
	q := &Queue{
		InFlight: make(chan struct{}, (device.Size+spare(device.Info, device.Size))*3/2+2), hasty: make(chan struct{}, device.Size),
		wake: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	q.device.Store(&device)
	go (&runner{Queue: q, Options: options, size: device.Size}).serve()
	return q
}

// Device returns the device that is in use.
func (q *Queue) Device() *Device { return q.device.Load() }

// Run queues the tasks together, and returns when all have ended or ctx has. After
// an error the searches may still be in use.
func (q *Queue) Run(ctx context.Context, tasks ...*Task) error {
	done := make(chan error, len(tasks))
	for _, t := range tasks {
		t.ctx, t.done = ctx, done
	}
	err := q.post(func() { q.incoming = append(q.incoming, tasks...) })
	for i := 0; i < len(tasks) && err == nil; i++ {
		select {
		case err = <-done:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// Release gives up the entry of a window whose tasks have ended or been cancelled.
func (q *Queue) Release(w *Window) {
	_ = q.post(func() { q.released = append(q.released, w) }) // a stopped queue holds nothing
}

// Err returns what has ended the queue, or nil.
func (q *Queue) Err() error { return q.post(func() {}) }

// Close fails every task, and returns when the device is no longer in use.
func (q *Queue) Close() {
	_ = q.post(func() { q.err = ErrClosed }) // an earlier error has stopped it already
	<-q.stopped
}

// post changes the mailbox and wakes the goroutine, unless that has been stopped.
func (q *Queue) post(change func()) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.err != nil {
		return q.err
	}
	change()
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return nil
}
