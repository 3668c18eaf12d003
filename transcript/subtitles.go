package transcript

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"
)

// wordJoiner is invisible. Put inside markup in a format that has no escapes, it makes it text.
const wordJoiner = "\u2060"

// tagPrinter prints cues as srt or vtt, which mark text up with tags like HTML's.
type tagPrinter struct {
	out       *bufio.Writer
	format    Format
	highlight bool
	count     int
}

func newTagPrinter(out *bufio.Writer, format Format, options Options) *tagPrinter {
	if format == VTT {
		fmt.Fprint(out, "WEBVTT\n\n")
	}
	return &tagPrinter{out: out, format: format, highlight: options.Highlight}
}

// print writes a cue or, when highlighting, a copy of it for each word.
func (p *tagPrinter) print(c *cue) {
	if !p.highlight || c.end <= c.start {
		p.block(c, c.start, c.end, -1)
		return
	}
	turns := c.turns()
	for lit := range len(turns) - 1 {
		if turns[lit] < turns[lit+1] {
			p.block(c, turns[lit], turns[lit+1], lit)
		}
	}
}

// block writes a cue's text for a span of time, with the unit at index lit underlined.
func (p *tagPrinter) block(c *cue, start, end int64, lit int) {
	text := c.render("\n", func(index int, text string) string {
		if index == lit {
			return "<u>" + p.escape(text) + "</u>"
		}
		return p.escape(text)
	})
	p.cue("", start, end, "", text)
}

// cue writes text that has its markup. srt has a number in place of the name.
func (p *tagPrinter) cue(name string, start, end int64, settings, text string) {
	if p.count++; p.format == SRT {
		fmt.Fprintln(p.out, p.count)
	} else if name != "" {
		fmt.Fprintln(p.out, name)
	}
	fmt.Fprintln(p.out, strings.TrimSpace(p.stamp(start)+" --> "+p.stamp(end)+" "+settings))
	for row := range strings.SplitSeq(text, "\n") {
		if row != "" { // it would end the cue
			fmt.Fprintln(p.out, row)
		}
	}
	fmt.Fprintln(p.out)
}

var (
	vttEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// srtMarkup finds what players of srt act on: tags, entities, arrows, and the codes of ass.
	srtMarkup = regexp.MustCompile(`[<{\\]|&[#\w]+;|->`)
)

func (p *tagPrinter) escape(text string) string {
	switch {
	case !strings.ContainsAny(text, `<>&{\`):
		return text
	case p.format == VTT:
		return vttEscaper.Replace(text)
	default:
		return srtMarkup.ReplaceAllStringFunc(text, func(markup string) string { return markup[:1] + wordJoiner + markup[1:] })
	}
}

func (p *tagPrinter) stamp(time int64) string {
	hours, minutes, seconds, thousandths := clock(time)
	switch {
	case p.format == SRT:
		return fmt.Sprintf("%02d:%02d:%02d,%03d", hours, minutes, seconds, thousandths)
	case hours > 0:
		return fmt.Sprintf("%02d:%02d:%02d.%03d", hours, minutes, seconds, thousandths)
	default:
		return fmt.Sprintf("%02d:%02d.%03d", minutes, seconds, thousandths)
	}
}

// assHeader takes the sizes of the picture and the font, the colour of words once they are spoken, and the
// bottom margin. WrapStyle 2 keeps the player from breaking lines again.
const assHeader = `[Script Info]
ScriptType: v4.00+
PlayResX: %d
PlayResY: %d
WrapStyle: 2
ScaledBorderAndShadow: yes

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, SecondaryColour, OutlineColour, BackColour, Bold, Italic, Underline, StrikeOut, ScaleX, ScaleY, Spacing, Angle, BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR, MarginV, Encoding
Style: Default,Arial,%d,%s,&H00FFFFFF,&H00000000,&H80000000,0,0,0,0,100,100,0,0,1,3,1,2,40,40,%d,-1

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
`

// assPrinter prints cues as Advanced SubStation Alpha, with a karaoke time for each word.
type assPrinter struct {
	out *bufio.Writer
}

func newASSPrinter(out *bufio.Writer, options Options) assPrinter {
	spoken := "&H00FFFFFF"
	if options.Highlight {
		spoken = "&H0000D7FF" // gold, as blue, green and red
	}
	if options.Layout.Portrait {
		fmt.Fprintf(out, assHeader, 1080, 1920, 80, spoken, 420)
	} else {
		fmt.Fprintf(out, assHeader, 1920, 1080, 64, spoken, 60)
	}
	return assPrinter{out}
}

var assEscaper = strings.NewReplacer(`\`, `\`+wordJoiner, "{", `\{`, "}", `\}`)

func (p assPrinter) print(c *cue) {
	// The format counts in hundredths of a second.
	turns := c.turns()
	text := c.render(`\N`, func(index int, text string) string {
		return fmt.Sprintf(`{\k%d}%s`, max(0, turns[index+1]/10-turns[index]/10), assEscaper.Replace(text))
	})
	fmt.Fprintf(p.out, "Dialogue: 0,%s,%s,Default,,0,0,0,,%s\n", assStamp(c.start), assStamp(c.end), text)
}

func assStamp(time int64) string {
	hours, minutes, seconds, thousandths := clock(time)
	return fmt.Sprintf("%d:%02d:%02d.%02d", hours, minutes, seconds, thousandths/10)
}
