package tune

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/models"
)

// folder is an adapter's. Until the adapter has proved itself, it is in work, with the course of its training.
type folder struct {
	path, work string
	// made says that it was not there before.
	made bool
	lock io.Closer
}

// CheckOutput refuses a path that an adapter cannot be written to, or must not be.
func CheckOutput(path string, overwrite bool) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return request.Invalidf("%s is a file, and an adapter is a folder", path)
	}
	if !overwrite && slices.ContainsFunc(models.AdapterFiles(), func(name string) bool { return exists(filepath.Join(path, name)) }) {
		return request.Invalidf("%s holds an adapter already: name another folder, or add --overwrite", path)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func openFolder(path string, overwrite bool) (_ *folder, err error) {
	f := &folder{path: path, work: filepath.Join(path, ".tuning")}
	if err := CheckOutput(path, overwrite); err != nil {
		return nil, err
	}
	f.made = !exists(path)
	if err := os.MkdirAll(f.work, 0o777); err != nil {
		return nil, err
	}
	if f.lock, err = disk.TryLock(filepath.Join(f.work, "lock")); errors.Is(err, disk.ErrLocked) {
		err = fmt.Errorf("another tuning is writing to %s", path)
	}
	return f, err
}

func (f *folder) course() string { return filepath.Join(f.work, "course") }

func (f *folder) publish(overwrite bool) error {
	move := disk.Move
	if overwrite {
		move = os.Rename
	}
	for _, name := range models.AdapterFiles() {
		if err := move(filepath.Join(f.work, name), filepath.Join(f.path, name)); err != nil {
			return err
		}
	}
	return nil
}

// close keeps the work only if there is a course to carry on.
func (f *folder) close(finished bool) error {
	if err := f.lock.Close(); err != nil || !finished && exists(f.course()) {
		return err
	}
	err := os.RemoveAll(f.work)
	if f.made {
		_ = os.Remove(f.path) // unless the adapter is in it
	}
	return err
}
