package decode

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whisper/whisper/internal/terms"
	"github.com/whisper/whisper/tokenizer"
)

// proposal is a change that writes a term as the list has it.
type proposal struct {
	terms.Match
	change
	// trials have the term in each case that the model may know it in. One that has none needs none.
	trials []*trial
}

func (p *proposal) gain() float32 {
	if len(p.trials) == 0 {
		return math.MaxFloat32
	}
	return slices.MaxFunc(p.trials, func(a, b *trial) int { return cmp.Compare(a.gain, b.gain) }).gain
}

// perToken, in nats, is what a token of a term gets back of the odds that a model has against rare words.
const perToken = 3

// bonus is how much less likely than the model's own words a term may be, and still take their place. A rare
// word has many tokens. One that differs only in its ending may well be another form of the word.
func (d *Decoder) bonus(m terms.Match, c change, forms []string) float32 {
	const mostTokens = 4
	tokens := min(len(c.tokens)+1, mostTokens)
	for _, form := range append(slices.Clip(forms), strings.ToLower(m.Term)) {
		tokens = min(tokens, len(d.Request.Tokenizer.Encode(" "+form)))
	}
	if m.Ending {
		tokens = 1
	}
	return perToken * float32(tokens) * float32(1-m.Distance)
}

// propose returns a proposal for each place, after the given tokens, that is spelled like a term. Each adds fewer tokens than room.
func (d *Decoder) propose(page page, given, room int, list terms.List) (proposals []*proposal) {
	allowed := func(c change) bool {
		return c.from >= given && len(c.tokens)-(c.to-c.from) < room &&
			!slices.ContainsFunc(c.tokens, func(token int32) bool { return slices.Contains(d.Request.Suppress, int(token)) })
	}
	for _, m := range list.Find(page.text) {
		written, spelled := page.text[m.Start:m.End], m.Term
		first, _, _ := strings.Cut(spelled, " ")
		opens := opensSentence(page.text[:m.Start]) && written == capital(written)
		if opens && first == strings.ToLower(first) {
			spelled = capital(spelled)
		}
		each := &proposal{Match: m, change: page.write(m, spelled)}
		if spelled == written || !allowed(each.change) {
			continue
		}
		forms := d.forms(m, written, spelled, opens)
		for _, form := range forms {
			if c := page.write(m, form); allowed(c) {
				each.trials = append(each.trials, &trial{change: c, bonus: d.bonus(m, c, forms)})
			}
		}
		if len(each.trials) > 0 || len(forms) == 0 {
			proposals = append(proposals, each)
		}
	}
	return proposals
}

// forms returns the spellings of a term that the model is asked about. It would hold unusual capitals against a
// term, though nobody hears them, so it is asked about usual ones too. But only it can tell "Will" from "will".
func (d *Decoder) forms(m terms.Match, written, spelled string, opens bool) []string {
	const longestInitials = 4
	rare := func(text string) bool {
		return slices.ContainsFunc(strings.Fields(text), func(word string) bool {
			return utf8.RuneCountInString(word) > longestInitials && len(d.Request.Tokenizer.Encode(" "+word)) > 1
		})
	}
	named := !opens && written != strings.ToLower(written) && spelled != strings.ToLower(spelled)
	if m.Same && (named || rare(written)) {
		return nil
	}
	forms, lower := []string{spelled}, strings.ReplaceAll(strings.ToLower(spelled), "’", "'")
	if !m.Same {
		words := strings.Fields(lower)
		for i, word := range words {
			words[i] = capital(word)
		}
		forms = append(forms, strings.Join(words, " "))
		if !opens && rare(lower) {
			forms = append(forms, lower)
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToTitle(first)) + text[size:]
}

func opensSentence(before string) bool {
	last := strings.LastIndexFunc(before, terms.Spelled)
	return last < 0 || strings.ContainsAny(before[last:], ".?!…:")
}

// page is a sequence as text, in which a time is a line's end.
type page struct {
	tokenizer *tokenizer.Tokenizer
	tokens    []int32
	text      string
	// starts has each token's offset in the text, and then the text's length.
	starts []int
}

// newPage leaves out the text of the tokens before begin.
func newPage(t *tokenizer.Tokenizer, tokens []int32, begin int) page {
	var text strings.Builder
	starts := make([]int, begin+1, len(tokens)+1)
	for _, token := range tokens[begin:] {
		text.WriteString(cmp.Or(t.Piece(token), "\n"))
		starts = append(starts, text.Len())
	}
	return page{t, tokens, text.String(), starts}
}

// write returns the change that puts other text in a match's place.
func (p page) write(m terms.Match, text string) change {
	from, _ := slices.BinarySearch(p.starts, m.Start+1)
	to, _ := slices.BinarySearch(p.starts, m.End)
	// A token may hold a part of a character.
	for from--; p.starts[from] > 0 && !utf8.RuneStart(p.text[p.starts[from]]); {
		from--
	}
	for to < len(p.tokens) && !utf8.RuneStart(p.text[p.starts[to]]) {
		to++
	}
	c := change{from, to, p.tokenizer.Encode(p.text[p.starts[from]:m.Start] + text + p.text[m.End:p.starts[to]])}
	for c.from < c.to && len(c.tokens) > 1 && c.tokens[0] == p.tokens[c.from] {
		c.from, c.tokens = c.from+1, c.tokens[1:]
	}
	for c.from < c.to && len(c.tokens) > 1 && c.tokens[len(c.tokens)-1] == p.tokens[c.to-1] {
		c.to, c.tokens = c.to-1, c.tokens[:len(c.tokens)-1]
	}
	return c
}
