package app

import (
	"io"
	"net/http"
	"os"
	"time"
)

func getMedia(w http.ResponseWriter, r *http.Request, it *item) error {
	return serveFile(w, r, it.path(mediaName))
}

func serveFile(w http.ResponseWriter, r *http.Request, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer closeRead(file)
	serveBytes(w, r, file)
	return nil
}

// serveBytes serves in ranges, and under no type that a browser would show as a page.
func serveBytes(w http.ResponseWriter, r *http.Request, content io.ReadSeeker) {
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, content)
}

// getDecoded serves the sound as the model hears it. The page plays nothing else, for a browser
// seeks in some formats by guesswork, lacks others, and may take another track.
func (a *App) getDecoded(w http.ResponseWriter, r *http.Request, it *item) error {
	a.mutex.Lock()
	long, seconds := it.State == done && it.Duration > shortSound, it.Duration
	a.mutex.Unlock()
	if _, err := os.Stat(it.path(decodedName)); err != nil && long {
		servePreview(w, r, it.path(mediaName), seconds) // while the page waits for the waveform, which makes both
		return nil
	}
	if err := a.decodeSound(r.Context(), it); err != nil {
		return err
	}
	return serveFile(w, r, it.path(decodedName))
}

// getPeaks serves the waveform: for each 10 ms a byte, which is the square root of the highest level.
func (a *App) getPeaks(w http.ResponseWriter, r *http.Request, it *item) error {
	if err := a.decodeSound(r.Context(), it); err != nil {
		return err
	}
	return serveFile(w, r, it.path(peaksName))
}
