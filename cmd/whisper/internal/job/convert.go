package job

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whisper/whisper/transcript"
)

// Convert is Run for tasks whose inputs are transcripts saved as JSON, or subtitles. It loads no model.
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
	var detected string
	read := make(chan error, 1)
	go func() { // a pipe may stall, and a large file takes seconds
		var err error
		saved, detected, err = t.readSaved(input)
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
	if detected != "" {
		t.notice(Notice{t.Input, Warning, errors.New(DetectedEncoding(detected))})
	}
	segments := slices.Concat(saved.Segments, saved.Discarded)
	for i, segment := range segments {
		if err := checkOrder(segment); err != nil {
			return fmt.Errorf("segment %d: %w", i, err)
		}
		segments[i].Language = cmp.Or(segment.Language, saved.Language)
	}
	t.warnOfEarly(saved.Segments)
	return t.writeOutputs(func() (transcript.Info, error) { return saved.Info, t.write(segments, saved.Turns) })
}

// warnOfEarly tells of the segments that the offset leaves no time.
func (t *transcription) warnOfEarly(segments []transcript.Segment) {
	early, offset := 0, t.Layout(t.Outputs[0]).Offset
	for _, segment := range segments {
		if offset < 0 && segment.End+offset <= 0 {
			early++
		}
	}
	if early > 0 {
		t.notice(Notice{t.Input, Warning, fmt.Errorf("--offset moves %d of %d cues or segments to before the start: their times become 0", early, len(segments))})
	}
}

// readSaved tells subtitles from JSON by their text, or else by their name.
func (t *transcription) readSaved(input io.Reader) (saved *transcript.Transcript, detected string, err error) {
	text, detected, err := ReadText(input, t.Encoding)
	switch {
	case err != nil:
	case SubtitleFormat(t.Input, text) != "":
		saved, err = transcript.ReadSubtitles(strings.NewReader(text))
	case !strings.EqualFold(filepath.Ext(t.Input), ".json") && t.Input != Standard && !strings.HasPrefix(strings.TrimSpace(text), "{"):
		err = errors.New("not a JSON transcript, srt or vtt, which are all that convert reads")
	case detected != "":
		err = fmt.Errorf("not a JSON transcript: %w: save it as UTF-8", transcript.ErrEncoding)
	default:
		saved, err = transcript.Read(strings.NewReader(text))
	}
	return saved, detected, err
}

// ReadText is transcript.ReadEncoded, with the flag that helps in its error.
func ReadText(input io.Reader, encoding string) (text, detected string, err error) {
	buffered := bufio.NewReader(input)
	start, err := buffered.Peek(256)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", "", err
	}
	likely := likelyEncoding(start)
	if text, detected, err = transcript.ReadEncoded(buffered, encoding); errors.Is(err, transcript.ErrEncoding) {
		err = fmt.Errorf("%w, or name its encoding, as in --encoding %s", err, likely)
	}
	return text, detected, err
}

// likelyEncoding names one to try. Only UTF-16 has zero bytes, in the upper half of a space, a digit or a Latin letter.
func likelyEncoding(start []byte) string {
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case zeros[0] > zeros[1]:
		return "utf-16be"
	case zeros[1] > 0:
		return "utf-16le"
	}
	return "windows-1252"
}

// DetectedEncoding words the notice that a file was not in UTF-8.
func DetectedEncoding(name string) string {
	return "read as " + name + ", by its language: --encoding names another"
}

// SubtitleFormat returns the format of subtitles that a file's text or else its name shows, or "".
func SubtitleFormat(path, text string) transcript.Format {
	named, _ := transcript.ParseFormat(filepath.Ext(path))
	if named != transcript.SRT && named != transcript.VTT || strings.HasPrefix(text, `{"`) {
		named = ""
	}
	return cmp.Or(transcript.SubtitleFormat(text), named)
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
