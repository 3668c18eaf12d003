package job

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// watchInterval is the time between two looks. Looking works on network shares, where change events do not.
	watchInterval = time.Second
	// stillTime is how long a file must stay as it is to count as complete.
	stillTime = 3 * time.Second
)

// unfinishedExtensions end the names that browsers and copying programs use until a file is whole.
var unfinishedExtensions = strings.Fields(".crdownload .download .filepart .opdownload .part .partial .temp .tmp")

// Watcher hands out the recordings in folders as they become complete, and again if they change.
type Watcher struct {
	spec   Spec
	notice func(message string)
	seen   map[string]sighting
	// trouble is why the last look gave no plan.
	trouble string
}

// sighting is a file's state, and since when it has had that.
type sighting struct {
	state string
	since time.Time
	taken bool
}

// NewWatcher fails as NewPlan does, and for an input that is not a folder. Later trouble goes to notice.
func NewWatcher(spec Spec, notice func(message string)) (*Watcher, error) {
	if spec.Inputs = expand(spec.Inputs); slices.ContainsFunc(spec.Inputs, func(input string) bool { return !isFolder(input) }) {
		return nil, errors.New("--watch takes folders that exist, and no files")
	}
	// A folder that goes away for a while must not be taken for a file, whose text goes to standard output.
	spec.watched = true
	_, err := NewPlan(spec)
	return &Watcher{spec: spec, notice: notice}, err
}

// Next waits until there are tasks. Its error is the context's.
func (w *Watcher) Next(ctx context.Context) ([]Task, error) {
	for ctx.Err() == nil {
		if tasks := w.look(time.Now()); len(tasks) > 0 {
			return tasks, nil
		}
		select {
		case <-time.After(watchInterval):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (w *Watcher) look(now time.Time) (ready []Task) {
	plan, err := NewPlan(w.spec)
	if err != nil {
		if err.Error() != w.trouble {
			w.notice("waiting, since " + err.Error())
		}
		w.trouble = err.Error()
		return nil
	}
	before := w.seen
	w.seen, w.trouble = map[string]sighting{}, ""
	for _, task := range plan.Tasks {
		if errors.Is(task.err, errNoRecordings) || slices.Contains(unfinishedExtensions, strings.ToLower(filepath.Ext(task.Input))) {
			continue
		}
		seen := before[task.Input]
		if state := stateOf(task.Input); state != seen.state {
			seen = sighting{state: state, since: now}
		}
		empty := task.err == nil && task.size == 0
		if !seen.taken && !empty && now.Sub(seen.since) >= stillTime && !isBeingWritten(task.Input) {
			seen.taken, ready = true, append(ready, task)
		}
		w.seen[task.Input] = seen
	}
	return ready
}

func stateOf(path string) string {
	info, err := os.Stat(path)
	if err != nil || info.Mode()&fs.ModeType != 0 {
		return "no file"
	}
	return (&origin{path: path, size: info.Size(), modified: info.ModTime(), changed: changeTime(path, info)}).state()
}
