package job

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/transcript"
)

// isStream reports whether an output is written in place: standard output, a pipe or a device.
func (o Output) isStream() bool {
	info, err := os.Stat(o.Path)
	return o.Path == Standard || o.Path == os.Stdout.Name() || err == nil && !info.Mode().IsRegular()
}

// draft is an output while it is being written.
type draft struct {
	due
	writer *transcript.Writer
	staged *disk.Draft // in the workspace, unless the output is a stream
	device *os.File    // a stream other than standard output
	begun  bool        // it has text, and is not finished
	// report, if set, tells of the places to check. It waits for the end of the text, with which it may share a terminal.
	report func()
}

func (t *transcription) newDraft(output due) (d *draft, err error) {
	d = &draft{due: output}
	var out io.Writer
	switch {
	case output.Path == Standard || output.Path == os.Stdout.Name():
		out = t.Stdout
	case output.isStream():
		d.device, err = os.OpenFile(output.Path, os.O_WRONLY, 0)
		out = d.device
	default:
		d.staged, err = disk.NewDraft(followLink(output.Path), t.workspace.path(rand.Text()+".partial"), 0o666)
		out = d.staged
	}
	if err != nil {
		return nil, cannotWrite(output.Path, err)
	}
	options := t.Layout(output.Output)
	options.Cues = t.originalCues(output.Output)
	options.Recording = strings.TrimSuffix(filepath.Base(t.name), filepath.Ext(t.name))
	if onReview := options.OnReview; onReview != nil {
		options.OnReview = func(review transcript.Review) { d.report = func() { onReview(review) } }
	}
	if d.writer, err = transcript.NewWriter(out, output.Format, options); err != nil {
		d.abandon()
		return nil, err
	}
	return d, nil
}

func (d *draft) write(segment transcript.Segment) error {
	d.begun = true
	return cannotWrite(d.Path, d.writer.Write(segment))
}

// finish ends the text and gets it onto the disk.
func (d *draft) finish(info transcript.Info) error {
	err := d.writer.Close(info)
	if d.begun = false; d.report != nil {
		d.report()
	}
	if d.staged != nil {
		err = cmp.Or(err, d.staged.Close())
	} else if d.device != nil {
		err = cmp.Or(err, d.device.Close())
	}
	return cannotWrite(d.Path, err)
}

// follow keeps a finished draft from looking older than the first, though its format has nothing to write at the end.
func (d *draft) follow(first *draft) {
	if d == first || d.staged == nil || first.staged == nil {
		return
	}
	if info, err := os.Stat(first.staged.Name()); err == nil {
		_ = os.Chtimes(d.staged.Name(), time.Time{}, info.ModTime()) // at worst convert makes it again
	}
}

// publish moves a finished draft into place, and sets aside what would be lost by that.
func (t *transcription) publish(d *draft) error {
	if d.staged == nil {
		return nil
	}
	written := t.stamp
	written.Text = digestFile(d.staged.Name())
	if t.origin != nil {
		written.locate(t.Input, d.Path)
		written.put(d.staged.Name())
		t.origin.postdate(d.staged.Name())
	}
	old, err := os.Stat(d.Path)
	switch {
	case err != nil:
	case d.absent && !t.Replace && t.origin != nil: // it has appeared since the task began
		t.notice(keptNotice(t.Input, d.Output))
		return nil
	case t.moveTranslation(d.Path):
	case old.Size() > 0 && t.wouldLose(d.Path, written.Text):
		if err := os.Chmod(d.staged.Name(), old.Mode().Perm()); errors.Is(err, fs.ErrNotExist) {
			return cannotWrite(d.Path, err) // the old file stays, as there is nothing to take its place
		}
		backup, err := setAside(followLink(d.Path))
		if err == nil {
			t.notice(Notice{t.Input, SetAside, errors.New(describeBackup(d.Path, backup))})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return cannotWrite(d.Path, err)
		}
	}
	return cannotWrite(d.Path, d.staged.Publish())
}

// wouldLose reports whether replacing a file by a text would lose something. --overwrite gives
// up whatever is there, and --output a transcript that was never edited and can be made again.
func (t *transcription) wouldLose(path, text string) bool {
	if t.overwrite {
		return false
	}
	held := digestFile(path)
	stamp, _ := stampOf(path)
	if held == text && held != "" {
		return false
	}
	if held == "" || !t.Replace || held != stamp.Text {
		return true
	}
	return stamp.Sample != t.stamp.Sample && !stamp.sourceRemains(path)
}

// abandon removes a draft that was not published. A stream gets the text that was held back.
func (d *draft) abandon() {
	if d.staged != nil {
		d.staged.Discard()
		return
	}
	if d.begun {
		_ = d.writer.Flush() // the task has failed already
	}
	if d.device != nil {
		_ = d.device.Close()
	}
}

// cannotWrite names the output in an error, in place of the file in the workspace.
func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	} else if failed, ok := errors.AsType[*os.LinkError](err); ok {
		err = failed.Err
	}
	if path == Standard {
		path = "to standard output"
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
