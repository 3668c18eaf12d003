// Package job takes inputs to outputs: it finds the recordings in folders, keeps a model
// busy with them, writes each transcript atomically, and carries on where a run was cut off.
package job

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/transcript"
)

// Model is what a job needs of a *whisper.Model.
type Model interface {
	Info() whisper.Info
	Run(context.Context, whisper.Source, whisper.Request, func(whisper.Update) error) (transcript.Info, error)
}

// Job holds what its tasks have in common.
type Job struct {
	// Load returns the model. It is called at most once, and only if there is work to do.
	// Meanwhile the first recordings are decoded, and they may fail and end the context.
	Load func(context.Context) (Model, error)

	// Request gets word times where a format calls for them, and its Offset from Audio.
	Request whisper.Request
	Audio   audio.Options
	// Layout says how an output is written.
	Layout func(Output) transcript.Options
	// SplitChannels transcribes each channel as a speaker of its own. Speakers may name them.
	SplitChannels bool
	Speakers      []string

	// Encoding is that of the subtitles that Convert reads, or "" to detect it.
	Encoding string

	Stdin  io.Reader
	Stdout io.Writer
	// Observer is called by one goroutine at a time.
	Observer Observer
}

// Observer follows a job.
type Observer interface {
	// Started is called once, when the first recording goes to the model.
	Started(whisper.Info)
	Noticed(Notice)
	// Segment is the next text of an input, also where an earlier run made it.
	Segment(input string, segment transcript.Segment)
	Progress(Progress)
}

// Progress is how far a job has come.
type Progress struct {
	// Done, Skipped and Failed count the tasks that have ended.
	Done, Skipped, Failed int
	// Seconds is how much audio this run has transcribed.
	Seconds float64
	// Ahead is how much more audio the work on unfinished windows amounts to.
	Ahead time.Duration
	// Share is the part of the work that is done, from 0 to 1. It stays 0 for a stream.
	Share float64
}

// Worked returns how many seconds of audio all of this run's work amounts to.
func (p Progress) Worked() float64 { return p.Seconds + p.Ahead.Seconds() }

// run is one call of Job.Run.
type run struct {
	*Job
	*meter
	model  Model
	loaded chan struct{} // closed when model is set, which a failed load never does
}

// Run carries out the tasks. One that fails is reported and counted, and the rest go on.
// The error is the model's, if it did not load, or else the context's.
func (j *Job) Run(ctx context.Context, tasks []Task) (Progress, error) {
	r := &run{Job: j, meter: &meter{observer: j.Observer}, loaded: make(chan struct{})}
	tasks = r.pending(tasks)
	if len(tasks) == 0 {
		return r.progress, nil
	}
	// With the largest first, the job does not end on one recording that is slow to read.
	slices.SortStableFunc(tasks, func(a, b Task) int { return cmp.Compare(b.size, a.size) })
	// Nobody waits for one file more than for another, so only the job's first text is hurried.
	ctx, cancel := context.WithCancelCause(schedule.Together(ctx))
	var loading sync.WaitGroup
	loading.Go(func() {
		var err error
		if r.model, err = j.Load(ctx); err != nil {
			cancel(err)
			return
		}
		close(r.loaded)
	})
	r.share(ctx, tasks, func(tasks []Task) { r.dispatch(ctx, tasks) })
	var err error
	if r.ended < len(tasks) {
		err = context.Cause(ctx)
	}
	cancel(nil)
	loading.Wait()
	return r.progress, err
}

// pending settles the tasks that need no model, and returns the others.
func (r *run) pending(tasks []Task) (pending []Task) {
	for _, task := range tasks {
		write, keep, err := task.dueOutputs(r.originOf(task))
		if err = cmp.Or(task.err, err); err != nil {
			r.notice(failureNotice(task.Input, err))
			r.progress.Failed++
			continue
		}
		for _, output := range keep {
			r.notice(keptNotice(task.Input, output))
		}
		if len(write) == 0 {
			clearWorkspace(task)
			r.progress.Skipped++
			continue
		}
		r.totalBytes += task.size
		pending = append(pending, task)
	}
	return pending
}

// dispatch starts each task when there is room for it, and waits for them all. The first few
// start while the model loads, so before the room is known.
func (r *run) dispatch(ctx context.Context, tasks []Task) {
	var running sync.WaitGroup
	defer running.Wait()
	start := func(task Task, seat *seat) {
		running.Go(func() {
			defer seat.shrink(0)
			r.carryOut(ctx, task, seat)
		})
	}
	early := earlySeats(len(tasks))
	for i, seat := range early {
		start(tasks[i], seat)
	}
	admit := func() {
		select {
		case <-r.loaded:
		case <-ctx.Done():
			return
		}
		room := newRoom(r.model.Info().BatchSize)
		for i, task := range tasks {
			seat := newSeat(0)
			if i < len(early) {
				seat = early[i]
			}
			if room.give(ctx, seat) != nil {
				return
			}
			if i >= len(early) {
				start(task, seat)
			}
		}
	}
	if len(early) < len(tasks) {
		admit()
	} else {
		go admit() // if they all fail, the model is not waited for
	}
}
