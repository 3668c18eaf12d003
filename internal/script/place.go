package script

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/whisper/whisper/internal/request"
)

// Lengths in the letters of keys, and paces in seconds a letter.
const (
	// fewLetters, about four words, are too few to be left out of a sentence that was spoken.
	fewLetters           = 24
	fastPace, usualPace  = 0.03, 0.065
	slowPace, leastShare = 0.15, 0.1
)

// place times the words of a text that were heard, or for which something like them was. It fails if
// the two have little in common, for then what does match is chance.
func place(text, heard []word) error {
	same, sameLetters := 0, 0
	for _, b := range differences(text, heard) {
		written, said := text[b.from.text:b.to.text], heard[b.from.heard:b.to.heard]
		if len(written) == 0 || len(said) == 0 || b.skipped && !reworded(text, b, said) {
			continue
		}
		if isSame(written, said) {
			lay(written, said)
			same, sameLetters = same+1, sameLetters+letters(written)
			written[0].heardAs, written[0].aside = said[0].Text, false
			continue
		}
		layMisheard(written, said)
	}
	switch {
	case same > 0 && float64(sameLetters) >= leastShare*float64(min(letters(text), letters(heard))):
	case misheardClip(text, heard):
		layMisheard(text, heard)
	default:
		return fmt.Errorf("%w: only %d of its %d words were heard", ErrMismatch, same, len(text))
	}
	return nil
}

func layMisheard(written, said []word) {
	laySpoken(written, said)
	for i := range written {
		written[i].Probability = 0
	}
}

// misheardClip reports whether both sides are short, and share half of their letters. No anchor holds those together.
func misheardClip(text, heard []word) bool {
	if max(letters(text), letters(heard)) > 4*fewLetters {
		return false
	}
	written, said, differ := Letters(join(text)), Letters(join(heard)), diffmatchpatch.New()
	return len(said) > 0 && 2*differ.DiffLevenshtein(differ.DiffMainRunes(written, said, false)) <= max(len(written), len(said))
}

// ErrMismatch is the error for a text that is not that of the recording.
var ErrMismatch = request.Invalidf("the text does not match the recording")

func isSame(written, said []word) bool {
	return len(written) == 1 && len(said) == 1 && slices.Equal(written[0].key, said[0].key)
}

// reworded reports whether a skip is a few words or a number in the midst of a sentence, that were said in another way.
func reworded(text []word, b block, said []word) bool {
	const longer = 3
	most := fewLetters
	if strings.ContainsFunc(join(said), unicode.IsDigit) {
		most *= longer
	}
	return b.to.text < len(text) && letters(text[b.from.text:b.to.text]) <= most && letters(said) <= longer*fewLetters &&
		!slices.ContainsFunc(text[b.from.text:b.to.text+1], func(w word) bool { return w.opens })
}

// differences returns blocks that are one word which is the same, all that differs between such words, or skips.
func differences(text, heard []word) []block {
	return merge(trim(match(text, heard), text, heard), text, heard)
}

// trim makes blocks of their own of the words that are the same at a block's ends. A path may as well match one's space with a later one.
func trim(blocks []block, text, heard []word) (trimmed []block) {
	for _, b := range blocks {
		var tail []block
		for !b.skipped && b.from.text < b.to.text && b.from.heard < b.to.heard {
			next, last := pair{b.from.text + 1, b.from.heard + 1}, pair{b.to.text - 1, b.to.heard - 1}
			if slices.Equal(text[b.from.text].key, heard[b.from.heard].key) {
				trimmed, b.from = append(trimmed, block{from: b.from, to: next}), next
				continue
			}
			if !slices.Equal(text[last.text].key, heard[last.heard].key) {
				break
			}
			tail, b.to = append(tail, block{from: last, to: b.to}), last
		}
		if b.from != b.to {
			trimmed = append(trimmed, b)
		}
		slices.Reverse(tail)
		trimmed = append(trimmed, tail...)
	}
	return trimmed
}

