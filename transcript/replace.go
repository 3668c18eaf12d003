package transcript

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Replacement is an exact correction. From matches whole words only, and case matters.
type Replacement struct {
	From, To string
}

// ReadReplacements reads a file of lines "wrong => right", or with a tab in place of the arrow.
// Nothing after the arrow deletes the words. Blank lines and lines that start with # are skipped.
func ReadReplacements(r io.Reader) ([]Replacement, error) {
	text, err := ReadText(r)
	if err != nil {
		return nil, err
	}
	var list []Replacement
	seen := map[string]string{}
	for index, line := range strings.Split(norm.NFC.String(text), "\n") {
		if trimmed := strings.TrimSpace(line); trimmed == "" || trimmed[0] == '#' {
			continue
		}
		fields := strings.Split(line, "=>")
		if len(fields) == 1 {
			fields = strings.FieldsFunc(strings.TrimSpace(line), func(r rune) bool { return r == '\t' })
		}
		if len(fields) != 2 || oneLine(fields[0]) == "" {
			return nil, fmt.Errorf("line %d: want \"wrong => right\", found %q", index+1, line)
		}
		from, to := oneLine(fields[0]), oneLine(fields[1])
		if earlier, ok := seen[from]; ok && earlier != to {
			return nil, fmt.Errorf("line %d: %q is already replaced by %q", index+1, from, earlier)
		}
		seen[from] = to
		list = append(list, Replacement{from, to})
	}
	return list, nil
}

// replacer corrects segments on their way to an encoder. It holds a segment back while
// its last words may be the start of a phrase that the next one ends.
type replacer struct {
	encoder
	rules map[rune][]Replacement // by first character, longest first
	held  *Segment
}

func newReplacer(list []Replacement, next encoder) *replacer {
	rules := map[rune][]Replacement{}
	longestFirst := func(a, b Replacement) int { return cmp.Compare(len(b.From), len(a.From)) }
	for _, rule := range slices.SortedStableFunc(slices.Values(list), longestFirst) {
		rules[firstRune(rule.From)] = append(rules[firstRune(rule.From)], rule)
	}
	return &replacer{encoder: next, rules: rules}
}

func (r *replacer) add(segment Segment) error {
	if segment.Discarded != "" {
		return r.encoder.add(segment)
	}
	if r.held != nil && r.held.Speaker == segment.Speaker && r.endPhrase(&segment) {
		return nil
	}
	if err := r.release(); err != nil {
		return err
	}
	r.held = &segment
	if r.mayContinue(segment.Text) {
		return nil
	}
	return r.release()
}

// endPhrase moves the words of next that end a phrase into the held segment, where it began.
// It reports whether that used next up.
func (r *replacer) endPhrase(next *Segment) bool {
	spill := 0
	r.matches(r.held.Text+next.Text, func(at int, rule Replacement) {
		if at < len(r.held.Text) {
			spill = at + len(rule.From) - len(r.held.Text)
		}
	})
	if spill <= 0 {
		return false
	}
	words, count := next.timedWords(), 0
	for ; count < len(words) && spill > 0; count++ {
		spill -= len(words[count].Text)
	}
	moved := *next
	if count < len(words) {
		moved, *next = next.cut(count)
	}
	r.held.Words = slices.Concat(r.held.Words, moved.Words)
	r.held.Text, r.held.End, r.held.Tokens = r.held.Text+moved.Text, moved.End, nil
	return count == len(words)
}

// mayContinue reports whether text ends with the start of a rule's phrase.
func (r *replacer) mayContinue(text string) bool {
	for at, first := range text {
		for _, rule := range r.rules[first] {
			if len(rule.From) > len(text)-at && strings.HasPrefix(rule.From, text[at:]) && isWordEdge(text, at) {
				return true
			}
		}
	}
	return false
}

// release corrects the held segment and passes it on.
func (r *replacer) release() error {
	if r.held == nil {
		return nil
	}
	segment := *r.held
	r.held = nil
	var text []byte
	done := 0
	r.matches(segment.Text, func(at int, rule Replacement) {
		text = append(text, segment.Text[done:at]+rule.To...)
		if rule.To == "" {
			text = bytes.TrimSuffix(text, []byte(" "))
		}
		done = at + len(rule.From)
	})
	segment.SetText(string(text) + segment.Text[done:])
	return r.encoder.add(segment)
}

// matches calls found for each match, from left to right and without overlap.
func (r *replacer) matches(text string, found func(at int, rule Replacement)) {
	done := 0
	for at, first := range text {
		for _, rule := range r.rules[first] {
			if at >= done && strings.HasPrefix(text[at:], rule.From) && isWordEdge(text, at) && isWordEdge(text, at+len(rule.From)) {
				found(at, rule)
				done = at + len(rule.From)
			}
		}
	}
}

// isWordEdge reports whether a word may start or end at the offset.
func isWordEdge(text string, at int) bool {
	inWord := func(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.N) && !isUnspaced(r) }
	return !inWord(lastRune(text[:at])) || !inWord(firstRune(text[at:]))
}

func (r *replacer) flush() error {
	if err := r.release(); err != nil {
		return err
	}
	return r.encoder.flush()
}

func (r *replacer) finish(info Info) error {
	if err := r.release(); err != nil {
		return err
	}
	return r.encoder.finish(info)
}
