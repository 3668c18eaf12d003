package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

// Model is what the app needs of a *whisper.Model.
type Model interface {
	job.Model
	NewStream(context.Context, whisper.StreamOptions) (*whisper.Stream, error)
	TimeWords(ctx context.Context, samples []float32, text, language string) ([]transcript.Word, error)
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
}

type download struct {
	Model string `json:"model"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// loadModel starts to load the chosen model, unless that is loaded or on its way. The mutex is held.
func (a *App) loadModel() {
	if a.settings.Model == "" || a.ctx.Err() != nil || a.model != nil && a.model.name == a.settings.Model && a.model.err == nil {
		return
	}
	a.retireModel()
	ctx, retire := context.WithCancel(a.ctx)
	loaded := &loadedModel{name: a.settings.Model, retire: retire}
	a.model = loaded
	a.work.Go(func() {
		model, err := a.options.Load(ctx, loaded.name, func(progress models.Progress) {
			const weights = 10e6 // bytes: the files beside them are not worth a bar
			if progress.Total >= weights {
				a.change(func() { loaded.download = &download{loaded.name, progress.Done, progress.Total} })
			}
		})
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("the download of %s was cancelled", loaded.name)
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
}

func (a *App) retireModel() {
	if a.model != nil {
		a.model.retire()
		a.model = nil
	}
}

// useModel calls use with the model and the request that the settings ask for, once the model is loaded.
func (a *App) useModel(ctx context.Context, use func(Model, whisper.Request) error) error {
	a.change(a.loadModel)
	var loaded *loadedModel
	var chosen settings
	var unusable error
	if !a.await(ctx, func() bool {
		loaded, chosen = a.model, a.settings
		if loaded == nil || loaded.model == nil && loaded.err == nil {
			return false
		}
		loaded.users++
		unusable = loaded.err
		return true
	}) {
		return ctx.Err()
	}
	defer a.change(func() { loaded.users-- })
	if unusable != nil {
		return fmt.Errorf("%w: %w", errUnloaded, unusable)
	}
	request, err := chosen.request()
	if err != nil {
		return err
	}
	err = use(loaded.model, request)
	if err != nil && ctx.Err() == nil {
		if dead := loaded.model.Err(); dead != nil {
			a.change(func() { loaded.err = dead }) // the next use loads it anew
		}
	}
	return err
}

// borrowModel calls use with the model if that is on this machine. It starts no download, and waits for none.
func (a *App) borrowModel(ctx context.Context, use func(Model) error) error {
	var loaded *loadedModel
	if !a.await(ctx, func() bool {
		if a.model != nil && a.model.model != nil {
			loaded = a.model
			loaded.users++
		}
		return loaded != nil || a.model == nil || a.model.err != nil || a.model.download != nil
	}) {
		return ctx.Err()
	}
	if loaded == nil {
		return webcheck.Refuse(http.StatusServiceUnavailable, "%v", errUnloaded)
	}
	defer a.change(func() { loaded.users-- })
	return use(loaded.model)
}

// errUnloaded is matched by useModel's error if the model could not be had, which is no fault of the item's.
var errUnloaded = errors.New("the model is not loaded")

// lacksModel reports whether the queue must wait for the user to choose a model, or to try again. The mutex is held.
func (a *App) lacksModel() bool {
	return a.settings.Model == "" || a.model != nil && a.model.model == nil && a.model.err != nil
}

func (a *App) retryModel(http.ResponseWriter, *http.Request) error {
	a.change(a.loadModel)
	return nil
}

// cancelModel stops a download. The next try carries on with what has come.
func (a *App) cancelModel(http.ResponseWriter, *http.Request) error {
	a.change(func() {
		if loaded := a.model; loaded != nil && loaded.model == nil {
			loaded.retire()
		}
	})
	return nil
}
