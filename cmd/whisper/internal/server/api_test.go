package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/whisper/whisper"
)

func TestFormats(t *testing.T) {
	f := start(t, nil)
	for _, c := range []struct{ query, contentType, want string }{
		{"model=whisper-1", "application/json", `{"text":"Level 7. Level 9.","usage":{"type":"duration","seconds":3}}` + "\n"},
		{"response_format=text", "text/plain", "Level 7. Level 9.\n"},
		{"response_format=srt", "text/plain", "1\n00:00:00,000 --> "},
		{"response_format=vtt", "text/vtt", "WEBVTT\n\n00:00.000 --> "},
		{"response_format=verbose_json", "application/json", `{"task":"transcribe","language":"german","duration":3,"text":"Level 7. Level 9.",`},
		{"stream=true", "text/event-stream", `data: {"delta":"Level 7.","type":"transcript.text.delta"}` + "\n\n:\n" +
			`data: {"delta":" Level 9.","type":"transcript.text.delta"}` + "\n\n" +
			`data: {"text":"Level 7. Level 9.","type":"transcript.text.done"}` + "\n\ndata: [DONE]\n\n"},
	} {
		body, header := f.expect(f.form(transcriptions, recording(7, 0, 9), c.query), http.StatusOK, "Level 9.")
		if !strings.HasPrefix(body, c.want) || !strings.HasPrefix(header.Get("Content-Type"), c.contentType) || strings.Contains(body, `"words"`) {
			t.Errorf("%s gives %s %q, want %q", c.query, header.Get("Content-Type"), body, c.want)
		}
	}
	const words = "response_format=verbose_json&timestamp_granularities[]=word"
	f.expect(f.form(transcriptions, recording(7), words), http.StatusOK, `0}],"words":[{"word":"Level","start":0,"end":0.5,`)
	f.expect(f.form(transcriptions, recording(0), words), http.StatusOK, `"text":""`, `"segments":[],"words":[]`)
	f.expect(f.form(translations, recording(7), words), http.StatusOK, `"task":"translate","language":"english"`)
}

func TestFieldsReachTheModel(t *testing.T) {
	requests := make(chan whisper.Request, 1)
	f := start(t, func(o *Options) {
		o.Models = append(o.Models, counter{name: "/models/mine.bin", before: func(_ context.Context, r whisper.Request, _ int) error {
			requests <- r
			return nil
		}})
	})
	for query, want := range map[string]whisper.Request{
		"language=&temperature=0&chunking_strategy=auto&other=1": {},
		"language=pt-BR&temperature=0.4&prompt=Olá":              {Languages: []string{"pt"}, Temperatures: []float64{0.4}, Prompt: "Olá"},
		"languages[]=de&languages[]=fr&response_format=srt":      {Languages: []string{"de", "fr"}, WordTimes: true},
		"prompt=Hi.&keywords[]=Ada&keywords[]=PTX":               {Prompt: "Hi.", Vocabulary: []string{"Ada", "PTX"}},
		"language=auto": {Languages: []string{"auto"}},
	} {
		if f.expect(f.form(transcriptions, recording(1), "model=mine.bin&"+query), http.StatusOK); t.Failed() {
			return
		}
		want.Transcribe = true
		if got := <-requests; !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, want %+v", query, got, want)
		}
	}
}

func TestLongPromptKeepsItsEnd(t *testing.T) {
	prompts := make(chan string, 1)
	f := start(t, func(o *Options) {
		o.Models = []Model{counter{before: func(_ context.Context, r whisper.Request, _ int) error {
			prompts <- r.Prompt
			return nil
		}}}
	})
	for _, test := range []struct{ query, want, warning string }{
		{"prompt=" + strings.Repeat("é", 100_000) + "The last of the text", "The last of the text", "first 100000 characters"},
		{"prompt=It+was+all+said+long+before.&keywords[]=Ada", "ll said long before.", "first 8 characters"},
	} {
		if f.expect(f.form(transcriptions, recording(1), test.query), http.StatusOK, test.warning); t.Failed() {
			return
		}
		if got := <-prompts; got != test.want {
			t.Errorf("the prompt is %q, want %q", got, test.want)
		}
	}
}

