package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
)

// useModel calls use with the model and the request that some settings ask for, once the model is loaded.
// They are the app's unless own is set. A model that only own asks for is loaded beside the app's, and closed again.
func (a *App) useModel(ctx context.Context, own *settings, use func(*loadedModel, whisper.Request) error) error {
	var guest, loaded *loadedModel
	defer a.change(func() {
		if guest != nil {
			guest.retire()
			a.guest = nil
		}
		if loaded != nil {
			loaded.users--
		}
	})
	a.change(a.loadModel)
	var request whisper.Request
	var unusable, invalid error
	if !a.await(ctx, func() bool {
		chosen := cmp.Or(own, &a.settings)
		if guest == nil && chosen.Model != a.settings.Model {
			guest = a.startModel(chosen.Model)
			a.guest = guest
		}
		wanted := cmp.Or(guest, a.model)
		if wanted == nil || wanted.model == nil && wanted.err == nil {
			return false
		}
		loaded, unusable = wanted, wanted.err
		loaded.users++
		request, invalid = chosen.request(a.voices)
		return true
	}) {
		return ctx.Err()
	}
	if unusable != nil && guest == nil {
		return fmt.Errorf("%w: %w", errUnloaded, unusable)
	}
	if err := cmp.Or(unusable, invalid); err != nil {
		return err
	}
	err := use(loaded, request)
	if err != nil && ctx.Err() == nil {
		if dead := loaded.model.Err(); dead != nil {
			a.change(func() { loaded.err = dead }) // the next use loads it anew
		}
	}
	return err
}

// awaitSpeakers loads the networks for speakers. Without them, the items that follow the app's settings wait.
func (a *App) awaitSpeakers(ctx context.Context, loaded *loadedModel, it *item) error {
	err := a.loadSpeakers(ctx, loaded)
	if err == nil || ctx.Err() != nil || it.Retake != nil {
		return err
	}
	a.change(func() { loaded.speakersErr = err })
	return fmt.Errorf("%w: %w", errUnloaded, err)
}

// borrowModel calls use with the app's model if that is on this machine. It waits for no download.
func (a *App) borrowModel(ctx context.Context, use func(*loadedModel) error) error {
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
	return use(loaded)
}
