package align

import (
	"math"
	"slices"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/tokenizer"
)

// Unlike the reference's path, which gives every moment to some token, this one may rest between
// words. So words do not stretch over pauses, and speech that got no words stays uncovered.

// What a step between words is worth, as an attention weight: where there is sound, and where not.
const (
	restInSound = 0.01
	restInQuiet = 0.03
	// tokenInQuiet is the most that a token gains from a quiet step. Heads with nothing to
	// look at park on silence, most of all for a window's first token.
	tokenInQuiet = 0.032
)

// span is a run of spoken tokens: a word, or what marks part off within one, as in "wait...what".
type span struct {
	word, letters int
	// rows are its tokens' attention, and next is that of the token after it, if there was one.
	rows [][]float32
	next []float32
	// marked says that punctuation follows.
	marked      bool
	first, past int
}

// state is one row of the search: a token of a span, or with no weights, a rest.
type state struct {
	weights []float32
	span    int
}

// Text is tokens as a model gave them. Row i of Attention belongs to token i.
type Text struct {
	Tokens    []int32
	LogProbs  []float32
	Attention *Attention
	// CutShort says that the model was stopped, maybe within its last word.
	CutShort bool
}

// Words returns a text's words, in order and apart. It leaves out time tokens and a word that
// may be cut short, and overwrites the attention.
func Words(vocabulary *tokenizer.Tokenizer, text Text, language string, profile *speech.Profile) []Word {
	var tokens []int32
	var logProbs []float32
	var rows []int
	for i, id := range text.Tokens {
		if id < vocabulary.Special().End {
			tokens, logProbs, rows = append(tokens, id), append(logProbs, text.LogProbs[i]), append(rows, i)
		}
	}
	words, spoken := wholeWords(vocabulary, tokens, logProbs, language)
	spans := spansOf(vocabulary, words, spoken, rows, text.Attention)
	if place(spans, profile) {
		setEdges(words, spans)
		rate(words, spans)
		refine(spans, words, profile)
		setEdges(words, spans)
	} else {
		for i := range words {
			words[i].First, words[i].Past = i*profile.Steps()/len(words), (i+1)*profile.Steps()/len(words)
		}
	}
	if text.CutShort && len(words) > 1 {
		return words[:len(words)-1]
	}
	return words
}

// spansOf parts words at their unspoken tokens. spoken and rows have an entry for each of the words' tokens.
func spansOf(vocabulary *tokenizer.Tokenizer, words []Word, spoken []bool, rows []int, attention *Attention) (spans []span) {
	known, spare := make([][]float32, attention.Rows+1), make([]float32, attention.Steps)
	weights := func(row int) []float32 {
		if known[row] == nil && row < attention.Rows {
			known[row] = attention.consensus(row, spare)
		}
		return known[row]
	}
	at := 0
	for i, w := range words {
		for k, id := range w.Tokens {
			if spoken[at] {
				if k == 0 || !spoken[at-1] {
					spans = append(spans, span{word: i})
				}
				s := &spans[len(spans)-1]
				s.rows, s.next = append(s.rows, weights(rows[at])), weights(rows[at]+1)
				s.letters += letters(vocabulary.Piece(id))
			} else if len(spans) > 0 {
				spans[len(spans)-1].marked = true
			}
			at++
		}
	}
	return spans
}

// place gives each span the steps that the best path spends in its tokens. It fails if
// there are more tokens than steps: then they were not spoken.
func place(spans []span, profile *speech.Profile) bool {
	states := []state{{}}
	for i, s := range spans {
		for _, weights := range s.rows {
			states = append(states, state{weights, i})
		}
		states = append(states, state{})
	}
	if len(spans) == 0 || len(states)-len(spans)-1 > profile.Steps() {
		return false
	}
	for step, at := range slices.Backward(bestPath(states, profile)) {
		if states[at].weights != nil {
			s := &spans[states[at].span]
			s.first, s.past = step, max(s.past, step+1)
		}
	}
	return true
}

func setEdges(words []Word, spans []span) {
	for i, s := range spans {
		if i == 0 || spans[i-1].word != s.word {
			words[s.word].First = s.first
		}
		words[s.word].Past = s.past
	}
}

// rate gives the words their support and focus.
func rate(words []Word, spans []span) {
	const slack = speech.StepsPerSecond / 5
	counts := make([]float64, len(words))
	for _, s := range spans {
		for _, weights := range s.rows {
			w := &words[s.word]
			near := sum(weights[max(w.First-slack, 0):min(w.Past+slack, len(weights))])
			counts[s.word]++
			w.Support += (float64(near/max(sum(weights), math.SmallestNonzeroFloat32)) - w.Support) / counts[s.word]
			w.Focus = slices.Index(weights, greatest(weights))
		}
	}
}

// bestPath returns the state at each step. It stays a step or more in each token, and may skip a rest.
func bestPath(states []state, profile *speech.Profile) []int {
	steps, n := profile.Steps(), len(states)
	rest, ceiling := make([]float32, steps), make([]float32, steps)
	for step := range rest {
		rest[step], ceiling[step] = restInSound, 1
		if profile.Quiet(step) {
			rest[step], ceiling[step] = restInQuiet, tokenInQuiet
		}
	}
	// totals[1+step] is the best sum that ends in a state at that step; totals[0] is the start.
	const never = -math.MaxFloat32
	blank := func() []float32 { return slices.Repeat([]float32{never}, steps+1) }
	totals, previous, earlier := blank(), blank(), blank()
	moves := make([]uint8, n*steps)
	for i, s := range states {
		totals, previous, earlier = earlier, totals, previous
		weights, skips, moves := s.weights, i > 1 && states[i-1].weights == nil, moves[i*steps:][:steps]
		if weights == nil {
			weights = rest
		}
		best := float32(never)
		if i == 0 {
			best = 0
		}
		totals[0] = best
		for step, weight := range weights[:steps] {
			if previous[step] > best {
				best, moves[step] = previous[step], 1
			}
			if skips && earlier[step] > best {
				best, moves[step] = earlier[step], 2
			}
			if weight > ceiling[step] {
				weight = ceiling[step]
			}
			best += weight
			totals[step+1] = best
		}
	}
	at := n - 1
	if previous[steps] > totals[steps] {
		at--
	}
	path := make([]int, steps)
	for step := steps - 1; step >= 0; step-- {
		path[step] = at
		at -= int(moves[at*steps+step])
	}
	return path
}
