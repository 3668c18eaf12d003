package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// loadItems lists the library. An item that cannot be read is reported and left as it is.
func (a *App) loadItems() error {
	entries, err := os.ReadDir(a.options.Library)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !itemID.MatchString(entry.Name()) {
			continue
		}
		it := &item{view: view{ID: entry.Name()}, dir: filepath.Join(a.options.Library, entry.Name())}
		err := it.load()
		if errors.Is(err, fs.ErrNotExist) && removeCutOffUpload(it) {
			continue
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged) {
			a.options.Notice(fmt.Sprint("rebuilding an item from its other files: ", err))
			err = it.rebuild()
		}
		if err != nil {
			a.options.Notice(fmt.Sprint("an item is left out of the library: ", err))
			a.unread = append(a.unread, err)
			continue
		}
		a.items = append(a.items, it)
	}
	slices.SortStableFunc(a.items, func(x, y *item) int { return x.Added.Compare(y.Added) })
	return nil
}

// describeUnread tells the user of the items that are not listed, if there are any.
func (a *App) describeUnread() string {
	switch len(a.unread) {
	case 0:
		return ""
	case 1:
		return fmt.Sprint("An item is not listed, and is left as it is. ", a.unread[0])
	}
	return fmt.Sprintf("%d items are not listed, and are left as they are. The first: %v", len(a.unread), a.unread[0])
}

// load reads an item's record. Work that was cut off is queued again.
func (it *item) load() error {
	if err := readJSON(it.path(recordName), &it.record); err != nil {
		return err
	}
	switch it.State {
	case done:
	case cancelled, failed:
		if readJSON(it.path(unfinishedName), &it.text) != nil {
			it.text = nil // resuming makes it again
		}
		it.Segments = len(it.text)
	case queued, running, recording:
		it.restart(queued)
	default:
		return fmt.Errorf("%s %w: %q is no state", it.path(recordName), errDamaged, it.State)
	}
	return nil
}

// removeCutOffUpload removes an item's folder if it holds nothing but the start of an upload.
func removeCutOffUpload(it *item) bool {
	_ = os.Remove(it.path(mediaName + partialSuffix)) // if this fails, so does the next
	return os.Remove(it.dir) == nil
}

// rebuild makes a lost record again, from the transcript, or else for transcribing the recording.
func (it *item) rebuild() error {
	added, err := time.ParseInLocation(idTime, it.ID[:len(idTime)], time.Local)
	if err != nil {
		return err
	}
	it.record = record{Name: cmp.Or(it.Name, added.Format("Recovered 2006-01-02 15.04")), Added: added}
	it.restart(queued)
	switch saved, err := it.readDocument(); {
	case err == nil:
		it.adopt(saved)
		it.Notices = []string{"This item's name and warnings could not be read. Its text is whole."}
	case !errors.Is(err, fs.ErrNotExist):
		it.State, it.Error = failed, err.Error()
	}
	if err := setAside(it.path(recordName)); err != nil {
		return err
	}
	return it.save()
}

// adopt makes an item done, with the transcript that is in its folder.
func (it *item) adopt(saved *document) {
	it.restart(done)
	it.Info, it.Segments = saved.Info, len(saved.lines)
}
