package align

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/tokenizer"
)

// frameSteps is the length of a transducer's frame.
const frameSteps = parakeet.FrameSamples / speech.Step

// A token's attention peaks emitLag steps after its frame starts. It falls by a nat in emitSpread steps, and in emitWiden
// more for each frame that the token lasts. A sharper peak would hold the edges to frames, which may be 0.3 s off.
const emitLag, emitSpread, emitWiden = 8, 7, 3

// Emitted returns a transducer's tokens as a Text of so many steps from the frame lead on, without those that have
// no text. A token's attention is a peak at its frame, so its edges are found as Whisper's are.
func Emitted(vocabulary *tokenizer.Tokenizer, tokens []backend.Token, lead, steps int) Text {
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(t backend.Token) bool { return vocabulary.Piece(t.ID) == "" })
	text := Text{Attention: NewAttention(len(tokens), 1, steps)}
	for i, t := range tokens {
		text.Tokens, text.LogProbs = append(text.Tokens, t.ID), append(text.LogProbs, t.LogProb)
		peak, spread := float32((int(t.Frame)-lead)*frameSteps)+emitLag, emitSpread+emitWiden*float32(t.Duration)
		row := text.Attention.Row(i, 0)
		for step := range row {
			row[step] = -max(peak-float32(step), float32(step)-peak) / spread
		}
	}
	return text
}

// Transduced is Words for the result of Emitted. A transducer may write nothing at any moment, so what ties a word to
// the sound, and is its support, is the geometric mean probability of its tokens, marks included.
func Transduced(vocabulary *tokenizer.Tokenizer, text Text, language string, profile *speech.Profile) []Word {
	// A word does not outlast its last token's peak by more, or it would cover speech that was skipped.
	const longestTail = 2 * speech.StepsPerSecond / 5
	words, logProbs := Words(vocabulary, text, language, profile), text.LogProbs
	for i := range words {
		w := &words[i]
		w.Support, logProbs = math.Exp(float64(sum(logProbs[:len(w.Tokens)]))/float64(len(w.Tokens))), logProbs[len(w.Tokens):]
		w.Past = min(w.Past, max(w.Focus, w.First)+longestTail)
	}
	return words
}

// Follow lays given tokens over those that were heard, by the pairs of letters that they share in order. A token is
// as likely as the share of its letters that were heard. One without any has the time between its neighbours.
func Follow(vocabulary *tokenizer.Tokenizer, given []int32, heard []backend.Token, frames int) []backend.Token {
	ours, theirs := pairsOf(vocabulary, given), pairsOf(vocabulary, IDs(heard))
	tokens, shared, counts := make([]backend.Token, len(given)), make([]float64, len(given)), make([]float64, len(given))
	for i, k := range inCommon(ours, theirs) {
		at := ours[i].token
		if counts[at]++; k < 0 {
			continue
		}
		twin := heard[theirs[k].token]
		if shared[at] == 0 {
			tokens[at].Frame = twin.Frame
		}
		shared[at] += math.Exp(float64(twin.LogProb))
		tokens[at].Duration = twin.Frame + twin.Duration - tokens[at].Frame
	}
	const unheard = 0.01
	for i, from := 0, int32(0); i < len(given); i++ {
		t := &tokens[i]
		if shared[i] == 0 {
			next, to := i+1, int32(frames)
			for next < len(given) && shared[next] == 0 {
				next++
			}
			if next < len(given) {
				to = tokens[next].Frame
			}
			t.Frame, t.Duration = min(from, to), max(to-from, 0)/int32(next-i)
		}
		share := shared[i] / max(counts[i], 1)
		t.ID, t.LogProb, from = given[i], float32(math.Log(max(share*share, unheard))), t.Frame+t.Duration
	}
	return tokens
}

