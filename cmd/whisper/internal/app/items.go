package app

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
)

// maxName is the most characters in an item's name.
const maxName = 255

// cleanName makes a name one line of valid text. It is never used as a path.
func cleanName(name string) (string, error) {
	name = strings.TrimSpace(strings.Join(strings.FieldsFunc(strings.ToValidUTF8(name, "\uFFFD"), unicode.IsControl), " "))
	if name == "" || len([]rune(name)) > maxName {
		return "", webcheck.Refuse(http.StatusBadRequest, "a name needs 1 to %d characters", maxName)
	}
	return name, nil
}

// checkRoom refuses more work for a full queue. The mutex is held.
func (a *App) checkRoom() error {
	if a.countActive() >= maxQueue {
		return webcheck.Refuse(http.StatusTooManyRequests, "the queue is full, with %d items", maxQueue)
	}
	return nil
}

// create lists a new item, once fill has made its recording.
func (a *App) create(name string, first state, fill func(*item) error) (*item, error) {
	a.mutex.Lock()
	err := a.checkRoom()
	a.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	it, err := a.newItem(name, first)
	if err != nil {
		return nil, err
	}
	if err = fill(it); err == nil {
		err = a.list(it)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(it.dir))
	}
	return it, nil
}

// postItem copies a file into the library, and queues it.
func (a *App) postItem(w http.ResponseWriter, r *http.Request) error {
	name, err := cleanName(r.URL.Query().Get("name"))
	if err != nil {
		return err
	}
	it, err := a.create(name, queued, func(it *item) error {
		return writeAtomically(it.path(mediaName), func(file *os.File) error {
			_, err := io.Copy(file, r.Body)
			return err
		})
	})
	if err != nil {
		return err
	}
	return reply(w, map[string]string{"id": it.ID})
}

// recognize says whether a file in a folder is a recording, given its name and its first bytes.
func recognize(w http.ResponseWriter, r *http.Request) error {
	head, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	return reply(w, job.HasMediaExtension(r.URL.Query().Get("name")) || audio.Recognize(head))
}

// update alters an item and stores it, unless alter fails.
func (a *App) update(it *item, alter func() error) (err error) {
	a.change(func() {
		if err = alter(); err == nil {
			err = it.save()
		}
	})
	return err
}

// expect refuses an item that is in none of the states. The mutex is held.
func (it *item) expect(states ...state) error {
	if !slices.Contains(states, it.State) {
		return webcheck.Refuse(http.StatusConflict, "that cannot be done to an item that is %s", it.State)
	}
	return nil
}

// A renaming is a name as a window last typed it. Writer and Serial are as in an edit.
type renaming struct {
	Writer string `json:"writer"`
	Serial int    `json:"serial"`
	Name   string `json:"name"`
}

func (a *App) rename(_ http.ResponseWriter, r *http.Request, it *item) error {
	var wanted renaming
	if err := decode(r, &wanted); err != nil {
		return err
	}
	return a.storeName(it, wanted)
}

// storeName renames an item, unless the same window's later name has come first.
func (a *App) storeName(it *item, wanted renaming) error {
	name, err := cleanName(wanted.Name)
	if err != nil {
		return err
	}
	return a.update(it, func() error {
		if wanted.Writer != it.named.Writer || wanted.Serial >= it.named.Serial {
			it.Name, it.named = name, wanted
		}
		return nil
	})
}

// cancel stops an item's transcription. The job's journal keeps what was done.
func (a *App) cancel(_ http.ResponseWriter, _ *http.Request, it *item) error {
	return a.update(it, func() error {
		if err := it.expect(queued, running); err != nil {
			return err
		}
		it.stop()
		return it.keepUnfinished()
	})
}

func (it *item) stop() {
	if it.State = cancelled; it.interrupt != nil {
		it.interrupt()
	}
}

// awaitRest waits until work that was interrupted has let go of an item.
func (a *App) awaitRest(r *http.Request, it *item) error {
	a.await(r.Context(), func() bool { return it.interrupt == nil || it.State != cancelled })
	return r.Context().Err()
}

// resume queues an item again, unless its transcript turns out to be whole.
func (a *App) resume(_ http.ResponseWriter, r *http.Request, it *item) error {
	if err := a.awaitRest(r, it); err != nil {
		return err
	}
	saved, unread := it.readDocument()
	return a.update(it, func() error {
		if err := errors.Join(it.expect(cancelled, failed), a.checkRoom()); err != nil {
			return err
		}
		if unread == nil {
			it.adopt(saved)
			return nil
		}
		if err := setAside(it.path(transcriptName)); err != nil {
			return err
		}
		it.restart(queued)
		return nil
	})
}

// reading makes a route end when its item is to be deleted, since Windows deletes no file that is open.
func (a *App) reading(handle itemRoute) itemRoute {
	return func(w http.ResponseWriter, r *http.Request, it *item) error {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		a.mutex.Lock()
		if it.removing {
			a.mutex.Unlock()
			return errNoItem
		}
		if it.readers == nil {
			it.readers = map[*context.CancelFunc]bool{}
		}
		it.readers[&cancel] = true
		a.mutex.Unlock()
		defer a.change(func() { delete(it.readers, &cancel) })
		// A player that has enough to play stops reading, which leaves the route in a write.
		ended := make(chan struct{})
		spare := context.AfterFunc(ctx, func() {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now()) // it fails only where there is no connection
			close(ended)
		})
		defer func() {
			if !spare() {
				<-ended
			}
		}()
		return handle(w, r.WithContext(ctx), it)
	}
}

func (a *App) remove(_ http.ResponseWriter, r *http.Request, it *item) (err error) {
	a.change(func() {
		if err = it.expect(queued, running, cancelled, failed, done); err != nil {
			return
		}
		if it.removing = true; it.State == queued || it.State == running {
			it.stop()
		}
		for cancel := range it.readers {
			(*cancel)()
		}
	})
	if err != nil {
		return err
	}
	if !a.await(r.Context(), func() bool { return it.interrupt == nil && len(it.readers) == 0 }) {
		err = r.Context().Err()
	} else {
		err = a.texts.remove(it)
	}
	a.change(func() {
		if it.removing = err == nil; it.removing {
			a.items = slices.DeleteFunc(a.items, func(other *item) bool { return other == it })
		}
	})
	return err
}
