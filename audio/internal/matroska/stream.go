package matroska

import (
	"bytes"
	"errors"
	"io"

	"github.com/whisper/whisper/audio/internal/media"
)

// peekHeader waits for no byte past the header, since the source may be live.
func (r *Reader) peekHeader() (id, size int64, width int, err error) {
	for range 2 {
		data, err := r.in.Peek(width + 1)
		if len(data) == 0 {
			return 0, 0, 0, err
		} else if err != nil {
			return 0, 0, 0, early(err)
		}
		if width += widthOf(data[width]); data[0] == 0 {
			return 0, 0, 0, r.passZeros()
		}
	}
	data, err := r.in.Peek(width)
	if err != nil {
		return 0, 0, 0, early(err)
	}
	if id, size, width = parseHeader(data); width == 0 {
		r.discard(1)
		err = media.ErrDamaged
	}
	return id, size, width, err
}

// passZeros takes them for padding if they reach the end, and else for damage.
func (r *Reader) passZeros() error {
	inside := r.at < max(r.segmentEnd, r.clusterEnd)
	for {
		_, err := r.in.Peek(1)
		data, _ := r.in.Peek(r.in.Buffered())
		rest := bytes.TrimLeft(data, "\x00")
		if r.discard(int64(len(data) - len(rest))); len(rest) > 0 || err != nil && inside {
			return media.ErrDamaged
		} else if err != nil {
			return err
		}
	}
}

// findCluster moves to the next cluster after damage, or to the end.
func (r *Reader) findCluster() {
	const mark = "\x1f\x43\xb6\x75"
	for r.clusterEnd = 0; ; {
		_, err := r.in.Peek(len(mark))
		data, _ := r.in.Peek(r.in.Buffered())
		if found := bytes.Index(data, []byte(mark)); found >= 0 {
			r.discard(int64(found))
			return
		} else if err != nil {
			r.discard(int64(len(data)))
			return
		}
		r.discard(int64(len(data) - len(mark) + 1))
	}
}

// discard passes bytes that have been peeked at.
func (r *Reader) discard(size int64) { _ = r.skip(size) }

func (r *Reader) skip(size int64) error {
	for size > 0 {
		n, err := r.in.Discard(int(min(size, 1<<30)))
		if r.at, size = r.at+int64(n), size-int64(n); err != nil {
			return early(err)
		}
	}
	return nil
}

func (r *Reader) read(size, limit int64) (element, error) {
	if size > limit {
		return nil, media.ErrDamaged
	}
	data := make([]byte, size)
	n, err := io.ReadFull(r.in, data)
	r.at += int64(n)
	return data, early(err)
}

// early turns the end of the source into a cut.
func early(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return media.ErrCutOff
	}
	return err
}
