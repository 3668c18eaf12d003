package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

// scripted is a model that says "One two.", waits for its gate, and says "Three.".
type scripted struct {
	gate            chan struct{}
	resumed, closed atomic.Int32
}

func newScripted(open bool) *scripted {
	model := &scripted{gate: make(chan struct{})}
	if open {
		close(model.gate)
	}
	return model
}

func (*scripted) Info() whisper.Info { return whisper.Info{Name: "scripted", BatchSize: 1} }

func (*scripted) Err() error { return nil }

func (s *scripted) Close() error {
	s.closed.Add(1)
	return nil
}

func (*scripted) NewStream(context.Context, whisper.StreamOptions) (*whisper.Stream, error) {
	return nil, errors.New("no streams here")
}

func (*scripted) LoadSpeakers(context.Context, ...whisper.Voice) error { return nil }

func (*scripted) FitPrompt(prompt string) string { return prompt[max(0, len(prompt)-20):] }

// TimeWords has each word last 0.25 s, from 0.5 s on.
func (*scripted) TimeWords(_ context.Context, _ []float32, text, _ string) (words []transcript.Word, err error) {
	for i, word := range strings.Fields(text) {
		words = append(words, transcript.Word{Text: " " + word, Start: 0.5 + float64(i)/4, End: 0.75 + float64(i)/4})
	}
	return words, nil
}

func (s *scripted) Run(ctx context.Context, _ whisper.Source, request whisper.Request, emit func(whisper.Update) error) (transcript.Info, error) {
	info := transcript.Info{Language: "en", Model: "scripted", Duration: 5}
	words := []transcript.Word{{Text: " One", End: 1}, {Text: " two.", Start: 1, End: 2}}
	journal := filepath.Join(request.Resume.Dir, fmt.Sprintf("%x.jsonl", sha256.Sum256([]byte(request.Resume.Recording))))
	_, missing := os.Stat(journal)
	if missing == nil {
		s.resumed.Add(1)
	}
	first := whisper.Update{Position: 2, Segments: []transcript.Segment{{End: 2, Text: " One two.", Words: words}}, Resumed: missing == nil}
	if err := errors.Join(os.WriteFile(journal, nil, 0o666), emit(first)); err != nil {
		return info, err
	}
	select {
	case <-ctx.Done():
		return info, ctx.Err()
	case <-s.gate:
		return info, emit(whisper.Update{Position: 5, Segments: []transcript.Segment{{Start: 3, End: 5, Text: " Three."}}})
	}
}

// session is an app that is running.
type session struct {
	*App
	t       *testing.T
	address string
	stop    func()
	ended   chan struct{}
}

func optionsFor(t *testing.T, library string, model Model) Options {
	return Options{
		Library: library, Model: "scripted", Recommend: func(bool) string { return "small" },
		Notice: func(message string) { t.Errorf("notice: %s", message) },
		Load:   func(context.Context, string, func(models.Progress)) (Model, error) { return model, nil },
	}
}

func start(t *testing.T, options Options) *session {
	t.Helper()
	app, err := Open(options)
	check(t, err)
	listener, err := webcheck.Listen(t.Context(), "127.0.0.1:0", "")
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ready, ended := make(chan string), make(chan struct{})
	go func() {
		defer close(ended)
		if err := errors.Join(app.Run(ctx, listener, func(address string) { ready <- address }), app.Close()); err != nil {
			t.Error(err)
		}
	}()
	s := &session{App: app, t: t, address: <-ready, ended: ended, stop: sync.OnceFunc(func() { cancel(); <-ended })}
	t.Cleanup(s.stop)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func (s *session) request(method, path, body string) *http.Request {
	return httptest.NewRequestWithContext(s.t.Context(), method, s.address+"api/"+path, strings.NewReader(body))
}

func (s *session) serve(request *http.Request, status int) *httptest.ResponseRecorder {
	s.t.Helper()
	response := httptest.NewRecorder()
	s.handler().ServeHTTP(response, request)
	if response.Code != status {
		s.t.Fatalf("%s %s: got %d %q, want %d", request.Method, request.URL, response.Code, response.Body, status)
	}
	return response
}

func (s *session) call(method, path, body string, status int) string {
	s.t.Helper()
	return s.serve(s.request(method, path, body), status).Body.String()
}

// post makes an item, and returns its routes' path.
func (s *session) post(path, body string) string {
	s.t.Helper()
	var made struct{ ID string }
	check(s.t, json.Unmarshal([]byte(s.call("POST", path, body, 200)), &made))
	return "items/" + made.ID
}

func (s *session) upload(name string) string {
	s.t.Helper()
	sound, err := os.ReadFile(testenv.Sample(s.t, "hello.wav"))
	check(s.t, err)
	return s.post("items?name="+url.QueryEscape(name), string(sound))
}

// reach waits until the newest item is in a state, with so many segments.
func (s *session) reach(wanted state, segments int) (found view) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	if !s.await(ctx, func() bool {
		found = s.items[len(s.items)-1].view
		return found.State == wanted && found.Segments == segments
	}) {
		s.t.Fatalf("the item is %+v, want %s with %d segments", found, wanted, segments)
	}
	return found
}

