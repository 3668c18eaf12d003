package app

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/whisper/whisper/transcript"
)

// The model hears 30 s at a time. A part of the text is shorter, so that its estimate may be off, and has
// fewer bytes than the decoder has room for tokens.
const (
	windowSeconds = 30
	partSeconds   = 20
	partBytes     = 400
	maxMargin     = 10 // seconds
)

// postTiming has the model time the lines whose times are estimates. It answers once it has.
func (a *App) postTiming(_ http.ResponseWriter, r *http.Request, it *item) error {
	it.timing.Lock()
	defer it.timing.Unlock()
	for {
		d, err := a.finishedText(it, nil)
		if err != nil {
			return err
		}
		first, last := d.nextEstimated()
		if first < 0 {
			return nil
		}
		timed, err := a.timeLines(r.Context(), it, d, first, last)
		if err != nil {
			return err
		}
		if stored, err := a.storeTimes(it, d.lines[first:last+1], timed); err != nil || !stored {
			return err // after an edit, the page asks again
		}
	}
}

// nextEstimated returns the first run of lines to time, or -1. One that is short of room takes in its neighbours.
func (d *document) nextEstimated() (first, last int) {
	first = slices.IndexFunc(d.lines, func(l line) bool { return l.Estimated })
	if last = first; first < 0 || d.lines[first].Fixed {
		return first, last
	}
	free := func(i int) bool { return i >= 0 && i < len(d.lines) && !d.lines[i].Fixed }
	needed := speakingTime(d.lines[first].Words)
	for free(last+1) && (d.lines[last+1].Estimated || d.lines[last+1].isEmpty()) {
		last++
		needed += speakingTime(d.lines[last].Words)
	}
	if from, to := d.room(first, last); to-from < needed/2 {
		if free(first - 1) {
			first--
		}
		if free(last + 1) {
			last++
		}
	}
	return first, last
}

// timeLines returns the lines from first to last with the times that the model gives their words.
func (a *App) timeLines(ctx context.Context, it *item, d *document, first, last int) ([]line, error) {
	timed := slices.Clone(d.lines[first : last+1])
	var before []transcript.Word
	var held []bool
	for _, l := range timed {
		for i, word := range l.Words {
			before, held = append(before, word), append(held, !l.Estimated || i < len(l.Firm) && l.Firm[i] == firm)
		}
	}
	words := slices.Clone(before)
	from, to := d.room(first, last)
	if len(words) > 0 { // lines of two speakers may overlap
		from, to = min(from, words[0].Start), max(to, words[len(words)-1].End)
	}
	language := cmp.Or(timed[0].Language, d.Language, "en")
	if err := a.borrowModel(ctx, func(loaded *loadedModel) error {
		return timeWords(words, from, to, func(text string, from, to float64) ([]transcript.Word, error) {
			samples, err := a.readSound(ctx, it, from, to)
			if err != nil || samples == nil {
				return nil, err
			}
			return loaded.model.TimeWords(ctx, samples, text, language)
		})
	}); err != nil {
		return nil, err
	}
	words = hold(before, words, held)
	for i := range timed {
		l := &timed[i]
		n := len(l.Words)
		if l.Words, words, l.Estimated, l.Firm = words[:n:n], words[n:], false, ""; n > 0 && !l.Fixed {
			l.Start, l.End = l.Words[0].Start, l.Words[n-1].End
		}
	}
	return timed, nil
}

// timeWords sets the times of words that lie within a stretch, part by part. hear gives nil where there is no sound.
func timeWords(words []transcript.Word, from, to float64, hear func(text string, from, to float64) ([]transcript.Word, error)) error {
	for len(words) > 0 {
		n, text := 1, words[0].Text
		for ; n < len(words) && len(text)+len(words[n].Text) <= partBytes && words[n].End-words[0].Start <= partSeconds; n++ {
			text += words[n].Text
		}
		margin := max(0, min(maxMargin, (windowSeconds-(words[n-1].End-words[0].Start))/2))
		start := max(from, words[0].Start-margin)
		if len(text) <= partBytes { // else it is one endless word
			heard, err := hear(text, start, min(to, start+windowSeconds))
			if err != nil {
				return err
			}
			takeTimes(words[:n], heard, start)
		}
		from, words = words[n-1].End, words[n:]
	}
	return nil
}

// takeTimes gives words the times of the same text as the model parted it, which differs in scripts without spaces.
func takeTimes(words, heard []transcript.Word, offset float64) {
	letters := func(text string) int { return len([]rune(strings.Join(strings.FieldsFunc(text, unicode.IsSpace), ""))) }
	var spans []transcript.Span // of each letter
	for _, word := range heard {
		count := letters(word.Text)
		step := (word.End - word.Start) / float64(count)
		for i := range count {
			start := offset + word.Start + step*float64(i)
			spans = append(spans, transcript.Span{Start: start, End: start + step})
		}
	}
	for i := range words {
		if count := min(letters(words[i].Text), len(spans)); count > 0 {
			words[i].Start, words[i].End, spans = spans[0].Start, spans[count-1].End, spans[count:]
		}
	}
}

var errOvertaken = errors.New("the lines were edited meanwhile")

// storeTimes puts lines in place of those that they were made from, unless any of these has changed.
func (a *App) storeTimes(it *item, before, timed []line) (stored bool, err error) {
	it.editing.Lock()
	defer it.editing.Unlock()
	var keys []int64
	d, err := a.finishedText(it, func(d *document) error {
		at := d.indexOf(before[0].Key)
		if at < 0 || !slices.EqualFunc(d.lines[at:min(at+len(before), len(d.lines))], before, func(x, y line) bool {
			return x.marks == y.marks && x.Text == y.Text && x.Start == y.Start && x.End == y.End && slices.Equal(x.Words, y.Words)
		}) {
			return errOvertaken
		}
		for i, l := range timed {
			d.lines[at+i], keys = l, append(keys, l.Key)
		}
		return nil
	})
	if errors.Is(err, errOvertaken) {
		return false, nil
	}
	if err == nil {
		a.announce(it, d, keys)
	}
	return err == nil, err
}
