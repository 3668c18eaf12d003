package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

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
	take  func([]transcript.Segment) error
}

// transcribeSource hands a part's segments to take: first those in its journal, then new ones.
func (t *transcription) transcribeSource(ctx context.Context, p part) (transcript.Info, error) {
	progress := t.newPartMeter(p)
	source := readAhead(p.source, t.loaded)
	if !t.awaitModel(ctx) {
		return transcript.Info{}, ctx.Err()
	}
	t.start(t.model.Info())
	request := t.request()
	take := func(update whisper.Update) error {
		defer progress.advanceTo(update.Position)
		return p.take(update.Segments)
	}
	if t.workspace == nil || t.identity == nil {
		return t.model.Run(ctx, source, request, take)
	}
	journal, last, err := t.resume(p, request)
	if err != nil {
		return transcript.Info{}, err
	}
	defer journal.close()
	if last != nil {
		request.Resume = &last.Checkpoint
		progress.skipTo(last.Position)
		if request.Sequential == nil {
			rest, err := t.reopen(ctx, p.channel, last.Position)
			if err != nil {
				return transcript.Info{}, err
			}
			defer rest.close()
			source = rest
		}
	}
	return t.model.Run(ctx, source, request, func(update whisper.Update) error {
		if err := journal.append(entry{update.Segments, update.Position, update.Checkpoint}); err != nil {
			return cannotWrite(t.Outputs[0].Path, err)
		}
		t.resumable.Store(true)
		return take(update)
	})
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

// resume opens a part's journal, and replays it. It returns the last entry, if there is one.
func (t *transcription) resume(p part, request whisper.Request) (j *journal, last *entry, err error) {
	identity := []any{t.identity, t.Audio, request, t.model.Info().Fingerprint}
	j, err = openJournal(t.workspace.path(fmt.Sprintf("channel-%d.jsonl", p.channel)), identity, func(next entry) error {
		last = &next
		return p.take(next.Segments)
	})
	if err != nil {
		return nil, nil, cannotWrite(t.Outputs[0].Path, err)
	}
	if last != nil {
		at := time.Duration(last.Position)*time.Second + t.Audio.Start
		t.notice(describe(t.Input, fmt.Sprint("resuming at ", at)))
	}
	return j, last, nil
}

// remainder is a recording with silence in place of the start, which is done already.
// Decoding that start again would take as long as a GPU took to transcribe it.
type remainder struct {
	silence int64 // in samples
	file    *os.File
	audio   *audio.Reader
}

// reopen returns a channel of the input with its true samples from just before position on.
func (t *transcription) reopen(ctx context.Context, channel int, position float64) (*remainder, error) {
	seconds := max(int64(position)-1, 0)
	file, err := os.Open(t.Input)
	if err != nil {
		return nil, err
	}
	source, err := t.openAudio(ctx, file, channel, time.Duration(seconds)*time.Second)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &remainder{seconds * audio.SampleRate, file, source}, nil
}

func (r *remainder) Read(samples []float32) (int, error) {
	if r.silence == 0 {
		return r.audio.Read(samples)
	}
	samples = samples[:min(int64(len(samples)), r.silence)]
	clear(samples)
	r.silence -= int64(len(samples))
	return len(samples), nil
}

// close has nothing to report that Read has not.
func (r *remainder) close() { _, _ = r.audio.Close(), r.file.Close() }
