package transcript

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// Layout holds the rules that subtitles keep to. A field that is zero takes its default.
// Words are never changed or dropped to meet a rule: see Options.OnFault.
type Layout struct {
	// LineWidth is the widest line, in display cells. The default is 42.
	LineWidth int
	// WideLineWidth is LineWidth for lines in Chinese, Japanese and Korean, whose characters take
	// two cells each. The default is 26 for Japanese and 32 for the others, and at most LineWidth.
	WideLineWidth int
	// LineCount is the most lines in a cue. The default is 2.
	LineCount int
	// WordCount is the most words in a cue. The default is no limit.
	WordCount int
	// MinDuration and MaxDuration bound the time that a cue is shown. The defaults are 5/6 s and 7 s.
	MinDuration, MaxDuration float64
	// ReadingSpeed is the most characters a second. The default is 20.
	ReadingSpeed float64
	// FrameRate is the video's frames a second: cues are at least two frames apart. The default is 24.
	FrameRate float64
	// Portrait sizes and places the text of ass for video that is taller than wide.
	Portrait bool
}

// Preset returns the layout of the given name: "default", "broadcast" or "vertical".
func Preset(name string) (Layout, error) {
	switch strings.ToLower(name) {
	case "default":
		return Layout{}, nil
	case "broadcast":
		return Layout{LineWidth: 37, MinDuration: 1, MaxDuration: 6, ReadingSpeed: 17, FrameRate: 25}, nil
	case "vertical":
		return Layout{LineWidth: 22, MinDuration: 0.5, MaxDuration: 4, ReadingSpeed: 25, FrameRate: 30, Portrait: true}, nil
	}
	return Layout{}, fmt.Errorf("unknown preset %q: choose from default, broadcast, vertical", name)
}

func (l Layout) withDefaults() Layout {
	l.LineWidth = cmp.Or(l.LineWidth, 42)
	l.LineCount = cmp.Or(l.LineCount, 2)
	l.MaxDuration = cmp.Or(l.MaxDuration, max(7, l.MinDuration))
	l.MinDuration = cmp.Or(l.MinDuration, min(5.0/6, l.MaxDuration))
	l.ReadingSpeed = cmp.Or(l.ReadingSpeed, 20)
	l.FrameRate = cmp.Or(l.FrameRate, 24)
	return l
}

func (l Layout) validate() error {
	for _, rule := range []struct {
		name             string
		value, low, high float64
	}{
		{"line width", float64(l.LineWidth), 1, 1000},
		{"line width", float64(l.WideLineWidth), 0, 1000},
		{"line count", float64(l.LineCount), 1, 10},
		{"word count", float64(l.WordCount), 0, 1000},
		{"longest duration", l.MaxDuration, 0.1, 60},
		{"shortest duration", l.MinDuration, 0.01, l.MaxDuration},
		{"reading speed", l.ReadingSpeed, 1, 1000},
		{"frame rate", l.FrameRate, 10, 1000},
	} {
		if !within(rule.value, rule.low, rule.high) {
			return fmt.Errorf("the %s must be from %g to %g, not %g", rule.name, rule.low, rule.high, rule.value)
		}
	}
	return nil
}

// Fault is a cue that breaks a rule of its Layout, as when speech is faster than the reading speed.
type Fault struct {
	// Cue counts from 1.
	Cue        int
	Start, End float64
	Text       string
	// Rules describes each rule that is broken.
	Rules []string
}

// Times of the layout that no option changes, in milliseconds.
const (
	// linger is how long a cue may stay after its speech.
	linger = 500
	// flicker is the shortest gap between cues that is left open.
	flicker = 500
	// longPause is a silence that no cue spans. It is long enough that
	// what follows has no bearing on the cues before it.
	longPause = 1500
	// leeway is how far a cue's start may move from its speech to give a hurried cue time.
	leeway = 160
)

// rules are a Layout with its defaults filled in and its times in milliseconds.
type rules struct {
	Layout
	shortest, longest, gap int64
}

func newRules(layout Layout) rules {
	layout = layout.withDefaults()
	return rules{
		Layout:   layout,
		shortest: roundUp(1000 * layout.MinDuration),
		longest:  milliseconds(layout.MaxDuration),
		gap:      roundUp(2000 / layout.FrameRate),
	}
}

// roundUp is the ceiling of a value that rounding errors may have left just above a whole number.
func roundUp(value float64) int64 { return int64(math.Ceil(value - 1e-6)) }

// lineLimit returns the widest line that may hold text.
func (r *rules) lineLimit(text string, japanese bool) int {
	switch {
	case !strings.ContainsFunc(text, isFullWidth):
		return r.LineWidth
	case r.WideLineWidth > 0:
		return r.WideLineWidth
	case japanese:
		return min(r.LineWidth, 26)
	default:
		return min(r.LineWidth, 32)
	}
}

// readingTime returns the time that so many characters take to read.
func (r *rules) readingTime(characters int) int64 {
	return roundUp(1000 * float64(characters) / r.ReadingSpeed)
}

// need returns the least time for which so many characters should be shown.
func (r *rules) need(characters int) int64 { return max(r.shortest, r.readingTime(characters)) }

// endOf returns when a cue should end, given when it starts, when its speech ends, and when the next starts.
func (r *rules) endOf(start, speechEnd, next int64, characters int) int64 {
	end := min(max(speechEnd+linger, start+r.shortest), start+r.longest)
	if next-end >= flicker {
		return end
	}
	// A short gap is closed. If that would keep the cue up too long it is widened, where the cue can spare the time.
	closed, widened := next-r.gap, next-flicker
	if closed > end && widened >= max(speechEnd, start+r.need(characters)) {
		return widened
	}
	return min(closed, start+r.longest)
}

// broken describes the rules that a cue breaks.
func (r *rules) broken(c *cue) []string {
	var found []string
	for _, line := range c.lines {
		if width, limit := line.width(), line.limit(); width > limit {
			found = append(found, fmt.Sprintf("a line is %d wide, over %d", width, limit))
		}
	}
	duration, characters := c.end-c.start, c.characters()
	seconds := float64(duration) / 1000
	if duration < r.shortest {
		found = append(found, fmt.Sprintf("shown for %.2f s, under %.2f", seconds, r.MinDuration))
	}
	if duration < r.readingTime(characters) {
		found = append(found, fmt.Sprintf("%.1f characters a second, over %g", float64(characters)/seconds, r.ReadingSpeed))
	}
	if overrun := c.speechEnd() - c.start - r.longest; overrun > linger {
		found = append(found, fmt.Sprintf("ends %.2f s before its speech", float64(overrun)/1000))
	}
	return found
}
