package server

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/wavheader"
)

// settings are what a client has asked of a session, and what follows from that.
type settings struct {
	input  sessionInput
	model  Model
	stream whisper.StreamOptions
}

func (s settings) detectsTurns() bool { return s.input.TurnDetection != nil }

// sessionInput is a session's audio.input, as far as it has an effect here.
type sessionInput struct {
	Format        audioFormat `json:"format"`
	Transcription struct {
		Model     string   `json:"model,omitempty"`
		Language  string   `json:"language,omitempty"`
		Languages []string `json:"languages,omitempty"`
		Prompt    string   `json:"prompt,omitempty"`
		Keywords  []string `json:"keywords,omitempty"`
		Delay     string   `json:"delay,omitempty"`
	} `json:"transcription"`
	TurnDetection *turnDetection `json:"turn_detection"`
}

// turnDetection has its times in milliseconds.
type turnDetection struct {
	Type          string `json:"type"`
	PrefixPadding int    `json:"prefix_padding_ms"`
	Silence       int    `json:"silence_duration_ms"`
}

const (
	serverVAD   = "server_vad"
	pcm         = "audio/pcm"
	pcmRate     = 24000
	g711Rate    = 8000
	inputPrefix = "session.audio.input."
)

// withoutTurns are OpenAI's models whose clients expect to end each item themselves.
var withoutTurns = []string{"gpt-live-transcribe", "gpt-realtime-whisper"}

// latencies are those of the values of delay.
var latencies = map[string]time.Duration{
	"": 0, "minimal": 500 * time.Millisecond, "low": time.Second, "medium": 1500 * time.Millisecond, "high": 3 * time.Second, "xhigh": 6 * time.Second,
}

func usualTurns() *turnDetection { return &turnDetection{serverVAD, 300, 500} }

func (s *Server) newSettings(model string, warn *warnings) (settings, error) {
	input := sessionInput{Format: audioFormat{Type: pcm}}
	if input.Transcription.Model = model; !slices.Contains(withoutTurns, model) {
		input.TurnDetection = usualTurns()
	}
	return s.checkSettings(input, warn)
}

// changeSettings keeps what the session of an update leaves out.
func (s *Server) changeSettings(old settings, session json.RawMessage, warn *warnings) (settings, error) {
	input := old.input
	input.TurnDetection = new(*cmp.Or(input.TurnDetection, usualTurns()))
	asked := &input.Transcription
	asked.Languages, asked.Keywords = slices.Clone(asked.Languages), slices.Clone(asked.Keywords)
	var merged struct {
		Type    string
		Include []string
		Audio   struct{ Input *sessionInput }
	}
	// given tells what the update names from what it leaves out.
	var given struct {
		Audio struct {
			Input struct {
				Format        *audioFormat
				Transcription map[string]any
				TurnDetection json.RawMessage `json:"turn_detection"`
			}
		}
	}
	merged.Audio.Input = &input
	switch err := cmp.Or(parseEvent(session, &merged), parseEvent(session, &given)); {
	case len(session) == 0:
		return old, badField("session", "the event has no session")
	case err != nil:
		return old, err
	case merged.Type != "transcription":
		return old, badField("session.type", "the session's type is %.40q, and this server has only transcription", merged.Type)
	case len(merged.Include) > 0:
		return old, badField("session.include", "include is not supported by Whisper models")
	}
	named := given.Audio.Input
	if named.Format != nil {
		input.Format = audioFormat{cmp.Or(named.Format.Type, pcm), named.Format.Rate}
	}
	for field, forget := range map[string]func(){"prompt": func() { asked.Prompt = "" }, "delay": func() { asked.Delay = "" }, "language": func() { asked.Language = "" }} {
		if value, ok := named.Transcription[field]; ok && value == nil {
			forget()
		}
	}
	// Either way to give the languages replaces the other.
	if one, several := named.Transcription["language"] != nil, named.Transcription["languages"] != nil; one && !several {
		asked.Languages = nil
	} else if several && !one {
		asked.Language = ""
	}
	if named.TurnDetection == nil && (!old.detectsTurns() || asked.Model != old.input.Transcription.Model && slices.Contains(withoutTurns, asked.Model)) {
		input.TurnDetection = nil
	}
	return s.checkSettings(input, warn)
}

func (s *Server) checkSettings(input sessionInput, warn *warnings) (c settings, err error) {
	asked := input.Transcription
	latency, known := latencies[asked.Delay]
	if !known {
		return c, badField(inputPrefix+"transcription.delay", "the delay %.40q is not minimal, low, medium, high or xhigh", asked.Delay)
	}
	if err := input.Format.check(); err != nil {
		return c, err
	}
	c = settings{input: input, stream: whisper.StreamOptions{Latency: latency, Replacements: s.Corrections, Notice: warn.add}}
	if turns := input.TurnDetection; turns != nil {
		const field, least, most = inputPrefix + "turn_detection", 100, 60_000
		switch {
		case turns.Type != serverVAD:
			return c, badField(field, "the turn detection %.40q is not supported: use %s, or null", turns.Type, serverVAD)
		case turns.Silence < least || turns.Silence > most || turns.PrefixPadding < 0 || turns.PrefixPadding > most:
			return c, badField(field, "silence_duration_ms must be from %d to %d, and prefix_padding_ms from 0 to %[2]d", least, most)
		}
		c.stream.Pause = time.Duration(turns.Silence) * time.Millisecond
	}
	fields := url.Values{
		"model": {asked.Model}, "language": {asked.Language}, "languages": asked.Languages, "prompt": {asked.Prompt}, "keywords": asked.Keywords,
	}
	if c.model, c.stream.Request, err = s.parseSpeech(fields, taskTranscribe, warn); err != nil {
		return c, err
	}
	return c, c.model.Check(c.stream.Request)
}

// audioFormat is one channel of 16-bit PCM, or of G.711, which has no Rate.
type audioFormat struct {
	Type string `json:"type"`
	Rate int    `json:"rate,omitempty"`
}

// wavTags are the numbers that a WAV file has for the formats.
var wavTags = map[string]uint16{pcm: 1, "audio/pcma": 6, "audio/pcmu": 7}

// check fills in the usual rate of PCM.
func (f *audioFormat) check() error {
	const field = inputPrefix + "format"
	switch {
	case wavTags[f.Type] == 0:
		return badField(field, "the format %.40q is not audio/pcm, audio/pcmu or audio/pcma", f.Type)
	case f.Type != pcm && cmp.Or(f.Rate, g711Rate) != g711Rate:
		return badField(field, "the rate of %s is %d", f.Type, g711Rate)
	case f.Type == pcm:
		f.Rate = cmp.Or(f.Rate, pcmRate)
	}
	if err := (audio.Options{Raw: "s16le", Rate: f.Rate}).Validate(); err != nil {
		return badField(field, "%v", err)
	}
	return nil
}

func (f *audioFormat) shape() (rate, sampleBytes int) {
	if f.Type == pcm {
		return f.Rate, 2
	}
	return g711Rate, 1
}

func (f *audioFormat) seconds(size int) float64 {
	rate, sampleBytes := f.shape()
	return float64(size) / float64(rate*sampleBytes)
}

// header makes a WAV file of unknown length of the audio that follows it.
func (f *audioFormat) header() []byte {
	rate, sampleBytes := f.shape()
	return wavheader.Format{Tag: wavTags[f.Type], Width: sampleBytes, Rate: rate, Channels: 1}.For(wavheader.Endless)
}
