// Package hubtest stands in for Hugging Face in tests.
package hubtest

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Commit is the commit of the main branch.
const Commit = "0123456789abcdef0123456789abcdef01234567"

// Hub serves one repository as the real hub does: a small file by a redirect within
// the site, and a safetensors file by a redirect to a store that knows no hashes.
type Hub struct {
	Repository string
	Files      map[string][]byte
	// Mirror answers for every file directly, with its hash as the ETag.
	Mirror bool
	// Intercept, if not nil, sees each GET of a safetensors file's bytes, and
	// reports whether it has answered it.
	Intercept func(http.ResponseWriter, *http.Request) bool
	// Gate, if not nil, sees each request to the site, and reports whether it has answered it.
	Gate func(http.ResponseWriter, *http.Request) bool

	store string
}

// Start serves until the test ends. It points the environment at the server and
// at empty caches.
func (h *Hub) Start(t *testing.T) {
	t.Helper()
	store := httptest.NewServer(http.HandlerFunc(h.serveContent))
	t.Cleanup(store.Close)
	h.store = store.URL
	site := httptest.NewServer(http.HandlerFunc(h.resolve))
	t.Cleanup(site.Close)
	t.Setenv("HF_ENDPOINT", site.URL)
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for _, name := range []string{
		"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "WHISPER_HOME",
		"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN",
	} {
		t.Setenv(name, "")
	}
}

func isLarge(name string) bool { return strings.HasSuffix(name, ".safetensors") }

func (h *Hub) resolve(w http.ResponseWriter, r *http.Request) {
	if h.Gate != nil && h.Gate(w, r) {
		return
	}
	dir, name := path.Split(r.URL.Path)
	data, ok := h.Files[name]
	if dir == "/small/" {
		h.serveContent(w, r)
		return
	}
	base := "/" + h.Repository + "/resolve/"
	if !ok || (dir != base+Commit+"/" && (dir != base+"main/" || r.Method != http.MethodHead)) {
		http.NotFound(w, r)
		return
	}
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(data))
	if !isLarge(name) {
		tag = fmt.Sprintf(`"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(data), data)))
	}
	w.Header().Set("X-Repo-Commit", Commit)
	switch {
	case h.Mirror:
		w.Header().Set("ETag", "W/"+tag)
		h.serveContent(w, r)
	case isLarge(name):
		w.Header().Set("X-Linked-Etag", tag)
		w.Header().Set("X-Linked-Size", strconv.Itoa(len(data)))
		http.Redirect(w, r, h.store+"/"+name, http.StatusFound)
	default:
		w.Header().Set("X-Linked-Etag", tag)
		http.Redirect(w, r, "/small/"+name, http.StatusTemporaryRedirect)
	}
}

func (h *Hub) serveContent(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	if h.Intercept == nil || r.Method != http.MethodGet || !isLarge(name) || !h.Intercept(w, r) {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(h.Files[name]))
	}
}
