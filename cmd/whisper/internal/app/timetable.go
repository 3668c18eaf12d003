package app

import (
	"iter"
	"sort"
)

// A timetable finds the entries of a list that overlap a stretch. The more nearly they are in order, the fewer it looks at.
type timetable[T any] struct {
	entries []T
	times   func(*T) (start, end float64)
	// reached has the latest end up to each entry, and pending the earliest start from it on.
	reached, pending []float64
}

func newTimetable[T any](entries []T, times func(*T) (start, end float64)) timetable[T] {
	t := timetable[T]{entries, times, make([]float64, len(entries)), make([]float64, len(entries))}
	for i := range entries {
		t.pending[i], t.reached[i] = times(&entries[i])
	}
	for i, k := 1, len(entries)-2; k >= 0; i, k = i+1, k-1 {
		t.reached[i], t.pending[k] = max(t.reached[i], t.reached[i-1]), min(t.pending[k], t.pending[k+1])
	}
	return t
}

// within yields the entries that end after from and start before to, in the list's order.
func (t timetable[T]) within(from, to float64) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := sort.Search(len(t.entries), func(i int) bool { return t.reached[i] > from }); i < len(t.entries) && t.pending[i] < to; i++ {
			if start, end := t.times(&t.entries[i]); start < to && end > from && !yield(&t.entries[i]) {
				return
			}
		}
	}
}

// most returns the entry that has most of a stretch, or nil.
func (t timetable[T]) most(from, to float64) (found *T) {
	longest := 0.0
	for entry := range t.within(from, to) {
		if start, end := t.times(entry); min(end, to)-max(start, from) > longest {
			longest, found = min(end, to)-max(start, from), entry
		}
	}
	return found
}
