package cut

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/whisper/whisper/audio/speech"
)

// Earliest is the sample at which the search for a pause starts in a full window.
const Earliest = WindowSamples * 2 / 3

// longestSpan is the most of a source that one window stands for, lulls included.
const longestSpan = 4 * WindowSamples

// Source gives 16 kHz mono samples, and then io.EOF.
type Source interface {
	Read(samples []float32) (int, error)
}

// Cutter cuts a source into windows. Where one ends depends only on where it starts.
type Cutter struct {
	// Streaming keeps a window to 30 s of the source, lulls included, so that its text waits no longer.
	Streaming bool

	source Source
	// start is where the next window starts, and read how many samples have been read.
	start, read int64
	// held are the samples from start on that have been read.
	held []float32
	err  error
}

// From returns a Cutter whose first window starts at a sample. A source that can is asked to skip there.
func From(source Source, start int64) (*Cutter, error) {
	c := &Cutter{source: source, start: start}
	if source, ok := source.(interface{ Skip(int64) (int64, error) }); ok && start > 0 {
		if c.read, c.err = source.Skip(start); c.err == nil && (c.read < 0 || c.read > start) {
			c.err = fmt.Errorf("the source skipped %d samples, where it was to skip up to %d", c.read, start)
		}
	}
	return c, c.err
}

// Next returns the next window, and after the last the source's error or io.EOF.
func (c *Cutter) Next(ctx context.Context) (Window, error) {
	span, lulls := c.survey(ctx)
	if len(c.held) == 0 {
		if errors.Is(c.err, io.EOF) && c.read < c.start {
			return Window{}, errors.New("the audio ends before the place to resume from")
		}
		return Window{}, c.err
	}
	end := len(c.held)
	if most := min(span, reach(lulls)); end > most {
		end = speech.Pause(c.held[:most], most-(WindowSamples-Earliest))
	}
	w := newWindow(c.held[:end:end], c.start, lulls)
	c.held, c.start = c.held[end:], w.End
	return w, nil
}

// survey reads on until a window would be full. It returns how many samples it asked for, and their lulls.
func (c *Cutter) survey(ctx context.Context) (span int, lulls []speech.Lull) {
	for span = WindowSamples; ; span += WindowSamples {
		c.fill(ctx, span)
		lulls = speech.Lulls(c.held[:min(span, len(c.held))])
		if c.Streaming || span == longestSpan || len(c.held) <= span || reach(lulls) <= span {
			return span, lulls
		}
	}
}

// Ended reports whether the last window has been cut.
func (c *Cutter) Ended() bool { return len(c.held) == 0 && c.err != nil }

// Failed reports whether the source has failed, which may have ended the last window early.
func (c *Cutter) Failed() bool { return c.err != nil && !errors.Is(c.err, io.EOF) }

// fill reads one sample more than a span, which shows whether the source ends there.
func (c *Cutter) fill(ctx context.Context, span int) {
	// A short source, of which there may be thousands, takes only a small buffer.
	const firstRoom = WindowSamples / 4
	for len(c.held) <= span && c.err == nil {
		if len(c.held) == cap(c.held) {
			room := span + 1
			if c.read == 0 {
				room = firstRoom
			}
			c.held = append(make([]float32, 0, room), c.held...)
		}
		space := c.held[len(c.held):cap(c.held)]
		skipping := c.read < c.start
		if skipping {
			space = space[:min(int64(len(space)), c.start-c.read)]
		}
		var n int
		n, c.err = c.source.Read(space)
		c.read += int64(n)
		if !skipping {
			c.held = c.held[:len(c.held)+n]
		}
		if c.err == nil {
			c.err = ctx.Err()
		}
	}
}
