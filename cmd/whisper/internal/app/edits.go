package app

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/transcript"
)

// An edit changes, adds or removes a line. What is nil stays as it is.
type edit struct {
	pen
	// Serial rises with each of a writer's changes. An edit may arrive twice, or after a later one.
	Serial int `json:"serial"`
	// Was is the stored text that the writer started from.
	Was  string  `json:"was"`
	Text *string `json:"text"`
	// Base is the words that the page opened with. The new words are timed against them,
	// so that a word which is deleted and typed again gets its time back.
	Base []transcript.Word `json:"base"`
	// After is the key of the line before, or -1. With it, a line that is not there is added.
	After   *int64 `json:"after"`
	Removed bool   `json:"removed"`
	// Start and End count for a line that is added, and with Fixed.
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
	Fixed   *bool   `json:"fixed"`
	Break   *bool   `json:"break"`
	Speaker *string `json:"speaker"`
}

// A pen is a writer, which is one opening of an item in one window, at one line.
type pen struct {
	Writer string `json:"writer"`
	Line   int64  `json:"index"`
}

// displaced is a line's text that was overwritten by a writer who had not seen it.
type displaced struct {
	Key   string  `json:"key"`
	Line  int64   `json:"index"`
	Start float64 `json:"start"`
	Text  string  `json:"text"`
}

func (e edit) check() error {
	for _, word := range append([]transcript.Word{{Text: "the line", Start: e.Start, End: e.End}}, e.Base...) {
		if min(word.Start, word.End) < 0 || max(word.Start, word.End) > 2*maxLength.Seconds() {
			return webcheck.Refuse(http.StatusBadRequest, "the times of %q are out of range", word.Text)
		}
	}
	if e.Speaker != nil && *e.Speaker != "" {
		if err := (&whisper.Diarization{Names: []string{*e.Speaker}}).Check(); err != nil {
			return webcheck.Refuse(http.StatusBadRequest, "%v", err)
		}
	}
	return nil
}

// apply carries an edit out, but for the times of the line's words. It returns the text that this displaces, if any.
func (d *document) apply(e edit) (lost []displaced, err error) {
	if err := e.check(); err != nil {
		return nil, err
	}
	at := d.indexOf(e.Line)
	switch {
	case at < 0 && (e.Removed || e.Text == nil):
		return nil, nil
	case at < 0 && e.After == nil:
		return nil, webcheck.Refuse(http.StatusBadRequest, "there is no line %d", e.Line)
	case at < 0:
		at = d.insert(e)
	}
	l := &d.lines[at]
	overwritten := []displaced{{rand.Text(), e.Line, l.Start, l.Text}}
	if e.Removed {
		if l.Text != e.Was && !l.isEmpty() {
			lost = overwritten
		}
		d.lines = slices.Delete(d.lines, at, at+1)
		return lost, nil
	}
	if e.Text != nil {
		text, merged := merge(e.Was, l.Text, *e.Text)
		if !merged {
			lost = overwritten
		}
		l.rewrite(text, e.Base)
	}
	if e.Fixed != nil {
		l.Fixed, l.Start, l.End = *e.Fixed && e.Start < e.End, e.Start, max(e.Start, e.End)
	}
	l.Break, l.Speaker = *cmp.Or(e.Break, &l.Break), *cmp.Or(e.Speaker, &l.Speaker)
	l.Words = slices.Clone(l.Words)
	for i := range l.Words {
		l.Words[i].Speaker = l.Speaker
	}
	return lost, nil
}

// insert adds an edit's line as the writer knew it, by its time if the line before is gone, and returns its index.
func (d *document) insert(e edit) int {
	at := d.indexOf(*e.After) + 1
	for lost := at == 0 && *e.After >= 0; lost && at < len(d.lines) && d.lines[at].Start <= e.Start; {
		at++
	}
	added := line{transcript.Segment{Start: e.Start, End: e.End, Text: e.Was}, marks{Key: e.Line}}
	if len(d.lines) > 0 {
		beside := d.lines[max(at-1, 0)]
		added.Seek, added.Language, added.Speaker = beside.Seek, beside.Language, beside.Speaker
	}
	d.lines = slices.Insert(d.lines, at, added)
	return at
}

// applyEdits changes an item's document, and returns the edits that were new and what they displaced.
func (it *item) applyEdits(edits []edit, d *document) (applied []edit, lost []displaced, err error) {
	rewritten, had := map[int64]bool{}, map[int64]transcript.Span{}
	for _, e := range edits {
		last, known := it.lastEdits[e.pen]
		if known && e.Writer != "" && e.Serial <= last.Serial {
			continue
		}
		applied = append(applied, e)
		at := d.indexOf(e.Line)
		if at >= 0 {
			had[e.Line] = cmp.Or(had[e.Line], transcript.Span{Start: d.lines[at].Start, End: d.lines[at].End})
		} else if e.After != nil { // it may be split off that line
			had[e.Line] = had[*e.After]
		}
		if at >= 0 && last.Text != nil && *last.Text == d.lines[at].Text {
			e.Was = *last.Text // though the writer may not have heard that it is stored
		}
		texts, err := d.apply(e)
		if err != nil {
			return nil, nil, err
		}
		lost, rewritten[e.Line] = append(lost, texts...), e.Text != nil
	}
	for i := range d.lines {
		if rewritten[d.lines[i].Key] {
			d.place(i, had[d.lines[i].Key])
		}
	}
	return applied, lost, nil
}
