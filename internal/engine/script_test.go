package engine

import (
	"cmp"
	"errors"
	"io"
	"testing"
)

var errEnough = errors.New("enough")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sliceSource gives its samples, at most chunk at a time, and then err or io.EOF.
type sliceSource struct {
	samples []float32
	chunk   int
	err     error
}

func (s *sliceSource) Read(dst []float32) (int, error) {
	if len(s.samples) == 0 {
		return 0, cmp.Or(s.err, io.EOF)
	}
	n := copy(dst[:min(len(dst), cmp.Or(s.chunk, len(dst)))], s.samples)
	s.samples = s.samples[n:]
	return n, nil
}
