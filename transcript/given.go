package transcript

import (
	"fmt"
	"html"
	"regexp"
	"strings"
)

// givenCue is a cue as a file had it.
type givenCue struct {
	format         Format
	name, settings string
	lines          []string
	start, end     float64
	// before and after are the blocks of vtt that are no cues: notes, styles and regions.
	before, after []string
	// text is what its segment was given.
	text string
}

var (
	// cueMarkup matches the tags that each format has. In srt, any other "<" is text.
	cueMarkup = map[Format]*regexp.Regexp{
		SRT: regexp.MustCompile(`(?i)</?[ibus]>|</?font\b[^<>\n]*>|<br */?>|\{\\[^{}\n]*\}`),
		VTT: regexp.MustCompile(`<rt>[^<]*</rt>|</?(?:[ibucv]|lang|ruby|rt|font)(?:[. \t][^<>\n]*)?>|<br */?>|<` + stampPattern + `>`),
	}
	// sharedTag matches those that both have.
	sharedTag = regexp.MustCompile(`(?i)^</?[ibu]>$`)
	voiceTag  = regexp.MustCompile(`<v(?:\.[^ \t>]*)?[ \t]+([^<>\n]+)>`)
	stampTag  = regexp.MustCompile(`<` + stampPattern + `>`)
	entity    = regexp.MustCompile(`&#?\w+;`)
)

// settle gives the cue's segment its text and its speaker. Several voices in one cue are named in the text.
func (g *givenCue) settle(s *Segment) {
	if voices := voiceTag.FindAllStringSubmatch(strings.Join(g.lines, "\n"), 2); len(voices) == 1 && g.format == VTT {
		s.Speaker = oneLine(html.UnescapeString(voices[0][1]))
	}
	var rows []string
	for row := range strings.SplitSeq(g.render(s.Speaker == "", func(text string) string { return text }, false), "\n") {
		if row = oneLine(row); row != "" {
			rows = append(rows, row)
		}
	}
	if s.Text = strings.Join(rows, "\n"); s.Text != "" && !isUnspaced(firstRune(s.Text)) {
		s.Text = " " + s.Text
	}
	g.text = s.Text
}

// render returns the lines with their text as escape gives it, and of their markup at most the voices' names and the shared tags.
func (g *givenCue) render(voices bool, escape func(string) string, styled bool) string {
	var out strings.Builder
	raw, done := strings.Join(g.lines, "\n"), 0
	write := func(text string) {
		if g.format == VTT {
			text = entity.ReplaceAllStringFunc(text, html.UnescapeString)
		} else {
			text = strings.ReplaceAll(text, wordJoiner, "")
		}
		out.WriteString(escape(text))
	}
	for _, at := range cueMarkup[g.format].FindAllStringIndex(raw, -1) {
		write(raw[done:at[0]])
		switch tag := raw[at[0]:at[1]]; {
		case styled && sharedTag.MatchString(tag):
			out.WriteString(strings.ToLower(tag))
		case strings.HasPrefix(strings.ToLower(tag), "<br"):
			out.WriteByte('\n')
		case voices && voiceTag.MatchString(tag):
			write(voiceTag.FindStringSubmatch(tag)[1] + ": ")
		}
		done = at[1]
	}
	write(raw[done:])
	return out.String()
}

// givenEncoder writes each segment that was read as a cue as that cue again, and leaves the others to a keeper.
type givenEncoder struct {
	*keeper
	// tags is nil for ass.
	tags *tagPrinter
}

func (e givenEncoder) add(s Segment) error {
	g := s.given
	if g == nil || s.Discarded != "" {
		return e.keeper.add(s)
	}
	start, end := milliseconds(s.Start), milliseconds(s.End)
	e.close(start)
	if e.tags == nil || e.options.Highlight || s.Text != g.text {
		e.addRows(s)
		return nil
	}
	p, settings, name := e.tags, "", ""
	text := g.render(true, p.escape, true)
	if g.format == p.format {
		text, settings, name = strings.Join(g.lines, "\n"), g.settings, g.name
		if g.format == VTT && g.end > g.start && (s.Start != g.start || s.End != g.end) {
			text = stampTag.ReplaceAllStringFunc(text, func(tag string) string {
				share := (parseStamp(stampTag.FindStringSubmatch(tag)[1:]) - g.start) / (g.end - g.start)
				return "<" + p.stamp(start+milliseconds(min(max(share, 0), 1)*(s.End-s.Start))) + ">"
			})
		}
	}
	p.notes(g.before)
	p.cue(name, start, end, settings, text)
	p.notes(g.after)
	return nil
}

// addRows prints a segment as one cue with its own line breaks, and without markup.
func (e givenEncoder) addRows(s Segment) {
	c := cue{start: milliseconds(s.Start), end: milliseconds(s.End)}
	words := s.timedWords()
	if s.Speaker != "" {
		words = append([]Word{{Text: s.Speaker + ":", Start: s.Start, End: s.Start}}, words...)
	}
	e.rightToLeft = s.runsRightToLeft(e.rightToLeft)
	for _, word := range words {
		for _, piece := range word.Pieces() {
			if oneLine(piece.Text) == "" {
				continue
			}
			if len(c.lines) == 0 || strings.Contains(piece.Text, "\n") {
				c.lines = append(c.lines, nil)
			}
			u := unit{spaced: isBlank(firstRune(piece.Text)), start: milliseconds(piece.Start), end: milliseconds(piece.End), rightToLeft: e.rightToLeft}
			u.append(oneLine(piece.Text))
			c.lines[len(c.lines)-1] = append(c.lines[len(c.lines)-1], u)
		}
	}
	if len(c.lines) > 0 {
		e.print(&c)
	}
}

func (p *tagPrinter) notes(blocks []string) {
	for _, block := range blocks {
		if p.format == VTT {
			fmt.Fprintf(p.out, "%s\n\n", block)
		}
	}
}
