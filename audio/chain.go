package audio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// chain decodes the files of an input one after another. Most inputs have one.
type chain struct {
	open  func() (decoder, error)
	in    *input
	given time.Duration

	// mutex protects changes to these, which duration and release read at any time.
	mutex    sync.Mutex
	current  decoder
	before   time.Duration // the length of the files before
	released bool
}

func openChain(ctx context.Context, in *input, options Options, warn *warner) (_ *chain, err error) {
	c := &chain{in: in, open: func() (decoder, error) { return openDecoder(ctx, in, options, warn) }}
	if c.current, err = c.open(); err != nil {
		return nil, err
	}
	if options.Raw != "" {
		c.open = nil
	}
	return c, nil
}

func (c *chain) layout() layout { return c.current.layout() }

func (c *chain) next() ([]float32, error) {
	for {
		samples, err := c.current.next()
		shape := c.layout()
		c.given += shape.duration(int64(len(samples) / shape.channels))
		if _, unread := errors.AsType[*unreadError](err); unread {
			return nil, fmt.Errorf("nothing could be read from %v on: %w", clock(c.given), err)
		}
		if !errors.Is(err, io.EOF) || !c.followed() {
			return samples, err
		}
		c.in.startHere()
		following, err := c.open()
		if err != nil {
			return nil, fmt.Errorf("another file is joined on at %v: %w", clock(c.given), err)
		}
		c.mutex.Lock()
		release(c.current)
		if c.current, c.before = following, c.given; c.released {
			release(following)
		}
		c.mutex.Unlock()
	}
}

// followed moves past any tags, and reports whether another file starts there.
func (c *chain) followed() bool {
	return c.open != nil && (c.in.atSeam || skipID3(c.in) == nil && startsFile(c.in.peek))
}

func (c *chain) duration() (time.Duration, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	duration, known := c.current.duration()
	return c.before + duration, known
}

func (c *chain) release() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.released = true
	release(c.current)
}

func release(d decoder) {
	if holder, ok := d.(interface{ release() }); ok {
		holder.release()
	}
}
