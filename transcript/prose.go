package transcript

import (
	"bufio"
	"fmt"
	"math"
	"regexp"
	"strings"
)

// paragraphBreaks are the reasons to start a paragraph: the longer the one before
// has grown, in display cells, the shorter the pause that ends it.
var paragraphBreaks = []struct {
	length      int
	pause       float64
	midSentence bool
}{
	{0, 5, true},
	{0, 2, false},
	{300, 1, false},
	{500, 0.4, false},
	{700, 0, false},
	{1200, 0, true},
}

// proseEncoder writes txt and md: paragraphs of one line each, or a line for each segment.
type proseEncoder struct {
	out      *bufio.Writer
	options  Options
	markdown bool
	previous Segment
	marked   bool // the previous segment is in brackets
	length   int  // of the paragraph that is open; 0 if none is
	started  bool // some paragraph has been written
}

func (e *proseEncoder) add(segment Segment) error {
	text := oneLine(segment.Text)
	shown, marked := e.show(segment, text)
	if shown == "" {
		return nil
	}
	if e.endsParagraph(segment) {
		e.endLine()
	}
	if e.length == 0 {
		e.startParagraph(segment)
	} else if marked || e.marked || needsSpace(e.previous.Text, segment.Text) {
		fmt.Fprint(e.out, " ")
	}
	fmt.Fprint(e.out, shown)
	e.length += max(1, cells(text))
	e.previous, e.previous.Text, e.marked = segment, text, marked
	if e.options.BySegment {
		e.endLine()
	}
	return nil
}

// show returns what is written for a segment's text, and whether that is in the brackets of a mark.
func (e *proseEncoder) show(segment Segment, text string) (shown string, marked bool) {
	switch {
	case e.markdown && segment.leftOut():
		return leftOutMark(segment), true
	case e.markdown && segment.Doubtful != "" && text != "":
		return "[doubtful: " + e.escape(text) + "]", true
	}
	return e.escape(text), false
}

func leftOutMark(segment Segment) string {
	return fmt.Sprintf("[a voice without words, %s to %s]", proseStamp(segment.Start), proseStamp(math.Ceil(segment.End)))
}

func proseStamp(time float64) string {
	hours, minutes, seconds, _ := clock(milliseconds(time))
	return fmt.Sprintf("%02d:%02d:%02d", hours, minutes, seconds)
}

func (e *proseEncoder) endsParagraph(next Segment) bool {
	pause := max(0, next.Start-e.previous.End)
	if needsSpace(e.previous.Text, next.Text) {
		next.Text = " " + next.Text
	}
	ended := EndsSentence(e.previous.Text, next.Text, e.previous.Language)
	for _, rule := range paragraphBreaks {
		if e.length >= rule.length && pause >= rule.pause && (rule.midSentence || ended) {
			return true
		}
	}
	return next.Speaker != e.previous.Speaker
}

func (e *proseEncoder) startParagraph(segment Segment) {
	if e.started && (e.markdown || !e.options.BySegment) {
		fmt.Fprintln(e.out)
	}
	e.started = true
	if e.options.Times {
		fmt.Fprintf(e.out, "[%s] ", proseStamp(segment.Start))
	}
	switch speaker := oneLine(segment.Speaker); {
	case speaker == "":
	case e.markdown:
		fmt.Fprintf(e.out, "**%s:** ", e.escape(speaker))
	default:
		fmt.Fprintf(e.out, "%s: ", speaker)
	}
}

var (
	markdownInline = regexp.MustCompile("[\\\\`*_\\[\\]<>&~|$]")
	markdownBlock  = regexp.MustCompile(`^[-+#=]|^\d+[.)]( |$)`)
)

func (e *proseEncoder) escape(text string) string {
	if !e.markdown {
		return text
	}
	text = markdownInline.ReplaceAllString(text, `\$0`)
	if markdownBlock.MatchString(text) {
		mark := strings.IndexAny(text, "-+#=.)")
		text = text[:mark] + `\` + text[mark:]
	}
	return text
}

func (e *proseEncoder) endLine() {
	if e.length > 0 {
		fmt.Fprintln(e.out)
	}
	e.length = 0
}

func (e *proseEncoder) flush() error { return nil }

func (e *proseEncoder) finish(Info) error {
	e.endLine()
	return nil
}
