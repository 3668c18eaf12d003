package engine

import (
	"math"
	"slices"
	"strings"

	"github.com/whisper/whisper/transcript"
)

// The punctuation that by default joins the word after it, and the word before it.
const (
	openingMarks = `"'“¿([{-`
	closingMarks = `"'.。,，!！?？:：”)]}、`
)

// word is a word with its tokens.
type word struct {
	transcript.Word
	tokens []int32
}

func (w word) length() float64 { return w.End - w.Start }

// splitWords groups text tokens into words. It sets no times.
func (j *job) splitWords(tokens []int32, logProbs []float32, language string) []word {
	var words []word
	first := 0
	for _, part := range j.tokenizer.Words(tokens, language) {
		end := first + len(part.Tokens)
		var sum float64
		for _, logProb := range logProbs[first:end] {
			sum += math.Exp(float64(logProb))
		}
		words = append(words, word{transcript.Word{Text: part.Text, Probability: sum / float64(len(part.Tokens))}, part.Tokens})
		first = end
	}
	return words
}

// joinPunctuation gives opening marks to the word after them and closing marks to the
// word before. That word keeps its own times and probability.
func (j *job) joinPunctuation(words []word) []word {
	for i := len(words) - 2; i >= 0; i-- {
		if mark := words[i]; strings.HasPrefix(mark.Text, " ") && strings.Contains(j.openingMarks, strings.TrimSpace(mark.Text)) {
			next := &words[i+1]
			next.Text, next.tokens = mark.Text+next.Text, slices.Concat(mark.tokens, next.tokens)
			words = slices.Delete(words, i, i+1)
		}
	}
	for i := 1; i < len(words); i++ {
		if mark, last := words[i], &words[i-1]; !strings.HasSuffix(last.Text, " ") && strings.Contains(j.closingMarks, mark.Text) {
			last.Text, last.tokens = last.Text+mark.Text, slices.Concat(last.tokens, mark.tokens)
			words = slices.Delete(words, i, i+1)
			i--
		}
	}
	return words
}
