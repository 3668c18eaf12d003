package app

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/whisper/whisper/transcript"
)

// texts reads and writes the transcripts of items that are done. A transcript that it has
// handed out is never changed: an edit makes a new one.
type texts struct {
	mutex sync.Mutex
	// open is the transcript of the item that was last used, since edits come in bursts.
	open     *transcript.Transcript
	openItem *item
	// plain holds the *item keys and searchable values that a search has read.
	plain sync.Map
}

func readTranscript(it *item) (*transcript.Transcript, error) {
	file, err := os.Open(it.path(transcriptName))
	if err != nil {
		return nil, err
	}
	defer closeRead(file)
	saved, err := transcript.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return saved, nil
}

func writeTranscript(it *item, text *transcript.Transcript) error {
	return writeAtomically(it.path(transcriptName), func(file *os.File) error {
		return text.Write(file, transcript.JSON, transcript.Options{})
	})
}

// get returns an item's transcript, after storing what alter, if set, makes of a copy of its segments.
func (t *texts) get(it *item, alter func([]transcript.Segment) error) (*transcript.Transcript, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.openItem != it {
		saved, err := readTranscript(it)
		if err != nil {
			return nil, err
		}
		t.open, t.openItem = saved, it
	}
	if alter == nil {
		return t.open, nil
	}
	next := *t.open
	next.Segments = slices.Clone(next.Segments)
	if err := alter(next.Segments); err != nil {
		return nil, err
	}
	if err := writeTranscript(it, &next); err != nil {
		return nil, err
	}
	t.open = &next
	t.plain.Delete(it)
	return t.open, nil
}

func (t *texts) searchable(it *item) (searchable, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	text, ok := t.plain.Load(it)
	if !ok {
		saved, err := readTranscript(it)
		if err != nil {
			return searchable{}, err
		}
		text = fold(saved.Text())
		t.plain.Store(it, text)
	}
	return text.(searchable), nil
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
func (a *App) finishedText(it *item, alter func([]transcript.Segment) error) (*transcript.Transcript, error) {
	a.mutex.Lock()
	err := it.expect(done)
	a.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	return a.texts.get(it, alter)
}

// getSegments answers with the text that there is so far, from an index on.
func (a *App) getSegments(w http.ResponseWriter, r *http.Request, it *item) error {
	a.mutex.Lock()
	segments, finished := it.text, it.State == done
	a.mutex.Unlock()
	if finished {
		text, err := a.finishedText(it, nil)
		if err != nil {
			// The item is shown as failed, so that it can be tried again.
			a.change(func() { it.State, it.Segments, it.Error = failed, 0, err.Error() })
			return err
		}
		segments = text.Segments
	}
	from, _ := strconv.Atoi(r.FormValue("from")) // without one, from the start
	list := []shown{}
	for i := max(0, from); i < len(segments); i++ {
		list = append(list, show(i, segments[i]))
	}
	return reply(w, list)
}

// shown is what the page needs of a segment.
type shown struct {
	Index    int               `json:"index"`
	Start    float64           `json:"start"`
	End      float64           `json:"end"`
	Text     string            `json:"text"`
	Words    []transcript.Word `json:"words,omitempty"`
	Doubtful string            `json:"doubtful,omitempty"`
}

func show(index int, s transcript.Segment) shown {
	return shown{index, s.Start, s.End, s.Text, s.Words, s.Doubtful}
}
