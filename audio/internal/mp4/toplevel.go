package mp4

import (
	"bytes"
	"errors"
	"io"

	"github.com/whisper/whisper/audio/internal/media"
)

// LookBack is how far before the furthest byte that it has read a Reader may read again in a stream.
const LookBack = 2 * searchBytes

const (
	searchBytes = 4096
	endless     = 1 << 60
)

// read returns fewer bytes at the end of the file.
func (r *Reader) read(offset, size int64) (box, error) {
	if r.size >= 0 {
		size = min(size, max(r.size-offset, 0))
	}
	data := make([]byte, size)
	n, err := r.source.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// peekBox reads the header of the next box of the top level.
func (r *Reader) peekBox() (name string, header, size int64, err error) {
	head, err := r.read(r.at, 8)
	if head.number(0, 4) == 1 {
		head, err = r.read(r.at, 16)
	}
	switch {
	case err != nil:
		return "", 0, 0, err
	case len(head) == 0:
		return "", 0, 0, io.EOF
	case len(head) < 8:
		return "", 0, 0, media.ErrCutOff
	}
	if name, header, size = parseHeader(head); size == 0 {
		size = endless
	}
	if size < header || size > endless || r.at > endless || !boxName.MatchString(name) {
		return "", 0, 0, media.ErrDamaged
	}
	return name, header, size, nil
}

// findBox reads the next box of the top level that has a name.
func (r *Reader) findBox(wanted string) (body box, start int64, err error) {
	for {
		start = r.at
		name, header, size, err := r.peekBox()
		if err != nil {
			return nil, start, err
		}
		if r.at += size; name != wanted {
			continue
		}
		if size > maxIndexBytes {
			return nil, start, media.ErrDamaged
		}
		if body, err = r.read(start+header, size-header); err == nil && int64(len(body)) < size-header {
			err = media.ErrCutOff
		}
		return body, start, err
	}
}

// passData moves past the box of samples that follows an index, while its header can still be read.
func (r *Reader) passData() {
	for {
		r.floor = r.at
		name, _, size, err := r.peekBox()
		if r.cut = r.cut || errors.Is(err, io.EOF); err != nil || name == "moof" {
			return
		}
		if r.at += size; name == "mdat" {
			return
		}
	}
}

// findFragment moves to the next fragment after damage, or to the end.
func (r *Reader) findFragment(from int64) {
	const mark, lead = "\x00\x00\x00\x10mfhd", 8
	for at := from; ; at += int64(searchBytes - lead - len(mark)) {
		data, err := r.read(at, searchBytes)
		if found := bytes.Index(data.from(lead), []byte(mark)); found >= 0 {
			r.at = at + int64(found)
			return
		}
		if err != nil || len(data) < searchBytes {
			r.at = at + int64(len(data))
			return
		}
	}
}
