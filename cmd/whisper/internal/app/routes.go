package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
)

//go:embed page
var page embed.FS

// pageTypes are stated here because the system's table may call a script plain text.
var pageTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8",
	".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

// A route answers a request, or returns the error to answer with.
type route func(http.ResponseWriter, *http.Request) error

func (handle route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := handle(w, r); err != nil {
		http.Error(w, err.Error(), webcheck.Status(err))
	}
}

func (a *App) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]route{
		"GET /{file...}":                         getPage,
		"POST /api/tickets":                      a.postTicket,
		"POST /api/postbox":                      a.postKey,
		"GET /api/state":                         a.getState,
		"GET /api/choices":                       a.getChoices,
		"PUT /api/settings":                      a.putSettings,
		"POST /api/model":                        a.retryModel,
		"DELETE /api/model":                      a.cancelModel,
		"POST /api/voices":                       a.postVoice,
		"DELETE /api/voices/{key}":               a.forgetVoice,
		"POST /api/items/{id}/voice":             a.onItem(a.reading(a.postSpeakerVoice)),
		"POST /api/items/{id}/retake":            a.onItem(a.reading(a.postRetake)),
		"POST /api/items/{id}/script":            a.onItem(a.reading(a.postScript)),
		"POST /api/recognize":                    recognize,
		"GET /api/search":                        a.search,
		"POST " + uploadPath:                     a.postItem,
		"POST /api/recordings":                   a.postRecording,
		"PATCH /api/items/{id}":                  a.onItem(a.rename),
		"DELETE /api/items/{id}":                 a.onItem(a.remove),
		"POST /api/items/{id}/cancel":            a.onItem(a.cancel),
		"POST /api/items/{id}/resume":            a.onItem(a.resume),
		"POST /api/items/{id}/sound":             a.onItem(a.postSound),
		"GET /api/items/{id}/segments":           a.onItem(a.getSegments),
		"PATCH /api/items/{id}/segments":         a.onItem(a.edit),
		"GET /api/items/{id}/left-out":           a.onItem(a.getLeftOut),
		"GET /api/items/{id}/cues":               a.onItem(a.getCues),
		"POST /api/items/{id}/timing":            a.onItem(a.reading(a.postTiming)),
		"GET /api/items/{id}/edits":              a.onItem(a.getEdits),
		"DELETE /api/items/{id}/displaced/{key}": a.onItem(a.dismiss),
		"GET /api/items/{id}/export/{format}":    a.onItem(a.export),
		"GET /api/items/{id}/media":              a.onItem(a.reading(getMedia)),
		"GET /api/items/{id}/decoded":            a.onItem(a.reading(a.getDecoded)),
		"GET /api/items/{id}/peaks":              a.onItem(a.reading(a.getPeaks)),
	} {
		mux.Handle(pattern, handle)
	}
	return mux
}

const uploadPath = "/api/items"

// handler puts the checks before the routes, all of which lie below the token.
func (a *App) handler() http.Handler {
	routes := http.StripPrefix("/"+a.token, a.routes())
	return route(func(w http.ResponseWriter, r *http.Request) error {
		if err := admit(w, r, "frame-ancestors 'none'; frame-src http://127.0.0.1:*"); err != nil {
			return err
		}
		secret, rest, below := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		if !below && a.takeTicket(secret) {
			http.Redirect(w, r, "/"+a.token+"/", http.StatusSeeOther)
			return nil
		}
		if !below || !webcheck.SameSecret(secret, a.token) {
			return a.serveOutsider(w, r)
		}
		limit := int64(maxRequest)
		if "/"+rest == uploadPath {
			limit = maxUpload
		}
		if err := webcheck.LimitBody(w, r, limit, maxStall); err != nil {
			return err
		}
		routes.ServeHTTP(w, r)
		return nil
	})
}

// admit sets the headers of every answer, and refuses requests from other sites.
func admit(w http.ResponseWriter, r *http.Request, framing string) error {
	w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; "+framing)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	return webcheck.Check(r, "")
}

// postTicket makes an address that leads to the page once. It goes on a browser's
// command line, where other users of the machine can read it, in place of the token.
func (a *App) postTicket(w http.ResponseWriter, r *http.Request) error {
	ticket := rand.Text()
	a.change(func() { a.tickets[ticket] = true })
	return reply(w, fmt.Sprintf("http://%s/%s", r.Host, ticket))
}

func (a *App) takeTicket(ticket string) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	defer delete(a.tickets, ticket)
	return a.tickets[ticket]
}

func getPage(w http.ResponseWriter, r *http.Request) error {
	return servePage(w, cmp.Or(r.PathValue("file"), "index.html"), http.StatusOK)
}

func servePage(w http.ResponseWriter, name string, status int) error {
	content, err := page.ReadFile("page/" + name)
	if err != nil {
		return webcheck.Refuse(http.StatusNotFound, "there is no such file")
	}
	w.Header().Set("Content-Type", pageTypes[path.Ext(name)])
	w.WriteHeader(status)
	_, err = w.Write(content)
	return err
}

// snapshot is all that the page shows, but for the text.
type snapshot struct {
	Revision int       `json:"revision"`
	Items    []view    `json:"items"` // newest first
	Settings settings  `json:"settings"`
	Voices   []voice   `json:"voices,omitempty"`
	Download *download `json:"download,omitempty"`
	Device   string    `json:"device,omitempty"`
	Problem  string    `json:"problem,omitempty"`
	Unread   string    `json:"unread,omitempty"`
}

// getState answers once the revision is not the one that the page has, or after a while.
func (a *App) getState(w http.ResponseWriter, r *http.Request) error {
	after, _ := strconv.Atoi(r.FormValue("after")) // no revision is 0
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()
	a.countWatcher(1)
	defer a.countWatcher(-1)
	a.await(ctx, func() bool { return a.revision != after })
	return reply(w, a.snapshot())
}

func (a *App) countWatcher(change int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.watchers += change
	a.watched = true
}

func (a *App) snapshot() snapshot {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	now := snapshot{Revision: a.revision, Items: []view{}, Settings: a.settings, Voices: a.voices, Problem: a.settingsLost, Unread: a.describeUnread()}
	for _, it := range slices.Backward(a.items) {
		now.Items = append(now.Items, it.view)
	}
	now.Unread = strings.TrimSpace(now.Unread + " " + a.voicesLost)
	if loaded := a.model; loaded != nil {
		if err := cmp.Or(loaded.err, loaded.speakersErr); err != nil {
			now.Problem = err.Error()
		}
		if now.Download = loaded.download; loaded.model != nil {
			now.Device = loaded.model.Info().Device
		}
	}
	if a.guest != nil {
		now.Download = cmp.Or(a.guest.download, now.Download)
	}
	return now
}

var errNoItem = webcheck.Refuse(http.StatusNotFound, "this item is not in the library")

// An itemRoute is a route on the item that the path names.
type itemRoute func(http.ResponseWriter, *http.Request, *item) error

func (a *App) onItem(handle itemRoute) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		it := a.find(r.PathValue("id"))
		if it == nil {
			return errNoItem
		}
		return handle(w, r, it)
	}
}

func decode(r *http.Request, value any) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, value); err != nil {
		return errors.Join(webcheck.Refuse(http.StatusBadRequest, "the request is malformed"), err)
	}
	return nil
}

func reply(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(value)
}