func TestWorkSurvivesCancellingAndRestarts(t *testing.T) {
	library, model := t.TempDir(), newScripted(false)
	s := start(t, optionsFor(t, library, model))
	item := s.upload("talk.wav")
	s.reach(running, 1)
	expect(t, strings.Contains(s.call("GET", item+"/segments", "", 200), "One two."), true)
	s.call("PATCH", item+"/segments", "[]", 409)
	s.call("POST", item+"/cancel", "", 200)
	s.stop()
	expect(t, model.closed.Load(), 1)

	s = start(t, optionsFor(t, library, model))
	s.reach(cancelled, 1)
	expect(t, strings.Contains(s.call("GET", item+"/segments", "", 200), "One two."), true)
	s.call("POST", item+"/resume", "", 200)
	s.reach(running, 1)
	s.stop()

	model = newScripted(true)
	s = start(t, optionsFor(t, library, model))
	finished := s.reach(done, 2)
	expect(t, finished.Info, transcript.Info{Language: "en", Model: "scripted", Duration: 5})
	expect(t, len(finished.Notices), 0)
	expect(t, model.resumed.Load(), 1)
	expect(t, s.call("GET", item+"/export/txt", "", 200), "One two. Three.\n")
}

func TestEditsReachTheDiskAndTheSearch(t *testing.T) {
	library := t.TempDir()
	s := start(t, optionsFor(t, library, newScripted(true)))
	item := s.upload("../a\r\n\"b\" é.wav")
	s.reach(done, 2)
	expect(t, s.call("GET", "search?query=ÉCLAIR", "", 200), "[]\n")
	s.call("PATCH", item+"/segments", `[{"index":0,"text":" One éclair."}]`, 200)
	s.call("PATCH", item+"/segments", `[{"index":1,"text":" Lost."},{"index":2,"text":""}]`, 400)
	s.call("PATCH", item+"/segments", `[{"index":1,"text":" Lost.","base":[{"word":"x","end":1e9}]}]`, 400)
	expect(t, strings.Contains(s.call("GET", "search?query=ÉCLAIR", "", 200), `"count":1,"before":" One ","match":"éclair"`), true)
	s.stop()

	s = start(t, optionsFor(t, library, newScripted(true)))
	response := s.serve(s.request("GET", item+"/export/vtt?highlight=true", ""), 200)
	expect(t, strings.Contains(response.Body.String(), "00:01.000 --> 00:02.500\nOne <u>éclair.</u>"), true)
	expect(t, s.call("GET", item+"/export/txt", "", 200), "One éclair. Three.\n")
	_, parameters, err := mime.ParseMediaType(response.Header().Get("Content-Disposition"))
	check(t, err)
	expect(t, parameters["filename"], `../a "b" é.vtt`)
	s.call("GET", item+"/export/doc", "", 400)
}

func TestPlayerFilesAndDeletingARunningItem(t *testing.T) {
	s := start(t, optionsFor(t, t.TempDir(), newScripted(false)))
	item := s.upload("talk.wav")
	dir := filepath.Join(s.options.Library, s.reach(running, 1).ID)
	decoded, peaks := s.call("GET", item+"/decoded", "", 200), s.call("GET", item+"/peaks", "", 200)
	expect(t, decoded == s.call("GET", item+"/media", "", 200), true)
	expect(t, len(peaks), (len(decoded[44:])/2+peakSamples-1)/peakSamples)
	s.call("DELETE", item, "", 200)
	s.call("GET", item+"/media", "", 404)
	_, err := os.Stat(dir)
	expect(t, errors.Is(err, os.ErrNotExist), true)
}

func TestOnlyTheSoundsLastPlayedStayDecoded(t *testing.T) {
	s := start(t, optionsFor(t, t.TempDir(), newScripted(true)))
	first := s.upload("first.wav")
	for range keptSounds + 1 {
		s.call("GET", first+"/decoded", "", 200)
		s.call("GET", s.upload("talk.wav")+"/decoded", "", 200)
	}
	kept, err := filepath.Glob(filepath.Join(s.options.Library, "*", decodedName))
	check(t, err)
	expect(t, len(kept), keptSounds)
	expect(t, strings.Contains(fmt.Sprint(kept), strings.TrimPrefix(first, "items/")), true)
}

