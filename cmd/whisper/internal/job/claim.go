package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// retryInterval is how long a run waits before it looks again at the tasks that another one has.
const retryInterval = 200 * time.Millisecond

// errDone says that another process has finished a task since the job began.
var errDone = errors.New("done by another process")

// due is an output that is to be written.
type due struct {
	Output
	// absent says that there was no such file when the task began.
	absent bool
}

// dueOutputs parts a task's outputs into those to write and those to keep.
func (t Task) dueOutputs(input *origin) (write []due, keep []Output, err error) {
	for _, output := range t.Outputs {
		info, err := os.Stat(output.Path)
		switch {
		case err != nil:
			write = append(write, due{output, true})
		case !t.Replace && !info.IsDir() && (output.isStream() || input.gave(output.Path, info)):
			keep = append(keep, output)
		default:
			if err := t.checkReplaceable(output.Path); err != nil {
				return nil, nil, err
			}
			write = append(write, due{Output: output})
		}
	}
	return write, keep, nil
}

// share has pass go over the tasks, and then over those that it found busy, until none is.
// So runs on one folder divide its work, and each takes over what another leaves undone.
func (r *run) share(ctx context.Context, tasks []Task, pass func([]Task)) {
	for told := false; ; told = true {
		pass(tasks)
		if tasks, r.busy = r.busy, nil; len(tasks) == 0 || ctx.Err() != nil {
			return
		}
		if !told {
			r.notice(Notice{Kind: Waiting, Cause: fmt.Errorf("waiting for another process, which is writing %d of the transcripts", len(tasks))})
		}
		select {
		case <-time.After(retryInterval):
		case <-ctx.Done():
			return
		}
	}
}

// carryOut does a task unless another process has it, and counts how it ended.
func (r *run) carryOut(ctx context.Context, task Task, seat *seat) {
	t := &transcription{run: r, Task: task, seat: seat, stopped: ctx.Err}
	err := t.whileClaimed(ctx)
	switch {
	case errors.Is(err, errBusy):
		r.postpone(task, t.countedBytes.Load())
	case err != nil && ctx.Err() != nil: // cut off, not failed
	case err != nil && !errors.Is(err, errDone):
		r.notice(failureNotice(task.Input, err))
		fallthrough
	default:
		r.end(task.size-t.countedBytes.Load(), err)
	}
}

// whileClaimed takes the task's workspace, and only then settles what is still to be written.
func (t *transcription) whileClaimed(ctx context.Context) (err error) {
	if slices.ContainsFunc(t.Outputs, func(output Output) bool { return !output.isStream() }) {
		if t.workspace, err = openWorkspace(t.Task); err != nil {
			return err
		}
		defer func() {
			failed := err != nil && !errors.Is(err, errDone)
			if failed && t.origin != nil && !t.workspace.intact() { // there are no locks, and another process was first
				err = errBusy
			}
			t.workspace.close(failed && t.workspace.holdsWork())
		}()
	}
	t.origin = t.originOf(t.Task)
	if t.due, _, err = t.dueOutputs(t.origin); err != nil {
		return err
	} else if len(t.due) == 0 {
		return errDone
	}
	if t.origin != nil && t.workspace != nil {
		t.stamp = t.origin.stamp()
		t.stamp.Twin = t.twin
	}
	if t.converts {
		return t.convert(ctx)
	}
	return t.transcribe(ctx)
}
