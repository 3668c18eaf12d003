package tune

import (
	"fmt"
	"os"
	"sync/atomic"
)

// shelf keeps the windows' sound in a temporary file, so that memory stays flat. It is safe for concurrent use.
type shelf struct {
	file *os.File
	size atomic.Int64
}

// shelved is a place on a shelf. The zero value holds nothing.
type shelved struct{ offset, size int64 }

func (s *shelf) put(data []byte) (shelved, error) {
	size := int64(len(data))
	place := shelved{s.size.Add(size) - size, size}
	if _, err := s.file.WriteAt(data, place.offset); err != nil {
		return place, fmt.Errorf("cannot keep the windows in a temporary file: %w", err)
	}
	return place, nil
}

func (s *shelf) get(place shelved) ([]byte, error) {
	data := make([]byte, place.size)
	_, err := s.file.ReadAt(data, place.offset)
	return data, err
}
