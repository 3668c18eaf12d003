//go:build openai

package clients

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const phrase = "This short recording"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newClient(t *testing.T) openai.Client {
	t.Helper()
	if os.Getenv("OPENAI_BASE_URL") == "" {
		t.Fatal("OPENAI_BASE_URL is not set: run TestOfficialClients in the parent package")
	}
	return openai.NewClient()
}

func sample(t *testing.T, name string) io.Reader {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(os.Getenv("SAMPLES"), name))
	check(t, err)
	return bytes.NewReader(data)
}

func hello(t *testing.T, format openai.AudioResponseFormat) openai.AudioTranscriptionNewParams {
	t.Helper()
	return openai.AudioTranscriptionNewParams{Model: openai.AudioModelWhisper1, File: sample(t, "hello.wav"), ResponseFormat: format}
}

func TestJSON(t *testing.T) {
	client := newClient(t)
	brief, err := client.Audio.Transcriptions.New(t.Context(), hello(t, ""))
	if check(t, err); !strings.Contains(brief.Text, phrase) || brief.Usage.Seconds != 6 {
		t.Errorf("got %s", brief.RawJSON())
	}
	params := hello(t, openai.AudioResponseFormatVerboseJSON)
	params.TimestampGranularities, params.Language, params.Temperature = []string{"word", "segment"}, openai.String("en"), openai.Float(0)
	verbose, err := client.Audio.Transcriptions.New(t.Context(), params)
	if check(t, err); verbose.Language != "english" || len(verbose.Words) != 15 || len(verbose.Segments) == 0 {
		t.Errorf("got %s", verbose.RawJSON())
	}
}

func TestPlainFormats(t *testing.T) {
	client := newClient(t)
	for format, start := range map[openai.AudioResponseFormat]string{"text": "Hello", "srt": "1\n00:00:0", "vtt": "WEBVTT"} {
		var body string // the client's own result type takes only JSON
		_, err := client.Audio.Transcriptions.New(t.Context(), hello(t, format), option.WithResponseBodyInto(&body))
		if check(t, err); !strings.HasPrefix(body, start) || !strings.Contains(body, "recording") {
			t.Errorf("%s gives %q", format, body)
		}
	}
}

func TestStreaming(t *testing.T) {
	client := newClient(t)
	stream := client.Audio.Transcriptions.NewStreaming(t.Context(), hello(t, ""))
	var deltas, done string
	for stream.Next() {
		deltas, done = deltas+stream.Current().Delta, stream.Current().Text
	}
	if check(t, stream.Err()); deltas != done || !strings.Contains(done, phrase) {
		t.Errorf("the deltas are %q, and the text is %q", deltas, done)
	}
}

func TestSpeakers(t *testing.T) {
	client := newClient(t)
	params := hello(t, openai.AudioResponseFormatDiarizedJSON)
	params.Model, params.ChunkingStrategy.OfAuto = openai.AudioModelGPT4oTranscribeDiarize, "auto"
	result, err := client.Audio.Transcriptions.New(t.Context(), params)
	if check(t, err); !strings.Contains(result.Text, phrase) || !strings.Contains(result.RawJSON(), `"speaker":"A"`) {
		t.Errorf("got %s", result.RawJSON())
	}
	voice, err := io.ReadAll(sample(t, "hello.wav"))
	check(t, err)
	params.File, params.KnownSpeakerNames = sample(t, "hello.wav"), []string{"agent"}
	params.KnownSpeakerReferences = []string{"data:audio/wav;base64," + base64.StdEncoding.EncodeToString(voice)}
	stream := client.Audio.Transcriptions.NewStreaming(t.Context(), params)
	var last openai.TranscriptionTextSegmentEvent
	for stream.Next() {
		if segment, ok := stream.Current().AsAny().(openai.TranscriptionTextSegmentEvent); ok {
			last = segment
		}
	}
	if check(t, stream.Err()); last.Speaker != "agent" || last.End < 4 || last.ID == "" {
		t.Errorf("the last segment is %s", last.RawJSON())
	}
}

func TestTranslationAndModels(t *testing.T) {
	client := newClient(t)
	params := openai.AudioTranslationNewParams{Model: openai.AudioModelWhisper1, File: sample(t, "hello.wav")}
	translation, err := client.Audio.Translations.New(t.Context(), params)
	if check(t, err); !strings.Contains(translation.Text, "recording") {
		t.Errorf("got %s", translation.RawJSON())
	}
	list, err := client.Models.List(t.Context())
	if check(t, err); len(list.Data) != 2 || list.Data[1].ID != "whisper-1" {
		t.Errorf("got %s", list.RawJSON())
	}
}

func TestErrors(t *testing.T) {
	client := newClient(t)
	for status, change := range map[int]func(*openai.AudioTranscriptionNewParams){
		http.StatusBadRequest:            func(p *openai.AudioTranscriptionNewParams) { p.File = sample(t, "hello.txt") },
		http.StatusUnauthorized:          func(*openai.AudioTranscriptionNewParams) {},
		http.StatusNotFound:              func(p *openai.AudioTranscriptionNewParams) { p.Model = "other" },
		http.StatusRequestEntityTooLarge: func(p *openai.AudioTranscriptionNewParams) { p.File = sample(t, "garden.mp3") },
	} {
		params := hello(t, "")
		change(&params)
		var options []option.RequestOption
		if status == http.StatusUnauthorized {
			options = append(options, option.WithAPIKey("wrong"))
		}
		_, err := client.Audio.Transcriptions.New(t.Context(), params, options...)
		if failure, ok := errors.AsType[*openai.Error](err); !ok || failure.StatusCode != status || failure.Message == "" {
			t.Errorf("got %v, want the status %d", err, status)
		}
	}
}
