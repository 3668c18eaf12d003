package transcript

import (
	"bufio"
	"fmt"
	"math"
	"strings"
)

// lineEncoder writes one line or cue for each segment.
type lineEncoder struct {
	out    *bufio.Writer
	format Format
	count  int
}

func newLineEncoder(out *bufio.Writer, format Format) *lineEncoder {
	fmt.Fprint(out, map[Format]string{VTT: "WEBVTT\n\n", TSV: "start\tend\ttext\n"}[format])
	return &lineEncoder{out: out, format: format}
}

func (e *lineEncoder) add(segment Segment) error {
	text := strings.Join(strings.Fields(strings.ToValidUTF8(segment.Text, "\uFFFD")), " ")
	if text == "" {
		return nil
	}
	e.count++
	start, end := int64(math.Round(segment.Start*1000)), int64(math.Round(segment.End*1000))
	switch e.format {
	case SRT:
		fmt.Fprintf(e.out, "%d\n%s --> %s\n%s\n\n", e.count, clock(start, ","), clock(end, ","), strings.ReplaceAll(text, "-->", "->"))
	case VTT:
		text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
		fmt.Fprintf(e.out, "%s --> %s\n%s\n\n", clock(start, "."), clock(end, "."), text)
	case TSV:
		fmt.Fprintf(e.out, "%d\t%d\t%s\n", start, end, text)
	default:
		fmt.Fprintln(e.out, text)
	}
	return nil
}

func (e *lineEncoder) finish(Info) error { return nil }

func clock(ms int64, point string) string {
	return fmt.Sprintf("%02d:%02d:%02d%s%03d", ms/3600000, ms/60000%60, ms/1000%60, point, ms%1000)
}
