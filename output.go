package whisper

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// Output is where a transcript is written, and how.
type Output struct {
	Writer  io.Writer
	Format  transcript.Format
	Options transcript.Options
}

// TranscribeTo writes a recording's transcript to each output as the text comes, and times the words if a
// format needs that. If the transcription fails, each output is a whole file of the text before the failure.
// It closes no Writer.
func (m *Model) TranscribeTo(ctx context.Context, recording io.Reader, r Request, outputs ...Output) (transcript.Info, error) {
	writers, err := newWriters(outputs, &r)
	if err := cmp.Or(err, m.Check(r)); err != nil {
		return transcript.Info{}, err
	}
	source, err := m.open(ctx, recording)
	if err != nil {
		return transcript.Info{}, err
	}
	defer source.Close() //nolint:errcheck // Read has reported whatever went wrong
	info, err := m.Run(ctx, source, r, func(update Update) (err error) {
		for _, writer := range writers {
			writer.AddTurns(update.Turns)
			for _, segment := range update.Segments {
				err = cmp.Or(err, writer.Write(segment))
			}
		}
		return err
	})
	for _, writer := range writers {
		err = cmp.Or(err, writer.Close(info))
	}
	return info, err
}

// newWriters also has the request ask for what the formats need.
func newWriters(outputs []Output, r *Request) (writers []*transcript.Writer, err error) {
	if len(outputs) == 0 {
		return nil, request.Invalidf("TranscribeTo needs an output")
	}
	for i, output := range outputs {
		format, formatErr := transcript.ParseFormat(string(output.Format))
		writer, err := transcript.NewWriter(output.Writer, format, output.Options)
		switch err = cmp.Or(formatErr, err); {
		case output.Writer == nil:
			err = fmt.Errorf("%s has no Writer", output.Format)
		case format == transcript.RTTM && r.Diarize == nil:
			err = fmt.Errorf("%s needs Request.Diarize", format)
		}
		if err != nil {
			return nil, request.Invalidf("output %d: %w", i+1, err)
		}
		writers, r.WordTimes = append(writers, writer), r.WordTimes || format.NeedsWords() || output.Options.Highlight
	}
	return writers, nil
}
