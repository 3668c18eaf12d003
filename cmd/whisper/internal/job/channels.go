package job

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/transcript"
)

// transcribeChannels transcribes each channel of the input by itself, and merges the texts in
// order of time. Each channel is read twice: first to find where it only picks up another's speaker.
func (t *transcription) transcribeChannels(ctx context.Context, input io.Reader) error {
	copies := &inputCopies{path: t.Input}
	defer copies.close()
	if t.identity == nil {
		if err := copies.spool(ctx, input); err != nil {
			return err
		}
	}
	measured, err := copies.openChannels(func(file io.Reader, channel int) (*audio.Reader, error) {
		options := t.Audio
		options.Channel = channel
		return audio.Open(ctx, file, options)
	})
	if err != nil {
		return err
	}
	if len(t.Speakers) > 0 && len(t.Speakers) != len(measured) {
		return fmt.Errorf("%d speakers are named, but the number of channels is %d", len(t.Speakers), len(measured))
	}
	return t.writeOutputs(func() (transcript.Info, error) {
		if t.crosstalk, err = audio.FindCrosstalk(measured...); err != nil {
			return transcript.Info{}, err
		}
		sources, err := copies.openChannels(func(file io.Reader, channel int) (*audio.Reader, error) {
			return t.openAudio(ctx, file, channel, 0)
		})
		if err != nil {
			return transcript.Info{}, err
		}
		return t.mergeChannels(ctx, sources)
	})
}

func (t *transcription) mergeChannels(ctx context.Context, sources []*audio.Reader) (transcript.Info, error) {
	group, ctx := errgroup.WithContext(ctx)
	channels := make([]*transcript.Transcript, len(sources))
	for i, source := range sources {
		channel, speaker := new(transcript.Transcript), "" // Merge numbers the speakers that have no name
		if len(t.Speakers) > 0 {
			speaker = t.Speakers[i]
		}
		channels[i] = channel
		p := part{source: source, channel: i + 1, bytes: t.size / int64(len(sources))}
		p.take = func(segments []transcript.Segment, _ []transcript.Turn) error {
			for _, segment := range segments {
				segment.Speaker = speaker
				channel.Add(segment)
			}
			return nil
		}
		group.Go(func() (err error) {
			channel.Info, err = t.transcribeSource(ctx, p)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return transcript.Info{}, err
	}
	merged := transcript.Merge(channels...)
	return merged.Info, t.write(append(merged.Segments, merged.Discarded...), nil)
}

// inputCopies opens an input as often as it is asked to, and closes all that it has opened.
type inputCopies struct {
	path    string
	spooled *os.File // a stream's bytes
	size    int64
	opened  []io.Closer
}

func (c *inputCopies) spool(ctx context.Context, stream io.Reader) (err error) {
	if c.spooled, err = disk.Spool(ctx, stream); err != nil {
		return err
	}
	c.opened = append(c.opened, c.spooled)
	c.size, err = c.spooled.Seek(0, io.SeekEnd)
	return err
}

func (c *inputCopies) open() (io.Reader, error) {
	if c.spooled != nil {
		return io.NewSectionReader(c.spooled, 0, c.size), nil
	}
	file, err := os.Open(c.path)
	if err == nil {
		c.opened = append(c.opened, file)
	}
	return file, err
}

func (c *inputCopies) openChannels(open func(file io.Reader, channel int) (*audio.Reader, error)) (channels []*audio.Reader, err error) {
	for len(channels) == 0 || len(channels) < channels[0].Channels() {
		file, err := c.open()
		if err != nil {
			return nil, err
		}
		channel, err := open(file, len(channels)+1)
		if err != nil {
			return nil, err
		}
		channels, c.opened = append(channels, channel), append(c.opened, channel)
	}
	return channels, nil
}

// close has nothing to report that Read has not.
func (c *inputCopies) close() {
	for _, closer := range slices.Backward(c.opened) {
		_ = closer.Close()
	}
}
