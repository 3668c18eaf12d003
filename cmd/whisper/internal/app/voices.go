package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/wavfile"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/internal/request"
)

// voicesName is the library's folder of the voices that the user asked to keep. Each is a WAV file and a record.
const voicesName = "voices"

// voiceSeconds is the most that is taken of a speaker's lines as a sample.
const voiceSeconds = 30

// A voice is a sample of someone who may speak. Unless it is kept, only the program's memory has it.
type voice struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	Name    string `json:"name"`
	Kept    bool   `json:"kept"`
	samples []float32
}

func (a *App) voicePath(key, extension string) string {
	return filepath.Join(a.options.Library, voicesName, key+extension)
}

// loadVoices reads the voices that were kept. One that cannot be read is reported and left as it is.
func (a *App) loadVoices() error {
	entries, err := os.ReadDir(a.voicePath("", ""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			if err := a.loadVoice(key); err != nil {
				a.voicesLost = fmt.Sprint("A kept voice is not used: ", err)
				a.options.Notice(a.voicesLost)
			}
		}
	}
	return nil
}

func (a *App) loadVoice(key string) error {
	var v voice
	if err := readJSON(a.voicePath(key, ".json"), &v); err != nil {
		return err
	}
	file, err := os.Open(a.voicePath(key, ".wav"))
	if err != nil {
		return err
	}
	defer closeRead(file)
	source, err := audio.Open(context.Background(), file, audio.Options{})
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	defer closeRead(source)
	sample, err := whisper.ReadVoice(v.Name, source)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	a.voices = append(a.voices, voice{Key: key, Name: v.Name, Kept: true, samples: sample.Samples})
	return nil
}

// postVoice takes a recording as a sample.
func (a *App) postVoice(_ http.ResponseWriter, r *http.Request) error {
	source, err := audio.Open(r.Context(), r.Body, audio.Options{})
	if err != nil {
		return webcheck.Refuse(http.StatusBadRequest, "%v", err)
	}
	defer closeRead(source)
	sample, err := whisper.ReadVoice(strings.TrimSpace(r.URL.Query().Get("name")), source)
	if err != nil {
		return webcheck.Refuse(http.StatusBadRequest, "%v", err)
	}
	return a.addVoice(r, sample)
}

// postSpeakerVoice takes a speaker's longest lines as a sample.
func (a *App) postSpeakerVoice(_ http.ResponseWriter, r *http.Request, it *item) error {
	d, err := a.finishedText(it, nil)
	if err != nil {
		return err
	}
	sample := whisper.Voice{Name: r.URL.Query().Get("name")}
	lines := slices.DeleteFunc(slices.Clone(d.lines), func(l line) bool { return l.Speaker != sample.Name || l.isEmpty() })
	slices.SortStableFunc(lines, func(x, y line) int { return cmp.Compare(y.End-y.Start, x.End-x.Start) })
	for _, l := range lines {
		samples, err := a.readSound(r.Context(), it, l.Start, min(l.End, l.Start+voiceSeconds-float64(len(sample.Samples))/audio.SampleRate))
		if err != nil {
			return err
		}
		sample.Samples = append(sample.Samples, samples...)
	}
	return a.addVoice(r, sample)
}

// addVoice lists a sample, unless it would fail the items that wait. It is stored only if the request says so.
func (a *App) addVoice(r *http.Request, sample whisper.Voice) error {
	err := sample.Check()
	if err == nil {
		err = a.borrowModel(r.Context(), func(loaded *loadedModel) error { return a.loadSpeakers(r.Context(), loaded, sample) })
	}
	if errors.Is(err, whisper.ErrInvalid) {
		return webcheck.Refuse(http.StatusBadRequest, "%v", err)
	}
	if err != nil {
		return fmt.Errorf("the sample cannot be checked: %w", err)
	}
	v := voice{libraryVersion, rand.Text(), sample.Name, r.URL.Query().Get("keep") == "true", sample.Samples}
	a.change(func() {
		switch {
		case len(a.voices) >= request.MaxVoices:
			err = webcheck.Refuse(http.StatusBadRequest, "%d voices are the limit", request.MaxVoices)
		case v.Kept:
			err = a.keepVoice(v)
		}
		if err == nil {
			a.voices = append(slices.Clip(a.voices), v)
		}
	})
	return err
}

func (a *App) keepVoice(v voice) error {
	if err := os.MkdirAll(a.voicePath("", ""), 0o700); err != nil {
		return err
	}
	// The record comes first, so that no sound is ever kept unannounced.
	if err := writeJSON(a.voicePath(v.Key, ".json"), v); err != nil {
		return err
	}
	err := writeAtomically(a.voicePath(v.Key, ".wav"), func(file *os.File) error {
		writer, err := wavfile.NewWriter(file, audio.SampleRate)
		if err != nil {
			return err
		}
		return writer.WriteSamples(v.samples)
	})
	if err != nil {
		return errors.Join(err, os.Remove(a.voicePath(v.Key, ".json")))
	}
	return nil
}

func (a *App) forgetVoice(_ http.ResponseWriter, r *http.Request) (err error) {
	a.change(func() {
		at := slices.IndexFunc(a.voices, func(v voice) bool { return v.Key == r.PathValue("key") })
		if at < 0 {
			return
		}
		if key := a.voices[at].Key; a.voices[at].Kept {
			err = errors.Join(os.RemoveAll(a.voicePath(key, ".wav")), os.RemoveAll(a.voicePath(key, ".json")))
		}
		if err == nil {
			a.voices = slices.Delete(slices.Clone(a.voices), at, at+1)
		}
	})
	return err
}
