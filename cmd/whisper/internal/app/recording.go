package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/wavfile"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/internal/live"
	"github.com/whisper/whisper/transcript"
)

// tape is a recording while it is made. Sound goes to the disk first, and the model follows
// from there, so neither a slow model nor a crash loses any. The App's mutex protects it.
type tape struct {
	file   *os.File
	writer *wavfile.Writer
	rate   int
	size   int64 // of the samples, in bytes
	ended  bool
	// lull tells the pages that no sound comes. Much later, stall ends a recording whose page has not come back.
	lull, stall *time.Timer
}

// maxLull is far more than the time between two pieces of a page's sound.
const maxLull = 2 * time.Second

func checkRate(rate int) error {
	if rate < 8000 || rate > 192000 {
		return webcheck.Refuse(http.StatusBadRequest, "the sample rate must be from 8000 to 192000")
	}
	return nil
}

func (a *App) postRecording(w http.ResponseWriter, r *http.Request) error {
	rate, _ := strconv.Atoi(r.FormValue("rate")) // 0 is refused
	it, err := a.startTape(recordingName(), rate, sequel{})
	if err != nil {
		return err
	}
	return reply(w, map[string]string{"id": it.ID})
}

func recordingName() string { return time.Now().Format("Recording 2006-01-02 15.04") }

// startTape lists an empty recording, and has the model follow it.
func (a *App) startTape(name string, rate int, continues sequel) (*item, error) {
	if err := checkRate(rate); err != nil {
		return nil, err
	}
	ctx, interrupt := context.WithCancel(a.ctx)
	t := &tape{rate: rate}
	it, err := a.create(name, recording, func(it *item) (err error) {
		if t.file, err = os.OpenFile(it.path(mediaName), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
			return err
		}
		t.writer, err = wavfile.NewWriter(t.file, rate)
		t.lull = time.AfterFunc(maxLull, func() { a.change(func() { it.Stalled = it.State == recording }) })
		t.stall = time.AfterFunc(maxStall, func() { a.change(it.endTape) })
		it.tape, it.interrupt, it.Continues = t, interrupt, continues
		return err
	})
	if err != nil {
		interrupt()
		return nil, errors.Join(err, t.file.Close())
	}
	a.work.Go(func() {
		defer interrupt()
		a.finishRecording(ctx, it, t, a.useModel(ctx, nil, func(loaded *loadedModel, request whisper.Request) error {
			request.Diarize = nil // it takes the whole recording
			return a.follow(ctx, it, t, loaded.model, request)
		}))
	})
	return it, nil
}

// endTape ends a recording, whose last words the model has yet to reach. The mutex is held.
func (it *item) endTape() {
	if it.State == recording {
		it.tape.stall.Stop()
		it.tape.lull.Stop()
		it.State, it.Stalled, it.tape.ended, it.tape = running, false, true, nil
	}
}

var errHalfSample = webcheck.Refuse(http.StatusBadRequest, "the sound ends within a sample")

// postSound appends 16-bit samples to a recording.
func (a *App) postSound(_ http.ResponseWriter, r *http.Request, it *item) error {
	sound, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	if len(sound)%2 != 0 {
		return errHalfSample
	}
	a.splicing.Lock()
	defer a.splicing.Unlock()
	return a.appendSound(it, sound, r.URL.Query().Get("last") == "true")
}

func (a *App) appendSound(it *item, sound []byte, last bool) (err error) {
	a.change(func() {
		if err = it.expect(recording); err != nil {
			return
		}
		t := it.tape
		if err = t.writer.WritePCM(sound); err == nil {
			t.size += int64(len(sound))
			it.Duration = float64(t.size) / float64(2*t.rate)
			it.Stalled = false
			t.lull.Reset(maxLull)
			t.stall.Reset(maxStall)
		}
		if err != nil || last || it.Duration >= maxLength.Seconds() {
			it.Stopped = true
			it.endTape()
		}
	})
	return err
}

// finishRecording closes the tape. If the live text failed, the recording goes on without it,
// and can be transcribed as a file afterwards.
func (a *App) finishRecording(ctx context.Context, it *item, t *tape, err error) {
	if err != nil && ctx.Err() == nil {
		notice := "no live text: " + err.Error()
		a.change(func() { it.Notices = append(it.Notices, notice) })
		a.await(ctx, func() bool { return t.ended })
		a.change(func() { it.dropNotice(notice) })
	}
	a.change(it.endTape)
	a.finish(ctx, it, cmp.Or(err, t.file.Sync(), t.file.Close()))
}

// follow transcribes a tape as it grows, and stores the transcript when it has ended.
func (a *App) follow(ctx context.Context, it *item, t *tape, model Model, request whisper.Request) error {
	group, ctx := errgroup.WithContext(ctx)
	stream, err := model.NewStream(ctx, whisper.StreamOptions{Request: request})
	if err != nil {
		return err
	}
	a.change(func() { it.Model = model.Info().Name })
	group.Go(func() error {
		source, err := audio.Open(ctx, &tapeReader{ctx: ctx, app: a, tape: t}, audio.Options{Raw: "s16le", Rate: t.rate})
		if err != nil {
			return err
		}
		return errors.Join(stream.Feed(source), source.Close(), stream.Close())
	})
	group.Go(func() error { return a.showEvents(it, stream) })
	if err := group.Wait(); err != nil {
		return err
	}
	a.mutex.Lock()
	text := &transcript.Transcript{Info: it.Info, Segments: it.text}
	a.mutex.Unlock()
	return newDocument(text).write(it.path(transcriptName))
}

// showEvents adds each sentence to the item's text, and shows the words after the last as partial.
func (a *App) showEvents(it *item, stream *whisper.Stream) error {
	var sentences live.Sentences
	var held string // final words that are in no sentence yet
	for {
		event, err := stream.Next()
		segments := sentences.Add(event)
		if event.Final {
			held += event.Text
		}
		if err != nil {
			segments = append(segments, sentences.Flush()...)
		}
		a.change(func() {
			for _, segment := range segments {
				it.addText(segment)
				held = strings.TrimPrefix(held, segment.Text)
			}
			it.Language = cmp.Or(event.Language, it.Language)
			if it.Partial = held; !event.Final {
				it.Partial += event.Text
			}
		})
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// tapeReader reads a tape's samples, and waits for more until it has ended.
type tapeReader struct {
	ctx    context.Context
	app    *App
	tape   *tape
	offset int64
}

func (r *tapeReader) Read(data []byte) (int, error) {
	var left int64
	if !r.app.await(r.ctx, func() bool {
		left = r.tape.size - r.offset
		return left > 0 || r.tape.ended
	}) {
		return 0, r.ctx.Err()
	}
	if left == 0 {
		return 0, io.EOF
	}
	n, err := r.tape.file.ReadAt(data[:min(int64(len(data)), left)], wavfile.HeaderSize+r.offset)
	r.offset += int64(n)
	return n, err
}
