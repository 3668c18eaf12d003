package transcript

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// Kept is what a person has settled of a segment's subtitles.
type Kept struct {
	// Break starts a cue with the segment.
	Break bool `json:"break,omitempty"`
	// Times gives the segment cues of its own, from its Start to its End.
	Times bool `json:"times,omitempty"`
	// Lines makes one cue of a segment whose text has line breaks, with those lines.
	Lines bool `json:"lines,omitempty"`
}

// Cue is a subtitle as it was written.
type Cue struct {
	Start, End float64
	// Spoken is when its first word starts.
	Spoken float64
	Lines  []string
	// Rules describes each rule of the Layout that it breaks.
	Rules []string
}

// WriteSubtitles is Write for srt, vtt and ass, and returns the cues. Of the options, it reads Layout and Highlight.
func (t *Transcript) WriteSubtitles(w io.Writer, format Format, options Options) ([]Cue, error) {
	writer, err := NewWriter(w, format, Options{Layout: options.Layout, Highlight: options.Highlight})
	if err != nil {
		return nil, err
	}
	k, ok := writer.encoder.(*keeper)
	if !ok {
		return nil, fmt.Errorf("%s is no format of subtitles", format)
	}
	k.lists = true
	err = t.writeTo(writer)
	return k.cues, err
}

// keeper makes a cueEncoder keep a person's breaks and times.
type keeper struct {
	*cueEncoder
	write func(*cue)
	// lists has it gather its cues.
	lists bool
	cues  []Cue

	// own is the last segment, while it is pending, if it shares no cue with others. rows are its lines.
	own   *Segment
	rows  []string
	timed bool
	// opening is set until own's first cue is printed, and closing while its last ones are.
	opening, closing bool
	lastEnd          int64
}

func newKeeper(options Options, printCue func(*cue)) *keeper {
	k := &keeper{write: printCue}
	k.cueEncoder = newCueEncoder(options, k.keep)
	return k
}

func (k *keeper) add(segment Segment) error {
	if oneLine(segment.Text) == "" || k.options.BySegment {
		return k.cueEncoder.add(segment)
	}
	settled, rows := segment.Kept, []string{segment.Text}
	if settled.Lines {
		rows = strings.Split(strings.TrimSpace(segment.Text), "\n")
	}
	own := settled.Times || len(rows) > 1
	switch {
	case settled.Times:
		k.close(milliseconds(segment.Start))
	case own || k.own != nil || settled.Break && oneLine(segment.Speaker) == k.speaker: // another speaker starts a cue anyway
		k.close(k.startOf(segment.timedWords()[0].Start))
	}
	if own {
		k.own, k.rows, k.timed, k.opening = &segment, rows, settled.Times, true
	}
	if len(rows) == 1 {
		return k.cueEncoder.add(segment)
	}
	// By segment, all its units come as one line.
	var units line
	printCue := k.print
	k.options.BySegment, k.print = true, func(c *cue) { units = c.lines[0] }
	err := k.cueEncoder.add(segment)
	k.options.BySegment, k.print, k.pending = false, printCue, units
	return err
}

func (k *keeper) flush() error {
	if k.own != nil {
		k.close(never)
	}
	return k.cueEncoder.flush()
}

func (k *keeper) finish(info Info) error {
	k.endAt(info.Duration)
	k.close(never)
	return nil
}

// close prints all that is pending, given when the next cue starts.
func (k *keeper) close(next int64) {
	if k.closing = true; len(k.rows) > 1 {
		cues := []cue{{start: k.pending[0].start, end: k.pending[len(k.pending)-1].end, lines: inRows(k.pending, k.rows)}}
		k.planner.schedule(cues, k.earliest, next)
		k.emit(&cues[0])
		k.pending = nil
	}
	k.settle(next, 0)
	k.own, k.rows, k.timed, k.closing = nil, nil, false, false
}

// inRows parts units where their text has its rows. A speaker's name before them joins the first.
func inRows(units []unit, rows []string) (lines []line) {
	letters := func(text string) int { return utf8.RuneCountInString(strings.ReplaceAll(oneLine(text), " ", "")) }
	owed := 0
	for row := len(rows) - 1; row > 0; row-- {
		first := len(units)
		for owed += letters(rows[row]); owed > 0 && first > 1; owed -= letters(units[first].text) {
			first--
		}
		if first < len(units) {
			lines, units = append([]line{units[first:]}, lines...), units[:first]
		}
	}
	return append([]line{units}, lines...)
}

// keep prints a cue with the times that were set for it.
func (k *keeper) keep(c *cue) {
	if last := c.lines[len(c.lines)-1]; k.timed {
		if k.opening {
			c.start = max(milliseconds(k.own.Start), k.lastEnd)
		}
		if k.closing && &last[len(last)-1] == &k.pending[len(k.pending)-1] {
			c.end = milliseconds(k.own.End)
		}
		c.end = max(c.end, c.start+10)
	}
	pause := c.start - k.lastEnd
	k.opening, k.lastEnd = false, c.end
	if k.write(c); !k.lists {
		return
	}
	rules := k.planner.broken(c)
	if len(c.lines) > k.planner.LineCount {
		rules = append(rules, fmt.Sprintf("%d lines, over %d", len(c.lines), k.planner.LineCount))
	}
	if k.timed && c.end-c.start > k.planner.longest {
		rules = append(rules, fmt.Sprintf("shown for %.2f s, over %g", float64(c.end-c.start)/1000, k.planner.MaxDuration))
	}
	if len(k.cues) > 0 && pause < k.planner.gap {
		rules = append(rules, fmt.Sprintf("%.2f s after the last, under %.2f", float64(pause)/1000, float64(k.planner.gap)/1000))
	}
	k.cues = append(k.cues, Cue{
		Start: float64(c.start) / 1000, End: float64(c.end) / 1000, Spoken: float64(c.lines[0][0].start) / 1000,
		Lines: strings.Split(c.render("\n", func(_ int, text string) string { return text }), "\n"), Rules: rules,
	})
}
