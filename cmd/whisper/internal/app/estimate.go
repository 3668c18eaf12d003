package app

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/whisper/whisper/transcript"
)

const (
	// typed is the probability of a word that the user wrote.
	typed = 1
	// pace is how many characters a second are taken to be spoken, until the model has timed them.
	pace = 15
	// shortestWord is in seconds.
	shortestWord = 0.02
)

// rewrite gives a line a new text, whose words take their times from base, or if that is nil, from the line's own.
func (l *line) rewrite(text string, base []transcript.Word) {
	was, tokens := l.Text, l.Tokens
	guessed := base == nil && l.Estimated
	if base == nil {
		base = l.Words
	} else {
		l.Estimated = false
	}
	l.Words, l.Text = base, ""
	for _, word := range base {
		l.Text += word.Text
	}
	if len(base) == 0 {
		l.Words = []transcript.Word{{Start: l.Start, End: l.Start}}
	}
	if l.SetText(text); l.isEmpty() {
		l.Words = nil
	}
	if n := len(l.Words); n > 1 && strings.TrimSpace(l.Words[n-1].Text) == "" { // a space at the end is no word
		l.Words = slices.Clone(l.Words)
		l.Words[n-2].Text += l.Words[n-1].Text
		l.Words = l.Words[:n-1]
	}
	if l.Tokens = nil; text == was {
		l.Tokens = tokens
	}
	l.Corrected = l.Corrected || text != was
	gained, mask := false, []byte(strings.Repeat(".", len(l.Words)))
	for i, word := range l.Words {
		switch {
		case word.Probability == typed && !slices.ContainsFunc(base, func(old transcript.Word) bool { return old.Start == word.Start && old.End == word.End }):
			gained = true
		case !guessed && !isInstant(word):
			mask[i] = firm
		}
	}
	if l.Estimated, l.Firm = (l.Estimated || gained) && !l.isEmpty(), ""; l.Estimated {
		l.Firm = string(mask)
	}
	if n := len(l.Words); n > 0 && !l.Fixed {
		l.Start, l.End = l.Words[0].Start, l.Words[n-1].End
	}
}

// room returns the stretch that the lines from first to last have between their neighbours.
func (d *document) room(first, last int) (from, to float64) {
	if l := &d.lines[first]; l.Fixed {
		return l.Start, l.End
	}
	to = cmp.Or(d.Duration, maxLength.Seconds())
	for i := first - 1; i >= 0 && from == 0; i-- {
		if l := &d.lines[i]; l.Fixed || !l.isEmpty() {
			from = l.End
		}
	}
	for i := last + 1; i < len(d.lines); i++ {
		if l := &d.lines[i]; l.Start < to && (l.Fixed || l.End > l.Start && !l.isEmpty()) {
			to = l.Start
		}
	}
	return min(from, to), to
}

// place makes a rewritten line and its words agree in their times, and estimates those of words that have none.
// It may overlap its neighbours as far as it did before, which had says, and another speaker's line as far as its words do.
func (d *document) place(index int, had transcript.Span) {
	l := &d.lines[index]
	from, to := d.room(index, index)
	switch words := l.Words; {
	case len(words) == 0 && !l.Fixed:
		l.Start = min(max(l.Start, from), to)
		l.End = l.Start
	case len(words) == 0:
	case l.Fixed:
		if words[0].End <= from || words[len(words)-1].Start >= to || l.Estimated && !strings.ContainsRune(l.Firm, firm) {
			share(words, from, to)
			l.Estimated, l.Firm = true, ""
		} else if l.Estimated {
			estimate(words, from, to)
		}
		words[0].Start, words[len(words)-1].End = max(words[0].Start, from), min(words[len(words)-1].End, to)
	default:
		// Times from before an undo, or from another window, may lie where a neighbour is now.
		const slack = 0.05
		earliest, latest := from, to
		if had.Start < had.End {
			earliest, latest = min(from, had.Start), max(to, had.End)
		}
		if start, end := words[0].Start, words[len(words)-1].End; (start < earliest-slack || end > latest+slack) && !d.talksOver(index, start+slack, end-slack) {
			share(words, min(max(start, earliest), latest), max(min(end, latest), earliest))
			l.Estimated, l.Firm = true, ""
		}
		if l.Estimated {
			estimate(words, from, to)
		}
		l.Start, l.End = words[0].Start, words[len(words)-1].End
	}
}

// talksOver reports whether a line at such times would overlap some lines, and only other speakers'.
func (d *document) talksOver(index int, start, end float64) (over bool) {
	for i := range d.lines {
		switch l := &d.lines[i]; {
		case i == index || l.End <= start || l.Start >= end || l.isEmpty():
		case l.Speaker == d.lines[index].Speaker:
			return false
		default:
			over = true
		}
	}
	return over
}

func isInstant(word transcript.Word) bool { return word.End-word.Start < shortestWord/2 }

// estimate gives the words that were typed before and after the others some of the room there. Those
// between two others get a little of their time. If that leaves a word without any, all share the line's.
func estimate(words []transcript.Word, from, to float64) {
	first, end := 0, len(words)
	for end > 0 && isInstant(words[end-1]) {
		end--
	}
	for first < end && isInstant(words[first]) {
		first++
	}
	if end == 0 {
		start := max(from, min(words[0].Start, to-speakingTime(words)))
		share(words, start, max(min(to, start+speakingTime(words)), start+shortestWord*float64(len(words))))
		return
	}
	start, stop := words[first].Start, words[end-1].End
	share(words[:first], max(min(from, start), start-speakingTime(words[:first])), start)
	share(words[end:], stop, min(max(to, stop), stop+speakingTime(words[end:])))
	for i := 0; i < len(words); i++ {
		past := i
		for past < len(words) && isInstant(words[past]) {
			past++
		}
		if past > i {
			squeeze(words, i, past)
			i = past
		}
	}
	if slices.ContainsFunc(words, func(word transcript.Word) bool { return word.End-word.Start < shortestWord/20 }) {
		share(words, words[0].Start, words[len(words)-1].End)
	}
}

// squeeze gives the words from first up to past as much as a third of the word on each side.
func squeeze(words []transcript.Word, first, past int) {
	from, to, wanted := words[first].Start, words[past-1].End, speakingTime(words[first:past])/2
	if first > 0 {
		before := &words[first-1]
		before.End -= min(wanted, (before.End-before.Start)/3)
		from = before.End
	}
	if past < len(words) {
		after := &words[past]
		after.Start += min(wanted, (after.End-after.Start)/3)
		to = after.Start
	}
	share(words[first:past], from, max(from, to))
}

func speakingTime(words []transcript.Word) (seconds float64) {
	for _, word := range words {
		seconds += float64(utf8.RuneCountInString(word.Text)) / pace
	}
	return seconds
}

// share lays words end to end over a stretch, by their lengths.
func share(words []transcript.Word, from, to float64) {
	scale := (to - from) / speakingTime(words)
	for i := range words {
		words[i].Start, words[i].End = from, min(to, from+scale*speakingTime(words[i:i+1]))
		from = words[i].End
	}
}
