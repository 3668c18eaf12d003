// Package app is the desktop app: a library of recordings and their transcripts, a queue
// that transcribes them, and the page that shows both, served on the loopback address.
package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/models"
)

// Limits on what the page may ask for.
const (
	maxUpload  = 32 << 30
	maxRequest = 32 << 20 // any other body
	maxStall   = time.Minute
	maxLength  = 24 * time.Hour
	maxQueue   = 1000
)

// shutdownGrace is how long requests in progress have when the app ends.
const shutdownGrace = 2 * time.Second

// Options say where the app keeps its library, and how it gets models.
type Options struct {
	// Library is the folder of recordings, transcripts and settings. It is made if need be.
	Library string
	// Model, if set, is used in place of the one that was last chosen. It may be a path.
	Model string
	// Load loads a model, and reports on its download.
	Load func(ctx context.Context, name string, download func(models.Progress)) (Model, error)
	// Recommend names the model that suits this machine, or its CPU if the card has turned out to be of no use.
	Recommend func(cpu bool) string
	// Notice is told of trouble that the page cannot show.
	Notice func(message string)
	// FixedPort says that the user chose the port. Later launches then leave it alone.
	FixedPort bool
	// Linger, if set, ends Run once no page has been open, and there has been no work, for so long.
	Linger time.Duration
}

// App is the desktop app on one library, which no other process may use meanwhile.
type App struct {
	options Options
	lock    io.Closer
	token   string
	// address is the page's. Run sets it.
	address string
	// ctx ends the work that outlives a request, and work counts it. Run sets ctx.
	ctx   context.Context
	work  sync.WaitGroup
	texts texts
	post  postbox
	// splicing is held while sound is given its place in a recording.
	splicing sync.Mutex

	mutex    sync.Mutex
	items    []*item // oldest first
	settings settings
	// settingsLost says why the stored settings were not used, until there are new ones.
	settingsLost string
	// unread holds why each of the items that are not listed could not be read.
	unread []error
	model  *loadedModel
	// guest is the model of an item that does not use the chosen one, while it runs.
	guest *loadedModel
	// voices are replaced as a whole. voicesLost says why one that was kept is not among them.
	voices     []voice
	voicesLost string
	tickets    map[string]bool
	// watchers counts the pages that wait for a change, and watched says that one has lately.
	watchers int
	watched  bool
	// revision counts the changes of what the page shows. Each closes changed, and replaces it.
	revision int
	changed  chan struct{}
}

// ErrRunning is Open's error for a library that another process is using.
var ErrRunning = errors.New("the app is already running")

// Open takes a library over. Work that was cut off there is queued again.
func Open(options Options) (*App, error) {
	if err := os.MkdirAll(options.Library, 0o700); err != nil {
		return nil, err
	}
	lock, err := disk.TryLock(filepath.Join(options.Library, "lock"))
	if errors.Is(err, disk.ErrLocked) {
		return nil, ErrRunning
	}
	if err != nil {
		return nil, fmt.Errorf("locking the library: %w", err)
	}
	a := &App{options: options, lock: lock, token: rand.Text(), tickets: map[string]bool{}, revision: 1, changed: make(chan struct{})}
	if err := errors.Join(a.loadSettings(), a.loadItems(), a.loadLaunches(), a.loadVoices()); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Close lets go of the library.
func (a *App) Close() error { return a.lock.Close() }

// Run serves the page and works through the queue until ctx ends. It calls ready with the
// page's address, which holds the secret that every route needs.
func (a *App) Run(ctx context.Context, listener net.Listener, ready func(address string)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a.ctx = ctx
	a.address = fmt.Sprintf("http://%s/%s/", listener.Addr(), a.token)
	addressFile := filepath.Join(a.options.Library, addressName)
	if err := writeFile(addressFile, []byte(a.address)); err != nil {
		return err
	}
	defer os.Remove(addressFile) //nolint:errcheck // it is only read while the lock is held
	a.openPostbox(ctx, listener.Addr())
	a.change(a.loadModel)
	a.work.Go(func() { a.workQueue(ctx) })
	a.work.Go(func() { ready(a.address) })
	if a.options.Linger > 0 {
		a.work.Go(func() { a.stopWhenIdle(ctx, stop) })
	}
	err := webcheck.Serve(ctx, listener, a.handler(), shutdownGrace)
	stop()
	a.change(a.retireModel)
	a.work.Wait()
	return err
}

// change runs a function that alters the app's state, and wakes all who wait for a change.
func (a *App) change(alter func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	alter()
	a.revision++
	close(a.changed)
	a.changed = make(chan struct{})
}

// await returns, with true, once a condition on the app's state holds, or with false when ctx ends.
func (a *App) await(ctx context.Context, holds func() bool) bool {
	for ctx.Err() == nil {
		a.mutex.Lock()
		done, changed := holds(), a.changed
		a.mutex.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

// stopWhenIdle ends an app that has no terminal to be interrupted in, once its window is closed.
func (a *App) stopWhenIdle(ctx context.Context, stop func()) {
	const checks = 10
	ticker := time.NewTicker(a.options.Linger / checks)
	defer ticker.Stop()
	for idle := 0; idle < checks; idle++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		a.mutex.Lock()
		if a.watched || a.watchers > 0 || !a.lacksModel() && a.countActive() > 0 {
			idle = -1
		}
		a.watched = false
		a.mutex.Unlock()
	}
	stop()
}
