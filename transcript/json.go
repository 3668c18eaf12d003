package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// jsonVersion is the version of the JSON format. It rises only when an older program
// would misread a newer file.
const jsonVersion = 1

// jsonEncoder writes each segment as it comes, one to a line, and the fields
// that describe the whole transcript after them.
type jsonEncoder struct {
	out       *bufio.Writer
	count     int
	text      strings.Builder
	discarded []Segment
	turns     *[]Turn
}

func newJSONEncoder(out *bufio.Writer, turns *[]Turn) *jsonEncoder {
	fmt.Fprintf(out, `{"version":%d,"segments":[`, jsonVersion)
	return &jsonEncoder{out: out, turns: turns}
}

func (e *jsonEncoder) add(segment Segment) error {
	if segment.Tokens == nil {
		segment.Tokens = []int{}
	}
	if segment.Discarded != "" {
		segment.ID = len(e.discarded)
		e.discarded = append(e.discarded, segment)
		return nil
	}
	segment.ID = e.count
	line, err := marshal(segment)
	if err != nil {
		return fmt.Errorf("segment at %.2f s: %w", segment.Start, err)
	}
	separator := ","
	if e.count == 0 {
		separator = ""
	}
	fmt.Fprintf(e.out, "%s\n%s", separator, line)
	e.count++
	e.text.WriteString(segment.Text)
	return nil
}

func (e *jsonEncoder) flush() error { return nil }

func (e *jsonEncoder) finish(info Info) error {
	rest, err := marshal(struct {
		Discarded []Segment `json:"discarded,omitempty"`
		Turns     []Turn    `json:"turns,omitempty"`
		Text      string    `json:"text"`
		Info
	}{e.discarded, *e.turns, e.text.String(), info})
	if err != nil {
		return err
	}
	// The fields of rest carry on the object that is open, so its own brace is dropped.
	fmt.Fprintf(e.out, "\n],%s\n", rest[1:])
	return nil
}

// marshal is json.Marshal, but leaves <, > and & readable.
func marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}
