package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/cmd/whisper/internal/wording"
	"github.com/whisper/whisper/transcript"
)

// transcriber returns the handler of uploads for a task.
func (s *Server) transcriber(task string) func(*response, *http.Request) error {
	return func(w *response, r *http.Request) error {
		if err := s.requests.take("requests"); err != nil {
			return err
		}
		defer s.requests.release()
		var form upload
		defer form.close()
		if err := form.receive(w, r, s.Limits); err != nil {
			return err
		}
		c, err := s.parseCall(r.Context(), form.fields, task, &w.warnings)
		if err != nil {
			return s.whyFailed(r.Context(), err)
		}
		return s.answer(r.Context(), w, c, form.file)
	}
}

func (s *Server) answer(ctx context.Context, w *response, c call, file io.Reader) error {
	reader, err := audio.Open(ctx, file, audio.Options{Warn: w.warnings.add})
	if err != nil {
		return s.whyFailed(ctx, badAudio(err))
	}
	defer reader.Close() //nolint:errcheck // it always returns nil
	length, known := reader.Duration()
	if known && length > s.Limits.Duration {
		return webcheck.Refuse(http.StatusRequestEntityTooLarge, "the audio is longer than the limit of %v", s.Limits.Duration)
	}
	events := eventStream{response: w, length: length, told: time.Now()}
	if c.stream {
		c.request.Progress = events.progress
	}
	result := new(transcript.Transcript)
	add := func(segments []transcript.Segment) error {
		known := len(result.Segments)
		for _, segment := range segments {
			result.Add(segment)
		}
		if !c.stream {
			return nil
		}
		return events.add(result.Segments[known:])
	}
	corrector, err := transcript.NewCorrector(s.Corrections)
	if err != nil {
		return err
	}
	source := webcheck.LimitAudio(clientAudio{reader}, s.Limits.Duration)
	result.Info, err = c.model.Run(ctx, source, c.request, func(update whisper.Update) error {
		w.seconds = update.Position
		return add(corrector.Add(update.Segments...))
	})
	if held := corrector.Flush(); len(held) > 0 {
		err = cmp.Or(err, add(held))
	}
	if err = s.whyFailed(ctx, err); err == nil {
		err = warnOfPlaces(&w.warnings, result)
	}
	switch {
	case c.stream:
		return events.end(err)
	case err != nil:
		return err
	}
	return sendResult(w, c, result)
}

// warnOfPlaces names the places of a transcript that are worth checking by ear.
func warnOfPlaces(w *warnings, result *transcript.Transcript) error {
	return result.Write(io.Discard, transcript.TXT, transcript.Options{OnReview: func(review transcript.Review) {
		for _, line := range wording.Warnings(review) {
			w.add(line)
		}
	}})
}

// clientAudio marks failures to decode as the client's, so that it does not try again.
type clientAudio struct{ *audio.Reader }

func (a clientAudio) Read(samples []float32) (int, error) {
	n, err := a.Reader.Read(samples)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the end
		err = badAudio(err)
	}
	return n, err
}

func badAudio(err error) error { return blameField("file", err, "cannot read the audio") }

// blameField is blameClient for what one field holds.
func blameField(field string, err error, what string) error {
	err = blameClient(err, what)
	if refusal, ok := errors.AsType[*webcheck.RefusalError](err); ok && refusal.Status == http.StatusBadRequest {
		return fieldError{error: err, field: field}
	}
	return err
}
