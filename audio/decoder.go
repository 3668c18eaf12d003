package audio

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// decoder gives one format's samples at their own rate.
type decoder interface {
	// next returns some whole interleaved frames, which last until the next call and
	// may be changed, or else an error. The end is io.EOF.
	next() ([]float32, error)
	// layout describes the last frames, or before any, the first. It is within limits.
	layout() layout
	// duration is the expected length. It may be called during another method.
	duration() (time.Duration, bool)
}

// skipper is a decoder that can pass audio faster than it decodes it.
type skipper interface {
	// skip passes at most the given seconds at the start, and returns how many.
	skip(seconds int64) int64
}

var (
	errEmpty        = errors.New("the input is empty")
	errHeaderCutOff = errors.New("the header is cut off")
)

func openDecoder(_ context.Context, in *input, options Options, warn *warner) (decoder, error) {
	if options.Track > 1 {
		return nil, fmt.Errorf("there is no audio track %d: the input has one", options.Track)
	}
	if options.Raw != "" {
		return openRaw(in, options, warn), nil
	}
	if len(in.peek(1)) == 0 {
		return nil, errEmpty
	}
	if !isWAV(in) {
		return nil, errors.New("not a WAV file")
	}
	return openWAV(in, warn)
}

// warner passes on warnings, up to a number that a person would read.
type warner struct {
	report func(string)
	count  int
}

func newWarner(report func(string)) *warner { return &warner{report: report} }

func (w *warner) warnf(format string, args ...any) {
	const most = 10
	switch w.count++; {
	case w.report == nil:
	case w.count <= most:
		w.report(fmt.Sprintf(format, args...))
	case w.count == most+1:
		w.report("there is more damage, which is not listed")
	}
}

// clock formats a place in the input for a message.
func clock(at time.Duration) time.Duration { return at.Round(10 * time.Millisecond) }