// merge joins the blocks in a row that differ, within a sentence: "1984" is all of "nineteen eighty-four".
func merge(blocks []block, text, heard []word) (merged []block) {
	differs := func(b block) bool {
		return !b.skipped && !isSame(text[b.from.text:b.to.text], heard[b.from.heard:b.to.heard])
	}
	for _, b := range blocks {
		if last := len(merged) - 1; last >= 0 && differs(b) && differs(merged[last]) {
			extra := merged[last].from.text == b.from.text || b.from.text == b.to.text && merged[last].to.heard < b.to.heard
			if !opensAt(text, b.from.text) || extra && !opensAt(heard, b.from.heard) {
				merged[last].to = b.to
				continue
			}
		}
		merged = append(merged, b)
	}
	return merged
}

// lay gives words the times of others: one for one if they are as many, and else letter by letter.
func lay(words, over []word) {
	total, overTotal := letters(words)-len(words), letters(over)-len(over)
	k, passed := 0, 0
	// timeAt takes a place in the words' letters. Where two of over meet, an end lies in the first.
	timeAt := func(place int, end bool) float64 {
		at := float64(place) * float64(overTotal) / float64(total)
		for ; k+1 < len(over); k++ {
			past := float64(passed + len(over[k].key) - 1)
			if at < past || end && at == past {
				break
			}
			passed = int(past)
		}
		return over[k].Start + (over[k].End-over[k].Start)*(at-float64(passed))/float64(len(over[k].key)-1)
	}
	place := 0
	for i := range words {
		w := &words[i]
		if w.timed = true; len(words) == len(over) {
			w.Start, w.End, w.Probability = over[i].Start, over[i].End, over[i].Probability
			continue
		}
		w.Start = timeAt(place, false)
		place += len(w.key) - 1
		w.End, w.Probability = timeAt(place, true), over[k].Probability
	}
}

// laySpoken is lay for the words that are no asides.
func laySpoken(words, over []word) {
	spoken := withoutAsides(words)
	lay(spoken, over)
	for i := range words {
		if !words[i].aside {
			words[i], spoken = spoken[0], spoken[1:]
		}
	}
}

func withoutAsides(words []word) []word {
	return slices.DeleteFunc(slices.Clone(words), func(w word) bool { return w.aside })
}

func untimed(w word) bool { return !w.timed && !w.lost }

// room returns the time between the timed words on both sides of a run.
func room(words []word, from, to int, duration float64) (start, end float64) {
	for from > 0 && !words[from-1].timed {
		from--
	}
	for to < len(words) && !words[to].timed {
		to++
	}
	if end = duration; from > 0 {
		start = words[from-1].End
	}
	if to < len(words) {
		end = words[to].Start
	}
	return start, max(start, end)
}

// opensAt reports whether no sentence runs across the place before a word.
func opensAt(words []word, i int) bool { return i == len(words) || words[i].opens }

// isPassage reports whether a run is enough to be left out: a sentence, or a long part of one.
func isPassage(words []word, from, to int) bool {
	return opensAt(words, from) && opensAt(words, to) || letters(words[from:to]) > fewLetters
}

// estimate times a run of a sentence that has other words with times, from the room beside them.
func estimate(words []word, from, to int, duration float64) {
	start, end := room(words, from, to, duration)
	need, first, last := min(usualPace*float64(letters(words[from:to])), end-start), opensAt(words, from), opensAt(words, to)
	if allAside(words[from:to]) && (first || last) {
		need = 0
	}
	if first {
		start = end - need
	} else if !last {
		start = (start + end - need) / 2
	}
	spread(words[from:to], start, start+need)
}

func allAside(words []word) bool {
	return len(withoutAsides(words)) == 0
}

// spread shares a stretch of time among words, by their lengths.
func spread(words []word, start, end float64) {
	pace := (end - start) / float64(letters(words))
	for i := range words {
		w := &words[i]
		w.Start, w.End, w.Probability, w.timed = start, start+pace*float64(len(w.key)), 0, true
		start = w.End
	}
}
