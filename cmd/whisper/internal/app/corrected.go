package app

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Corrected is an item whose text the user has edited.
type Corrected struct {
	// Media is the path of its recording.
	Name, Media string
	// Text ends with the last line that was edited, since the user may not have read on.
	Text string
	// End is that line's, in seconds.
	End float64
}

// IsLibrary reports whether a folder holds the app's items.
func IsLibrary(dir string) bool {
	entries, _ := os.ReadDir(dir) // one that cannot be read holds none
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		_, err := os.Stat(filepath.Join(dir, entry.Name(), recordName))
		return err == nil && itemID.MatchString(entry.Name())
	})
}

// ListCorrected returns the edited items of a library, which it only reads. Of those that share a recording, it takes the newest.
func ListCorrected(library string) (list []Corrected, err error) {
	entries, err := os.ReadDir(library)
	if err != nil {
		return nil, err
	}
	var taken []fs.FileInfo
	for _, entry := range slices.Backward(entries) {
		if !itemID.MatchString(entry.Name()) {
			continue
		}
		it := &item{dir: filepath.Join(library, entry.Name())}
		if err := it.load(); errors.Is(err, fs.ErrNotExist) || err == nil && it.State != done {
			continue
		} else if err != nil {
			return nil, err
		}
		d, err := it.readDocument()
		if err != nil {
			return nil, err
		}
		text, end := d.correctedText()
		if text == "" {
			continue
		}
		media, err := os.Stat(it.path(mediaName))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(taken, func(other fs.FileInfo) bool { return os.SameFile(media, other) }) {
			taken, list = append(taken, media), append(list, Corrected{it.Name, it.path(mediaName), text, end})
		}
	}
	slices.Reverse(list)
	return list, nil
}

// correctedText goes by the lines' marks, or else by their tokens, which an edit drops and only live text never had.
func (d *document) correctedText() (_ string, until float64) {
	var text strings.Builder
	end, hadTokens := 0, slices.ContainsFunc(d.lines, func(l line) bool { return len(l.Tokens) > 0 })
	for i := range d.lines {
		l := &d.lines[i]
		if text.WriteString(l.Text); l.Corrected || hadTokens && len(l.Tokens) == 0 {
			end, until = text.Len(), l.End
		}
	}
	return text.String()[:end], until
}
