package job

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/transcript"
)

// journalVersion rises when the entries change their form or their meaning.
const journalVersion = 1

// journal records a transcription as lines of JSON: a header, then an entry for each window.
type journal struct {
	file *os.File
}

// entry is a whisper.Update as it is stored.
type entry struct {
	Segments   []transcript.Segment `json:"segments"`
	Position   float64              `json:"position"`
	Checkpoint whisper.Checkpoint   `json:"checkpoint"`
}

// openJournal hands the entries of an earlier run to replay, if that run had the same
// identity, and returns the journal ready for the next entry.
func openJournal(path string, identity any, replay func(entry) error) (*journal, error) {
	described, err := json.Marshal(identity)
	if err != nil {
		return nil, err
	}
	header := fmt.Appendf(nil, `{"version":%d,"key":"%x"}`+"\n", journalVersion, sha256.Sum256(described))
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	j := &journal{file}
	if err := j.recover(header, replay); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return j, nil
}

// recover replays the entries that are whole, and cuts off what follows them.
func (j *journal) recover(header []byte, replay func(entry) error) error {
	lines := bufio.NewReader(j.file)
	var whole int64
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		var next entry
		if err != nil || whole == 0 && !bytes.Equal(line, header) || json.Unmarshal(line, &next) != nil {
			break
		}
		if whole > 0 {
			if err := replay(next); err != nil {
				return err
			}
		}
		whole += int64(len(line))
	}
	if err := j.file.Truncate(whole); err != nil {
		return err
	}
	_, err := j.file.Seek(whole, io.SeekStart)
	if err == nil && whole == 0 {
		_, err = j.file.Write(header)
	}
	return err
}

// append writes an entry in one call, so that a kill loses none that came before it.
func (j *journal) append(next entry) error { return json.NewEncoder(j.file).Encode(next) }

// close cannot lose anything that matters: an entry that is missing is made again.
func (j *journal) close() { _ = j.file.Close() }
