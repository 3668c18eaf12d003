package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
)

// watch transcribes what is in the folders and what lands there, until it is stopped or the model fails for good.
func (call *transcribeCall) watch(c *cli.Context, screen *display) error {
	if err := call.model.options.Check(); err != nil {
		return err
	}
	call.spec.Translate = call.job.Request.Translate
	watcher, err := job.NewWatcher(call.spec, screen.Notice)
	if err != nil {
		return usageError{err}
	}
	// A wrong model shows now, and not when the first file comes.
	model, err := call.model.load(c.Context, screen, call.job.Request)
	if err != nil {
		return err
	}
	defer model.Close() //nolint:errcheck // every result has been read, with its error
	if err := call.loadSpeakers(c.Context, model); err != nil {
		return err
	}
	screen.close()
	screen.remark(describeModel(model.Info()))
	screen.remark("watching " + strings.Join(call.spec.Inputs, ", ") + ": Ctrl-C stops")
	work := call.job
	work.Load = func(context.Context) (job.Model, error) { return model, nil }
	work.Observer = batchDisplay{screen}
	for {
		tasks, err := watcher.Next(c.Context)
		if err != nil {
			return err
		}
		work.Layout, screen.files = withReviews(call.job.Layout, tasks, screen.Notice), len(tasks)
		began := time.Now()
		result, err := work.Run(c.Context, tasks)
		screen.close()
		screen.remark(summary(job.Plan{Tasks: tasks}, result, time.Since(began)))
		if err = cmp.Or(err, model.Err()); err != nil {
			return err
		}
	}
}

// batchDisplay does not name the device again for each batch.
type batchDisplay struct{ *display }

func (d batchDisplay) Started(whisper.Info) { d.begin() }
