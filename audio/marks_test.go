package audio

import (
	"slices"
	"testing"
)

func TestTheSievePassesNoMark(t *testing.T) {
	const size = 200
	for _, m := range slices.Concat(marks, tagMarks) {
		for at := range size {
			data := make([]byte, size)
			copy(data[at:], m.pattern)
			if got := markSieve().unmarked(data); got > at || got < at-3*longestMark {
				t.Fatalf("with %q at %d, %d bytes are called unmarked", m.pattern, at, got)
			}
		}
	}
}
