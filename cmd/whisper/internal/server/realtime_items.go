package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
)

// listener follows a session's audio with one stream, up to the next commit, clear or change of settings.
type listener struct {
	audio *io.PipeWriter
	stop  context.CancelCauseFunc
	group errgroup.Group
}

var errCleared = errors.New("the audio was cleared")

func (l *listener) abandon() { l.stop(errCleared) }

func (c *session) listen(ctx context.Context) (*listener, error) {
	ctx, stop := context.WithCancelCause(ctx)
	options := c.settings.stream
	options.Request.Offset = c.seconds
	stream, err := c.settings.model.NewStream(ctx, options)
	if err != nil {
		stop(err)
		return nil, err
	}
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { _ = reader.CloseWithError(context.Cause(ctx)) })
	l := &listener{audio: writer, stop: stop}
	for _, work := range []func() error{
		func() error {
			return feedStream(ctx, stream, io.MultiReader(bytes.NewReader(c.settings.input.Format.header()), reader))
		},
		func() error { return c.tell(stream) },
	} {
		l.group.Go(func() error {
			err := work()
			if err == nil || errors.Is(context.Cause(ctx), errCleared) {
				return nil
			}
			c.fail(err)
			return err
		})
	}
	return l, nil
}

func feedStream(ctx context.Context, stream *whisper.Stream, wav io.Reader) error {
	source, err := audio.Open(ctx, wav, audio.Options{})
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // it always returns nil
	if err := stream.Feed(source); err != nil {
		return err
	}
	return stream.Close()
}

// settle waits until all the audio so far has become text.
func (c *session) settle() error {
	l := c.listener
	if c.listener = nil; l == nil {
		return nil
	}
	defer l.stop(nil)
	return cmp.Or(l.audio.Close(), l.group.Wait())
}

// item is a turn, or the audio between two commits.
type item struct {
	// id is "" until the client has been told of it, and previous is that of the item before.
	id, previous string
	// start is in seconds of the session's audio.
	start          float64
	text, language string
}

// tell sends a stream's final words as deltas. Partial ones only show that speech has started, since a delta cannot be taken back.
func (c *session) tell(stream *whisper.Stream) error {
	for {
		event, err := stream.Next()
		if err == io.EOF { //nolint:errorlint // only a bare EOF is the end
			return nil
		} else if err != nil {
			return err
		}
		turns := c.settings.input.TurnDetection
		if len(event.Words) > 0 && c.item.id == "" {
			if c.item.id = newID("item"); turns != nil {
				c.item.start = max(c.item.start, event.Start-float64(turns.PrefixPadding)/1000)
				c.send("input_audio_buffer.speech_started", object{"item_id": c.item.id, "audio_start_ms": milliseconds(c.item.start)})
			}
		}
		switch {
		case event.Final:
			if c.item.text == "" {
				event.Text = strings.TrimLeftFunc(event.Text, unicode.IsSpace)
			}
			c.item.text, c.item.language = c.item.text+event.Text, event.Language
			c.send("conversation.item.input_audio_transcription.delta", object{"item_id": c.item.id, "content_index": 0, "delta": event.Text})
		case c.item.id == "" || turns == nil:
		case event.EndsTurn:
			c.complete(event.End + c.settings.stream.Pause.Seconds())
		case len(event.Words) == 0 && c.item.text == "": // its words were taken back, and no turn will end
			c.complete(c.item.start)
		}
	}
}

func milliseconds(seconds float64) int64 { return int64(math.Round(seconds * 1000)) }

// complete commits the item, whose audio ends at a time, and gives its whole text.
func (c *session) complete(end float64) {
	it, id := c.item, cmp.Or(c.item.id, newID("item"))
	end = max(end, it.start)
	c.item = item{previous: id, start: end}
	if it.id != "" && c.settings.detectsTurns() {
		c.send("input_audio_buffer.speech_stopped", object{"item_id": id, "audio_end_ms": milliseconds(end)})
	}
	var previous *string
	if it.previous != "" {
		previous = &it.previous
	}
	c.completed.Add(1) // before the client can know of it, and commit again
	c.send("input_audio_buffer.committed", object{"item_id": id, "previous_item_id": previous})
	for _, kind := range []string{"conversation.item.added", "conversation.item.done"} {
		c.send(kind, object{"previous_item_id": previous, "item": object{
			"id": id, "object": "realtime.item", "type": "message", "role": "user", "status": "completed", "content": []object{{"type": "input_audio"}},
		}})
	}
	languages := []object{}
	if it.language != "" {
		languages = append(languages, object{"code": it.language})
	}
	done := object{
		"item_id": id, "content_index": 0, "transcript": it.text, "languages": languages,
		"usage": usage{"duration", float64(milliseconds(end-it.start)) / 1000},
	}
	if all := c.warnings.list(); len(all) > c.warned {
		done["warnings"], c.warned = all[c.warned:], len(all)
	}
	c.send("conversation.item.input_audio_transcription.completed", done)
}
