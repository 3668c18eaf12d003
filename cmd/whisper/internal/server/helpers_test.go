package server

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/transcript"
)

const (
	transcriptions = "/v1/audio/transcriptions"
	translations   = "/v1/audio/translations"
)

// counter is a model that hears each second as "Level N.", where N is its first sample.
type counter struct {
	Model
	name string
	// before, if not nil, runs ahead of each second's update.
	before func(ctx context.Context, request whisper.Request, second int) error
	// broken, if not nil, says whether it has failed for good.
	broken *atomic.Bool
}

func (c counter) Err() error {
	if c.broken != nil && c.broken.Load() {
		return errors.New("the card is gone")
	}
	return nil
}

// FitPrompt has room for 20 bytes.
func (c counter) FitPrompt(prompt string) string { return prompt[max(len(prompt)-20, 0):] }

func (c counter) Info() whisper.Info { return whisper.Info{Name: c.name} }

func (c counter) Check(request whisper.Request) error {
	if request.Translate && c.name == "turbo" {
		return fmt.Errorf("turbo cannot translate: %w", whisper.ErrInvalid)
	}
	return nil
}

func (c counter) Run(ctx context.Context, source whisper.Source, request whisper.Request, emit func(whisper.Update) error) (transcript.Info, error) {
	sample := make([]float32, 1)
	for n := 0; ; n++ {
		_, err := source.Read(sample)
		if errors.Is(err, io.EOF) {
			return transcript.Info{Language: "de", Duration: float64(n) / audio.SampleRate}, nil
		}
		if err == nil && n%audio.SampleRate == 0 {
			if c.before != nil {
				err = c.before(ctx, request, n/audio.SampleRate)
			}
			if err == nil {
				update := levelUpdate(float64(n/audio.SampleRate), int(sample[0]*32768), request.WordTimes)
				if request.Diarize != nil {
					update.Segments[0].Speaker = request.Diarize.Names[0]
				}
				err = emit(update)
			}
		}
		if err != nil {
			return transcript.Info{}, err
		}
	}
}

// The levels that counter gives no words, and doubts.
const wordless, faint = 1001, 1002

// levelUpdate marks the level 0 as no speech.
func levelUpdate(start float64, level int, words bool) whisper.Update {
	segment := transcript.Segment{Start: start, End: start + 1, Text: fmt.Sprintf(" Level %d.", level), Tokens: []int{level}}
	if words {
		segment.Words = []transcript.Word{
			{Text: " Level", Start: start, End: start + 0.5}, {Text: fmt.Sprintf(" %d.", level), Start: start + 0.5, End: start + 1},
		}
	}
	switch level {
	case 0:
		segment.Discarded = "silence"
	case wordless:
		segment = transcript.Segment{Start: start, End: start + 1, Discarded: "a voice without words"}
	case faint:
		segment.Doubtful = "faint"
	}
	return whisper.Update{Segments: []transcript.Segment{segment}, Position: start + 1}
}

// recording returns a WAV file with a second at each level.
func recording(levels ...uint16) []byte {
	size := uint32(2 * audio.SampleRate * len(levels))
	data := binary.LittleEndian.AppendUint32([]byte("RIFF"), 36+size)
	data = append(data, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x80\x3e\x00\x00\x00\x7d\x00\x00\x02\x00\x10\x00data"...)
	data = binary.LittleEndian.AppendUint32(data, size)
	for _, level := range levels {
		data = append(data, bytes.Repeat(binary.LittleEndian.AppendUint16(nil, level), audio.SampleRate)...)
	}
	return data
}

// must is for setting tests up.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type fixture struct {
	*Server
	t   *testing.T
	url string
}

// start serves on loopback until the test ends, and then checks that no upload is left.
func start(t *testing.T, change func(*Options)) fixture {
	t.Helper()
	uploads := t.TempDir()
	t.Setenv("TMPDIR", uploads)
	options := Options{Models: []Model{counter{name: "base"}}, Limits: DefaultLimits(), Log: func(line string) { t.Log(line) }}
	if change != nil {
		change(&options)
	}
	handler := New(options)
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.Close()
		handler.Close()
		if left := must(os.ReadDir(uploads)); len(left) > 0 || len(handler.requests)+len(handler.streams) > 0 {
			t.Errorf("left behind %v, %d requests and %d streams", left, len(handler.requests), len(handler.streams))
		}
	})
	return fixture{handler, t, server.URL}
}

// serve serves on another port as the command does, but with no grace. It returns a fixture for that
// port, and Serve's result.
func (f fixture) serve(ctx context.Context) (fixture, <-chan error) {
	listener := must(webcheck.Listen(ctx, "127.0.0.1:0", ""))
	f.url = "http://" + listener.Addr().String()
	served := make(chan error, 1)
	go func() { served <- f.Serve(ctx, listener, 0) }()
	return f, served
}

// form returns a request with the file, if it is not nil, ahead of the fields of a query string.
func (f fixture) form(route string, file []byte, query string) *http.Request {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	if file != nil {
		must(must(form.CreateFormFile("file", "../anonymous_file")).Write(file))
	}
	for name, values := range must(url.ParseQuery(query)) {
		for _, value := range values {
			must(io.WriteString(must(form.CreateFormField(name)), value))
		}
	}
	must(0, form.Close())
	request := must(http.NewRequestWithContext(f.t.Context(), http.MethodPost, f.url+route, &body))
	request.Header.Set("Content-Type", form.FormDataContentType())
	return request
}

func (f fixture) get(route string) *http.Request {
	return must(http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.url+route, nil))
}

// expect sends a request, and checks that the answer has the status and holds each part.
func (f fixture) expect(request *http.Request, status int, parts ...string) (body string, header http.Header) {
	f.t.Helper()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		f.t.Error(err)
		return "", nil
	}
	defer func() { must(0, response.Body.Close()) }()
	body = string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status || (status >= 400 && !json.Valid([]byte(body))) {
		f.t.Errorf("got %d %s, want %d", response.StatusCode, body, status)
	}
	for _, part := range parts {
		if !strings.Contains(body, part) {
			f.t.Errorf("got %s, want %s in it", body, part)
		}
	}
	return body, response.Header
}

// await waits until the metrics have a line.
func (f fixture) await(line string) {
	f.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		metrics, _ := f.expect(with(f.get("/metrics"), "Authorization", "Bearer "+f.Key), http.StatusOK)
		if strings.Contains(metrics, "\n"+line+"\n") {
			return
		}
		if time.Now().After(deadline) {
			f.t.Fatalf("the metrics lack %s:\n%s", line, metrics)
		}
	}
}