func TestAThousandKeywordsAreTaken(t *testing.T) {
	counts := make(chan int, 1)
	f := start(t, func(o *Options) {
		o.Models = []Model{counter{before: func(_ context.Context, r whisper.Request, _ int) error {
			counts <- len(r.Vocabulary)
			return nil
		}}}
	})
	var thousand strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&thousand, "keywords[]=Ada+%d&", i)
	}
	if f.expect(f.form(transcriptions, recording(1), thousand.String()), http.StatusOK); t.Failed() {
		return
	}
	if got := <-counts; got != 1000 {
		t.Errorf("the model got %d terms", got)
	}
	for _, wrong := range []string{thousand.String() + "keywords[]=Grace", "keywords[]=" + strings.Repeat("a", 101)} {
		f.expect(f.form(transcriptions, recording(1), wrong), http.StatusBadRequest, `"param":"keywords"`, "limit")
	}
}

func TestWrongRequests(t *testing.T) {
	f := start(t, func(o *Options) { o.Models = []Model{counter{name: "turbo"}} })
	for _, query := range []string{
		"language=klingon", "temperature=2", "temperature=NaN", "response_format=rttm", "include[]=logprobs",
		"timestamp_granularities[]=word", "timestamp_granularities[]=letter", "stream=maybe", "stream=true&response_format=srt",
	} {
		field := query[:strings.IndexAny(query, "[=")]
		f.expect(f.form(transcriptions, recording(1), query), http.StatusBadRequest, `"type":"invalid_request_error","param":"`+field+`"`)
	}
	for _, file := range [][]byte{nil, {}, []byte("plain text")} {
		f.expect(f.form(transcriptions, file, "stream=true"), http.StatusBadRequest, `"param":"file"`)
	}
	f.expect(f.form(transcriptions, recording(1), "file=again"), http.StatusBadRequest, "more than one file")
	f.expect(f.form(translations, recording(1), ""), http.StatusBadRequest, "cannot translate")
	for _, name := range []string{"base", "./turbo", "example/speech"} {
		f.expect(f.form(transcriptions, recording(1), "model="+name), http.StatusNotFound, "model_not_found", "use turbo or whisper-1")
	}
	notForm := f.form(transcriptions, recording(1), "")
	notForm.Header.Set("Content-Type", "audio/wav")
	f.expect(notForm, http.StatusBadRequest, "multipart/form-data")
	f.expect(f.get(transcriptions), http.StatusMethodNotAllowed, "takes POST")
	f.expect(f.get("/audio/transcriptions"), http.StatusNotFound, "ends in /v1")
}

func TestModels(t *testing.T) {
	f := start(t, func(o *Options) { o.Models = []Model{counter{name: "turbo"}, counter{name: "example/speech"}} })
	f.expect(f.get("/v1/models"), http.StatusOK, `"id":"turbo"`, `"id":"example/speech"`, `"id":"whisper-1"`, `"object":"list"`)
	for _, name := range []string{"whisper-1", "large-v3-turbo", "example/speech", "example%2Fspeech"} {
		f.expect(f.get("/v1/models/"+name), http.StatusOK, `"object":"model"`)
	}
	f.expect(f.get("/v1/models/tiny"), http.StatusNotFound, "model_not_found")
}

func TestFailureOfTheModel(t *testing.T) {
	f := start(t, func(o *Options) {
		o.Models = []Model{counter{before: func(_ context.Context, _ whisper.Request, second int) error {
			return []error{nil, errors.New("private cause")}[second]
		}}}
	})
	for query, status := range map[string]int{"": http.StatusInternalServerError, "stream=true": http.StatusOK} {
		body, _ := f.expect(f.form(transcriptions, recording(1, 2), query), status, `"type":"server_error"`)
		if strings.Contains(body, "private") || strings.Contains(body, "done") {
			t.Errorf("got %s", body)
		}
	}
	f.await(`whisper_requests_total{route="transcriptions",status="500"} 2`)
}
