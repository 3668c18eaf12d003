package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/whisper/whisper/transcript"
)

// Convert is Run for tasks whose inputs are transcripts saved as JSON. It loads no model.
func (j *Job) Convert(ctx context.Context, tasks []Task) (Progress, error) {
	r := &run{Job: j, meter: &meter{observer: j.Observer}}
	tasks = slices.Clone(tasks)
	for i := range tasks {
		tasks[i].converts = true
	}
	r.share(ctx, r.pending(tasks), func(tasks []Task) {
		for _, task := range tasks {
			if ctx.Err() == nil {
				r.carryOut(ctx, task, nil)
			}
		}
	})
	return r.progress, ctx.Err()
}

func (t *transcription) convert(ctx context.Context) error {
	input, closeInput, err := t.openInput(ctx)
	if err != nil {
		return err
	}
	defer closeInput()
	var saved *transcript.Transcript
	read := make(chan error, 1)
	go func() { // a pipe may stall, and a large file takes seconds
		var err error
		saved, err = transcript.Read(input)
		read <- err
	}()
	select {
	case err = <-read:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return err
	}
	segments := slices.Concat(saved.Segments, saved.Discarded)
	for i, segment := range segments {
		if err := checkOrder(segment); err != nil {
			return fmt.Errorf("segment %d: %w", i, err)
		}
		segments[i].Language = cmp.Or(segment.Language, saved.Language)
	}
	return t.writeOutputs(func() (transcript.Info, error) { return saved.Info, t.write(segments, saved.Turns) })
}

// checkOrder refuses an end before its start. transcript.Read lets that pass, so that whatever was stored opens.
func checkOrder(segment transcript.Segment) error {
	if segment.End < segment.Start {
		return fmt.Errorf("it ends at %g s, before its start at %g s", segment.End, segment.Start)
	}
	for _, word := range segment.Words {
		if word.End < word.Start {
			return fmt.Errorf("word %q ends at %g s, before its start at %g s", word.Text, word.End, word.Start)
		}
	}
	return nil
}
