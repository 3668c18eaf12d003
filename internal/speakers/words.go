package speakers

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/whisper/whisper/transcript"
)

// word is a word of the transcript, which may open or end a sentence.
type word struct {
	*transcript.Word
	opens, ends bool
}

func (w word) middle() float64 { return (w.Start + w.End) / 2 }

// wordIndex has the words in the order of their middles.
type wordIndex []word

func indexOf(segments []transcript.Segment) (said wordIndex) {
	for _, s := range segments {
		for i := range s.Words {
			if s.Discarded != "" {
				break
			}
			w := word{Word: &s.Words[i], opens: len(said) == 0, ends: true}
			if n := len(said); n > 0 {
				// Whisper often goes on with a capital, but no full stop, where the speaker changes.
				said[n-1].ends = transcript.EndsSentence(said[n-1].Text, w.Text, s.Language)
				w.opens = said[n-1].ends || strings.ContainsFunc(w.Text, unicode.IsUpper)
			}
			said = append(said, w)
		}
	}
	slices.SortStableFunc(said, func(a, b word) int { return cmp.Compare(a.middle(), b.middle()) })
	return said
}

// within returns the words whose middles lie in a span, or just outside it.
func (said wordIndex) within(s span) wordIndex {
	start, end := s.seconds()
	from := func(time float64) int {
		return sort.Search(len(said), func(i int) bool { return said[i].middle() >= time })
	}
	return said[from(start-wordPause/2):from(end+wordPause/2)]
}

// speakers returns who says each word: whoever speaks for most of it, but with as few changes inside a sentence as will do.
func (said wordIndex) speakers(pieces []piece, of [][2]int, count int) []int {
	return likeliest(len(said), count, func(item int, scores []float64) float64 {
		clear(scores)
		w := said[item]
		next := sort.Search(len(pieces), func(i int) bool {
			_, end := pieces[i].seconds()
			return end > w.Start
		})
		for i := max(next-1, 0); i < len(pieces); i++ {
			start, end := pieces[i].seconds()
			shared := min(end, w.End) - max(start, w.Start)
			score := max(shared, 0) + nearness/(1+max(-shared, 0))
			// The louder of two voices is the more likely to be written.
			if scores[of[i][0]] += score; of[i][1] != of[i][0] {
				scores[of[i][1]] += 0.9 * score
			}
			if start > w.End {
				break
			}
		}
		if item == 0 || said[item-1].ends || w.Start-said[item-1].End > wordPause {
			return sameAfterPause
		}
		return sameInPhrase
	})
}
