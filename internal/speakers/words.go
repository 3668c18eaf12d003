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
		if s.Discarded != "" {
			continue
		}
		for i := range s.Words {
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
	own := said.span(s)
	return said[own.start:own.end]
}

// lone reports whether the words are a sentence of one word.
func (said wordIndex) lone() bool { return len(said) == 1 && said[0].opens && said[0].ends }

// span returns the places of the words within a span.
func (said wordIndex) span(s span) span {
	start, end := s.seconds()
	from := func(time float64) int {
		return sort.Search(len(said), func(i int) bool { return said[i].middle() >= time })
	}
	return span{from(start - wordPause/2), from(end + wordPause/2)}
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
		cutsIn := func(i, k int) bool {
			if w.opens && w.ends {
				return k == of[i][0]
			}
			return !touches(pieces, of, i, k)
		}
		for i := max(next-1, 0); i < len(pieces); i++ {
			start, end := pieces[i].seconds()
			shared := min(end, w.End) - max(start, w.Start)
			score := max(shared, 0) + nearness/(1+max(-shared, 0))
			for _, k := range slices.Compact([]int{of[i][0], of[i][1]}) {
				if scores[k] += score; pieces[i].voices == 2 && cutsIn(i, k) {
					scores[k] += cuttingIn * score
				}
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

// agree gives a piece of one voice to whoever says its words, so that turns and words tell the same.
func (said wordIndex) agree(pieces []piece, of [][2]int, sayers []int) {
	for i, p := range pieces {
		own := said.span(p.span)
		if p.voices < 2 && own.length() > 0 && !slices.Contains(sayers[own.start:own.end], of[i][0]) {
			k := sayers[(own.start+own.end)/2]
			of[i] = [2]int{k, k}
		}
	}
}
