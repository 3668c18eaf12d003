package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/wording"
	"github.com/whisper/whisper/internal/live"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

const (
	// barSteps is the resolution of the progress bar.
	barSteps = 10000
	// textPause is how long text on the terminal may stand still before its line is ended, to make room for the bar.
	textPause = time.Second
)

// display shares a terminal between one progress bar, notices, and the text that is
// written to it. Without a terminal it draws no bar. It is safe for concurrent use.
type display struct {
	stdout, stderr io.Writer
	quiet          bool
	// files is how many inputs the job has.
	files int
	// echo, if set, gives the line that standard output gets for a segment.
	echo func(input string, segment transcript.Segment) string

	mutex sync.Mutex
	bar   *progressbar.ProgressBar
	// subject is what the bar measures.
	subject string
	// midLine says that text on the terminal has not ended its line, which a bar would wipe out.
	midLine bool
	wrote   time.Time
	// terminal, if set, holds the last line for a stream.
	terminal *live.Terminal

	progress   job.Progress
	began, due time.Time
	ticks      *time.Timer
}

func newDisplay(c *cli.Context, quiet bool) *display {
	return &display{stdout: c.App.Writer, stderr: c.App.ErrWriter, quiet: quiet}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Write writes to standard output.
func (d *display) Write(text []byte) (int, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(text) > 0 && isTerminal(d.stdout) {
		d.clear()
		d.midLine, d.wrote = text[len(text)-1] != '\n', time.Now()
	}
	return d.stdout.Write(text)
}

// Notice prints a line above the bar.
func (d *display) Notice(message string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.print(message)
}

// Noticed prints what a job has to say.
func (d *display) Noticed(notice job.Notice) { d.Notice(notice.String()) }

// remark is a Notice that --quiet leaves out.
func (d *display) remark(message string) {
	if !d.quiet {
		d.Notice(message)
	}
}

// Started names the device, and keeps the bar moving until close.
func (d *display) Started(info whisper.Info) {
	d.remark(describeModel(info))
	d.begin()
}

func (d *display) begin() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.began, d.due = time.Now(), time.Time{}
	if !d.quiet && isTerminal(d.stderr) {
		d.ticks = time.AfterFunc(0, d.tick)
	}
}

// Segment echoes a segment, if that was asked for.
func (d *display) Segment(input string, segment transcript.Segment) {
	if d.echo != nil && segment.Discarded == "" {
		fmt.Fprintln(d, d.echo(input, segment))
	}
}

// Progress notes what the next tick shows.
func (d *display) Progress(progress job.Progress) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if progress.Share > 0 && progress.Worked() > 0 {
		// The work is only estimated until a batch ends, so only the mean speed since the start is steady.
		d.due = d.began.Add(time.Duration(float64(time.Since(d.began)) / progress.Share))
	}
	d.progress = progress
}

func (d *display) tick() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.ticks == nil {
		return
	}
	d.ticks.Reset(200 * time.Millisecond)
	if time.Since(d.wrote) > textPause {
		d.endLine()
	}
	label := wording.Time(d.progress.Worked()) + " heard"
	if d.files > 1 {
		label = fmt.Sprintf("%d/%d files, %s", d.progress.Done+d.progress.Skipped+d.progress.Failed, d.files, label)
	}
	if d.due.IsZero() {
		d.draw("no estimate", label, 0, -1)
		return
	}
	label += ", " + wording.Time(max(time.Until(d.due).Seconds(), 1)) + " left"
	d.draw("transcription", label, int64(d.progress.Share*barSteps), barSteps,
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
}

func (d *display) download(progress models.Progress) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	const worthShowing = 10e6 // bytes: the weights, and not the small files beside them
	if progress.Total < worthShowing {
		return
	}
	subject := fmt.Sprintf("downloading %s (%.0f MB)", progress.Model, float64(progress.Total)/1e6)
	if subject != d.subject && !d.quiet && !isTerminal(d.stderr) {
		d.print(subject)
	}
	d.draw(subject, subject, progress.Done, progress.Total, progressbar.OptionShowBytes(true))
}

// stage shows how far a stage of some work has come.
func (d *display) stage(name string, done, total int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.draw(name, name, int64(done), int64(total))
}

// draw shows a bar, or a spinner if the total is -1.
func (d *display) draw(subject, label string, done, total int64, options ...progressbar.Option) {
	if subject != d.subject {
		d.clear()
		d.subject, d.bar = subject, nil
	}
	if d.quiet || d.midLine || !isTerminal(d.stderr) {
		return
	}
	if d.bar == nil {
		// A full bar is never drawn again, so it is given one step that is never taken.
		if total > 0 {
			total++
		}
		d.bar = progressbar.NewOptions64(total, append(options,
			progressbar.OptionSetWriter(d.stderr), progressbar.OptionSetWidth(20), progressbar.OptionSpinnerType(9),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))...)
	}
	d.bar.Describe(label)
	_ = d.bar.Set64(done) // a terminal that cannot be drawn on does not fail the work
}

func (d *display) print(message string) {
	d.clear()
	d.endLine()
	write := func() { say(d.stderr, message) }
	if d.terminal != nil {
		d.terminal.Above(write)
	} else {
		write()
	}
}

func (d *display) endLine() {
	if d.midLine && isTerminal(d.stderr) {
		fmt.Fprintln(d.stderr)
		d.midLine = false
	}
}

// follow gives standard output, which is a terminal, to a stream.
func (d *display) follow(stdout *os.File) *live.Terminal {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.terminal = live.NewTerminal(stdout, func() int {
		const standardWidth = 80
		width, _, _ := term.GetSize(int(stdout.Fd()))
		return cmp.Or(max(width, 0), standardWidth)
	})
	return d.terminal
}

func (d *display) clear() {
	if d.bar != nil && !d.midLine {
		_ = d.bar.Clear() // as in draw
	}
}

// close takes the bar off the terminal.
func (d *display) close() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.clear()
	d.subject, d.bar, d.ticks = "", nil, nil
}
