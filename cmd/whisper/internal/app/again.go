package app

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/transcript"
)

// While a stretch is transcribed again, these hold the text that it goes into, and what the model made of it.
const (
	earlierName = "earlier.json"
	stretchName = "stretch.json"
)

// A retake says how an item's recording is transcribed again. The text goes into a new item, so the earlier one stays.
type retake struct {
	Settings settings `json:"settings"`
	// To is 0 for the whole recording.
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

func (t *retake) isStretch() bool { return t != nil && t.To > 0 }

func (a *App) postRetake(w http.ResponseWriter, r *http.Request, it *item) error {
	var wanted retake
	if err := decode(r, &wanted); err != nil {
		return err
	}
	if err := a.checkSettings(wanted.Settings); err != nil {
		return err
	}
	d, err := a.finishedText(it, nil)
	if err != nil {
		return err
	}
	if wanted.From < 0 || wanted.From >= cmp.Or(wanted.To, 1e-9) || wanted.From > 0 && wanted.From >= cmp.Or(d.Duration, maxLength.Seconds()) {
		return webcheck.Refuse(http.StatusBadRequest, "the stretch must start within the recording, and end after its start")
	}
	next, err := a.createVersion(it, queued, func(next *item) error {
		if next.Retake = &wanted; !wanted.isStretch() {
			return nil
		}
		wanted.From, wanted.To = d.widen(wanted.From, min(wanted.To, maxLength.Seconds()))
		wanted.Settings.Speakers = false // the stretch's voices could not be matched to the others
		return d.write(next.path(earlierName))
	})
	if err != nil {
		return err
	}
	return reply(w, map[string]string{"id": next.ID})
}

var versionNumber = regexp.MustCompile(` \(\d+\)$`)

// createVersion lists a new item with the same recording as another, and its name with a number.
func (a *App) createVersion(it *item, first state, fill func(*item) error) (*item, error) {
	a.mutex.Lock()
	bare := withoutExtension(it.Name)
	stem, name := []rune(versionNumber.ReplaceAllString(bare, "")), it.Name
	for n := 2; slices.ContainsFunc(a.items, func(other *item) bool { return other.Name == name }); n++ {
		name = fmt.Sprintf("%s (%d)%s", string(stem[:min(len(stem), maxName-20)]), n, strings.TrimPrefix(it.Name, bare))
	}
	a.mutex.Unlock()
	return a.create(name, first, func(next *item) error {
		if err := linkOrCopy(it.path(mediaName), next.path(mediaName)); err != nil {
			return err
		}
		return fill(next)
	})
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer closeRead(source)
	return writeAtomically(to, func(file *os.File) error {
		_, err := io.Copy(file, source)
		return err
	})
}

// liesIn reports whether a segment has more than its very edge within a stretch.
func liesIn(s *transcript.Segment, from, to float64) bool {
	const edge = 0.01
	return s.End > from+edge && s.Start < to-edge
}

// widen makes a stretch hold whole lines, and a little of the pauses around them.
func (d *document) widen(from, to float64) (float64, float64) {
	const margin = 0.3
	for i := range d.lines {
		if l := &d.lines[i]; liesIn(&l.Segment, from, to) {
			from, to = min(from, l.Start), max(to, l.End)
		}
	}
	start, end := max(0, from-margin), to+margin
	for i := range d.lines {
		switch l := &d.lines[i]; {
		case liesIn(&l.Segment, from, to):
		case l.Start <= from:
			start = max(start, min(l.End, from))
		default:
			end = min(end, max(l.Start, to))
		}
	}
	return start, end
}

// insertStretch makes an item's transcript of the earlier text and the stretch that was transcribed again.
func (it *item) insertStretch(from, to float64) (*document, error) {
	d, earlierErr := readDocument(it.path(earlierName))
	heard, heardErr := readDocument(it.path(stretchName))
	if err := errors.Join(earlierErr, heardErr); err != nil {
		return nil, err
	}
	turns, discarded := d.attribute()
	var added []line
	for _, l := range heard.lines {
		for i, word := range l.Words {
			l.Words[i].Speaker = d.speakerAt((word.Start + word.End) / 2)
		}
		for _, part := range l.BySpeaker(nil) {
			added = append(added, line{Segment: part})
		}
	}
	d.lines = slices.DeleteFunc(d.lines, func(l line) bool { return liesIn(&l.Segment, from, to) })
	if len(d.lines) == 0 || d.Model == "" {
		d.Model = heard.Model
	} else if heard.Model != "" && !slices.Contains(strings.Split(d.Model, " + "), heard.Model) {
		d.Model += " + " + heard.Model
	}
	at := slices.IndexFunc(d.lines, func(l line) bool { return l.Start > from })
	if at < 0 {
		at = len(d.lines)
	}
	d.lines = slices.Insert(d.lines, at, added...)
	for i := range d.lines {
		d.lines[i].Key = int64(i)
	}
	d.begin(turns)
	d.discarded = append(slices.DeleteFunc(discarded, func(s transcript.Segment) bool { return liesIn(&s, from, to) }), heard.discarded...)
	slices.SortStableFunc(d.discarded, byStart)
	if err := d.write(it.path(transcriptName)); err != nil {
		return nil, err
	}
	return d, errors.Join(os.Remove(it.path(earlierName)), os.Remove(it.path(stretchName)))
}

func byStart(x, y transcript.Segment) int { return cmp.Compare(x.Start, y.Start) }

// speakerAt returns the speaker of the line that is nearest to a time.
func (d *document) speakerAt(seconds float64) (speaker string) {
	least := maxLength.Seconds()
	for i := range d.lines {
		if l := &d.lines[i]; max(l.Start-seconds, seconds-l.End) < least {
			least, speaker = max(l.Start-seconds, seconds-l.End), l.Speaker
		}
	}
	return speaker
}
