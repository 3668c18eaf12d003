package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/semaphore"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
)

const (
	// maxEvent has room for the 15 MiB of text that OpenAI lets a client append at once.
	maxEvent = 16 << 20
	// waitingEvents and waitingBytes are how far a client may be ahead of the model, and still have its pings answered.
	waitingEvents, waitingBytes = 1 << 13, 2 * maxEvent
)

// object is a JSON object that is sent.
type object = map[string]any

func newID(kind string) string { return kind + "_" + rand.Text() }

// session is a transcription session of OpenAI's Realtime API.
type session struct {
	*Server
	peer     *socket
	warnings *warnings
	// fail ends the session.
	fail context.CancelCauseFunc

	id       string
	settings settings
	// seconds is the length of all the audio so far, of which buffered came after the last commit or clear.
	seconds, buffered float64
	// listener is nil until there is audio, and item and warned are its alone while it runs.
	listener *listener
	item     item
	// warned counts the warnings that have been sent.
	warned int
	// completed counts the items.
	completed atomic.Int64
}

// clientEvent is any event that a client sends.
type clientEvent struct {
	Type    string
	EventID string `json:"event_id"`
	Audio   []byte
	Session json.RawMessage
}

func (s *Server) realtime(w *response, r *http.Request) error {
	if err := needWebSocket(r); err != nil {
		return err
	}
	if intent := r.URL.Query().Get("intent"); intent != "" && intent != "transcription" {
		return badField("intent", "the intent %.40q is not transcription", intent)
	}
	first, err := s.newSettings(r.URL.Query().Get("model"), &w.warnings)
	if err != nil {
		return err
	}
	if err := s.streams.take("streams"); err != nil {
		return err
	}
	defer s.streams.release()
	peer, err := s.accept(w, r, maxEvent)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	defer context.AfterFunc(s.closing, func() { fail(webcheck.ErrShutdown) })()
	c := &session{Server: s, peer: peer, warnings: &w.warnings, fail: fail, id: newID("sess"), settings: first}
	fail(c.run(ctx))
	_ = c.settle() // the first error is the cause
	if err, w.seconds = context.Cause(ctx), c.seconds; errors.Is(err, errClosed) {
		return nil
	}
	c.sendError(err, "")
	_ = peer.Close(closeCode(err), "") // nothing can be done for a client that has left
	return err
}

// errClosed is how a session ends well.
var errClosed = errors.New("the client has closed the session")

// run takes the client's events in order. One that is refused changes nothing, and the session goes on.
func (c *session) run(ctx context.Context) error {
	messages, room := make(chan []byte, waitingEvents), semaphore.NewWeighted(waitingBytes)
	go func() { c.fail(c.receive(ctx, messages, room)) }()
	for c.send("session.created", object{"session": c.describe()}); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-time.After(c.Limits.ReadTime):
			return webcheck.Refuse(http.StatusRequestTimeout, "nothing was sent for %v", c.Limits.ReadTime)
		case message := <-messages:
			room.Release(int64(len(message)))
			var event clientEvent
			err := parseEvent(message, &event)
			if err == nil {
				err = c.handle(ctx, event)
			}
			if err == nil {
				continue
			}
			if status, _ := describeError(err); ctx.Err() != nil || status != http.StatusBadRequest && status != http.StatusNotFound {
				return err
			}
			c.sendError(err, event.EventID)
		}
	}
	return ctx.Err()
}

