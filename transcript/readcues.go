package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxCues is far more than 24 hours of subtitles have.
const maxCues = 200_000

const stampPattern = `(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,3}))?`

var (
	timingLine = regexp.MustCompile(`^` + stampPattern + `[ \t]*-->[ \t]*` + stampPattern + `(?:[ \t]+(.*))?$`)
	// nearTiming matches what was meant as a line of times, however it is damaged.
	nearTiming = regexp.MustCompile(`\d:\d.*-->|-->.*\d:\d|^-?\d+:\d+:\d+[.,:]\d+(\W.*\d:\d.*|\W*)$`)
	vttHeader  = regexp.MustCompile(`^\s*WEBVTT(\s|$)`)
	vttNote    = regexp.MustCompile(`^(NOTE(\s|$)|(STYLE|REGION)\s*$)`)
	// cueSettings are those of vtt, and the corners of srt.
	cueSettings = regexp.MustCompile(`^([A-Za-z]\w*:\S+\s*)*$`)
)

// SubtitleFormat returns SRT or VTT for a text that is meant as such, and else "".
func SubtitleFormat(text string) Format {
	const linesToTry = 20
	if vttHeader.MatchString(text) {
		return VTT
	}
	tried := 0
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "{") && tried == 0 || tried == linesToTry {
			break
		} else if line != "" {
			tried++
		}
		if strings.Contains(line, "-->") && nearTiming.MatchString(line) {
			return SRT
		}
	}
	return ""
}

// ReadSubtitles reads srt or vtt, as a segment for each cue, in order of their starts. A segment's text has the cue's
// line breaks, and no markup. Options.KeepCues writes them again as they were. It takes up to 200,000 cues.
func ReadSubtitles(r io.Reader) (*Transcript, error) {
	text, err := ReadText(r)
	switch {
	case err != nil:
		return nil, err
	case strings.Count(text, "-->") > maxCues || strings.Count(text, "\n") > 10*maxCues || countWords(text) > maxWords+4*maxCues:
		return nil, fmt.Errorf("larger than the limit for subtitles: %d cues, or %d words", maxCues, maxWords)
	}
	// Files that were joined have byte order marks within, and DOS ended a file with a character.
	p := cueParser{format: SRT, lines: strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\ufeff", ""), "\x1a\n"), "\n")}
	if vttHeader.MatchString(text) {
		p.format = VTT
	}
	if err := p.parse(); err != nil {
		return nil, fmt.Errorf("line %d: %w", p.at+1, err)
	}
	if len(p.cues) == 0 && p.format == SRT {
		return nil, errors.New("it holds no subtitles")
	}
	slices.SortStableFunc(p.cues, func(a, b Segment) int { return cmp.Compare(a.Start, b.Start) })
	result := new(Transcript)
	for _, segment := range p.cues {
		segment.given.settle(&segment)
		result.Add(segment)
	}
	return result, nil
}

type cueParser struct {
	format Format
	lines  []string
	at     int
	cues   []Segment
	// name and notes wait for the next cue, and inNote says that the last note goes on.
	name   string
	notes  []string
	inNote bool
}

// line returns the line so many after the current one, without the blanks around it.
func (p *cueParser) line(after int) string {
	if at := p.at + after; at >= 0 && at < len(p.lines) {
		return strings.TrimSpace(p.lines[at])
	}
	return ""
}

func (p *cueParser) parse() error {
	inHeader := p.format == VTT
	for ; p.at < len(p.lines); p.at++ {
		switch line := p.line(0); {
		case line == "":
			p.inNote, inHeader = false, inHeader && p.line(-1) == ""
		case nearTiming.MatchString(line):
			if err := p.addCue(line); err != nil {
				return err
			}
			p.inNote, inHeader = false, false
		case inHeader:
		case p.inNote:
			p.notes[len(p.notes)-1] += "\n" + p.lines[p.at]
		case p.isName(line):
			p.name = line
		case p.format == VTT && p.line(-1) == "" && vttNote.MatchString(line):
			p.notes, p.inNote = append(p.notes, line), true
		case len(p.cues) == 0, p.line(-1) == "" && isNumber(line) && p.cues[0].given.name != "":
			return fmt.Errorf("want a cue with times such as 00:01:02,500 --> 00:01:04,000, found %.40q", line)
		default:
			last := p.cues[len(p.cues)-1].given
			last.lines = append(last.lines, p.lines[p.at])
		}
	}
	if last := len(p.cues) - 1; last >= 0 {
		p.cues[last].given.after = p.notes
	}
	return nil
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// isName reports whether the current line is the number or the identifier of the cue that follows.
func (p *cueParser) isName(line string) bool {
	apart := p.line(-1) == ""
	if p.format == VTT {
		return apart && nearTiming.MatchString(p.line(1))
	}
	numbered := len(p.cues) == 0 || p.cues[0].given.name != ""
	return numbered && isNumber(line) && (nearTiming.MatchString(p.line(1)) || apart && p.line(1) == "" && nearTiming.MatchString(p.line(2)))
}

func (p *cueParser) addCue(line string) error {
	parts := timingLine.FindStringSubmatch(line)
	if parts == nil || !cueSettings.MatchString(parts[9]) {
		return fmt.Errorf("want times such as 00:01:02,500 --> 00:01:04,000, found %.60q", line)
	}
	start, end := parseStamp(parts[1:5]), parseStamp(parts[5:9])
	switch {
	case start < 0 || end < 0:
		return fmt.Errorf("%.60q has over 59 minutes or seconds", line)
	case end < start:
		return fmt.Errorf("the cue ends at %g s, before its start at %g s", end, start)
	}
	given := &givenCue{format: p.format, name: p.name, settings: parts[9], before: p.notes, start: start, end: end}
	p.cues, p.name, p.notes = append(p.cues, Segment{Start: start, End: end, given: given}), "", nil
	return checkTimes(end)
}

// parseStamp takes the parts of a stampPattern. It returns -1 for a time that no clock shows.
func parseStamp(parts []string) float64 {
	var values [4]int
	for i, digits := range []string{parts[0], parts[1], parts[2], (parts[3] + "000")[:3]} {
		values[i], _ = strconv.Atoi(digits) // The hours may be left out.
	}
	if values[1] > 59 && parts[0] != "" || values[2] > 59 {
		return -1
	}
	return roundTime(float64(values[0]*3600+values[1]*60+values[2]) + float64(values[3])/1000)
}
