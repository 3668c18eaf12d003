package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/transcript"
)

// part is the whole of a recording, or one of its channels.
type part struct {
	source  *audio.Reader
	channel int
	// bytes is its share of the input's size.
	bytes int64
	take  func([]transcript.Segment, []transcript.Turn) error
}

// transcribeSource hands a part's segments to take: first those of an earlier run, then new ones.
func (t *transcription) transcribeSource(ctx context.Context, p part) (transcript.Info, error) {
	progress := t.newPartMeter(p)
	defer progress.close()
	source := readAhead(p.source, t.seat)
	select {
	case <-t.seat.given:
	case <-ctx.Done():
		return transcript.Info{}, ctx.Err()
	}
	t.start(t.model.Info())
	request := t.request()
	request.Progress = progress.workTo
	rest := &remainder{source: source, ctx: ctx, task: t, channel: p.channel}
	defer rest.close()
	if t.workspace != nil && t.identity != nil {
		request.Resume = &whisper.Resume{Dir: t.workspace.dir, Recording: t.recording(p.channel)}
	}
	info, err := t.model.Run(ctx, rest, request, func(update whisper.Update) error {
		if update.Resumed {
			rest.from = update.Position
			progress.skipTo(update.Position)
		} else {
			defer progress.advanceTo(update.Position)
		}
		if progress.length > 0 && update.Position <= progress.length && !t.SplitChannels {
			t.seat.shrinkTo(progress.length - update.Position) // the next recording need not wait for the last window
		}
		return p.take(update.Segments, update.Turns)
	})
	if failed, ok := errors.AsType[*fs.PathError](err); ok && request.Resume != nil && filepath.Dir(failed.Path) == request.Resume.Dir {
		err = cannotWrite(t.Outputs[0].Path, err)
	}
	return info, err
}

// recording tells the samples of one channel from any others. It names a journal, so its form must stay.
func (t *transcription) recording(channel int) string {
	a := t.Audio
	return fmt.Sprintln(t.identity.name, t.identity.size, t.identity.modified, a.Raw, a.Rate, a.Channels, int64(a.Start), int64(a.End), a.Track, channel)
}

func (t *transcription) request() whisper.Request {
	request := t.Request
	request.Offset = t.Audio.Start.Seconds()
	request.Streaming = t.identity == nil
	// Kept outputs count too, so that a rerun asks for what the first run did.
	needsWords := slices.ContainsFunc(t.Outputs, func(output Output) bool { return output.Format.NeedsWords() })
	request.WordTimes = request.WordTimes || request.Sequential == nil && (needsWords || t.SplitChannels)
	return request
}
