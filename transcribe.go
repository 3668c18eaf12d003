package whisper

import (
	"context"
	"io"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/engine"
	"github.com/whisper/whisper/transcript"
)

// Source is audio at 16 kHz in one channel, such as an *audio.Reader. It ends with io.EOF.
//
// A resumed transcription reads past the audio that is done. A Source saves that time with
// a method Skip(samples int64) (skipped int64, err error), which may be called before
// the first Read, and leaves out no more than that many samples.
type Source interface {
	Read(samples []float32) (int, error)
}

// Update is the result of the next window of audio.
type Update struct {
	// Segments follow those of the Update before. They include what was judged not to be
	// speech, marked as Discarded, which a transcript.Writer and Transcript.Add set aside.
	Segments []transcript.Segment
	// Language is the recording's language, once it is known.
	Language string
	// Position is how many seconds of the source are done.
	Position float64
	// Resumed says that an earlier run did this window. Such updates come before all others.
	Resumed bool
}

// Transcribe returns the transcript of a recording, in any format that package audio reads.
// With an error, it returns what was transcribed before it.
func (m *Model) Transcribe(ctx context.Context, recording io.Reader, request Request) (*transcript.Transcript, error) {
	result := new(transcript.Transcript)
	source, err := audio.Open(ctx, recording, audio.Options{Warn: m.notice})
	if err != nil {
		return result, err
	}
	defer source.Close() //nolint:errcheck // Read has reported whatever went wrong
	result.Info, err = m.Run(ctx, source, request, func(update Update) error {
		for _, segment := range update.Segments {
			result.Add(segment)
		}
		return nil
	})
	return result, err
}

// Run transcribes decoded audio, and hands over each window's text as soon as it is
// ready, so that memory does not grow with the recording. It calls emit in order of
// time and on the caller's goroutine. An error from emit ends the run.
func (m *Model) Run(ctx context.Context, source Source, request Request, emit func(Update) error) (transcript.Info, error) {
	converted, err := request.forEngine()
	if err != nil {
		return transcript.Info{}, err
	}
	if request.Resume != nil {
		converted.Journal = journalPath(request, m.fingerprint)
	}
	result, err := m.engine.Transcribe(ctx, source, converted, func(update engine.Update) error { return emit(Update(update)) })
	return transcript.Info{Language: result.Language, Model: m.info.Name, Duration: result.Duration}, err
}
