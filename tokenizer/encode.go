package tokenizer

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/dlclark/regexp2/v2"
)

// splitter is GPT-2's pattern for the runs that merges stay within. It needs a
// look-ahead, which the standard regexp package lacks.
var splitter = sync.OnceValue(func() *regexp2.Regexp {
	return regexp2.MustCompile(`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`)
})

// maxRun bounds the bytes merged at once, since merging takes quadratic time. A
// longer run is encoded in parts, which still decode to the same text.
const maxRun = 2048

const noRank = math.MaxInt32

// Encode returns the tokens of text. The spelling of a special token is plain
// text, and bytes that are not UTF-8 become U+FFFD.
func (t *Tokenizer) Encode(text string) []int32 {
	var tokens []int32
	for text = strings.ToValidUTF8(text, "\uFFFD"); ; {
		at, id := t.nextAdded(text)
		if at < 0 {
			return t.appendText(tokens, text)
		}
		tokens, text = append(t.appendText(tokens, text[:at]), id), text[at+len(t.pieces[id]):]
	}
}

func (t *Tokenizer) appendText(tokens []int32, text string) []int32 {
	if t.characters {
		return t.appendWords(tokens, text)
	}
	// Matching fails only on a timeout, and none is set.
	runs, _ := splitter().FindAllStringIndex(text, -1)
	for _, run := range runs {
		for start := run[0]; start < run[1]; start += maxRun {
			tokens = t.appendRun(tokens, text[start:min(start+maxRun, run[1])])
		}
	}
	return tokens
}

// appendRun merges a run's bytes, unless it is a token as it is.
func (t *Tokenizer) appendRun(tokens []int32, run string) []int32 {
	if id, ok := t.ranks()[run]; ok {
		return append(tokens, id)
	}
	bounds := make([]int, len(run)+1)
	for i := range bounds {
		bounds[i] = i
	}
	return t.appendMerged(tokens, run, bounds)
}

// appendMerged joins the two neighbours that make the lowest id, until no two make a token.
// Part i is run[bounds[i]:bounds[i+1]].
func (t *Tokenizer) appendMerged(tokens []int32, run string, bounds []int) []int32 {
	ranks := t.ranks()
	joined := make([]int32, len(bounds)-2) // the id of parts i and i+1 together
	rankPairs := func(from, to int) {
		for i := max(from, 0); i < min(to, len(joined)); i++ {
			id, ok := ranks[run[bounds[i]:bounds[i+2]]]
			if !ok {
				id = noRank
			}
			joined[i] = id
		}
	}
	rankPairs(0, len(joined))
	for len(joined) > 0 {
		best := slices.Min(joined)
		if best == noRank {
			break
		}
		i := slices.Index(joined, best)
		bounds = slices.Delete(bounds, i+1, i+2)
		joined = slices.Delete(joined, i, i+1)
		rankPairs(i-1, i+1)
	}
	for i := range len(bounds) - 1 {
		tokens = append(tokens, ranks[run[bounds[i]:bounds[i+1]]])
	}
	return tokens
}

func (t *Tokenizer) buildRanks() map[string]int32 {
	ranks := make(map[string]int32, len(t.pieces))
	for id, piece := range slices.Backward(t.pieces[:t.own]) {
		ranks[piece] = int32(id)
	}
	return ranks
}
