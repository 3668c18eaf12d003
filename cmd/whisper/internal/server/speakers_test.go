package server

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/dialogue"
	"github.com/whisper/whisper/internal/testenv/weights"
)

const diarized = "model=gpt-4o-transcribe-diarize&chunking_strategy=auto&response_format=diarized_json"

func dataURL(data []byte) string {
	return "data:audio/wav;base64," + base64.StdEncoding.EncodeToString(data)
}

func known(name, reference string) string {
	return "&" + url.Values{namesField + "[]": {name}, referencesField + "[]": {reference}}.Encode()
}

func TestDiarizedFormats(t *testing.T) {
	var asked *whisper.Diarization
	f := start(t, func(o *Options) {
		o.Models = []Model{counter{name: "base", before: func(_ context.Context, request whisper.Request, _ int) error {
			asked = request.Diarize
			return nil
		}}}
	})
	const first = `{"type":"transcript.text.segment","id":"seg_0","start":0,"end":1,"speaker":"A","text":"Level 7."}`
	const second = `{"type":"transcript.text.segment","id":"seg_1","start":2,"end":3,"speaker":"A","text":"Level 9."}`
	f.expect(f.form(transcriptions, recording(7, 0, 9), diarized), http.StatusOK,
		`{"task":"transcribe","duration":3,"text":"Level 7. Level 9.","usage":{"type":"duration","seconds":3},"segments":[`+first+","+second+"]}")
	if names := asked.Names; len(names) != 100 || names[25] != "Z" || names[26] != "AA" || names[52] != "BA" {
		t.Errorf("the names are %v", names)
	}
	f.expect(f.form(transcriptions, recording(7, 0, 9), diarized+"&stream=true"), http.StatusOK,
		`{"delta":" Level 9.","segment_id":"seg_1","type":"transcript.text.delta"}`, "data: "+first+"\n\n", "data: "+second+"\n\n", `"text":"Level 7. Level 9."`)
	f.expect(f.form(transcriptions, recording(0), diarized), http.StatusOK, `"segments":[]`)

	// A reference may be larger than the other fields together, and its name is no other speaker's letter.
	f.expect(f.form(transcriptions, recording(7), diarized+"&num_speakers=2"+known("A", dataURL(recording(make([]uint16, 40)...)))), http.StatusOK)
	if asked.Count != 2 || !slices.Equal(asked.Names, []string{"B", "C"}) || len(asked.Known) != 1 || len(asked.Known[0].Samples) != 40*audio.SampleRate {
		t.Errorf("the count is %d, and the names are %v", asked.Count, asked.Names)
	}
	if f.expect(f.form(transcriptions, recording(7), "model=gpt-4o-transcribe-diarize"), http.StatusOK, `{"text":"Level 7."`); asked != nil {
		t.Error("json asked for speakers")
	}
}

func TestWrongReferences(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was fetched") }))
	defer elsewhere.Close()
	f := start(t, nil)
	second, long := dataURL(recording(1)), dataURL(recording(make([]uint16, 101)...))
	for _, test := range []struct{ query, field, cause string }{
		{known("Anna", elsewhere.URL+"/anna.wav"), referencesField, "not a data URL"},
		{known("Anna", "data:audio/wav,RIFF"), referencesField, "not a data URL"},
		{known("Anna", second+"!"), referencesField, "base64"},
		{known("Anna", second) + known("Ben", dataURL([]byte("plain text"))), referencesField, "references[1]: "},
		{known("Anna", dataURL(recording(1)[:10000])), referencesField, "needs at least 1 s"},
		{known("Anna", dataURL(recording(make([]uint16, 121)...))), referencesField, "limit of 120 s"},
		{strings.Repeat(known("Anna", long), 3), referencesField, "limit of 300 s"},
		{strings.Repeat(known("Anna", second), 33), referencesField, "limit of 32"},
		{"&known_speaker_names[]=Anna", referencesField, "each name needs one"},
		{known(" ", second), namesField, "name is empty"},
		{"&num_speakers=0", countField, "from 1 to 100"},
	} {
		f.expect(f.form(transcriptions, recording(1), diarized+test.query), http.StatusBadRequest, `"param":"`+test.field+`"`, test.cause)
	}
	f.expect(f.form(transcriptions, recording(1), known("Anna", second)), http.StatusBadRequest, "needs the response_format diarized_json")
	f.expect(f.form(transcriptions, recording(1), "&num_speakers=2"), http.StatusBadRequest, "needs the response_format diarized_json")
	f.expect(f.form(transcriptions, recording(1), diarized+strings.Repeat(known("Anna", long), 4)), http.StatusRequestEntityTooLarge, referencesField)
}

func loadTinyWithSpeakers(t *testing.T) *whisper.Model {
	t.Helper()
	weights.Home(t)
	model := must(whisper.Load(t.Context(), testenv.Model(t, "tiny"), whisper.Options{Device: "cpu"}))
	t.Cleanup(func() { must(0, model.Close()) })
	return model
}

func TestRealVoices(t *testing.T) {
	model := loadTinyWithSpeakers(t)
	dir := dialogue.New(t).Folder(t)
	file := func(name string) []byte { return must(os.ReadFile(filepath.Join(dir, name))) }
	f := start(t, func(o *Options) { o.Models = []Model{model} })
	body, _ := f.expect(f.form(transcriptions, file("talk.wav"), diarized+"&language=en"+known("agent", dataURL(file("anna.wav")))), http.StatusOK)
	var result diarizedResult
	must(0, json.Unmarshal([]byte(body), &result))
	var floor []string
	for _, segment := range result.Segments {
		floor = append(floor, segment.Speaker)
	}
	if !slices.Equal(slices.Compact(floor), []string{"agent", "A", "agent", "A"}) {
		t.Errorf("got %s", body)
	}
	f.expect(f.form(transcriptions, file("talk.wav"), diarized+known("agent", dataURL(file("quiet.wav")))), http.StatusBadRequest, "too little speech")
}
