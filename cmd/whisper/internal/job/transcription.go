package job

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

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
	// origin is the input as the task found it, and stamp is what its outputs get.
	origin *origin
	stamp  stamp
	due    []due
	drafts []*draft
	// crosstalk is set if the channels are split. It follows from the whole recording, and so is the same in every run.
	crosstalk *audio.Crosstalk
	// stopped returns an error once the job has been cut off.
	stopped func() error
	// wrap, if set, turns a finished draft into the file that is published.
	wrap func(*draft, transcript.Info) error

	countedBytes atomic.Int64
}

type inputIdentity struct {
	name           string
	size, modified int64
}

func (t *transcription) transcribe(ctx context.Context) error {
	input, closeInput, err := t.openInput(ctx)
	if err != nil {
		return err
	}
	defer closeInput()
	if t.muxes {
		t.wrap = func(d *draft, info transcript.Info) error { return t.mux(ctx, d, info) }
	}
	if t.SplitChannels {
		return t.transcribeChannels(ctx, input)
	}
	source, err := t.openAudio(ctx, input, 0, 0)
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
func (t *transcription) openAudio(ctx context.Context, input io.Reader, channel int, skip time.Duration) (*audio.Reader, error) {
	options := t.Audio
	options.Channel, options.Crosstalk = channel, t.crosstalk
	options.Start += skip
	if channel <= 1 { // the other channels have the same damage
		options.Warn = func(message string) { t.notice(Notice{t.Input, Warning, errors.New(message)}) }
	}
	source, err := audio.Open(ctx, input, options)
	if err != nil {
		return nil, err
	}
	if t.Request.Sequential != nil { // it runs one window at a time
		t.seat.shrink(1)
	} else if length, known := source.Duration(); known {
		t.seat.shrinkTo(length.Seconds())
	}
	return source, nil
}

// writeOutputs makes a draft of each output, has produce write to them, and publishes them.
func (t *transcription) writeOutputs(produce func() (transcript.Info, error)) error {
	for _, output := range t.due {
		draft, err := t.newDraft(output)
		if err != nil {
			return err
		}
		defer draft.abandon()
		if output.Format == transcript.JSON { // it ends first, or convert would find the others older
			t.drafts = slices.Insert(t.drafts, 0, draft)
		} else {
			t.drafts = append(t.drafts, draft)
		}
	}
	info, err := produce()
	if err != nil {
		return err
	}
	for _, draft := range t.drafts {
		if err := draft.finish(info); err != nil {
			return err
		}
		if t.wrap != nil {
			if err := t.wrap(draft, info); err != nil {
				return err
			}
		}
		draft.follow(t.drafts[0])
	}
	if err := t.stopped(); err != nil {
		return err
	}
	for _, draft := range t.drafts {
		if err := t.publish(draft); err != nil {
			return err
		}
	}
	return nil
}

func (t *transcription) write(segments []transcript.Segment, turns []transcript.Turn) error {
	for _, draft := range t.drafts {
		draft.writer.AddTurns(turns)
	}
	// Text that has waited for its speakers comes when the job is cut off, and a stream has no journal to keep it.
	held := t.Request.Diarize != nil && t.workspace == nil
	for _, segment := range segments {
		if err := t.stopped(); err != nil && !held {
			return err
		}
		t.segment(t.Input, segment)
		for _, draft := range t.drafts {
			if err := draft.write(segment); err != nil {
				return err
			}
		}
	}
	return nil
}
