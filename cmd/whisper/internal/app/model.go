package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

// Model is what the app needs of a *whisper.Model.
type Model interface {
	job.Model
	NewStream(context.Context, whisper.StreamOptions) (*whisper.Stream, error)
	TimeWords(ctx context.Context, samples []float32, text, language string) ([]transcript.Word, error)
	LoadSpeakers(context.Context, ...whisper.Voice) error
	FitPrompt(prompt string) string
	Err() error
	Close() error
}

// loadedModel is a model from the time that it is asked for. The App's mutex protects its fields.
type loadedModel struct {
	name     string
	download *download
	// Loading has ended once model or err is set. Both are once the device has failed for good.
	model Model
	err   error
	// retire stops the loading, or closes the model once it has no users.
	retire context.CancelFunc
	users  int
	// speakersErr says why the networks for speakers could not be had, and stopSpeakers ends their download.
	speakersErr  error
	stopSpeakers context.CancelFunc
}

type download struct {
	Model string `json:"model"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

const speakerModels = "the models for speakers"

// loadModel starts to load the chosen model, unless that is loaded or on its way. The mutex is held.
func (a *App) loadModel() {
	if a.settings.Model == "" || a.ctx.Err() != nil || a.model != nil && a.model.name == a.settings.Model && a.model.err == nil {
		return
	}
	a.retireModel()
	a.model = a.startModel(a.settings.Model)
}

func (a *App) startModel(name string) *loadedModel {
	ctx, retire := context.WithCancel(a.ctx)
	loaded := &loadedModel{name: name, retire: retire}
	a.work.Go(func() {
		model, err := a.options.Load(ctx, name, func(progress models.Progress) {
			const weights = 5e6 // bytes: the files beside them are not worth a bar
			if progress.Total >= weights {
				a.change(func() {
					if loaded.download = (&download{name, progress.Done, progress.Total}); loaded.model != nil {
						loaded.download.Model = speakerModels
					}
				})
			}
		})
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("the download of %s was cancelled", name)
		}
		if err != nil {
			a.change(func() { loaded.err, loaded.download = err, nil })
			return
		}
		a.change(func() { loaded.model, loaded.download = model, nil })
		<-ctx.Done()
		a.await(context.WithoutCancel(ctx), func() bool { return a.model != loaded && loaded.users == 0 })
		if err := model.Close(); err != nil {
			a.options.Notice(err.Error())
		}
	})
	return loaded
}

func (a *App) retireModel() {
	if a.model != nil {
		a.model.retire()
		a.model = nil
	}
}

// loadSpeakers gives a model that is in use the networks for speakers, and checks samples with them.
func (a *App) loadSpeakers(ctx context.Context, loaded *loadedModel, samples ...whisper.Voice) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a.change(func() { loaded.stopSpeakers = stop })
	defer a.change(func() { loaded.download = nil })
	err := loaded.model.LoadSpeakers(ctx, samples...)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the download of %s was cancelled", speakerModels)
	}
	return err
}

// errUnloaded is matched by the error for a model that could not be had, which is no fault of an item's.
var errUnloaded = errors.New("the model is not loaded")

// lacksModel reports whether the queue must wait for the user to choose a model, or to try again. The mutex is held.
func (a *App) lacksModel() bool {
	return a.settings.Model == "" || a.model != nil && (a.model.model == nil && a.model.err != nil || a.model.speakersErr != nil)
}

// retryLoading lets the queue go on. The mutex is held.
func (a *App) retryLoading() {
	if a.loadModel(); a.model != nil {
		a.model.speakersErr = nil
	}
}

func (a *App) retryModel(http.ResponseWriter, *http.Request) error {
	a.change(a.retryLoading)
	return nil
}

// cancelModel stops what is being downloaded. The next try carries on with what has come.
func (a *App) cancelModel(http.ResponseWriter, *http.Request) error {
	a.change(func() {
		for _, loaded := range []*loadedModel{a.model, a.guest} {
			switch {
			case loaded == nil:
			case loaded.model == nil:
				loaded.retire()
			case loaded.stopSpeakers != nil:
				loaded.stopSpeakers()
			}
		}
	})
	return nil
}
