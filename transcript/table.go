package transcript

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
)

// tableEncoder writes tsv and csv: a row for each segment, with times in milliseconds.
// The first segment decides whether there is a column for the speaker.
type tableEncoder struct {
	out     *bufio.Writer
	format  Format
	columns int // 0 until the header is written
}

func (e *tableEncoder) add(segment Segment) error {
	text := oneLine(segment.Text)
	if text == "" {
		return nil
	}
	if err := e.header(segment.Speaker != ""); err != nil {
		return err
	}
	start, end := milliseconds(segment.Start), milliseconds(segment.End)
	return e.row(strconv.FormatInt(start, 10), strconv.FormatInt(end, 10), inert(text), inert(oneLine(segment.Speaker)))
}

func (e *tableEncoder) header(speakers bool) error {
	if e.columns > 0 {
		return nil
	}
	e.columns = 3
	if speakers {
		e.columns++
	}
	return e.row("start", "end", "text", "speaker")
}

func (e *tableEncoder) row(fields ...string) error {
	if e.format == CSV {
		return csv.NewWriter(e.out).WriteAll([][]string{fields[:e.columns]})
	}
	_, err := fmt.Fprintln(e.out, strings.Join(fields[:e.columns], "\t"))
	return err
}

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
func inert(text string) string {
	if strings.ContainsRune("=+-@", firstRune(strings.TrimLeft(text, `" `))) {
		return "'" + text
	}
	return text
}

func (e *tableEncoder) flush() error { return nil }

func (e *tableEncoder) finish(Info) error { return e.header(false) }
