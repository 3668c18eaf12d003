package live

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/whisper/whisper/audio"
)

const (
	clearLine = "\r\x1b[K"
	dim       = "\x1b[2m"
	normal    = "\x1b[0m"

	// The meter shows the last tenth of a second, over 60 dB.
	meterSamples  = audio.SampleRate / 10
	meterDecibels = 60
	meterCells    = 6
)

// Terminal shows a stream on a terminal. Final text scrolls up, and the last line is
// drawn again in place with the partial text, dim, and a level meter. It never lets that
// line wrap, since only one line can be cleared. It is safe for concurrent use.
type Terminal struct {
	out   io.Writer
	width func() int

	mutex         sync.Mutex
	sentences     Sentences
	line, partial string
	level         int
	closed        bool
	// The samples since the meter last moved.
	energy float64
	count  int
}

// NewTerminal returns a Terminal that asks for the number of columns whenever it draws.
func NewTerminal(out io.Writer, width func() int) *Terminal { return &Terminal{out: out, width: width} }

// Hear moves the meter.
func (t *Terminal) Hear(samples []float32) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, sample := range samples {
		t.energy += float64(sample * sample)
	}
	if t.count += len(samples); t.count >= meterSamples {
		decibels := 10 * math.Log10(t.energy/float64(t.count))
		t.level = int(math.Ceil(min(max(1+decibels/meterDecibels, 0), 1) * meterCells))
		t.energy, t.count = 0, 0
		t.draw()
	}
}

// Add shows an event.
func (t *Terminal) Add(event Event) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.line += printable(t.sentences.Lines(event))
	if !event.Final {
		t.partial = printable(event.Text)
		t.draw()
	}
}

// Above clears the last line for something else to be printed, and then draws it again.
func (t *Terminal) Above(write func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	fmt.Fprint(t.out, clearLine)
	write()
	t.draw()
}

// Close leaves only the final text on the screen.
func (t *Terminal) Close() {
	t.Add(Event{})
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.closed = true
	fmt.Fprint(t.out, clearLine)
}

// printable keeps text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return -1
		}
		return r
	}, text)
}

func (t *Terminal) draw() {
	if t.closed {
		return
	}
	// The last column is left alone, for some terminals wrap as soon as it is written.
	room := max(t.width()-meterCells-2, 1)
	screen := clearLine
	for {
		full, rest, ended := strings.Cut(t.line, "\n")
		if uniseg.StringWidth(full) > room {
			full = fitLine(full, room)
			rest = t.line[len(full):]
		} else if !ended {
			break
		}
		screen, t.line = screen+strings.TrimRight(full, " ")+"\n", rest
	}
	line, partial := t.line, strings.ReplaceAll(t.partial, "\n", " ")
	if line == "" {
		partial = strings.TrimLeft(partial, " ")
	}
	// What does not fit slides out to the left, so that the newest words show.
	for uniseg.StringWidth(line+partial) > room {
		if line != "" {
			_, line, _, _ = uniseg.FirstGraphemeClusterInString(line, -1)
		} else {
			_, partial, _, _ = uniseg.FirstGraphemeClusterInString(partial, -1)
		}
	}
	padding := strings.Repeat(" ", room+1-uniseg.StringWidth(line+partial))
	meter := strings.Repeat("▮", t.level) + strings.Repeat("·", meterCells-t.level)
	fmt.Fprint(t.out, screen, line, dim, partial, normal, padding, meter, "\r")
}

// fitLine returns the start of a text that fits a width: whole words, or else one character or more.
func fitLine(text string, width int) string {
	end, lastBreak := 0, 0
	for graphemes := uniseg.NewGraphemes(text); graphemes.Next(); {
		if width -= graphemes.Width(); width < 0 && end > 0 && graphemes.Str() != " " {
			break
		}
		if _, end = graphemes.Positions(); graphemes.LineBreak() != uniseg.LineDontBreak {
			lastBreak = end
		}
	}
	return text[:cmp.Or(lastBreak, end)]
}
