// Package journal keeps what the stages produce in a file, as lines of JSON, and gives it back
// after a restart. No stage knows of it.
package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/request"
)

// version rises when the records change their form or their meaning.
const version = 1

// record is one line, with one of its fields set. The first has the version. Windows are in the
// source's order. A piece is written after each attempt, which may be long before its window is.
type record struct {
	Version int           `json:"version,omitzero"`
	Window  *join.Stretch `json:"window,omitzero"`
	Piece   *join.Draft   `json:"piece,omitzero"`
}

// Journal is safe for concurrent use. A nil one keeps nothing. Its file is made for the first record.
type Journal struct {
	path string
	// drafts are those of an earlier run that lie after its last window, oldest first.
	drafts map[cut.Extent][]join.Draft

	mutex sync.Mutex
	file  *os.File
	// whole is how many bytes of the file an earlier run left as sound records.
	whole int64
	// err ends all writing, so that no record follows a torn one.
	err error
}

// Open hands replay the windows that an earlier run of the request finished, and returns the
// journal for more. From a damaged record on, the work is done again.
func Open(path string, r *request.Checked, replay func(join.Stretch) error) (*Journal, error) {
	j := &Journal{path: path, drafts: map[cut.Extent][]join.Draft{}}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		var got record
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case err != nil || json.Unmarshal(line, &got) != nil:
			return j, nil // a torn record ends the journal
		case j.whole == 0 && got.Version > version:
			return nil, fmt.Errorf("%s is from a later version of whisper: resume with that, or delete the file to start afresh", path)
		case j.whole == 0 && got.Version == version:
		case j.whole > 0 && got.Piece != nil && soundDraft(r, got.Piece):
			j.drafts[got.Piece.Extent] = append(j.drafts[got.Piece.Extent], *got.Piece)
		case j.whole > 0 && got.Window != nil && soundPlace(r, got.Window.Next):
			maps.DeleteFunc(j.drafts, func(at cut.Extent, _ []join.Draft) bool { return at.Start < got.Window.Next.Sample })
			if err := replay(*got.Window); err != nil {
				return nil, err
			}
		default:
			return j, nil
		}
		j.whole += int64(len(line))
	}
}

func knows(r *request.Checked, language string) bool {
	return language == "" || r.Knows(language) == nil
}

func soundPlace(r *request.Checked, p join.Place) bool {
	foreign := func(id int32) bool { return id < 0 || id >= r.Tokenizer.Special().Size }
	return p.Sample >= 0 && cut.Seconds(p.Sample) <= request.MaxSeconds && knows(r, p.Language) &&
		(p.Vote == nil || knows(r, p.Vote.Language) && len(p.Vote.Odds) == int(r.Tokenizer.Special().Languages)) &&
		(p.Clip == 0 || p.Clip > 0 && r.Sequential != nil && p.Clip <= len(r.Sequential.Clips)) &&
		len(p.History) <= r.PromptRoom() && !slices.ContainsFunc(p.History, foreign)
}

// soundDraft reports, among other things, whether the parts lie within the piece and come to an end.
func soundDraft(r *request.Checked, d *join.Draft) bool {
	whole := d.Extent
	stray := func(part cut.Extent) bool {
		inside := part.Start >= whole.Start && part.Samples >= 0 && part.Samples <= whole.Samples &&
			part.Start-whole.Start <= int64(whole.Samples-part.Samples)
		return !inside || part.Depth < whole.Depth || part.Depth > judge.MaxDepth || part.Omitted != whole.Omitted || part == whole
	}
	return whole.Start >= 0 && knows(r, d.Given) && d.Language != "" && knows(r, d.Language) &&
		(len(d.Suspects) == 0 || len(d.Segments) > 0) && (d.Retry == nil || d.Retry.Attempts > 0 && d.Retry.Attempts < len(r.Temperatures)) &&
		(d.Odds == nil || len(d.Odds) == int(r.Tokenizer.Special().Languages)) && !slices.ContainsFunc(slices.Concat(d.Parts, d.Suspects), stray)
}

// Drafts returns what an earlier run made of a piece, oldest first.
func (j *Journal) Drafts(at cut.Extent) []join.Draft {
	if j == nil {
		return nil
	}
	return j.drafts[at]
}

// KeepDraft records what an attempt gave.
func (j *Journal) KeepDraft(d join.Draft) error { return j.append(record{Piece: &d}) }

// KeepStretch records a window that is finished, unless it is unsound.
func (j *Journal) KeepStretch(s join.Stretch) error {
	if s.Unsound {
		return nil
	}
	return j.append(record{Window: &s})
}

// append writes a record in one call, so that a kill loses none that came before it.
func (j *Journal) append(r record) error {
	if j == nil {
		return nil
	}
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.err == nil && j.file == nil {
		j.err = j.open()
	}
	if j.err == nil {
		_, j.err = j.file.Write(append(line, '\n'))
	}
	return j.err
}

// open readies the file for writing after its sound records.
func (j *Journal) open() (err error) {
	if j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return err
	}
	if err := j.file.Truncate(j.whole); err != nil {
		return err
	}
	if j.whole == 0 {
		return json.NewEncoder(j.file).Encode(record{Version: version})
	}
	_, err = j.file.Seek(j.whole, io.SeekStart)
	return err
}

// Close cannot lose anything that matters: a record that is missing is made again.
func (j *Journal) Close() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.err = fs.ErrClosed; j.file != nil {
		_ = j.file.Close()
	}
}
