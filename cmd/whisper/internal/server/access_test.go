package server

import (
	"context"
	"net/http"
	"reflect"
	"testing"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/transcript"
)

func TestParseOrigin(t *testing.T) {
	for text, want := range map[string]string{
		"https://Notes.example/": "https://notes.example", "https://notes.example:443": "https://notes.example",
		"http://localhost:8080": "http://localhost:8080", "chrome-extension://abc": "chrome-extension://abc", "*": "*",
		"": "", "null": "", "notes.example": "", "localhost:3000": "", "https://notes.example/page": "", "https://*.example": "",
		"https://me@notes.example": "", "https://a.example,b.example": "", "https://bücher.example": "",
	} {
		if got, err := ParseOrigin(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q and %v", text, got, err)
		}
	}
}

func TestAllowedOrigins(t *testing.T) {
	const site, allow = "https://notes.example", "Access-Control-Allow-Origin"
	f := start(t, func(o *Options) { o.Origins, o.Key = []string{site}, "key" })
	for origin, status := range map[string]int{site: http.StatusNoContent, site + ".other.example": http.StatusForbidden, "null": http.StatusForbidden} {
		ask := with(with(f.get(transcriptions), "Origin", origin), "Access-Control-Request-Method", "POST")
		ask.Method = http.MethodOptions
		_, header := f.expect(with(ask, "Access-Control-Request-Headers", "authorization"), status)
		if allowed := header.Get(allow) == origin && header.Get("Access-Control-Allow-Headers") == "authorization"; allowed != (origin == site) {
			t.Errorf("%s gets %v", origin, header)
		}
	}
	upload := func(origin, key string) *http.Request {
		return with(with(f.form(transcriptions, recording(1), ""), "Origin", origin), "Authorization", "Bearer "+key)
	}
	f.expect(upload("http://notes.example", "key"), http.StatusForbidden, "--allow-origin")
	for key, status := range map[string]int{"key": http.StatusOK, "wrong": http.StatusUnauthorized} {
		if _, header := f.expect(upload(site, key), status); header.Get(allow) != site {
			t.Errorf("the page cannot read the answer %d: %v", status, header)
		}
		f.expect(with(f.get("/v1/models"), "Sec-WebSocket-Protocol", "realtime, openai-insecure-api-key."+key), status)
	}
}

func TestARefusedHostIsExplained(t *testing.T) {
	f := start(t, func(o *Options) { o.Origins = []string{"https://notes.example"} })
	request := with(f.get("/v1/models"), "Origin", "https://notes.example")
	request.Host = "notes.example"
	f.expect(request, http.StatusForbidden, "notes.example", "WHISPER_API_KEY")
}

func TestDefaults(t *testing.T) {
	type speech struct {
		languages  []string
		prompt     string
		vocabulary []string
	}
	asked := make(chan speech, 1)
	f := start(t, func(o *Options) {
		o.Defaults = whisper.Request{Languages: []string{"de"}, Prompt: "Guten Tag.", Vocabulary: []string{"Ulm"}}
		o.Models = []Model{counter{name: "base", before: func(_ context.Context, r whisper.Request, _ int) error {
			asked <- speech{r.Languages, r.Prompt, r.Vocabulary}
			return nil
		}}}
	})
	german, ulm := []string{"de"}, []string{"Ulm"}
	for _, test := range []struct {
		route, query string
		want         speech
	}{
		{transcriptions, "model=gpt-4o-mini-transcribe&language=", speech{german, "Guten Tag.", ulm}},
		{transcriptions, "model=gpt-transcribe&language=German&keywords[]=Aalen", speech{german, "Guten Tag.", []string{"Aalen", "Ulm"}}},
		{transcriptions, "model=gpt-4o-transcribe&prompt=Hallo.", speech{german, "Hallo.", ulm}},
		{transcriptions, "language=fr", speech{[]string{"fr"}, "", ulm}},
		{transcriptions, "language=auto", speech{[]string{"auto"}, "", ulm}},
		{translations, "", speech{german, "", ulm}},
	} {
		if f.expect(f.form(test.route, recording(1), test.query), http.StatusOK); t.Failed() {
			return
		}
		if got := <-asked; !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.query, got, test.want)
		}
	}
}

func TestCorrectionsReachEveryFormat(t *testing.T) {
	f := start(t, func(o *Options) {
		o.Corrections = []transcript.Replacement{{From: "1. Level 2", To: "twelve"}, {From: "3. Level 4", To: "never"}, {From: "3", To: "three"}}
	})
	for _, query := range []string{"", "response_format=text", "response_format=verbose_json", "stream=true"} {
		f.expect(f.form(transcriptions, recording(1, 2, 3), query), http.StatusOK, "Level twelve. Level three.")
	}
	f.expect(f.form(transcriptions, recording(1, 2, 3), "response_format=srt"), http.StatusOK, "twelve.", "three.")
	f.expect(f.form(transcriptions, recording(3), "response_format=verbose_json&timestamp_granularities[]=word"), http.StatusOK, `"word":"three."`)
}
