package live

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/whisper/whisper/transcript"
)

// JSONL is the format with one line of JSON for each event.
const JSONL transcript.Format = "jsonl"

// ParseFormat is transcript.ParseFormat with JSONL as well.
func ParseFormat(name string) (transcript.Format, error) {
	if strings.EqualFold(strings.TrimPrefix(strings.TrimSpace(name), "."), string(JSONL)) {
		return JSONL, nil
	}
	format, err := transcript.ParseFormat(name)
	if err != nil {
		return "", fmt.Errorf("%w, %s", err, JSONL)
	}
	return format, nil
}

// Writer writes a stream's events as soon as its format allows. After a failure it
// writes no more, and goes on returning that error.
type Writer struct {
	out       io.Writer
	format    transcript.Format
	offset    float64
	sentences Sentences
	// segments takes whole sentences. It is nil for formats that take single words.
	segments *transcript.Writer
	// pending says that the last line of jsonl was a partial one with text.
	pending bool
	err     error
}

// IsPlain reports whether a format is txt with no options that need whole sentences.
func IsPlain(format transcript.Format, options transcript.Options) bool {
	return format == transcript.TXT && len(options.Replacements) == 0 && !options.Times
}

// NewWriter returns a Writer. Plain txt gets each word as it becomes final, and a line
// for each sentence. With options that change its text, it gets whole sentences.
// Of the options, jsonl takes only the offset.
func NewWriter(out io.Writer, format transcript.Format, options transcript.Options) (w *Writer, err error) {
	w = &Writer{out: out, format: format, offset: options.Offset}
	if IsPlain(format, options) || format == JSONL {
		return w, nil
	}
	options.BySegment = options.BySegment || format == transcript.TXT
	w.segments, err = transcript.NewWriter(out, format, options)
	return w, err
}

// Add writes an event.
func (w *Writer) Add(event Event) error {
	switch {
	case w.err != nil:
	case w.format == JSONL:
		w.err = w.addLine(event)
	case w.segments != nil:
		w.err = w.addSegments(w.sentences.Add(event))
	default:
		if text := w.sentences.Lines(event); text != "" {
			_, w.err = io.WriteString(w.out, text)
		}
	}
	return w.err
}

func (w *Writer) addLine(event Event) error {
	// An empty partial is written only to take back one that was not.
	wasPending := w.pending
	if w.pending = !event.Final && event.Text != ""; event.Text == "" && !wasPending {
		return nil
	}
	line := struct {
		Type     string            `json:"type"`
		Start    float64           `json:"start"`
		End      float64           `json:"end"`
		Text     string            `json:"text"`
		Language string            `json:"language,omitempty"`
		Words    []transcript.Word `json:"words,omitempty"`
	}{"partial", w.shift(event.Start), w.shift(event.End), event.Text, event.Language, nil}
	if event.Final {
		line.Type = "final"
		for _, word := range event.Words {
			word.Start, word.End = w.shift(word.Start), w.shift(word.End)
			line.Words = append(line.Words, word)
		}
	}
	encoder := json.NewEncoder(w.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(line)
}

func (w *Writer) shift(at float64) float64 { return milliseconds(max(at+w.offset, 0)) }

func (w *Writer) addSegments(segments []transcript.Segment) error {
	for _, segment := range segments {
		if err := cmp.Or(w.segments.Write(segment), w.segments.Flush()); err != nil {
			return err
		}
	}
	return nil
}

// Close writes what was held back and ends the file. It leaves the underlying writer open.
func (w *Writer) Close(info transcript.Info) error {
	if w.format == JSONL || w.Add(Event{}) != nil || w.segments == nil {
		return w.err
	}
	return w.segments.Close(info)
}
