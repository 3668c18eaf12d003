package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/script"
	"github.com/whisper/whisper/internal/tune/lora"
	"github.com/whisper/whisper/quant"
	"github.com/whisper/whisper/transcript"
)

const (
	// These fill a card's batch, and bound the samples in memory.
	recordingsAtOnce, windowsAtOnce = 8, 16
	// mostWindows is about 20 hours of long recordings.
	mostWindows = 4000
)

var errTooMuch = request.Invalidf("the recordings have more than the limit of %d windows: each has at least one, and one for about 20 s", mostWindows)

// prepare returns the windows of all recordings whose text fits them.
func (t *tuning) prepare(ctx context.Context, listener Listener) ([]*window, error) {
	var mutex sync.Mutex
	done, total, all := 0, 0, make([][]*window, len(t.Recordings))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(recordingsAtOnce)
	t.Progress(Progress{Stage: Aligning, Total: len(all)})
	for i, recording := range t.Recordings {
		group.Go(func() (err error) {
			switch all[i], err = t.windowsOf(ctx, listener, recording); {
			case errors.Is(err, script.ErrMismatch):
				t.Notice(fmt.Sprintf("%s is left out: %v", recording.Name, err))
			case err != nil:
				return fmt.Errorf("%s: %w", recording.Name, err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			if done, total = done+1, total+len(all[i]); total > mostWindows {
				return errTooMuch
			}
			t.Progress(Progress{Stage: Aligning, Done: done, Total: len(all)})
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(all...), err
}

// align times a recording's text. The caller closes the tape.
func align(ctx context.Context, listener Listener, recording Recording, warn func(string)) (*transcript.Transcript, *script.Tape, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	file, err := recording.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	source, err := audio.Open(ctx, file, audio.Options{Warn: warn})
	if err != nil {
		return nil, nil, err
	}
	defer source.Close() //nolint:errcheck // its errors come from Read
	tape, err := script.NewTape(source)
	if err != nil {
		return nil, nil, err
	}
	timed, err := listener.Align(ctx, tape, script.WithoutNotes(recording.Text), recording.Language)
	if err != nil {
		tape.Close()
	}
	return timed, tape, err
}

func (t *tuning) countTokens(text string) int { return len(t.Model.Tokenizer.Encode(text)) }

func (t *tuning) windowsOf(ctx context.Context, listener Listener, recording Recording) (kept []*window, err error) {
	if len(script.Letters(script.WithoutNotes(recording.Text))) == 0 {
		t.Notice(recording.Name + " is left out: its text has no spoken words")
		return nil, nil
	}
	timed, tape, err := align(ctx, listener, recording, func(message string) { t.Notice(recording.Name + ": " + message) })
	if err != nil {
		return nil, err
	}
	defer tape.Close()
	windows := cutWindows(timed, windowLengths, t.countTokens, t.textRoom())
	err = eachWindow(ctx, windows, func(ctx context.Context, w *window) error {
		w.spoken, w.clip = cmp.Or(recording.Language, w.language), len(windows) == 1
		samples, err := tape.Play(ctx, w.start, w.end)
		if err != nil || len(samples) < speech.Step {
			return err
		}
		if w.heard, err = listener.Transcribe(ctx, samples, w.spoken); err != nil || !fits(w.text(), w.heard) {
			return err
		}
		return t.shelve(w, samples)
	})
	if err != nil {
		return nil, err
	}
	var misfits []transcript.Span
	for _, w := range windows {
		if w.samples.size > 0 {
			kept = append(kept, w)
		} else {
			misfits = append(misfits, transcript.Span{Start: w.start, End: w.end})
		}
	}
	if len(misfits)+len(timed.Discarded) > 0 {
		t.LeftOut(recording.Name, misfits, len(timed.Discarded))
	}
	return kept, nil
}

func eachWindow(ctx context.Context, windows []*window, do func(context.Context, *window) error) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(windowsAtOnce)
	for _, w := range windows {
		group.Go(func() error { return do(inner, w) })
	}
	return group.Wait()
}

// shelve keeps a window's samples, and the spectrogram that a transcription would make of them.
func (t *tuning) shelve(w *window, samples []float32) (err error) {
	shape, clip := t.Model.Shape, decode.Clip(samples, speech.Analyze(samples))
	mel := make([]float32, 2*shape.AudioPositions*shape.Bands)
	sound := mel[:min(len(mel), clip.Frames*shape.Bands)]
	audio.NormalizeMel(sound, audio.LogMel(sound, clip.Samples, shape.Bands))
	if w.mel, err = t.shelf.put(lora.Halves(mel)); err == nil {
		w.samples, err = t.shelf.put(lora.Halves(samples))
	}
	return err
}

func (t *tuning) samplesOf(w *window) ([]float32, error) {
	data, err := t.shelf.get(w.samples)
	return floats(data), err
}

// floats undoes lora.Halves.
func floats(halves []byte) []float32 {
	return quant.Tensor{Type: quant.F16, Shape: []int{len(halves) / 2}, Data: halves}.Float32s()
}

// encode runs the encoder once for each window, without the adapter.
func (t *tuning) encode(ctx context.Context, network learner, windows []*window) error {
	done := 0
	for batch := range slices.Chunk(windows, batchSize) {
		t.Progress(Progress{Stage: Encoding, Done: done, Total: len(windows)})
		mels, err := make([][]byte, len(batch)), ctx.Err()
		for i := 0; i < len(batch) && err == nil; i++ {
			mels[i], err = t.shelf.get(batch[i].mel)
		}
		if err != nil {
			return err
		}
		encoded, err := network.Encode(mels)
		for i := 0; i < len(batch) && err == nil; i++ {
			batch[i].encoded, err = t.shelf.put(encoded[i])
		}
		if done += len(batch); err != nil {
			return err
		}
	}
	return nil
}
