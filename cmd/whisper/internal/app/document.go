package app

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/whisper/whisper/transcript"
)

// A document is a transcript as it is edited.
type document struct {
	transcript.Info
	lines     []line
	discarded []transcript.Segment
	origin    origin
}

// A line is a segment, which may be empty.
type line struct {
	transcript.Segment
	marks
}

// marks are what the app keeps of a line besides its segment.
type marks struct {
	// Key names the line for good. It is its index in a transcript that was never edited.
	Key int64 `json:"key"`
	// Break says that the user began a subtitle with it, and Fixed that they set its times.
	Break bool `json:"break,omitempty"`
	Fixed bool `json:"fixed,omitempty"`
	// Corrected says that the user has changed its text.
	Corrected bool `json:"corrected,omitempty"`
	// Estimated says that the model has yet to time its words.
	Estimated bool `json:"estimated,omitempty"`
	// Firm has a character for each word of such a line: firm, if it had its time before the edit.
	Firm string `json:"firm,omitempty"`
}

func (l *line) isEmpty() bool { return strings.TrimSpace(l.Text) == "" }

func newDocument(text *transcript.Transcript) *document {
	d := &document{Info: text.Info, discarded: text.Discarded, lines: make([]line, len(text.Segments))}
	for i, segment := range text.Segments {
		d.lines[i] = line{segment, marks{Key: int64(i)}}
	}
	d.begin(text.Turns)
	return d
}

// readDocument reads a transcript's JSON, whose field "lines" has the marks once it is edited.
func readDocument(path string) (*document, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := transcript.Read(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	d := newDocument(text)
	var saved struct {
		Lines  []marks
		Origin *origin
	}
	// Marks that no longer fit, after an edit by hand, would belong to other lines.
	if bytes.Contains(data, []byte(`"lines"`)) && json.Unmarshal(data, &saved) == nil && len(saved.Lines) == len(d.lines) {
		for i := range d.lines {
			d.lines[i].marks = saved.Lines[i]
		}
		if d.begin(text.Turns); saved.Origin != nil {
			d.origin = *saved.Origin
		}
	}
	return d, nil
}

func (d *document) write(path string) error {
	turns, _ := d.attribute()
	text := &transcript.Transcript{Info: d.Info, Segments: d.segments(), Discarded: d.discarded, Turns: turns}
	all := make([]marks, len(d.lines))
	for i, l := range d.lines {
		all[i] = l.marks
	}
	var out bytes.Buffer
	if err := text.Write(&out, transcript.JSON, transcript.Options{}); err != nil {
		return err
	}
	out.Truncate(bytes.LastIndexByte(out.Bytes(), '}'))
	out.WriteString(",\n\"lines\":")
	if err := json.NewEncoder(&out).Encode(all); err != nil {
		return err
	}
	out.WriteString(`,"origin":`)
	if err := json.NewEncoder(&out).Encode(d.origin); err != nil {
		return err
	}
	return writeFile(path, append(out.Bytes(), "}\n"...))
}

func (d *document) indexOf(key int64) int {
	for i := range d.lines {
		if d.lines[i].Key == key {
			return i
		}
	}
	return -1
}

// segments returns those of the lines, with what the user has settled of their subtitles. An empty line passes its break on.
func (d *document) segments() []transcript.Segment {
	segments, broken := make([]transcript.Segment, len(d.lines)), false
	for i, l := range d.lines {
		broken = broken || l.Break
		if l.Kept = (transcript.Kept{}); !l.isEmpty() {
			l.Kept, broken = transcript.Kept{Break: broken, Times: l.Fixed, Lines: strings.Contains(l.Text, "\n")}, false
		}
		segments[i] = l.Segment
	}
	return segments
}

// export returns the transcript without its empty lines.
func (d *document) export() *transcript.Transcript {
	turns, discarded := d.attribute()
	return &transcript.Transcript{Info: d.Info, Segments: slices.DeleteFunc(d.segments(), isLeftOut), Discarded: d.unfilled(discarded), Turns: turns}
}

func isLeftOut(segment transcript.Segment) bool { return strings.TrimSpace(segment.Text) == "" }

// unfilled deletes the stretches that were left out, and whose words the user has written.
func (d *document) unfilled(discarded []transcript.Segment) []transcript.Segment {
	lines := d.byTime()
	return slices.DeleteFunc(discarded, func(stretch transcript.Segment) bool {
		written := 0.0
		for l := range lines.within(stretch.Start, stretch.End) {
			for _, word := range l.Words {
				if word.Probability == typed {
					written += max(0, min(word.End, stretch.End)-max(word.Start, stretch.Start))
				}
			}
		}
		return isLeftOut(stretch) && written > (stretch.End-stretch.Start)/3
	})
}

func (d *document) byTime() timetable[line] {
	return newTimetable(d.lines, func(l *line) (float64, float64) { return l.Start, l.End })
}
