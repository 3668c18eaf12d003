package app

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/whisper/whisper/transcript"
)

// libraryVersion rises when an older program would misread settings.json or item.json.
const libraryVersion = 1

// The files of the library, and of each item's folder in it.
const (
	settingsName   = "settings.json"
	launchesName   = "launches.json"
	addressName    = "address"
	recordName     = "item.json"
	mediaName      = "media"
	transcriptName = "transcript.json"
	unfinishedName = "unfinished.json"
)

// A state is where an item is on its way to a transcript.
type state string

const (
	queued    state = "queued"
	running   state = "running"
	recording state = "recording"
	cancelled state = "cancelled"
	failed    state = "failed"
	done      state = "done"
)

// record is what is stored of an item besides its recording and its transcript.
type record struct {
	Version int       `json:"version"`
	Name    string    `json:"name"`
	Added   time.Time `json:"added"`
	State   state     `json:"state"`
	// Info's Duration is how much is transcribed or recorded so far, until the item is done.
	transcript.Info
	Segments int      `json:"segments"`
	Error    string   `json:"error,omitempty"`
	Notices  []string `json:"notices,omitempty"`
	// Displaced holds the edits that another window's edits have overwritten, until the user settles them.
	Displaced []displaced `json:"displaced,omitempty"`
	// Continues is set if the item is the rest of a recording that was cut off.
	Continues sequel `json:"continues,omitzero"`
	// Retake is set if the item is another's recording, transcribed again. It never changes.
	Retake *retake `json:"retake,omitempty"`
}

// view is an item as the page is told of it.
type view struct {
	record
	ID string `json:"id"`
	// Run counts the times that the text has started from its beginning.
	Run int `json:"run"`
	// Edits counts the times that the finished text has changed since the launch.
	Edits int `json:"edits"`
	// Share and SecondsLeft are negative while they are unknown.
	Share       float64 `json:"share"`
	SecondsLeft float64 `json:"secondsLeft"`
	Partial     string  `json:"partial,omitempty"`
	// Stopped says that a recording was ended on purpose, so that its page need send no more.
	Stopped bool `json:"stopped,omitempty"`
	// Stalled says that a recording's sound has ceased to come, as when its page is closed.
	Stalled bool `json:"stalled,omitempty"`
}

// item is a recording in the library. The App's mutex protects all but its ID, dir, editing, timing and deriving.
type item struct {
	view
	dir string
	// text is what has been transcribed, until the item is done.
	text []transcript.Segment
	// interrupt is set while work on the item is in progress.
	interrupt context.CancelFunc
	// tape is set while the item is being recorded.
	tape *tape
	// edited holds, for each line that was edited, what Edits was afterwards.
	edited map[int64]int
	// named is the last renaming since the launch.
	named renaming
	// readers can each be told to close the item's files, and removing keeps new ones out.
	readers  map[*context.CancelFunc]bool
	removing bool
	// editing is held during an edit, and protects lastEdits.
	editing   sync.Mutex
	lastEdits map[pen]edit
	// timing is held while the model times edited lines.
	timing sync.Mutex
	// deriving is held while a file is made from the recording.
	deriving sync.Mutex
}

func (it *item) path(name string) string { return filepath.Join(it.dir, name) }

func (it *item) save() error { return writeJSON(it.path(recordName), it.record) }

// restart forgets the text that an earlier run made of the item.
func (it *item) restart(next state) {
	it.record = record{Version: libraryVersion, Name: it.Name, Added: it.Added, State: next, Notices: it.Notices, Displaced: it.Displaced, Continues: it.Continues, Retake: it.Retake}
	it.Share, it.SecondsLeft, it.text, it.edited = -1, -1, nil, nil
	it.Run++
}

// keepUnfinished stores the text so far of an item that was cancelled or failed, and removes that of any other.
func (it *item) keepUnfinished() error {
	if len(it.text) > 0 && (it.State == cancelled || it.State == failed) {
		return writeJSON(it.path(unfinishedName), it.text)
	}
	if err := os.Remove(it.path(unfinishedName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (it *item) addText(segment transcript.Segment) {
	if segment.Discarded == "" {
		it.text = append(it.text, segment)
		it.Segments = len(it.text)
	}
}

func (it *item) dropNotice(notice string) {
	it.Notices = slices.DeleteFunc(slices.Clone(it.Notices), func(other string) bool { return other == notice })
}

const idTime = "20060102-150405"

// itemID matches the folders that the app makes: the time, then letters that make it unique.
var itemID = regexp.MustCompile(`^\d{8}-\d{6}-[a-z2-7]{6}$`)

// newItem makes the folder of an item, which is not yet listed.
func (a *App) newItem(name string, first state) (*item, error) {
	it := new(item)
	it.Name, it.Added = name, time.Now()
	it.ID = it.Added.Format(idTime+"-") + strings.ToLower(rand.Text()[:6])
	it.dir = filepath.Join(a.options.Library, it.ID)
	it.restart(first)
	return it, os.Mkdir(it.dir, 0o700)
}

// list stores a new item's record, and adds it to the library.
func (a *App) list(it *item) error {
	if err := it.save(); err != nil {
		return err
	}
	a.change(func() { a.items = append(a.items, it) })
	return nil
}

// find returns the item with an ID, or nil.
func (a *App) find(id string) *item {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if at := slices.IndexFunc(a.items, func(it *item) bool { return it.ID == id }); at >= 0 {
		return a.items[at]
	}
	return nil
}

// countActive counts the items that have work ahead of them.
func (a *App) countActive() int {
	count := 0
	for _, it := range a.items {
		if it.State == queued || it.State == running || it.State == recording {
			count++
		}
	}
	return count
}
