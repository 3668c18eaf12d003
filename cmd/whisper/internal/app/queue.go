package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/cmd/whisper/internal/wording"
	"github.com/whisper/whisper/transcript"
)

// workQueue transcribes the items that wait, oldest first.
func (a *App) workQueue(ctx context.Context) {
	for {
		itemCtx, interrupt := context.WithCancel(ctx)
		var next *item
		found := a.await(ctx, func() bool {
			at := slices.IndexFunc(a.items, func(it *item) bool { return it.State == queued && it.interrupt == nil })
			if at < 0 || a.lacksModel() {
				return false
			}
			next = a.items[at]
			next.State, next.interrupt = running, interrupt
			return true
		})
		if found {
			a.finish(itemCtx, next, a.transcribe(itemCtx, next))
		}
		if interrupt(); !found {
			return
		}
	}
}

// transcribe makes an item's transcript.
func (a *App) transcribe(ctx context.Context, it *item) error {
	var own *settings
	if it.Retake != nil {
		own = &it.Retake.Settings
	}
	if _, err := os.Stat(it.path(transcriptName)); err == nil && it.Retake.isStretch() { // the program ended just after making it
		d, err := it.readDocument()
		return a.adoptStretch(it, d, err)
	}
	err := a.useModel(ctx, own, func(loaded *loadedModel, request whisper.Request) error {
		if request.Diarize != nil {
			if err := a.awaitSpeakers(ctx, loaded, it); err != nil {
				return err
			}
			a.change(func() { it.Partial = "The text comes at the end, once the speakers are told apart." })
		}
		return (&transcription{Model: loaded.model, app: a, item: it}).transcribe(ctx, request)
	})
	if err != nil || !it.Retake.isStretch() {
		return err
	}
	d, err := it.insertStretch(it.Retake.From, it.Retake.To)
	return a.adoptStretch(it, d, err)
}

func (a *App) adoptStretch(it *item, d *document, err error) error {
	if err == nil {
		a.change(func() { it.Info, it.Segments = d.Info, len(d.lines) })
	}
	return err
}

// finish records how the work on an item ended. If ctx cut it off, the item stays
// as it was stored: queued for the next start, or cancelled.
func (a *App) finish(ctx context.Context, it *item, err error) {
	a.change(func() {
		it.interrupt, it.Partial = nil, ""
		switch {
		case ctx.Err() != nil && (it.State != cancelled || it.removing):
			return
		case ctx.Err() != nil:
		case errors.Is(err, errUnloaded):
			it.restart(queued)
		case err != nil:
			it.State, it.Error = failed, err.Error()
		default:
			it.State, it.text = done, nil
		}
		if err := errors.Join(it.keepUnfinished(), it.save()); err != nil {
			it.State, it.Error = failed, err.Error()
		}
	})
}

// transcription is an item's run through package job. It stands between the job
// and the model, and it is the job's observer.
type transcription struct {
	Model
	app  *App
	item *item

	started time.Time
	failure error
}

func (t *transcription) transcribe(ctx context.Context, request whisper.Request) error {
	output, part := transcriptName, audio.Options{}
	if retake := t.item.Retake; retake.isStretch() {
		output, part.Start, part.End = stretchName, time.Duration(retake.From*float64(time.Second)), time.Duration(retake.To*float64(time.Second))
	}
	plan, err := job.NewPlan(job.Spec{Inputs: []string{t.item.path(mediaName)}, Output: t.item.path(output)})
	if err != nil {
		return err
	}
	work := job.Job{
		Load:     func(context.Context) (job.Model, error) { return t, nil },
		Layout:   func(job.Output) transcript.Options { return transcript.Options{OnReview: t.review} },
		Request:  request,
		Audio:    part,
		Observer: t,
	}
	_, err = work.Run(ctx, plan.Tasks)
	return cmp.Or(err, t.failure)
}

// Run limits the audio's length, and keeps the item's Info up to date.
func (t *transcription) Run(ctx context.Context, source whisper.Source, request whisper.Request, emit func(whisper.Update) error) (transcript.Info, error) {
	info, err := t.Model.Run(ctx, webcheck.LimitAudio(source, maxLength), request, func(update whisper.Update) error {
		t.app.change(func() { t.item.Duration, t.item.Language = update.Position, update.Language })
		return emit(update)
	})
	if err == nil {
		t.app.change(func() { t.item.Info = info })
	}
	return info, err
}

func (t *transcription) Started(info whisper.Info) {
	t.started = time.Now()
	t.app.change(func() { t.item.Model = info.Name })
}

func (t *transcription) Noticed(notice job.Notice) {
	switch notice.Kind {
	case job.Failure:
		t.failure = notice.Cause
	case job.Resumed:
	default:
		t.warn(notice.Cause.Error())
	}
}

// review warns of speech that got no words. Doubtful text is marked in its row.
func (t *transcription) review(review transcript.Review) {
	for _, line := range wording.Warnings(transcript.Review{LeftOut: review.LeftOut}) {
		t.warn(line)
	}
}

// warn stores a warning at once, since a run that resumes does not pass the same damage again.
func (t *transcription) warn(message string) {
	if err := t.app.update(t.item, func() error {
		if !slices.Contains(t.item.Notices, message) {
			t.item.Notices = append(t.item.Notices, message)
		}
		return nil
	}); err != nil {
		t.app.options.Notice(err.Error())
	}
}

func (t *transcription) Segment(_ string, segment transcript.Segment) {
	t.app.change(func() { t.item.addText(segment) })
}

// Progress is told what part of this run's work is done. The item's share counts earlier runs too.
func (t *transcription) Progress(progress job.Progress) {
	if progress.Share <= 0 || progress.Worked() == 0 {
		return
	}
	toGo := (1 - progress.Share) / progress.Share // as a multiple of what this run has done
	t.app.change(func() {
		worked := t.item.Duration + progress.Ahead.Seconds()
		t.item.Share = worked / (worked + toGo*progress.Worked())
		t.item.SecondsLeft = toGo * time.Since(t.started).Seconds()
	})
}
