package whisper

import (
	"cmp"
	"context"
	"time"

	"github.com/whisper/whisper/internal/engine"
	"github.com/whisper/whisper/internal/live"
	"github.com/whisper/whisper/transcript"
)

// StreamOptions say how to follow live audio. The zero value gives the defaults.
type StreamOptions struct {
	// Request gives the languages, the task, the prompt, the beams, the thresholds and the
	// offset. A stream decodes at temperature 0, and cannot be sequential or resume.
	Request Request
	// Latency is about how long a word stays partial, from 0.3 to 10 s. A longer one is
	// more accurate and takes less work. The default is 1.5 s.
	Latency time.Duration
}

// Check returns the error, matching ErrInvalid, with which NewStream would refuse the options for any model.
func (o StreamOptions) Check() error {
	switch latency := o.latency(); {
	case latency < live.MinLatency || latency > live.MaxLatency:
		return invalidf("the latency is %v, not from %v to %v", latency, live.MinLatency, live.MaxLatency)
	case o.Request.Sequential != nil || o.Request.Resume != nil:
		return invalidf("a stream cannot be sequential or resume")
	}
	return nil
}

func (o StreamOptions) latency() time.Duration { return cmp.Or(o.Latency, live.DefaultLatency) }

// Event is some words of a Stream.
type Event struct {
	// Final words follow those of the final event before, and never change. Otherwise
	// the words are all that follow the last final one, and replace any earlier guess.
	// A partial event follows every final one. If it is empty, nothing is pending.
	Final bool
	// Start and End are seconds from the stream's first sample.
	Start, End float64
	// Text keeps the space before its first word, so that finals join up as they stand.
	Text  string
	Words []transcript.Word
	// Language is the code of the language that is spoken.
	Language string
}

// Stream turns audio into text while it is spoken. One goroutine calls Write and then
// Close, while another calls Next. A model's streams share its device, and go ahead of
// its recordings.
type Stream struct{ live *live.Stream }

// NewStream starts a stream. To abandon it before Next has returned an error, end ctx.
func (m *Model) NewStream(ctx context.Context, options StreamOptions) (*Stream, error) {
	if err := cmp.Or(options.Check(), m.Check(options.Request)); err != nil {
		return nil, err
	}
	request, err := options.Request.forEngine()
	if err != nil {
		return nil, err
	}
	decode := func(ctx context.Context, window engine.Window) (engine.WindowText, error) {
		return m.engine.DecodeWindow(ctx, request, window)
	}
	return &Stream{live.New(ctx, decode, live.Options{
		Latency: options.latency(), Multilingual: request.Multilingual, Offset: request.Offset, Notice: m.notice,
	})}, nil
}

// Write adds 16 kHz mono samples, which it copies. It never holds up a live source: audio
// that the model has no time for waits in a temporary file. A source that is faster than
// real time is held to a minute ahead of Next.
func (s *Stream) Write(samples []float32) error { return s.live.Write(samples) }

// Close ends the audio, so that all words become final. Next goes on to give them. Any
// goroutine may call it, more than once, and it always returns nil.
func (s *Stream) Close() error {
	s.live.Close()
	return nil
}

// Next waits for the next event. After the last it returns io.EOF. The model runs only
// while Next is being called.
func (s *Stream) Next() (Event, error) {
	event, err := s.live.Next()
	return Event(event), err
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
