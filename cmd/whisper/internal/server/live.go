package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/internal/live"
	"github.com/whisper/whisper/transcript"
)

// maxMessage is the size of the largest message that a client may send.
const maxMessage = 1 << 20

// liveCall is what a client has asked of a stream.
type liveCall struct {
	model  Model
	stream whisper.StreamOptions
	input  audio.Options
}

func (s *Server) parseLiveCall(query url.Values, warn *warnings) (c liveCall, err error) {
	task := cmp.Or(query.Get("task"), taskTranscribe)
	if task != taskTranscribe && task != taskTranslate {
		return c, badField("task", "the task %.40q is not %s or %s", task, taskTranscribe, taskTranslate)
	}
	if c.model, c.stream.Request, err = s.parseSpeech(query, task, warn); err != nil {
		return c, err
	}
	if c.stream.Latency, err = time.ParseDuration(cmp.Or(query.Get("latency"), "0") + "s"); err != nil {
		return c, badField("latency", "the latency is not a number of seconds")
	}
	c.stream.Replacements, c.stream.Notice, c.input.Warn = s.Corrections, warn.add, warn.add
	c.input.Raw = cmp.Or(query.Get("encoding"), "s16le")
	for field, target := range map[string]*int{"rate": &c.input.Rate, "channels": &c.input.Channels} {
		if *target, err = strconv.Atoi(cmp.Or(query.Get(field), "0")); err != nil {
			return c, badField(field, "%s is not a whole number", field)
		}
	}
	if err := c.input.Validate(); err != nil {
		return c, webcheck.Refuse(http.StatusBadRequest, "%.200v", err)
	}
	return c, cmp.Or(c.stream.Check(), c.model.Check(c.stream.Request))
}

// follow takes audio in binary messages, and answers with the lines of the jsonl format.
func (s *Server) follow(w *response, r *http.Request) error {
	if err := needWebSocket(r); err != nil {
		return err
	}
	c, err := s.parseLiveCall(r.URL.Query(), &w.warnings)
	if err != nil {
		return err
	}
	if err := s.streams.take("streams"); err != nil {
		return err
	}
	defer s.streams.release()
	peer, err := s.accept(w, r, maxMessage)
	if err != nil {
		return err
	}
	w.warnings.follow(peer.warn)
	w.seconds, err = s.relay(peer, c)
	peer.finish(w.seconds, err)
	return err
}

// relay runs a stream to its end, and returns how many seconds it heard.
func (s *Server) relay(peer *socket, c liveCall) (float64, error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	stream, err := c.model.NewStream(ctx, c.stream)
	if err != nil {
		return 0, err
	}
	stop := context.AfterFunc(s.closing, func() { cancel(webcheck.ErrShutdown) })
	defer stop()
	var heard atomic.Int64
	go func() {
		err := s.feed(ctx, stream, peer, c.input, &heard)
		if err == nil { // go on reading, to answer pings and to notice if the client leaves
			<-peer.CloseRead(context.Background()).Done()
			err = errGone
		}
		cancel(err)
	}()
	err = sendEvents(peer, stream)
	if errors.Is(err, context.Canceled) {
		err = context.Cause(ctx)
	}
	return float64(heard.Load()) / audio.SampleRate, err
}

// feed passes the client's audio to the stream, until the client ends it.
func (s *Server) feed(ctx context.Context, stream *whisper.Stream, peer *socket, input audio.Options, heard *atomic.Int64) error {
	reader, err := audio.Open(ctx, peer, input)
	if err != nil {
		return blameClient(err, "cannot read the audio")
	}
	defer reader.Close() //nolint:errcheck // it always returns nil
	if err := stream.Feed(countedAudio{webcheck.LimitAudio(reader, s.Limits.Duration), heard}); err != nil {
		return err
	}
	return stream.Close()
}

// countedAudio counts a client's samples, and marks failures to read them as the client's.
type countedAudio struct {
	source whisper.Source
	heard  *atomic.Int64
}

func (a countedAudio) Read(samples []float32) (int, error) {
	n, err := a.source.Read(samples)
	if a.heard.Add(int64(n)); err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the end
		err = blameClient(err, "cannot read the audio")
	}
	return n, err
}

func sendEvents(peer *socket, stream *whisper.Stream) error {
	lines, err := live.NewWriter(peer, live.JSONL, transcript.Options{})
	for err == nil {
		var event whisper.Event
		if event, err = stream.Next(); err == io.EOF { //nolint:errorlint // only a bare EOF is the end
			return nil
		}
		if err == nil {
			err = lines.Add(event)
		}
	}
	return err
}

// socket reads the bytes of a WebSocket's binary messages, and writes text messages.
type socket struct {
	*websocket.Conn
	stall   time.Duration
	pending []byte
	ended   bool
}

func (s *socket) Read(data []byte) (int, error) {
	for len(s.pending) == 0 {
		if s.ended {
			return 0, io.EOF
		}
		if err := s.receive(); err != nil {
			return 0, err
		}
	}
	n := copy(data, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

func (s *socket) receive() error {
	stalled := webcheck.Refuse(http.StatusRequestTimeout, "nothing was sent for %v", s.stall)
	// A deadline on the read would close the connection without a word.
	timer := time.AfterFunc(s.stall, func() { s.finish(0, stalled) })
	kind, message, err := s.Conn.Read(context.Background())
	switch {
	case !timer.Stop():
		return stalled
	case errors.Is(err, websocket.ErrMessageTooBig):
		return webcheck.Refuse(http.StatusRequestEntityTooLarge, "a message is larger than the limit of %d bytes", maxMessage)
	case err != nil:
		return errGone
	case kind == websocket.MessageBinary:
		s.pending = message
		return nil
	}
	var command struct{ Type string }
	if s.ended = json.Unmarshal(message, &command) == nil && command.Type == "end"; !s.ended {
		return webcheck.Refuse(http.StatusBadRequest, `audio goes in binary messages, and the only text message is {"type":"end"}`)
	}
	return nil
}

// Write sends one line of JSON as a message.
func (s *socket) Write(line []byte) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.stall)
	defer cancel()
	if err := s.Conn.Write(ctx, websocket.MessageText, bytes.TrimSpace(line)); err != nil {
		return 0, fmt.Errorf("%w: %w", errGone, err)
	}
	return len(line), nil
}

// warn sends a warning. A client that has left is noticed by the next read or write.
func (s *socket) warn(message string) {
	_ = json.NewEncoder(s).Encode(map[string]string{"type": "warning", "message": message})
}

// finish says how the stream ended, and closes it. Nothing can be done for a client that has left.
func (s *socket) finish(seconds float64, err error) {
	var last any = map[string]any{"type": "done", "duration": seconds}
	if err != nil {
		_, failure := describeError(err)
		failure.Type = "error"
		last = failure
	}
	_ = json.NewEncoder(s).Encode(last)
	_ = s.Close(closeCode(err), "")
}

func closeCode(err error) websocket.StatusCode {
	if err == nil {
		return websocket.StatusNormalClosure
	}
	switch status, _ := describeError(err); status {
	case http.StatusInternalServerError:
		return websocket.StatusInternalError
	case http.StatusServiceUnavailable:
		return websocket.StatusGoingAway
	}
	return websocket.StatusPolicyViolation
}
