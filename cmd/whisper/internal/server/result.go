package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/whisper/whisper/tokenizer"
	"github.com/whisper/whisper/transcript"
)

const plainText = "text/plain; charset=utf-8"

type usage struct {
	Type    string  `json:"type"`
	Seconds float64 `json:"seconds"`
}

type briefResult struct {
	Text     string   `json:"text"`
	Usage    usage    `json:"usage"`
	Warnings []string `json:"warnings,omitempty"`
}

type verboseResult struct {
	Task     string  `json:"task"`
	Language string  `json:"language"`
	Duration float64 `json:"duration"`
	briefResult
	Segments []transcript.Segment `json:"segments"`
	Words    []transcript.Word    `json:"words,omitzero"`
}

func sendResult(w *response, c call, result *transcript.Transcript) error {
	brief := briefResult{strings.TrimSpace(result.Text()), usage{"duration", math.Ceil(result.Duration)}, w.warnings.list()}
	switch c.format {
	case formatJSON:
		return w.sendJSON(http.StatusOK, brief)
	case formatVerbose:
		return w.sendJSON(http.StatusOK, newVerboseResult(c, result, brief))
	case formatDiarized:
		return w.sendJSON(http.StatusOK, newDiarizedResult(c, result, brief))
	case formatText:
		return w.sendWhole(http.StatusOK, plainText, []byte(brief.Text+"\n"))
	}
	var subtitles bytes.Buffer
	if err := result.Write(&subtitles, transcript.Format(c.format), transcript.Options{}); err != nil {
		return err
	}
	contentType := plainText
	if c.format == formatVTT {
		contentType = "text/vtt; charset=utf-8"
	}
	return w.sendWhole(http.StatusOK, contentType, subtitles.Bytes())
}

// newVerboseResult follows OpenAI: words are a list of their own, and the language is a name.
func newVerboseResult(c call, result *transcript.Transcript, brief briefResult) verboseResult {
	verbose := verboseResult{Task: c.task, Duration: result.Duration, briefResult: brief, Segments: []transcript.Segment{}}
	for _, language := range tokenizer.Languages() {
		if language.Code == result.Language {
			verbose.Language = strings.ToLower(language.Name)
		}
	}
	if c.task == taskTranslate {
		verbose.Language = "english"
	}
	if c.words {
		verbose.Words = []transcript.Word{}
	}
	for _, segment := range result.Segments {
		for _, word := range segment.Words {
			if word.Text = strings.TrimSpace(word.Text); c.words {
				verbose.Words = append(verbose.Words, word)
			}
		}
		segment.Words = nil
		verbose.Segments = append(verbose.Segments, segment)
	}
	return verbose
}

// eventStream sends a transcript's text as server-sent events. It sends no header until
// a window is done or the model has worked for progressEvery, so that an early failure still gets its own status.
type eventStream struct {
	*response
	text strings.Builder
	// length is the audio's, or 0 if that is unknown.
	length time.Duration
	// told is when the progress was last sent, or else when the work began.
	told time.Time
}

const progressEvery = time.Second

// progress sends a comment, since OpenAI's clients know no event for it.
func (s *eventStream) progress(seconds float64) {
	if time.Since(s.told) < progressEvery {
		return
	}
	s.told = time.Now()
	line := fmt.Sprintf(": progress %.1f", seconds)
	if s.length > 0 {
		line += fmt.Sprintf("/%.1f", max(s.length.Seconds(), seconds))
	}
	_ = s.sendText(line + "\n") // the next text finds that the client has gone
}

// add sends the segments of a window.
func (s *eventStream) add(segments []transcript.Segment) error {
	if len(segments) == 0 {
		// This comment keeps the client from timing out in a long silence. It has no blank
		// line after it, which some clients would take for an empty event.
		return s.sendText(":\n")
	}
	for _, segment := range segments {
		delta := segment.Text
		if s.text.Len() == 0 {
			delta = strings.TrimLeftFunc(delta, unicode.IsSpace)
		}
		s.text.WriteString(delta)
		text := map[string]string{"type": "transcript.text.delta", "delta": delta}
		events := []any{text}
		if segment.Speaker != "" {
			whole := newDiarizedSegment(segment)
			text["segment_id"], events = whole.ID, append(events, whole)
		}
		for _, event := range events {
			if err := s.sendEvent(event); err != nil {
				return err
			}
		}
	}
	return nil
}

// end sends the whole text, or else the error, which it returns.
func (s *eventStream) end(err error) error {
	if err == nil {
		done := map[string]any{"type": "transcript.text.done", "text": s.text.String()}
		if all := s.warnings.list(); len(all) > 0 { // the header may have gone before the last of them
			done["warnings"] = all
		}
		return cmp.Or(s.sendEvent(done), s.sendText("data: [DONE]\n\n"))
	}
	if s.status != 0 {
		_, failure := describeError(err)
		_ = s.sendEvent(failure) // the first error is the one to report
	}
	return err
}

func (s *eventStream) sendEvent(event any) error {
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	return s.sendText(fmt.Sprintf("data: %s\n\n", data))
}

func (s *eventStream) sendText(text string) error {
	if s.status == 0 {
		s.Header().Set("Content-Type", "text/event-stream")
		s.Header().Set("Cache-Control", "no-cache")
		s.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	}
	return s.send([]byte(text))
}
