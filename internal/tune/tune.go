// Package tune trains a LoRA adapter on recordings whose text was corrected:
//
//	align -> cut windows -> drop misfits -> hold some back -> learn -> compare
//
// Package lora is the network that learns. A Listener transcribes as the user will.
package tune

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

// Recording is audio with its corrected text.
type Recording struct {
	Name, Text string
	// Language is "" if it is to be detected.
	Language string
	Open     func(context.Context) (io.ReadCloser, error)
}

// Listener is a model that is loaded for transcribing. It is safe for concurrent use.
type Listener interface {
	Align(ctx context.Context, source cut.Source, text, language string) (*transcript.Transcript, error)
	Transcribe(ctx context.Context, samples []float32, language string) (string, error)
	Close() error
}

// Job is a tuning. Its functions may be called from several goroutines at once.
type Job struct {
	Settings
	Recordings []Recording
	Model      *models.Checkpoint
	// Listen loads the model with the adapter in a folder, or for "" without one.
	Listen func(ctx context.Context, adapter string) (Listener, error)
	Card   gpu.Options
	// Output is the adapter's folder. One that is there is replaced only if Overwrite is set.
	Output    string
	Overwrite bool

	// Notice is told of what is no error, and Remark of how the work goes.
	Notice, Remark func(string)
	Progress       func(Progress)
	// LeftOut is told of a recording's windows that do not fit their text, and of how many passages of the text were not found.
	LeftOut func(name string, misfits []transcript.Span, unspoken int)
}

// Progress is how far a stage has come.
type Progress struct {
	Stage       string
	Done, Total int
}

// The stages.
const (
	Aligning  = "aligning"
	Encoding  = "encoding"
	Learning  = "learning"
	Comparing = "comparing"
)

// Result counts the words of the windows that were held back, and the errors in them without the adapter and with it.
type Result struct{ Windows, Words, Before, After int }

// String gives both word error rates.
func (r Result) String() string {
	rate := func(errors int) float64 { return 100 * float64(errors) / float64(max(r.Words, 1)) }
	return fmt.Sprintf("word errors in the %d windows that were held back: %.1f%% before, %.1f%% after (%d and %d of %d words)",
		r.Windows, rate(r.Before), rate(r.After), r.Before, r.After, r.Words)
}

func (r Result) worse() bool { return r.After > r.Before }

const moreAdvice = ". Correct more recordings, and leave out any text that you have not checked"

// ErrNoGain is matched by the error for an adapter that was trained, and is not written.
var ErrNoGain = errors.New("no adapter is written")

type tuning struct {
	Job
	shelf  shelf
	folder *folder
	open   func() (learner, error)
}

// lessons are the windows by their use.
type lessons struct {
	learned, held []*window
	rehearsals    [][]*window
}

// Run writes the adapter. If it is cut off, the same job carries on from where it was.
func (j Job) Run(ctx context.Context) (Result, error) {
	return (&tuning{Job: j, open: j.openOnCard}).run(ctx)
}

func (t *tuning) run(ctx context.Context) (result Result, err error) {
	if err := t.check(); err != nil {
		return result, err
	}
	if t.folder, err = openFolder(t.Output, t.Overwrite); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, t.folder.close(err == nil || errors.Is(err, ErrNoGain))) }()
	if t.shelf.file, err = disk.Temp(); err != nil {
		return result, err
	}
	defer t.shelf.file.Close() //nolint:errcheck // which deletes it
	l, err := t.gather(ctx)
	if err != nil {
		return result, err
	}
	trained, err := t.train(ctx, l)
	if err != nil {
		return result, err
	}
	if result, err = t.choose(ctx, trained, l.held); err != nil {
		return result, err
	}
	if result.worse() {
		return result, fmt.Errorf("%w, since it is worse: %v%s", ErrNoGain, result, moreAdvice)
	}
	return result, t.folder.publish(t.Overwrite)
}

const (
	leastWindows = 10
	// One window in heldShare is held back, within these bounds.
	heldShare, leastHeld, mostHeld = 10, 3, 60
)

func (t *tuning) gather(ctx context.Context) (l lessons, err error) {
	listener, err := t.Listen(ctx, "")
	if err != nil {
		return l, err
	}
	defer listener.Close() //nolint:errcheck // every result has been read, with its error
	windows, err := t.prepare(ctx, listener)
	if err != nil {
		return l, err
	}
	if len(windows) < leastWindows {
		return l, request.Invalidf("only %d windows of speech fit their text, and tuning needs %d: about 4 minutes, or %[2]d separate clips", len(windows), leastWindows)
	}
	l.learned, l.held = holdBack(windows)
	if l.learned, err = t.joinClips(l.learned); err != nil {
		return l, err
	}
	t.Remark(fmt.Sprintf("learning from %.1f minutes, and holding back %.1f more in %d windows", minutes(l.learned), minutes(l.held), len(l.held)))
	sample, err := t.rehearsal(ctx, listener, windows[0].language)
	if err != nil {
		return l, fmt.Errorf("rehearsing the program's own sample: %w", err)
	}
	translated, err := t.inEnglish(ctx, listener, l.learned)
	if l.rehearsals = [][]*window{sample}; len(translated) > 0 {
		l.rehearsals = append(l.rehearsals, translated)
	}
	return l, err
}

// holdBack takes windows from all over the recordings.
func holdBack(windows []*window) (learned, held []*window) {
	count := min(max(len(windows)/heldShare, leastHeld), mostHeld)
	for i, w := range windows {
		if i == (2*len(held)+1)*len(windows)/(2*count) {
			held = append(held, w)
		} else {
			learned = append(learned, w)
		}
	}
	return learned, held
}

func minutes(windows []*window) (total float64) {
	for _, w := range windows {
		total += (w.end - w.start) / 60
	}
	return total
}
