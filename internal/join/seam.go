package join

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// A model ends any audio with a full stop and opens any with a capital, if it can. So where it
// did only one of the two, the sentence goes on.
const (
	// longestSeam is the pause, in seconds, after which a sentence has ended all the same.
	longestSeam = 2
	// commaPause is the least pause that keeps a comma in place of a full stop.
	commaPause = 0.25
	// sureCapital is the probability of a word after a comma that keeps its capital, as speech that is quoted does.
	sureCapital = 0.95
)

// After returns the stretch behind the segments that were held back for it, with the seams between them
// mended. It holds back its own last words in turn, unless a long pause follows them.
func (s Stretch) After(held []transcript.Segment, r *request.Checked) Stretch {
	all, last := slices.Concat(held, s.Segments), -1
	for i := range all {
		if all[i].Discarded != "" {
			continue
		}
		all[i].Words = slices.Clone(all[i].Words)
		widenMarks(&all[i], r)
		if last >= 0 && all[last].Language == all[i].Language && len(all[last].Words) > 0 && len(all[i].Words) > 0 {
			mend(&all[last], &all[i], r, all)
		}
		last = i
	}
	if s.Segments = all; last >= 0 && s.Position-all[last].End < longestSeam {
		s.Segments, s.Next.Held = all[:last:last], all[last:]
	}
	return s
}

func mend(before, after *transcript.Segment, r *request.Checked, around []transcript.Segment) {
	last, first := &before.Words[len(before.Words)-1], &after.Words[0]
	opening, _ := utf8.DecodeRuneInString(strings.TrimSpace(first.Text))
	ending, _ := utf8.DecodeLastRuneInString(last.Text)
	pause, stem := first.Start-last.End, strings.TrimRight(last.Text, ".…")
	capital := WithOpening(first.Text, unicode.ToUpper)
	switch {
	case unicode.IsLower(opening) && stem != last.Text && transcript.EndsSentence(before.Text, capital, before.Language):
		switch trails := ending == '…' || strings.HasSuffix(last.Text, ".."); {
		case trails && before.Seek == after.Seek: // The speaker did.
		case pause >= longestSeam:
			rewrite(after, first, capital, r)
		case pause >= commaPause && !trails:
			rewrite(before, last, stem+",", r)
		default:
			rewrite(before, last, stem, r)
		}
	case !unicode.IsUpper(opening) || !isCommon(first.Text, r, around):
	case unicode.IsLetter(ending) && (pause >= longestSeam || before.Seek == after.Seek):
		rewrite(before, last, last.Text+".", r)
	case unicode.IsLetter(ending), ending == ',' && before.Seek != after.Seek && first.Probability < sureCapital:
		rewrite(after, first, WithOpening(first.Text, unicode.ToLower), r)
	}
}

// wideMarks are the forms that punctuation has in Chinese, where models often write the Latin ones.
var wideMarks = map[rune]string{',': "，", '?': "？", '!': "！", ':': "：", ';': "；"}

func widenMarks(s *transcript.Segment, r *request.Checked) {
	for i := 0; i < len(s.Words) && (s.Language == "zh" || s.Language == "yue"); i++ {
		mark, size := utf8.DecodeLastRuneInString(s.Words[i].Text)
		stem := s.Words[i].Text[:len(s.Words[i].Text)-size]
		if last, _ := utf8.DecodeLastRuneInString(stem); wideMarks[mark] != "" && unicode.Is(unicode.Han, last) {
			rewrite(s, &s.Words[i], stem+wideMarks[mark], r)
		}
	}
}

// WithOpening changes a word's first letter.
func WithOpening(word string, change func(rune) rune) string {
	rest := strings.TrimLeft(word, " ")
	opening, size := utf8.DecodeRuneInString(rest)
	return word[:len(word)-len(rest)] + string(change(opening)) + rest[size:]
}

// isCommon reports whether a word has its capital only for opening a sentence, unlike a name or a German
// noun. The tokenizer knows: the commoner a spelling is, the fewer and the earlier are its tokens.
func isCommon(word string, r *request.Checked, around []transcript.Segment) bool {
	word = strings.TrimRightFunc(word, unicode.IsPunct)
	for _, s := range around {
		for i, w := range s.Words {
			if i > 0 && strings.TrimRightFunc(w.Text, unicode.IsPunct) == word && strings.TrimRightFunc(s.Words[i-1].Text, unicode.IsPunct) == s.Words[i-1].Text {
				return false // It has one inside a sentence too.
			}
		}
	}
	lowered := WithOpening(word, unicode.ToLower)
	upper, lower := r.Tokenizer.Encode(word), r.Tokenizer.Encode(lowered)
	const wholeSyllable = 4 // bytes, with the space: a shorter token says little of the word
	return lowered == strings.ToLower(word) && (len(lower) < len(upper) ||
		len(lower) == len(upper) && lower[0] < upper[0] && (len(lower) == 1 || len(r.Tokenizer.Piece(lower[0])) >= wholeSyllable))
}

// rewrite changes one of a segment's words.
func rewrite(s *transcript.Segment, word *transcript.Word, text string, r *request.Checked) {
	word.Text = text
	spell(s, r)
}

// spell gives a segment the text and the tokens of its words.
func spell(s *transcript.Segment, r *request.Checked) {
	s.Text, s.Tokens = "", nil
	for _, w := range s.Words {
		s.Text += w.Text
	}
	for _, id := range r.Tokenizer.Encode(s.Text) {
		s.Tokens = append(s.Tokens, int(id))
	}
}
