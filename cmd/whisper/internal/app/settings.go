package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/tokenizer"
	"github.com/whisper/whisper/transcript"
)

// settings apply to each item from the time that it starts. Without a model, the queue waits.
type settings struct {
	Version   int    `json:"version"`
	Model     string `json:"model"`
	Language  string `json:"language"`
	Translate bool   `json:"translate"`
	// Vocabulary is names and terms as they were typed, one a line.
	Vocabulary string `json:"vocabulary"`
	Prompt     string `json:"prompt"`
	// Speakers says whether they are told apart. Their count may be 0, and their names have commas between them.
	Speakers     bool   `json:"speakers"`
	SpeakerCount int    `json:"speakerCount"`
	SpeakerNames string `json:"speakerNames"`
}

func (s settings) request(voices []voice) (whisper.Request, error) {
	terms, err := transcript.ReadVocabulary(strings.NewReader(s.Vocabulary))
	if err != nil {
		return whisper.Request{}, fmt.Errorf("names and terms: %w", err)
	}
	r := whisper.Request{Languages: strings.Fields(s.Language), Translate: s.Translate, Vocabulary: terms, Prompt: s.Prompt, WordTimes: true}
	if !s.Speakers {
		return r, nil
	}
	r.Diarize = &whisper.Diarization{Count: s.SpeakerCount}
	if names := strings.TrimRight(s.SpeakerNames, ", "); names != "" {
		for name := range strings.SplitSeq(names, ",") {
			r.Diarize.Names = append(r.Diarize.Names, strings.TrimSpace(name))
		}
	}
	for _, v := range voices {
		r.Diarize.Known = append(r.Diarize.Known, whisper.Voice{Name: v.Name, Samples: v.samples})
	}
	return r, r.Diarize.Check()
}

func (a *App) settingsPath() string { return filepath.Join(a.options.Library, settingsName) }

// loadSettings leaves the choice to the user again if the stored one is damaged.
func (a *App) loadSettings() error {
	switch err := readJSON(a.settingsPath(), &a.settings); {
	case errors.Is(err, errDamaged):
		a.settings, a.settingsLost = settings{}, fmt.Sprint("Choose the settings again: ", err)
		a.options.Notice(err.Error())
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	a.settings.Model = cmp.Or(a.options.Model, a.settings.Model)
	return nil
}

// checkSettings refuses settings with which every item would fail.
func (a *App) checkSettings(next settings) error {
	offers, err := a.offers()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(offers, func(o offer) bool { return o.Name == next.Model })
	switch _, unknown := tokenizer.ParseLanguage(next.Language); {
	case at < 0:
		return webcheck.Refuse(http.StatusBadRequest, "the model %q is not on offer", next.Model)
	case next.Translate && !offers[at].Translates:
		return webcheck.Refuse(http.StatusBadRequest, "%s cannot translate", next.Model)
	case next.Language != "" && unknown != nil:
		return webcheck.Refuse(http.StatusBadRequest, "%v", unknown)
	}
	r, err := next.request(nil)
	if entry, _ := models.Lookup(next.Model); err == nil && entry.IsParakeet() {
		_, err = request.Parakeet().Check(r)
	}
	if err != nil {
		return webcheck.Refuse(http.StatusBadRequest, "%v", err)
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.model != nil && a.model.model != nil && a.model.model.FitPrompt(next.Prompt) != next.Prompt {
		return webcheck.Refuse(http.StatusBadRequest, "the prompt is longer than the model has room for, which is about 160 words")
	}
	return nil
}

func (a *App) putSettings(_ http.ResponseWriter, r *http.Request) (err error) {
	var next settings
	if err := decode(r, &next); err != nil {
		return err
	}
	if err := a.checkSettings(next); err != nil {
		return err
	}
	next.Version = libraryVersion
	a.change(func() {
		if err = writeJSON(a.settingsPath(), next); err == nil {
			a.settings, a.settingsLost = next, ""
			a.retryLoading()
		}
	})
	return err
}

// offer is a model that the page may name.
type offer struct {
	Name        string `json:"name"`
	Bytes       int64  `json:"bytes"`
	Installed   bool   `json:"installed"`
	Translates  bool   `json:"translates"`
	Recommended bool   `json:"recommended"`
	// Steered says that it takes a language and a prompt.
	Steered bool `json:"steered"`
}

// offers lists OpenAI's current models and Parakeet, every other that is on this machine, and the one in use.
func (a *App) offers() ([]offer, error) {
	installed, err := models.List()
	if err != nil {
		return nil, err
	}
	names := []string{"tiny", "base", "small", "parakeet", "medium", "turbo", "large-v3"}
	for _, local := range installed {
		names = append(names, local.Name)
	}
	a.mutex.Lock()
	names = append(names, a.options.Model, a.settings.Model)
	passedOver := a.model != nil && a.model.model != nil && a.model.model.Info().PassedOver != nil
	a.mutex.Unlock()
	recommended := a.options.Recommend(passedOver)
	names = append(names, recommended)
	var offers []offer
	for i, name := range names {
		if name == "" || slices.Index(names, name) < i {
			continue
		}
		entry, known := models.Lookup(name)
		offers = append(offers, offer{
			Name: name, Bytes: entry.Bytes, Translates: entry.Translates || !known, Recommended: name == recommended, Steered: !entry.IsParakeet(),
			Installed: !known || slices.ContainsFunc(installed, func(local models.Local) bool { return local.Name == entry.Name }),
		})
	}
	return offers, nil
}

func (a *App) getChoices(w http.ResponseWriter, _ *http.Request) error {
	offers, err := a.offers()
	if err != nil {
		return err
	}
	var languages []map[string]string
	byName := func(x, y tokenizer.Language) int { return cmp.Compare(x.Name, y.Name) }
	for _, language := range slices.SortedFunc(slices.Values(tokenizer.Languages()), byName) {
		languages = append(languages, map[string]string{"code": language.Code, "name": language.Name})
	}
	return reply(w, map[string]any{"models": offers, "languages": languages})
}
