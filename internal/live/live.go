// Package live turns audio that is still arriving into partial text, which may change,
// and final text, which never does.
//
// A pass decodes the last seconds of audio, with the words that are already final as a
// prefix. A policy then says how many of the new words become final too.
package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/transcript"
)

// The range of Options.Latency.
const (
	MinLatency     = 300 * time.Millisecond
	DefaultLatency = 1500 * time.Millisecond
	MaxLatency     = 10 * time.Second
)

// stallTime is how long a stream waits for audio before it settles the words it has.
const stallTime = 2 * time.Second

// slowPasses is how many slow passes in a row are worth a notice.
const slowPasses = 3

// Options configure a Stream.
type Options struct {
	// Latency is about how long a word stays partial, on a device that keeps up.
	Latency time.Duration
	// Multilingual detects the language anew after each long pause.
	Multilingual bool
	// Offset is added to every time, in seconds.
	Offset float64
	// Pause, if above 0, is the time without words that ends a turn.
	Pause time.Duration
	// Corrector, if not nil, corrects the final words, which then come a sentence at a time.
	Corrector *transcript.Corrector
	// Notice, if not nil, is told once if the device is too slow for the latency.
	Notice func(string)
}

// Event is some words of a stream.
type Event struct {
	// Final words follow those of the final event before, and never change. Otherwise
	// the words are all that follow the last final one, and replace any earlier guess.
	// A partial event follows every final one. If it is empty, the speaker has paused.
	Final bool
	// EndsTurn marks an empty partial event at the end of a turn, in a stream that has a Pause.
	EndsTurn bool
	// Start and End are seconds from the stream's first sample.
	Start, End float64
	// Text keeps the space before its first word, so that finals join up as they stand.
	Text  string
	Words []transcript.Word
	// Language is the code of the language that is spoken.
	Language string
}

// Stream follows one source. One goroutine writes to it while another calls Next.
type Stream struct {
	ctx      context.Context
	options  Options
	backlog  *backlog
	follower *follower

	turns       turns
	corrections corrections

	events []Event
	err    error
	slow   int
}

// New returns a stream that lasts until its audio or ctx ends.
func New(ctx context.Context, decode Decoder, options Options) *Stream {
	return &Stream{
		ctx: ctx, options: options, backlog: newBacklog(ctx), follower: newFollower(decode, options),
		turns: turns{pause: options.Pause.Seconds()}, corrections: corrections{corrector: options.Corrector},
	}
}

// Write adds 16 kHz samples. It waits only for a source that is far ahead of the clock.
func (s *Stream) Write(samples []float32) error { return s.backlog.put(samples) }

// Close ends the audio. Next goes on to give the rest of the text.
func (s *Stream) Close() { s.backlog.close() }

// Next waits for the next event. After the last it returns io.EOF.
func (s *Stream) Next() (Event, error) {
	for len(s.events) == 0 {
		if s.err != nil {
			s.backlog.abandon(s.err)
			return Event{}, s.err
		}
		s.err = s.advance()
	}
	event := s.events[0]
	s.events = s.events[1:]
	return event, nil
}

// advance waits for a step's worth of audio, and takes all that has come.
func (s *Stream) advance() error {
	f := s.follower
	samples, err := s.backlog.take(f.wanted(), f.room())
	why := flowing
	switch {
	case errors.Is(err, io.EOF):
		why = ended
	case errors.Is(err, errStalled):
		why = stalled
	case err != nil:
		return err
	}
	began, passes := time.Now(), f.passes
	s.events, err = f.step(s.ctx, samples, why)
	if s.options.Pause > 0 {
		s.events = s.turns.mark(s.events, f.nextWord(why)+s.options.Offset)
	}
	if s.options.Corrector != nil {
		s.events = s.corrections.apply(s.events)
	}
	if err != nil {
		return err
	}
	if why == ended {
		return io.EOF
	}
	if f.passes > passes {
		s.notePass(time.Since(began))
	}
	return nil
}

func (s *Stream) notePass(took time.Duration) {
	switch {
	case s.slow == slowPasses:
	case took <= s.options.Latency || s.backlog.aheadOfClock():
		s.slow = 0
	default:
		if s.slow++; s.slow == slowPasses && s.options.Notice != nil {
			s.options.Notice(fmt.Sprintf("a pass takes %.1f s here, so text will come later and in longer steps; "+
				"no audio is dropped, and a smaller model may keep up", took.Seconds()))
		}
	}
}

func textOf(words []transcript.Word) string {
	var text strings.Builder
	for _, word := range words {
		text.WriteString(word.Text)
	}
	return text.String()
}

func samplesIn(seconds float64) int { return int(seconds * audio.SampleRate) }

func milliseconds(at float64) float64 { return math.Round(at*1000) / 1000 }