func TestRecordingOutlivesItsLiveText(t *testing.T) {
	s := start(t, optionsFor(t, t.TempDir(), newScripted(true)))
	s.call("POST", "recordings?rate=1", "", 400)
	item := s.post("recordings?rate=8000", "")
	s.call("POST", item+"/sound", "odd", 400)
	s.call("POST", item+"/sound", strings.Repeat("ab", 8000), 200)
	s.call("DELETE", item, "", 409)
	s.call("POST", item+"/sound?last=true", "cd", 200)
	expect(t, s.reach(failed, 0).Error, "no streams here")
	expect(t, s.call("GET", item+"/media", "", 200)[44:], strings.Repeat("ab", 8000)+"cd")
	s.call("POST", item+"/sound", "ef", 409)
	s.call("POST", item+"/resume", "", 200)
	s.reach(done, 2)
}

func TestAnotherModelTakesOverFromOneThatIsLoading(t *testing.T) {
	options := optionsFor(t, t.TempDir(), nil)
	options.Load = func(ctx context.Context, name string, _ func(models.Progress)) (Model, error) {
		if name == "base" {
			return newScripted(true), nil
		}
		<-ctx.Done()
		return nil, ctx.Err()
	}
	s := start(t, options)
	s.upload("talk.wav")
	s.reach(running, 0)
	for _, wrong := range []string{`{"model":"../model.bin"}`, `{"model":"turbo","translate":true}`, `{"model":"base","language":"xx"}`, `{`} {
		s.call("PUT", "settings", wrong, 400)
	}
	s.call("PUT", "settings", `{"model":"base"}`, 200)
	s.reach(done, 2)
}

func TestRefusals(t *testing.T) {
	options := optionsFor(t, t.TempDir(), nil)
	options.Model = ""
	s := start(t, options)
	for _, alter := range []func(*http.Request){
		func(r *http.Request) { r.Host = "site.example" },
		func(r *http.Request) { r.Header.Set("Origin", "https://site.example") },
		func(r *http.Request) { r.URL.Path = "/api/state" },
		func(r *http.Request) { r.URL.Path = "/" + s.token[1:] + "/api/state" },
	} {
		request := s.request("GET", "state", "")
		alter(request)
		s.serve(request, 403)
	}
	request := s.request("POST", "items?name=a", "")
	request.ContentLength = maxUpload + 1
	s.serve(request, 413)
	s.call("POST", "items?name=", "", 400)

	ticket, err := fetchTicket(t.Context(), s.address)
	check(t, err)
	expect(t, s.serve(httptest.NewRequest(http.MethodGet, ticket, nil), 303).Header().Get("Location"), "/"+s.token+"/")
	s.serve(httptest.NewRequest(http.MethodGet, ticket, nil), 403)

	s.change(func() {
		for range maxQueue {
			s.items = append(s.items, &item{view: view{record: record{State: queued}}})
		}
	})
	s.call("POST", "items?name=a", "", 429)
	s.call("POST", "recordings?rate=8000", "", 429)
}

func TestBrokenUploadLeavesNothing(t *testing.T) {
	s := start(t, optionsFor(t, t.TempDir(), newScripted(true)))
	body, writer := io.Pipe()
	writer.CloseWithError(io.ErrUnexpectedEOF)
	request := s.request("POST", "items?name=a", "")
	request.Body = body
	s.serve(request, 500)
	left, err := filepath.Glob(filepath.Join(s.options.Library, "2*"))
	check(t, err)
	expect(t, len(left), 0)
}

func TestOpeningALibrary(t *testing.T) {
	library := t.TempDir()
	files := map[string]string{
		"20260101-120000-aaaaaa/media.partial": "cut off",
		"20260101-120000-bbbbbb/item.json":     `{"version":2}`,
		"20260101-120000-cccccc/media":         "has lost its record",
		"notes/media.partial":                  "not the app's",
	}
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Join(library, filepath.Dir(name)), 0o700))
		check(t, os.WriteFile(filepath.Join(library, name), []byte(content), 0o600))
	}
	var notices []string
	options := optionsFor(t, library, newScripted(true))
	options.Notice = func(message string) { notices = append(notices, message) }
	s := start(t, options)
	expect(t, len(notices), 2)
	expect(t, strings.Contains(fmt.Sprint(notices), "version 2"), true)
	for name, content := range files {
		_, err := os.Stat(filepath.Join(library, name))
		expect(t, err != nil, content == "cut off")
	}
	_, err := Open(options)
	expect(t, err, ErrRunning)
	address, err := Address(library)
	check(t, err)
	expect(t, address, s.address)
}

func TestEndsOnlyWhenUnwatchedAndIdle(t *testing.T) {
	model := newScripted(false)
	options := optionsFor(t, t.TempDir(), model)
	first := start(t, options)
	first.upload("talk.wav")
	first.stop()
	options.Linger = 50 * time.Millisecond
	s := start(t, options)
	staysUp := func(why string) {
		select {
		case <-s.ended:
			t.Fatal("the app ended while ", why)
		case <-time.After(4 * options.Linger):
		}
	}
	staysUp("it had work")
	s.countWatcher(1)
	close(model.gate)
	s.reach(done, 2)
	staysUp("a page was open")
	s.countWatcher(-1)
	<-s.ended
}