func (c *session) receive(ctx context.Context, messages chan<- []byte, room *semaphore.Weighted) error {
	for {
		_, message, err := c.peer.Conn.Read(context.Background()) // ctx would close the connection without a word
		switch status := websocket.CloseStatus(err); {
		case status == websocket.StatusNormalClosure || status == websocket.StatusGoingAway || status == websocket.StatusNoStatusRcvd:
			return errClosed
		case errors.Is(err, websocket.ErrMessageTooBig):
			return webcheck.Refuse(http.StatusRequestEntityTooLarge, "a message is larger than the limit of %d bytes", maxEvent)
		case err != nil:
			return errGone
		}
		if err := room.Acquire(ctx, int64(len(message))); err != nil {
			return err
		}
		select {
		case messages <- message:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func parseEvent(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return webcheck.Refuse(http.StatusBadRequest, "the event's %s cannot be this %.40s", strings.ToLower(wrong.Field), wrong.Value)
	} else if err != nil {
		return webcheck.Refuse(http.StatusBadRequest, "an event is a JSON object, with any audio in base64: %.100v", err)
	}
	return nil
}

func (c *session) handle(ctx context.Context, event clientEvent) error {
	switch event.Type {
	case "session.update":
		return c.update(event.Session)
	case "input_audio_buffer.append":
		return c.append(ctx, event.Audio)
	case "input_audio_buffer.commit":
		return c.commit()
	case "input_audio_buffer.clear":
		return c.clear()
	}
	return badField("type", "a transcription session takes session.update and input_audio_buffer.append, .commit and .clear, not %.60q", event.Type)
}

// update takes effect from the next audio on.
func (c *session) update(changes json.RawMessage) error {
	next, err := c.changeSettings(c.settings, changes, c.warnings)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(next.input, c.settings.input) {
		if err := c.settle(); err != nil {
			return err
		}
		if c.item.id != "" && (c.settings.detectsTurns() || next.detectsTurns()) {
			c.complete(c.seconds)
		}
		c.settings = next
	}
	c.send("session.updated", object{"session": c.describe()})
	return nil
}

func (c *session) describe() object {
	return object{"id": c.id, "object": "realtime.transcription_session", "type": "transcription", "audio": object{"input": c.settings.input}}
}

func (c *session) append(ctx context.Context, data []byte) (err error) {
	seconds := c.settings.input.Format.seconds(len(data))
	switch {
	case data == nil:
		return badField("audio", "the event has no audio")
	case c.seconds+seconds > c.Limits.Duration.Seconds():
		return cmp.Or(c.settle(), webcheck.Refuse(http.StatusRequestEntityTooLarge, "the audio is longer than the limit of %v", c.Limits.Duration))
	case c.listener == nil:
		if c.listener, err = c.listen(ctx); err != nil {
			return err
		}
	}
	c.seconds, c.buffered = c.seconds+seconds, c.buffered+seconds
	_, err = c.listener.audio.Write(data)
	return err
}

// commit is always answered by an item, though it may have no words.
func (c *session) commit() error {
	if c.buffered == 0 {
		return fieldError{webcheck.Refuse(http.StatusBadRequest, "there is no audio to commit"), "type", "input_audio_buffer_commit_empty"}
	}
	before := c.completed.Load()
	if err := c.settle(); err != nil {
		return err
	}
	if c.item.id != "" || c.completed.Load() == before {
		c.complete(c.seconds)
	}
	c.buffered = 0
	return nil
}

// clear drops the item that is open. Turns that have ended are kept, however far behind the model is.
func (c *session) clear() error {
	if c.listener != nil && !c.settings.detectsTurns() {
		c.listener.abandon()
	}
	if err := c.settle(); err != nil {
		return err
	}
	c.item, c.buffered = item{previous: c.item.previous, start: c.seconds}, 0
	c.send("input_audio_buffer.cleared", object{})
	return nil
}

func (c *session) send(kind string, event object) {
	event["type"], event["event_id"] = kind, newID("event")
	if err := json.NewEncoder(c.peer).Encode(event); err != nil {
		c.fail(err)
	}
}

func (c *session) sendError(err error, eventID string) {
	_, f := describeError(err)
	details := object{"message": f.Error.Message, "type": f.Error.Type, "param": f.Error.Param, "code": f.Error.Code}
	if eventID != "" {
		details["event_id"] = eventID
	}
	c.send("error", object{"error": details})
}
