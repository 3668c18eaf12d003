package app

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
)

// A page keeps the edits and the sound that are not yet in the library in the browser's storage, as
// letters. That storage belongs to the page's port, and the token dies with the program. So each
// launch also listens on the ports of the last few, where it takes letters. It gives only its own
// address, sealed for the page that asks.
//
// The page itself never returns to an old port: whoever held it meanwhile may have left a service
// worker there, which would see the token. For the same reason letters are sealed, with a key that
// the page has only in memory.

// keptLaunches is how many launches' letters are taken. Only one that showed a page counts.
const keptLaunches = 8

const keySize = 32

// pastLaunch is what it takes to get a launch's letters.
type pastLaunch struct {
	// Port is 0 if the user chose it.
	Port int    `json:"port"`
	Key  []byte `json:"key"`
	// Taken holds the receipts of its edits, so that none is stored twice.
	Taken []string `json:"taken,omitempty"`
}

type postbox struct {
	mutex  sync.Mutex
	stored struct {
		Version  int           `json:"version"`
		Launches []*pastLaunch `json:"launches"` // oldest first
	}
	// own is this launch, and oldPorts are the earlier ones' that it listens on. Run sets both.
	own      *pastLaunch
	oldPorts []int
}

// A letter is a line of this JSON, followed by the samples if it is sound.
type letter struct {
	// Receipt is the answer, which proves to the page that the letter was opened.
	Receipt  string    `json:"receipt"`
	Item     string    `json:"item"`
	Edits    []edit    `json:"edits"`
	Renaming *renaming `json:"renaming"`
	Sound    *piece    `json:"sound"`
	// Follow asks for this launch's address in place of the receipt.
	Follow bool `json:"follow"`
}

func (a *App) launchesPath() string { return filepath.Join(a.options.Library, launchesName) }

func (a *App) loadLaunches() error {
	err := readJSON(a.launchesPath(), &a.post.stored)
	if errors.Is(err, errDamaged) {
		a.options.Notice(err.Error())
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	a.post.stored.Version = libraryVersion
	a.post.stored.Launches = slices.DeleteFunc(a.post.stored.Launches, func(l *pastLaunch) bool { return l == nil || len(l.Key) != keySize })
	return nil
}

// openPostbox listens on the earlier launches' ports. One that is in use waits for the next launch.
func (a *App) openPostbox(ctx context.Context, own net.Addr) {
	a.post.own = &pastLaunch{Key: make([]byte, keySize)}
	_, _ = rand.Read(a.post.own.Key) // it never fails
	if address, ok := own.(*net.TCPAddr); ok && !a.options.FixedPort {
		a.post.own.Port = address.Port
	}
	handler := route(func(w http.ResponseWriter, r *http.Request) error {
		if err := admit(w, r, "frame-ancestors http://127.0.0.1:* http://localhost:*"); err != nil {
			return err
		}
		return a.serveOutsider(w, r)
	})
	for _, past := range slices.Clone(a.post.stored.Launches) {
		if past.Port == 0 {
			continue
		}
		if listener, err := webcheck.Listen(ctx, fmt.Sprint("127.0.0.1:", past.Port), ""); err == nil {
			a.post.oldPorts = append(a.post.oldPorts, past.Port)
			a.work.Go(func() {
				if err := webcheck.Serve(ctx, listener, handler, shutdownGrace); err != nil {
					a.options.Notice(err.Error())
				}
			})
		}
	}
}

// postKey gives a page the key for its letters, and the ports where older letters may wait.
func (a *App) postKey(w http.ResponseWriter, _ *http.Request) error {
	p := &a.post
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !slices.Contains(p.stored.Launches, p.own) {
		next := p.stored
		next.Launches = append(slices.Clone(next.Launches[max(0, len(next.Launches)-keptLaunches):]), p.own)
		if err := writeJSON(a.launchesPath(), next); err != nil {
			return err
		}
		p.stored = next
	}
	return reply(w, map[string]any{"key": p.own.Key, "ports": append([]int{}, p.oldPorts...)})
}

// serveOutsider answers a request that lacks the token. All that it can do is hand in letters.
func (a *App) serveOutsider(w http.ResponseWriter, r *http.Request) error {
	switch r.Method + " " + r.URL.Path {
	case "POST /letters":
		return a.postLetter(w, r)
	case "GET /letters":
		return servePage(w, "expired.html", http.StatusOK)
	case "GET /expired.js", "GET /outbox.js":
		return servePage(w, r.URL.Path[1:], http.StatusOK)
	}
	if r.Header.Get("Sec-Fetch-Dest") == "document" {
		return servePage(w, "expired.html", http.StatusForbidden)
	}
	return webcheck.Refuse(http.StatusForbidden, "This address is wrong or no longer valid. Run whisper app to open the app.")
}

func (a *App) postLetter(w http.ResponseWriter, r *http.Request) error {
	if err := webcheck.LimitBody(w, r, maxRequest, maxStall); err != nil {
		return err
	}
	sealed, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	a.post.mutex.Lock()
	defer a.post.mutex.Unlock()
	sender, content := a.post.unseal(sealed)
	if sender == nil {
		return webcheck.Refuse(http.StatusForbidden, "this letter is not from a page of this library")
	}
	var l letter
	head, sound, _ := bytes.Cut(content, []byte("\n"))
	switch err = json.Unmarshal(head, &l); {
	case err != nil:
		return webcheck.Refuse(http.StatusBadRequest, "the letter is malformed")
	case l.Follow:
		_, err = w.Write(sender.cipher().Seal(nil, nil, []byte(l.Receipt+" "+a.address), nil))
		return err
	case l.Sound != nil:
		err = a.splice(*l.Sound, sound)
	case !slices.Contains(sender.Taken, l.Receipt):
		err = a.takeEdits(sender, l)
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, l.Receipt)
	return err
}

// cipher is AES-GCM, with the nonce first.
func (l *pastLaunch) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(l.Key) // it fails only for a key of another size
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	return gcm
}

// unseal opens a letter under the key of whichever launch sealed it.
func (p *postbox) unseal(sealed []byte) (*pastLaunch, []byte) {
	for _, sender := range slices.Backward(p.stored.Launches) {
		if content, err := sender.cipher().Open(nil, nil, sealed, nil); err == nil {
			return sender, content
		}
	}
	return nil, nil
}

// takeEdits stores a letter's edits and name, unless the user has deleted their item.
func (a *App) takeEdits(sender *pastLaunch, l letter) error {
	it := a.find(l.Item)
	if it == nil {
		if _, err := os.Stat(filepath.Join(a.options.Library, filepath.Base(l.Item))); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return errNoItem
	}
	if len(l.Edits) > 0 {
		if _, err := a.storeEdits(it, l.Edits); err != nil {
			return err
		}
	}
	if l.Renaming != nil {
		if err := a.storeName(it, *l.Renaming); err != nil {
			return err
		}
	}
	sender.Taken = append(sender.Taken, l.Receipt)
	return writeJSON(a.launchesPath(), a.post.stored)
}
