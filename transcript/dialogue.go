package transcript

import (
	"html"
	"slices"
	"strings"
)

// byVoice parts a cue with several voices into a segment for each, which share its time. Any other segment stays whole.
func (s *Segment) byVoice() []Segment {
	g := s.given
	if g == nil || g.format != VTT || s.Speaker != "" || s.Text != g.text {
		return []Segment{*s}
	}
	raw := strings.Join(g.lines, "\n")
	var parts []Segment
	var whole strings.Builder
	done, speaker := 0, ""
	for _, at := range append(voiceTag.FindAllStringSubmatchIndex(raw, -1), []int{len(raw), len(raw), 0, 0}) {
		said := givenCue{format: VTT, lines: []string{raw[done:at[0]]}}
		if text := oneLine(said.render(false, func(text string) string { return text }, false)); text != "" {
			part := *s
			part.Text, part.Speaker, part.Words, part.given = " "+text, speaker, nil, nil
			parts = append(parts, part)
			whole.WriteString(part.Text)
		}
		done, speaker = at[1], oneLine(html.UnescapeString(raw[at[2]:at[3]]))
	}
	if len(parts) == 0 || len(parts) == 1 && parts[0].Speaker == "" {
		return []Segment{*s}
	}
	words := spread(pieces(whole.String()), Word{Start: s.Start, End: s.End})
	if len(s.Words) > 0 {
		words = retime(s.Words, whole.String(), strings.TrimSpace)
	}
	for i := range parts {
		part, count := &parts[i], 0
		for size := 0; count < len(words) && size < len(part.Text); count++ {
			size += len(words[count].Text)
		}
		if count == 0 {
			return []Segment{*s}
		}
		own := words[:count:count]
		part.Start, part.End, words = own[0].Start, own[count-1].End, words[count:]
		if len(s.Words) > 0 {
			part.Words = own
		}
	}
	return parts
}

// dialogueRows returns what each speaker says in a cue that was read, if dashes mark more than one.
func (s *Segment) dialogueRows() (rows []string) {
	if s.given == nil {
		return nil
	}
	for row := range strings.SplitSeq(strings.TrimSpace(s.Text), "\n") {
		if len(rows) == 0 || strings.ContainsRune("-‐–—", firstRune(row)) {
			rows = append(rows, row)
		} else {
			rows[len(rows)-1] += "\n" + row
		}
	}
	return rows
}

// addDialogue gives rows a cue of their own with a line for each or, if that breaks a limit, cues for each.
func (e *cueEncoder) addDialogue(segment Segment, rows []string) error {
	segment.given, segment.Kept = nil, Kept{Lines: true}
	parts := []Segment{segment}
	if p := &e.planner; strings.Count(segment.Text, "\n") >= p.LineCount || p.WordCount > 0 && countWords(segment.Text) > float64(p.WordCount) ||
		segment.End-segment.Start > p.MaxDuration || slices.ContainsFunc(rows, func(row string) bool { return cells(row) > p.lineLimit(row, e.japanese) }) {
		parts = nil
		for _, row := range spread(rows, Word{Start: segment.Start, End: segment.End}) {
			part := segment
			part.Start, part.End, part.Text, part.Words = row.Start, row.End, " "+oneLine(row.Text), nil
			parts = append(parts, part)
		}
	}
	k := &keeper{cueEncoder: e}
	for _, part := range parts {
		k.close(e.startOf(part.Start))
		if err := k.add(part); err != nil {
			return err
		}
	}
	k.close(max(e.lastStart, milliseconds(segment.End)))
	return nil
}
