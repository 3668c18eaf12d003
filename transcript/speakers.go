package transcript

import (
	"cmp"
	"slices"
)

// Turn is a stretch in which one person speaks. Those of different speakers may overlap.
type Turn struct {
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
	Speaker string  `json:"speaker"`
}

// SetSpeaker gives the segment another speaker, and its words too if they have one.
func (s *Segment) SetSpeaker(name string) {
	s.Speaker = name
	if slices.ContainsFunc(s.Words, func(word Word) bool { return word.Speaker != "" }) {
		s.Words = slices.Clone(s.Words)
		for i := range s.Words {
			s.Words[i].Speaker = name
		}
	}
}

// followSpeaker brings the words in line with a segment whose speaker was changed without them.
// Words that differ among themselves are left as they are.
func (s *Segment) followSpeaker() {
	if s.Speaker != "" && len(s.Words) > 0 && s.Words[0].Speaker != s.Speaker && nextSpeaker(s.Words) < 0 {
		s.SetSpeaker(s.Speaker)
	}
}

// nextSpeaker returns the index of the first word that another speaker says than the first, or -1.
func nextSpeaker(words []Word) int {
	return slices.IndexFunc(words, func(word Word) bool { return word.Speaker != words[0].Speaker })
}

// BySpeaker cuts a segment wherever the speaker of its words changes, and gives each part that speaker.
// Parts that were cut get their Tokens from tokenize, or have none if that is nil.
func (s *Segment) BySpeaker(tokenize func(text string) []int) []Segment {
	if len(s.Words) == 0 {
		return []Segment{*s}
	}
	var parts []Segment
	rest := *s
	rest.Words = s.timedWords()
	for index := nextSpeaker(rest.Words); index > 0; index = nextSpeaker(rest.Words) {
		var head Segment
		head, rest = rest.cut(index)
		parts = append(parts, head)
	}
	parts = append(parts, rest)
	for i := range parts {
		part := &parts[i]
		if len(part.Words) > 0 {
			part.Speaker = cmp.Or(part.Words[0].Speaker, part.Speaker)
		}
		if len(parts) > 1 && tokenize != nil {
			part.Tokens = tokenize(part.Text)
		}
	}
	return parts
}

// turnPause is the pause, in seconds, that ends a turn which is made from segments.
const turnPause = 0.5

// turnsOf returns the turns that segments in order of time show.
func turnsOf(segments []Segment) (turns []Turn) {
	latest := map[string]int{}
	for _, segment := range segments {
		if segment.Discarded != "" || oneLine(segment.Speaker) == "" || segment.End <= segment.Start {
			continue
		}
		if i, ok := latest[segment.Speaker]; ok && segment.Start >= turns[i].Start && segment.Start-turns[i].End < turnPause {
			turns[i].End = max(turns[i].End, segment.End)
			continue
		}
		latest[segment.Speaker] = len(turns)
		turns = append(turns, Turn{segment.Start, segment.End, segment.Speaker})
	}
	return turns
}

func sortTurns(turns []Turn) {
	slices.SortStableFunc(turns, func(a, b Turn) int { return cmp.Compare(a.Start, b.Start) })
}
