package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
)

// Serve serves until ctx ends, or until a model has failed for good, which it returns as an
// error so that the program is restarted. Either way, requests get a grace period to finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener, grace time.Duration) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go func() {
		defer stop()
		defer s.stopping.Store(true)
		for s.failure() == nil {
			select {
			case <-ctx.Done():
				return
			case <-serving.Done():
				return
			case <-time.After(time.Second):
			}
		}
	}()
	err := webcheck.Serve(serving, listener, s, grace)
	return cmp.Or(s.failure(), err)
}

func (s *Server) health(w *response, _ *http.Request) error {
	if err := s.failure(); err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, map[string]string{"status": "ok"})
}

// failure returns the error of the first model that has failed for good.
func (s *Server) failure() (err error) {
	for _, model := range s.Models {
		err = cmp.Or(err, available(model))
	}
	return err
}

// available returns an error that matches whisper.ErrDevice if a model has failed for good.
func available(model Model) error {
	err := model.Err()
	if err == nil {
		return nil
	}
	if !errors.Is(err, whisper.ErrDevice) {
		err = fmt.Errorf("%w: %w", whisper.ErrDevice, err)
	}
	return fmt.Errorf("model %s cannot go on: %w", Name(model), err)
}

// whyFailed blames the shutdown for a request that it cut off. That may be at its very start, by
// way of ffmpeg, to which a terminal or systemd sends the same signal.
func (s *Server) whyFailed(ctx context.Context, err error) error {
	field, _ := errors.AsType[fieldError](err)
	if err != nil && errors.Is(context.Cause(ctx), webcheck.ErrShutdown) || (field.field == "file" || field.field == referencesField) && s.stopping.Load() {
		return webcheck.ErrShutdown
	}
	return err
}
