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

// Source gives 16 kHz mono samples, and then io.EOF.
type Source interface {
	Read(samples []float32) (int, error)
}

// Cutter cuts a source into windows. Where one ends depends only on where it starts.
type Cutter struct {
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
func (c *Cutter) Next(ctx context.Context) (Piece, error) {
	c.fill(ctx)
	if len(c.held) == 0 {
		if errors.Is(c.err, io.EOF) && c.read < c.start {
			return Piece{}, errors.New("the audio ends before the place to resume from")
		}
		return Piece{}, c.err
	}
	end := len(c.held)
	if end > WindowSamples {
		end = speech.Pause(c.held[:WindowSamples], Earliest)
	}
	p := Piece{Samples: c.held[:end:end], Start: c.start}
	c.held, c.start = c.held[end:], c.start+int64(end)
	return p, nil
}

// Ended reports whether the last window has been cut.
func (c *Cutter) Ended() bool { return len(c.held) == 0 && c.err != nil }

// Failed reports whether the source has failed, which may have ended the last window early.
func (c *Cutter) Failed() bool { return c.err != nil && !errors.Is(c.err, io.EOF) }

// fill reads one sample more than a window, which shows whether that window is the last.
func (c *Cutter) fill(ctx context.Context) {
	// A short source, of which there may be thousands, takes only a small buffer.
	const firstRoom = WindowSamples / 4
	for len(c.held) <= WindowSamples && c.err == nil {
		if len(c.held) == cap(c.held) {
			room := WindowSamples + 1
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
