package whisper

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/live"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// StreamOptions say how to follow live audio. The zero value gives the defaults.
type StreamOptions struct {
	// Request gives the languages, the task, the prompt, the beams, the thresholds and the
	// offset. A stream decodes at temperature 0, and cannot be sequential, resume or diarize.
	Request Request
	// Latency is about how long a word stays partial, from 0.3 to 10 s. A longer one is
	// more accurate and takes less work. The default is 1.5 s.
	Latency time.Duration
	// Pause, if set, is the time without words that ends a speaker's turn, which an Event with EndsTurn then marks.
	Pause time.Duration
	// Replacements correct the final text, which then comes a sentence at a time.
	Replacements []transcript.Replacement
	// Notice, if set, is told in place of Options.Notice that the device is too slow for
	// this stream. It is called from within Next.
	Notice func(message string)
}

// Check returns the error, matching ErrInvalid, with which NewStream would refuse the options for any model.
func (o StreamOptions) Check() error {
	switch latency := o.latency(); {
	case latency < live.MinLatency || latency > live.MaxLatency:
		return request.Invalidf("the latency is %v, not from %v to %v", latency, live.MinLatency, live.MaxLatency)
	case o.Pause < 0:
		return request.Invalidf("the pause is %v, which is negative", o.Pause)
	case o.Request.Sequential != nil || o.Request.Resume != nil:
		return request.Invalidf("a stream cannot be sequential or resume")
	case o.Request.Diarize != nil:
		return request.Invalidf("a stream cannot tell speakers apart: that takes the whole recording")
	}
	if err := (transcript.Options{Replacements: o.Replacements}).Validate(); err != nil {
		return request.Invalidf("%w", err)
	}
	return nil
}

func (o StreamOptions) latency() time.Duration { return cmp.Or(o.Latency, live.DefaultLatency) }

// Event is some words of a Stream, final or partial: see [live.Event].
type Event = live.Event

// Stream turns audio into text while it is spoken. One goroutine calls Write or Feed and then
// Close, while another calls Next. A model's streams share its device, and go ahead of
// its recordings.
type Stream struct{ live *live.Stream }

// NewStream starts a stream. To abandon it before Next has returned an error, end ctx.
func (m *Model) NewStream(ctx context.Context, options StreamOptions) (*Stream, error) {
	checked, err := m.spec.Check(options.Request)
	if err := cmp.Or(options.Check(), err); err != nil {
		return nil, err
	}
	if options.Notice == nil {
		options.Notice = m.options.Notice
	}
	settings := live.Options{
		Latency: options.latency(), Multilingual: checked.Multilingual, Offset: checked.Offset, Pause: options.Pause, Notice: options.Notice,
	}
	if len(options.Replacements) > 0 {
		if settings.Corrector, err = transcript.NewCorrector(options.Replacements); err != nil {
			return nil, err
		}
	}
	return &Stream{live.New(ctx, live.Passes(decode.New(m.queue, checked)), settings)}, nil
}

// Write adds 16 kHz mono samples, which it copies. It never holds up a live source: audio
// that the model has no time for waits in a temporary file. A source that is faster than
// real time is held to a minute ahead of Next.
func (s *Stream) Write(samples []float32) error { return s.live.Write(samples) }

// Feed writes a source's samples as they come, until its io.EOF, for which it returns nil, or
// the first error. It does not close the stream.
func (s *Stream) Feed(source Source) error {
	for samples := make([]float32, audio.SampleRate); ; {
		n, err := source.Read(samples)
		if n > 0 {
			if err := s.Write(samples[:n]); err != nil {
				return err
			}
		}
		if err == io.EOF { //nolint:errorlint // only a bare EOF is the end
			return nil
		} else if err != nil {
			return blameAudio(err)
		}
	}
}

// Close ends the audio, so that all words become final. Next goes on to give them. Any
// goroutine may call it, more than once, and it always returns nil.
func (s *Stream) Close() error {
	s.live.Close()
	return nil
}

// Next waits for the next event. After the last it returns io.EOF. The model runs only
// while Next is being called.
func (s *Stream) Next() (Event, error) {
	return s.live.Next()
}

// LiveModel returns the name of the largest model that keeps up with a stream on the
// device that the options choose. It times the smallest one there, on random weights.
func LiveModel(ctx context.Context, options Options, stream StreamOptions) (string, error) {
	if err := stream.Check(); err != nil {
		return "", err
	}
	options.BatchSize = 1
	speed, err := Bench(ctx, "tiny", BenchOptions{Options: options, Repeats: 1})
	if err != nil {
		return "", err
	}
	return live.ModelFor(time.Duration(speed.EncodeMillis*float64(time.Millisecond)), stream.latency(), stream.Request.Translate), nil
}
