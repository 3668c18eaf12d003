package transcript

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// SetText changes the segment's text and keeps its times. Words that are still there keep
// their own, and new words share the time of those they replace, with a probability of 1.
// Tokens, which spelled the old text, are dropped.
func (s *Segment) SetText(text string) { s.setText(text, strings.TrimSpace) }

// setText takes words with the same key for the same word.
func (s *Segment) setText(text string, key func(word string) string) {
	if text == s.Text {
		return
	}
	if len(s.Words) > 0 {
		s.Words = retime(s.timedWords(), text, key)
	}
	s.Text, s.Tokens = text, nil
}

// timedWords returns words that spell the segment's text. Where the segment has none, or its
// text was edited without them, the missing times are estimated.
func (s *Segment) timedWords() []Word {
	switch {
	case len(s.Words) == 0:
		return spread(pieces(s.Text), Word{Start: s.Start, End: s.End})
	case strings.TrimSpace(joinWords(s.Words)) == strings.TrimSpace(s.Text):
		return s.Words
	default:
		return retime(s.Words, s.Text, strings.TrimSpace)
	}
}

func joinWords(words []Word) string {
	var text strings.Builder
	for _, word := range words {
		text.WriteString(word.Text)
	}
	return text.String()
}

// spread shares the time of whole among texts, in proportion to their lengths.
func spread(texts []string, whole Word) []Word {
	total := 0
	for _, text := range texts {
		total += utf8.RuneCountInString(text)
	}
	words := make([]Word, len(texts))
	start, done := whole.Start, 0
	for i, text := range texts {
		done += utf8.RuneCountInString(text)
		end := whole.End
		if done < total {
			end = roundTime(whole.Start + (whole.End-whole.Start)*float64(done)/float64(total))
		}
		words[i] = Word{Text: text, Start: start, End: end, Probability: whole.Probability, Speaker: whole.Speaker}
		start = end
	}
	return words
}

// retime gives the words of text the times of the old words, of which there is at least one.
func retime(words []Word, text string, key func(string) string) []Word {
	if oneLine(text) == "" {
		return nil
	}
	var old, result []Word
	for _, word := range words {
		old = append(old, spread(pieces(word.Text), word)...)
	}
	texts := pieces(text)
	i, j := 0, 0
	for _, pair := range append(commonWords(old, texts, key), [2]int{len(old), len(texts)}) {
		result = append(result, substitute(old, i, pair[0], texts[j:pair[1]])...)
		if i, j = pair[0], pair[1]; i < len(old) {
			kept := old[i]
			kept.Text = texts[j]
			result = append(result, kept)
			i, j = i+1, j+1
		}
	}
	return result
}

// substitute times the texts that stand in place of old[from:to].
func substitute(old []Word, from, to int, texts []string) []Word {
	switch {
	case to-from == len(texts):
		words := slices.Clone(old[from:to])
		for i := range words {
			words[i].Text, words[i].Probability = texts[i], 1
		}
		return words
	case from < to:
		return spread(texts, Word{Start: old[from].Start, End: old[to-1].End, Probability: 1, Speaker: old[from].Speaker})
	}
	// The texts were inserted, and get the silence between their neighbours.
	start := old[0].Start
	if from > 0 {
		start = old[from-1].End
	}
	end := start
	if to < len(old) {
		end = max(start, old[to].Start)
	}
	return spread(texts, Word{Start: start, End: end, Probability: 1, Speaker: old[max(from-1, 0)].Speaker})
}

// maxComparisons bounds the table of commonWords, far above what 30 seconds of speech need.
const maxComparisons = 1 << 20

// commonWords returns the indices of a longest common subsequence of old and texts.
func commonWords(old []Word, texts []string, key func(string) string) [][2]int {
	if len(old) > maxComparisons/len(texts) {
		return nil
	}
	same := func(i, j int) bool { return key(old[i].Text) == key(texts[j]) }
	stride := len(texts) + 1
	length := make([]int32, (len(old)+1)*stride)
	for i := range slices.Backward(old) {
		for j := range slices.Backward(texts) {
			if same(i, j) {
				length[i*stride+j] = length[(i+1)*stride+j+1] + 1
			} else {
				length[i*stride+j] = max(length[(i+1)*stride+j], length[i*stride+j+1])
			}
		}
	}
	var pairs [][2]int
	for i, j := 0, 0; i < len(old) && j < len(texts); {
		switch {
		case same(i, j):
			pairs = append(pairs, [2]int{i, j})
			i, j = i+1, j+1
		case length[(i+1)*stride+j] >= length[i*stride+j+1]:
			i++
		default:
			j++
		}
	}
	return pairs
}

// cut divides a segment before its word at index, which leaves a word on each side.
func (s *Segment) cut(index int) (head, tail Segment) {
	words := s.timedWords()
	head, tail = *s, *s
	head.Tokens, tail.Tokens = nil, nil
	head.Text, head.End = joinWords(words[:index]), words[index-1].End
	tail.Text, tail.Start = joinWords(words[index:]), words[index].Start
	if len(s.Words) > 0 {
		head.Words, tail.Words = slices.Clip(words[:index]), words[index:]
	}
	return head, tail
}

// Pieces parts a word at its spaces and, in scripts without them, around each character. The pieces
// join up to its text again, and share its time by their lengths.
func (w Word) Pieces() []Word { return spread(pieces(w.Text), w) }
