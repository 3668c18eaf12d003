package app

import (
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/whisper/whisper/transcript"
)

// texts reads and writes the documents of items that are done. A document that it has
// handed out is never changed: an edit makes a new one.
type texts struct {
	mutex sync.Mutex
	// open is the document of the item that was last used, since edits come in bursts.
	open     *document
	openItem *item
	// plain holds the *item keys and searchable values that a search has read.
	plain sync.Map
}

func (it *item) readDocument() (*document, error) { return readDocument(it.path(transcriptName)) }

// get returns an item's document, after storing what alter, if set, makes of a copy. Only its lines are alter's to change in place.
func (t *texts) get(it *item, alter func(*document) error) (*document, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.openItem != it {
		saved, err := it.readDocument()
		if err != nil {
			return nil, err
		}
		t.open, t.openItem = saved, it
	}
	if alter == nil {
		return t.open, nil
	}
	next := *t.open
	next.lines = slices.Clone(next.lines)
	if err := alter(&next); err != nil {
		return nil, err
	}
	if err := next.write(it.path(transcriptName)); err != nil {
		return nil, err
	}
	t.open = &next
	t.plain.Delete(it)
	return t.open, nil
}

func (t *texts) searchable(it *item) (searchable, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if known, ok := t.plain.Load(it); ok {
		return known.(searchable), nil
	}
	d := t.open
	if t.openItem != it {
		var err error
		if d, err = it.readDocument(); err != nil {
			return searchable{}, err
		}
	}
	var text strings.Builder
	for i := range d.lines {
		text.WriteString(d.lines[i].Text)
	}
	folded := fold(text.String())
	t.plain.Store(it, folded)
	return folded, nil
}

// remove deletes an item's folder, at a time when its transcript is not open.
func (t *texts) remove(it *item) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.plain.Delete(it)
	t.open, t.openItem = nil, nil
	return os.RemoveAll(it.dir)
}

// finishedText is texts.get for an item that must be done.
func (a *App) finishedText(it *item, alter func(*document) error) (*document, error) {
	a.mutex.Lock()
	err := it.expect(done)
	a.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	return a.texts.get(it, alter)
}

// getSegments answers with the text that there is so far, from an index on.
func (a *App) getSegments(w http.ResponseWriter, r *http.Request, it *item) (err error) {
	a.mutex.Lock()
	segments, finished := it.text, it.State == done
	a.mutex.Unlock()
	d := newDocument(&transcript.Transcript{Segments: segments})
	if finished {
		if d, err = a.finishedText(it, nil); err != nil {
			// The item is shown as failed, so that it can be tried again.
			a.change(func() { it.State, it.Segments, it.Error = failed, 0, err.Error() })
			return err
		}
	}
	from, _ := strconv.Atoi(r.FormValue("from")) // without one, from the start
	list := []shown{}
	for i := max(0, from); i < len(d.lines); i++ {
		list = append(list, d.showLine(i))
	}
	return reply(w, list)
}

// getLeftOut answers with the starts, ends and speakers of what sounds like speech, and has no words.
func (a *App) getLeftOut(w http.ResponseWriter, _ *http.Request, it *item) error {
	d, err := a.finishedText(it, nil)
	if err != nil {
		return err
	}
	list := []transcript.Turn{}
	turns, discarded := d.attribute()
	byTime := turnsByTime(turns)
	for _, segment := range d.unfilled(discarded) {
		if isLeftOut(segment) {
			speech := transcript.Turn{Start: segment.Start, End: segment.End, Speaker: d.speakerAt(segment.Start)}
			if turn := byTime.most(segment.Start, segment.End); turn != nil {
				speech.Speaker = turn.Speaker
			}
			list = append(list, speech)
		}
	}
	return reply(w, list)
}

// shown is what the page needs of a line.
type shown struct {
	marks
	// After is the key of the line before, or -1.
	After    int64             `json:"after"`
	Removed  bool              `json:"removed,omitempty"`
	Start    float64           `json:"start"`
	End      float64           `json:"end"`
	Text     string            `json:"text"`
	Words    []transcript.Word `json:"words,omitempty"`
	Speaker  string            `json:"speaker,omitempty"`
	Doubtful string            `json:"doubtful,omitempty"`
}

func (d *document) showLine(index int) shown {
	l, after := &d.lines[index], int64(-1)
	if index > 0 {
		after = d.lines[index-1].Key
	}
	return shown{l.marks, after, false, l.Start, l.End, l.Text, l.Words, l.Speaker, l.Doubtful}
}
