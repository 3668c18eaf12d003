package app

import (
	"slices"

	"github.com/whisper/whisper/transcript"
)

// firm marks a word whose time is no estimate.
const firm = 'x'

// hold returns words of which the held ones keep their times, and the others have the model's, as far as they fit between those.
// The model finds a time for text that was never spoken too, and moves the rest to make room.
func hold(before, heard []transcript.Word, held []bool) []transcript.Word {
	words := slices.Clone(before)
	// A word gives up some of its time only if the model still finds it there.
	yields := func(i int) bool {
		middle := (heard[i].Start + heard[i].End) / 2
		return words[i].Start < middle && middle < words[i].End
	}
	for first := 0; first < len(words); first++ {
		past := first
		for past < len(words) && !held[past] {
			past++
		}
		if past == first {
			continue
		}
		start, end := heard[first].Start, heard[past-1].End
		from, to := start, end
		if first > 0 && !yields(first-1) {
			from = max(from, words[first-1].End)
		}
		if past < len(words) && !yields(past) {
			to = min(to, words[past].Start)
		}
		if to-from >= shortestWord*float64(past-first) {
			scale := (to - from) / (end - start)
			for i := first; i < past; i++ {
				words[i].Start, words[i].End = from+scale*(heard[i].Start-start), from+scale*(heard[i].End-start)
			}
			if first > 0 {
				words[first-1].End = min(words[first-1].End, from)
			}
			if past < len(words) {
				words[past].Start = max(words[past].Start, to)
			}
		}
		first = past
	}
	return words
}