// Opening is Follow for tokens that the heard ones only start with, and which count as certain. It also returns the
// rest of the heard ones, from the end of the word at which the fewest pairs of letters differ, and whether the
// last given word was heard.
func Opening(vocabulary *tokenizer.Tokenizer, given []int32, heard []backend.Token) (opening, rest []backend.Token, reached bool) {
	if len(given) == 0 {
		return nil, heard, true
	}
	ours, theirs := pairsOf(vocabulary, given), pairsOf(vocabulary, IDs(heard))
	shared, count, least, end := commonLengths(ours, theirs)[len(ours)], 0, 1, 0
	for k, p := range theirs {
		endsWord := p.token+1 == len(heard) || !hasSound(vocabulary.Piece(heard[p.token+1].ID)) || strings.HasPrefix(vocabulary.Piece(heard[p.token+1].ID), " ")
		if differing := k + 1 - 2*int(shared[k+1]); endsWord && differing < least {
			count, least, end = p.token+1, differing, int(heard[p.token].Frame+heard[p.token].Duration)
		}
	}
	opening, rest = Follow(vocabulary, given, heard[:count], end), heard[count:]
	if reached = endsHeard(vocabulary, opening); !reached && 2*int(shared[len(theirs)]) < len(ours) {
		opening, rest = Follow(vocabulary, given, nil, 0), heard // What they share may be chance.
	}
	for i := range opening {
		opening[i].LogProb = 0
	}
	// Marks stay only between two words: the given text may have its own, and a model ends with one wherever it stops.
	marks := slices.IndexFunc(rest, func(t backend.Token) bool {
		return hasSound(vocabulary.Piece(t.ID)) || strings.HasPrefix(vocabulary.Piece(t.ID), " ")
	})
	switch {
	case marks < 0:
		rest = nil
	case !hasSound(vocabulary.Piece(given[len(given)-1])):
		rest = rest[marks:]
	}
	return opening, rest, reached
}

// endsHeard reports whether Follow found most letters of the last word.
func endsHeard(vocabulary *tokenizer.Tokenizer, followed []backend.Token) bool {
	var share, count float64
	for _, t := range slices.Backward(followed) {
		piece := vocabulary.Piece(t.ID)
		if hasSound(piece) {
			share, count = share+math.Exp(float64(t.LogProb)/2), count+1
		}
		if count > 0 && strings.HasPrefix(piece, " ") {
			break
		}
	}
	return 2*share > count
}

// pair is a letter or a digit in lower case, with the one before it.
type pair struct {
	letters [2]rune
	token   int
}

func pairsOf(vocabulary *tokenizer.Tokenizer, tokens []int32) (pairs []pair) {
	var letters [2]rune
	for i, id := range tokens {
		for _, letter := range strings.ToLower(vocabulary.Piece(id)) {
			if letters = [2]rune{letters[1], letter}; unicode.IsLetter(letter) || unicode.IsDigit(letter) {
				pairs = append(pairs, pair{letters, i})
			} else {
				letters[1] = 0
			}
		}
	}
	return pairs
}

// commonLengths returns the length of a longest common subsequence, at [i][k] of the first i of ours and the first k of theirs.
func commonLengths(ours, theirs []pair) [][]uint16 {
	lengths := [][]uint16{make([]uint16, len(theirs)+1)}
	for i, our := range ours {
		above, row := lengths[i], make([]uint16, len(theirs)+1)
		for k, their := range theirs {
			if row[k+1] = max(row[k], above[k+1]); our.letters == their.letters {
				row[k+1] = above[k] + 1
			}
		}
		lengths = append(lengths, row)
	}
	return lengths
}

// inCommon returns, for each of our pairs, its place among theirs in a longest common subsequence, or -1.
func inCommon(ours, theirs []pair) []int {
	lengths, places := commonLengths(ours, theirs), slices.Repeat([]int{-1}, len(ours))
	for i, k := len(ours), len(theirs); i > 0 && k > 0; {
		switch {
		case ours[i-1].letters == theirs[k-1].letters:
			i, k = i-1, k-1
			places[i] = k
		case lengths[i-1][k] >= lengths[i][k-1]:
			i--
		default:
			k--
		}
	}
	return places
}

// IDs returns a transducer's tokens without their places.
func IDs(tokens []backend.Token) []int32 {
	ids := make([]int32, len(tokens))
	for i, t := range tokens {
		ids[i] = t.ID
	}
	return ids
}
