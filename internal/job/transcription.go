package job

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/transcript"
)

// transcription is a task while it runs.
type transcription struct {
	*run
	Task
	seat *seat
	// identity tells this state of the input from others. It is nil for a stream, which cannot be resumed.
	identity *inputIdentity
	// workspace is nil if the outputs are streams.
	workspace *workspace
	drafts    []*draft

	countedBytes atomic.Int64
	// resumable is set once a journal holds work that is worth keeping.
	resumable atomic.Bool
}

type inputIdentity struct {
	Name     string
	Size     int64
	Modified int64
}

func (t *transcription) transcribe(ctx context.Context) error {
	input, closeInput, err := t.openInput(ctx)
	if err != nil {
		return err
	}
	defer closeInput()
	if t.SplitChannels {
		return t.transcribeChannels(ctx, input)
	}
	source, err := t.openAudio(ctx, input, 0)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // Read has reported whatever went wrong
	return t.writeOutputs(func() (transcript.Info, error) {
		return t.transcribeSource(ctx, part{source: source, bytes: t.size, take: t.write})
	})
}

func (t *transcription) openInput(ctx context.Context) (input io.Reader, closeInput func(), err error) {
	if t.Input == Standard {
		return t.Stdin, func() {}, nil
	}
	file, err := OpenInput(ctx, t.Input)
	if err != nil {
		return nil, nil, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		t.identity = &inputIdentity{info.Name(), info.Size(), info.ModTime().UnixNano()}
	}
	return file, func() { _ = file.Close() }, nil
}

// OpenInput is os.Open, except that it stops waiting for the writer of a named pipe when ctx ends.
func OpenInput(ctx context.Context, path string) (*os.File, error) {
	var file *os.File
	opened := make(chan error)
	go func() {
		var err error
		file, err = os.Open(path)
		select {
		case opened <- err:
		case <-ctx.Done():
			_ = file.Close() // nobody has read it
		}
	}()
	select {
	case err := <-opened:
		return file, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// openAudio opens one channel, counted from 1, or with 0 the mix of them all.
func (t *transcription) openAudio(ctx context.Context, input io.Reader, channel int) (*audio.Reader, error) {
	options := t.Audio
	options.Channel = channel
	if channel <= 1 { // the other channels have the same damage
		options.Warn = func(message string) { t.notice(describe(t.Input, message)) }
	}
	source, err := audio.Open(ctx, input, options)
	if err != nil {
		return nil, err
	}
	const window = 30 * time.Second
	if t.Request.Sequential != nil { // it runs one window at a time
		t.seat.shrink(1)
	} else if length, known := source.Duration(); known {
		t.seat.shrink(1 + int64(length/window))
	}
	return source, nil
}

// writeOutputs makes a draft of each output, has produce write to them, and publishes them.
func (t *transcription) writeOutputs(produce func() (transcript.Info, error)) (err error) {
	if !t.Outputs[0].isStream() {
		if t.workspace, err = openWorkspace(t.Task); err != nil {
			return err
		}
		defer func() { t.workspace.close(err != nil && (t.resumable.Load() || t.workspace.inherited)) }()
	}
	for _, output := range t.missing {
		draft, err := t.newDraft(output)
		if err != nil {
			return err
		}
		defer draft.abandon()
		t.drafts = append(t.drafts, draft)
	}
	info, err := produce()
	if err != nil {
		return err
	}
	for _, draft := range t.drafts {
		if err := draft.finish(info); err != nil {
			return err
		}
	}
	for _, draft := range t.drafts {
		if t.keeps(draft.Output) { // it has appeared since the job began
			t.notice(keptNotice(draft.Output))
		} else if err := draft.publish(); err != nil {
			return err
		}
	}
	return nil
}

func (t *transcription) write(segments []transcript.Segment) error {
	for _, segment := range segments {
		t.segment(t.Input, segment)
		for _, draft := range t.drafts {
			if err := draft.writer.Write(segment); err != nil {
				return cannotWrite(draft.Path, err)
			}
		}
	}
	return nil
}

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
	record := func(entry) error { return nil }
	if t.workspace != nil && t.identity != nil {
		journal, last, err := t.resume(p, request)
		if err != nil {
			return transcript.Info{}, err
		}
		defer journal.close()
		record = journal.append
		if last != nil {
			request.Resume = &last.Checkpoint
			progress.skipTo(last.Position)
		}
	}
	return t.model.Run(ctx, source, request, func(update whisper.Update) error {
		if err := record(entry{update.Segments, update.Position, update.Checkpoint}); err != nil {
			return cannotWrite(t.Outputs[0].Path, err)
		}
		t.resumable.Store(t.identity != nil)
		defer progress.advanceTo(update.Position)
		return p.take(update.Segments)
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
