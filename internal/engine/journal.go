package engine

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/whisper/whisper/transcript"
)

// journalVersion rises when the records change their form or their meaning.
const journalVersion = 1

// record is one line of a journal, with one of its fields set. The first line has the version.
type record struct {
	Version int           `json:"version,omitzero"`
	Window  *windowRecord `json:"window,omitzero"`
	Piece   *pieceRecord  `json:"piece,omitzero"`
}

// windowRecord is a window that was emitted. These records are in the source's order.
type windowRecord struct {
	Segments []transcript.Segment `json:"segments"`
	Position float64              `json:"position"`
	Next     checkpoint           `json:"next"`
}

// checkpoint is all that the rest of a transcript depends on, besides the source and the request.
type checkpoint struct {
	// Sample is where the next window starts.
	Sample   int64  `json:"sample"`
	Language string `json:"language,omitzero"`
	// Clip, History and LastSpeech belong to Request.Sequential.
	Clip       int     `json:"clip,omitzero"`
	History    []int32 `json:"history,omitzero"`
	LastSpeech float64 `json:"last_speech,omitzero"`
}

// pieceRecord is what one piece gave. It is written after each attempt,
// which may be long before its window is emitted.
type pieceRecord struct {
	Extent extent `json:"extent"`
	// Given is the language that it was to be decoded in, or "" if Language was detected.
	Given    string               `json:"given,omitzero"`
	Language string               `json:"language"`
	Odds     languageOdds         `json:"odds,omitzero"`
	Segments []transcript.Segment `json:"segments"`
	// Parts need another try.
	Parts []extent `json:"parts,omitzero"`
	// Retry is set while all this is only the best so far, and another temperature is to be tried.
	Retry *retry `json:"retry,omitzero"`
}

// retry is how many attempts there have been, and what the next has to beat.
type retry struct {
	Attempts int     `json:"attempts"`
	Average  float64 `json:"average"`
	Repeats  bool    `json:"repeats"`
}

// extent is a piece without its samples.
type extent struct {
	Start   int64 `json:"start"`
	Samples int   `json:"samples"`
	Depth   int   `json:"depth"`
}

// journal is a file of records, as lines of JSON. The file is made for the first record.
// A nil journal keeps nothing. It is safe for concurrent use.
type journal struct {
	path string

	mutex sync.Mutex
	file  *os.File
	// whole is how many bytes of the file an earlier run left as sound records.
	whole int64
	// err ends all writing, so that no record follows a torn one.
	err error
}

// errDamaged ends the reading of a journal. The work that it had from there on is done again.
var errDamaged = errors.New("damaged record")

// readJournal hands take the records of an earlier run, and returns the journal for more.
func readJournal(path string, take func(record) error) (*journal, error) {
	j := &journal{path: path}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err == nil {
			err = j.parse(line, take)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, errDamaged) {
			return j, nil
		} else if err != nil {
			return nil, err
		}
		j.whole += int64(len(line))
	}
}

func (j *journal) parse(line []byte, take func(record) error) error {
	var r record
	switch err := json.Unmarshal(line, &r); {
	case err != nil:
		return errDamaged
	case j.whole > 0:
		return take(r)
	case r.Version > journalVersion:
		return fmt.Errorf("%s is from a later version of whisper: resume with that, or delete the file to start afresh", j.path)
	case r.Version != journalVersion:
		return errDamaged
	}
	return nil
}

// append writes a record in one call, so that a kill loses none that came before it.
func (j *journal) append(r record) error {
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
func (j *journal) open() (err error) {
	if j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return err
	}
	if err := j.file.Truncate(j.whole); err != nil {
		return err
	}
	if j.whole == 0 {
		return json.NewEncoder(j.file).Encode(record{Version: journalVersion})
	}
	_, err = j.file.Seek(j.whole, io.SeekStart)
	return err
}

// close cannot lose anything that matters: a record that is missing is made again.
func (j *journal) close() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.err = fs.ErrClosed; j.file != nil {
		_ = j.file.Close()
	}
}
