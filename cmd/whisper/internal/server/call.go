package server

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whisper/whisper"
	checks "github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

const (
	taskTranscribe = "transcribe"
	taskTranslate  = "translate"
)

// The values of response_format.
const (
	formatJSON     = "json"
	formatText     = "text"
	formatVerbose  = "verbose_json"
	formatDiarized = "diarized_json"
	formatSRT      = "srt"
	formatVTT      = "vtt"
)

// call is what a client has asked of a recording.
type call struct {
	model   Model
	request whisper.Request
	task    string
	format  string
	// words asks verbose_json for word times, and stream for server-sent events.
	words, stream bool
}

// parseCall ignores fields that it does not know, since clients send other servers'
// too. It refuses those of OpenAI's that ask for what Whisper cannot give.
func (s *Server) parseCall(ctx context.Context, fields url.Values, task string, warn *warnings) (c call, err error) {
	c = call{task: task, format: cmp.Or(fields.Get("response_format"), formatJSON)}
	if fields.Get("include") != "" {
		return c, badField("include", "include is not supported by Whisper models")
	}
	if formats := []string{formatJSON, formatText, formatVerbose, formatDiarized, formatSRT, formatVTT}; !slices.Contains(formats, c.format) {
		return c, badField("response_format", "the response_format %.40q is not one of %s", c.format, strings.Join(formats, ", "))
	}
	if c.model, c.request, err = s.parseSpeech(fields, task, warn); err != nil {
		return c, err
	}
	if c.request.Temperatures, err = parseTemperature(fields.Get("temperature")); err != nil {
		return c, err
	}
	if c.words, err = parseGranularities(fields["timestamp_granularities"], c.format); err != nil {
		return c, err
	}
	if c.stream, err = parseStream(fields.Get("stream"), c.format); err != nil {
		return c, err
	}
	if c.request.Diarize, err = parseSpeakers(ctx, fields, c.format, warn); err != nil {
		return c, err
	}
	c.request.WordTimes = c.words || c.format == formatSRT || c.format == formatVTT
	return c, c.model.Check(c.request)
}

// parseSpeech reads the fields that recordings and live streams share.
func (s *Server) parseSpeech(fields url.Values, task string, warn *warnings) (Model, whisper.Request, error) {
	request := whisper.Request{Translate: task == taskTranslate, Transcribe: task == taskTranscribe}
	for _, field := range []string{"language", "languages"} {
		for _, name := range fields[field] {
			if name == "" || name == "auto" {
				continue
			}
			code, err := checks.ParseTag(name)
			if err != nil {
				return nil, request, badField(field, "%.200v", err)
			}
			if !slices.Contains(request.Languages, code) {
				request.Languages = append(request.Languages, code)
			}
		}
	}
	if request.Languages == nil && fields.Get("language") == "auto" { // as opposed to a fine-tune's own
		request.Languages = []string{"auto"}
	}
	// The server's prompt is in its own language, and would pull text in any other towards that.
	prompt := fields.Get("prompt")
	if request.Languages == nil {
		request.Languages = s.Defaults.Languages
	}
	foreign := func(code string) bool { return !slices.Contains(s.Defaults.Languages, code) }
	if prompt == "" && !request.Translate && (len(s.Defaults.Languages) == 0 || !slices.ContainsFunc(request.Languages, foreign)) {
		prompt = s.Defaults.Prompt
	}
	model, err := s.find(fields.Get("model"))
	if err == nil {
		err = available(model)
	}
	if err != nil {
		return nil, request, err
	}
	request.Prompt = fitPrompt(model, prompt, warn)
	if request.Vocabulary, err = transcript.CleanVocabulary(slices.Concat(fields["keywords"], s.Defaults.Vocabulary)); err != nil {
		if own := len(s.Defaults.Vocabulary); own > 0 {
			err = fmt.Errorf("%w (the server has %d of its own)", err, own)
		}
		return nil, request, badField("keywords", "keywords: %v", err)
	}
	return model, request, nil
}

// fitPrompt drops the start of a prompt that is too long, as OpenAI does: its clients send all
// the text so far.
func fitPrompt(model Model, prompt string, warn *warnings) string {
	const plenty = 16 << 10 // bytes, of which a model has room for a small part
	whole := strings.TrimSpace(strings.ToValidUTF8(prompt, ""))
	kept := model.FitPrompt(strings.ToValidUTF8(whole[max(len(whole)-plenty, 0):], ""))
	if kept != whole {
		warn.add(fmt.Sprintf("the prompt is too long for the model, so its first %d characters were left out",
			utf8.RuneCountInString(whole)-utf8.RuneCountInString(kept)))
	}
	return kept
}

// parseTemperature returns nil for 0, which starts there and rises as it must.
func parseTemperature(text string) ([]float64, error) {
	temperature, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
	switch inRange := temperature >= 0 && temperature <= 1; {
	case err != nil || !inRange:
		return nil, badField("temperature", "the temperature %.40q is not a number from 0 to 1", text)
	case temperature == 0:
		return nil, nil
	}
	return []float64{temperature}, nil
}

func parseGranularities(names []string, format string) (words bool, err error) {
	const field = "timestamp_granularities"
	for _, name := range names {
		if name != "word" && name != "segment" {
			return false, badField(field, "the granularity %.40q is not word or segment", name)
		}
	}
	if words = slices.Contains(names, "word"); words && format != formatVerbose {
		return false, badField(field, "word times need the response_format %s", formatVerbose)
	}
	return words, nil
}

func parseStream(text, format string) (bool, error) {
	stream, err := strconv.ParseBool(cmp.Or(text, "false"))
	switch {
	case err != nil:
		return false, badField("stream", "stream is %.40q, not true or false", text)
	case stream && format != formatJSON && format != formatText && format != formatDiarized:
		return false, badField("stream", "only the response_format %s, %s or %s can be streamed", formatJSON, formatText, formatDiarized)
	}
	return stream, nil
}
