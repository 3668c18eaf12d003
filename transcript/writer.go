package transcript

import (
	"bufio"
	"io"
	"slices"
)

// Options say how a transcript is written. The zero value gives the defaults.
type Options struct {
	// BySegment writes one cue or line for each segment, as openai/whisper does,
	// in place of laid-out cues and paragraphs.
	BySegment bool
}

// An encoder is one format. It writes to a bufio.Writer, which holds the first error.
type encoder interface {
	add(Segment) error
	finish(Info) error
}

// Writer writes a transcript while it is being made. It holds back only the text
// whose layout may still change. It is not safe for concurrent use.
type Writer struct {
	out     *bufio.Writer
	format  Format
	encoder encoder
}

// NewWriter returns a Writer of the given format.
func NewWriter(w io.Writer, format Format, _ Options) (*Writer, error) {
	format, err := ParseFormat(string(format))
	if err != nil {
		return nil, err
	}
	writer := &Writer{out: bufio.NewWriter(w), format: format}
	if format == JSON {
		writer.encoder = newJSONEncoder(writer.out)
	} else {
		writer.encoder = newLineEncoder(writer.out, format)
	}
	return writer, nil
}

// Write adds the next segment. Segments must come in order of time.
func (w *Writer) Write(segment Segment) error {
	if segment.Discarded != "" && w.format != JSON {
		return nil
	}
	if err := w.encoder.add(segment); err != nil {
		return err
	}
	return w.out.Flush()
}

// Close writes what was held back and ends the file. It leaves the underlying writer open.
func (w *Writer) Close(info Info) error {
	if err := w.encoder.finish(info); err != nil {
		return err
	}
	return w.out.Flush()
}

// Write writes the whole transcript in the given format.
func (t *Transcript) Write(w io.Writer, format Format, options Options) error {
	writer, err := NewWriter(w, format, options)
	if err != nil {
		return err
	}
	for _, segment := range slices.Concat(t.Segments, t.Discarded) {
		if err := writer.Write(segment); err != nil {
			return err
		}
	}
	return writer.Close(t.Info)
}
