// Package server speaks OpenAI's audio API over HTTP, and transcribes live audio over
// WebSockets, its own and OpenAI's. All requests to a model share its batches. docs/server.md is its manual.
package server

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/transcript"
)

// Model is what the server needs of a *whisper.Model.
type Model interface {
	Info() whisper.Info
	Err() error
	Check(whisper.Request) error
	FitPrompt(prompt string) (kept string)
	Run(context.Context, whisper.Source, whisper.Request, func(whisper.Update) error) (transcript.Info, error)
	NewStream(context.Context, whisper.StreamOptions) (*whisper.Stream, error)
}

// Limits bound what clients can make the server do. All must be positive.
type Limits struct {
	// Upload is the size of a request's body, in bytes.
	Upload int64
	// Duration is the length of a request's or a stream's audio.
	Duration time.Duration
	// ReadTime is how long an upload may take in all.
	ReadTime time.Duration
	// Stall is how long a client may send nothing, or take nothing that it is sent.
	Stall time.Duration
	// Requests is how many may be uploading, waiting or running, and Streams how many may be open.
	Requests, Streams int
}

// DefaultLimits returns limits that suit one machine and its own users.
func DefaultLimits() Limits {
	return Limits{Upload: 500e6, Duration: 4 * time.Hour, ReadTime: 10 * time.Minute, Stall: 30 * time.Second, Requests: 64, Streams: 8}
}

// Options configure a Server.
type Options struct {
	// Models are served by name. The first is the default.
	Models []Model
	// Key, if set, is the bearer token that clients must send.
	Key string
	// Origins are the sites whose pages may call the server, as ParseOrigin gives them.
	Origins []string
	// Defaults has the languages and the prompt for a request that gives none, and a vocabulary for every one.
	Defaults whisper.Request
	// Corrections are applied to all text.
	Corrections []transcript.Replacement
	Limits      Limits
	// Log gets a line for each request that used a model, and for each that failed.
	Log func(line string)
}

// Server is an http.Handler.
type Server struct {
	Options
	routes            map[string]route
	requests, streams places
	metrics           metrics
	started           time.Time

	// stopping says that Serve has been told to end.
	stopping atomic.Bool
	// closing ends the streams, which an http.Server's shutdown knows nothing of.
	closing    context.Context
	beginClose context.CancelFunc
	active     sync.RWMutex // held for reading by each request
}

// route is an endpoint. If its handler fails before it has answered, the error is the answer.
type route struct {
	name, method string
	handle       func(*response, *http.Request) error
}

const modelPrefix = "/v1/models/"

// New returns a Server. The models stay the caller's to close, after the server.
func New(options Options) *Server {
	s := &Server{
		Options: options, started: time.Now(), metrics: metrics{requests: map[string]int{}},
		requests: make(places, options.Limits.Requests), streams: make(places, options.Limits.Streams),
	}
	s.closing, s.beginClose = context.WithCancel(context.Background())
	s.routes = map[string]route{
		"/v1/audio/transcriptions": {"transcriptions", http.MethodPost, s.transcriber(taskTranscribe)},
		"/v1/audio/translations":   {"translations", http.MethodPost, s.transcriber(taskTranslate)},
		"/v1/audio/stream":         {"stream", http.MethodGet, s.follow},
		"/v1/realtime":             {"realtime", http.MethodGet, s.realtime},
		"/v1/models":               {"models", http.MethodGet, s.listModels},
		modelPrefix:                {"models", http.MethodGet, s.showModel},
		"/health":                  {"health", http.MethodGet, s.health},
		"/metrics":                 {"metrics", http.MethodGet, s.showMetrics},
	}
	return s
}

// Close ends the streams, and waits for every request to return.
func (s *Server) Close() {
	s.beginClose()
	s.active.Lock()
	defer s.active.Unlock()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.active.RLock()
	defer s.active.RUnlock()
	start, body := time.Now(), r.Body
	out := newResponse(w, s.Limits.Stall)
	to, err := s.route(out, r)
	if err == nil {
		err = to.handle(out, r.WithContext(r.Context())) // a copy, whose body may be wrapped
	}
	if err != nil && out.status == 0 {
		out.refuse(r, body, err)
	}
	s.record(to.name, out, time.Since(start), err)
}

// route finds a request's endpoint, and checks that it may go there.
func (s *Server) route(w *response, r *http.Request) (route, error) {
	path := r.URL.Path
	if strings.HasPrefix(path, modelPrefix) {
		path = modelPrefix
	}
	to, known := s.routes[path]
	if !known {
		to.name = "unknown"
	}
	if err := s.admit(w, r); err != nil {
		return to, err
	}
	if isPreflight(r) {
		return route{name: "preflight", handle: allowRequest}, nil
	}
	// A load balancer's probe has no key.
	if err := s.checkKey(r); err != nil && to.name != "health" {
		return to, err
	}
	switch {
	case !known:
		return to, webcheck.Refuse(http.StatusNotFound, "there is no route %.100q: the API's base URL ends in /v1", r.URL.Path)
	case r.Method != to.method && (r.Method != http.MethodHead || to.method != http.MethodGet):
		w.Header().Set("Allow", to.method)
		return to, webcheck.Refuse(http.StatusMethodNotAllowed, "this route takes %s", to.method)
	}
	return to, nil
}

// places counts what is under way, up to its capacity.
type places chan struct{}

func (p places) take(what string) error {
	select {
	case p <- struct{}{}:
		return nil
	default:
		return webcheck.Refuse(http.StatusTooManyRequests, "the server is at its limit of %d %s: try again shortly", cap(p), what)
	}
}

func (p places) release() { <-p }
