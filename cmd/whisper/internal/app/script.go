package app

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/transcript"
)

const (
	// maxScript is in bytes: about 18 hours of English.
	maxScript = 1 << 20
	// leastShared is the part of the shorter text, the script or the transcript, that must be in the other.
	leastShared = 0.3
	// leastUnscripted is how many words in a row the script must lack to make a place to check.
	leastUnscripted = 4
)

// postScript makes a new item, whose text is a script laid over an item's transcript.
func (a *App) postScript(w http.ResponseWriter, r *http.Request, it *item) error {
	script, err := transcript.ReadText(io.LimitReader(r.Body, 2*maxScript+4))
	switch {
	case len(script) > maxScript || r.ContentLength > 2*maxScript:
		return webcheck.Refuse(http.StatusRequestEntityTooLarge, "the script is larger than the limit of 1 MiB")
	case err != nil:
		return webcheck.Refuse(http.StatusBadRequest, "the script is %v", err)
	case strings.Contains(script, " --> "):
		return webcheck.Refuse(http.StatusBadRequest, "this looks like subtitles: give the script as plain text")
	}
	heard, err := a.finishedText(it, nil)
	if err != nil {
		return err
	}
	d, unspoken, err := heard.withScript(script)
	if err != nil {
		return err
	}
	next, err := a.createVersion(it, done, func(next *item) error {
		next.adopt(d)
		for _, s := range unspoken {
			next.Notices = append(next.Notices, fmt.Sprintf("Not found in the recording (%d characters):%s", len([]rune(s.Text))-1, opening(s.Text)))
		}
		return d.write(next.path(transcriptName))
	})
	if err != nil {
		return err
	}
	return reply(w, map[string]string{"id": next.ID})
}

// wordsOf parts a text as an edit does: at spaces, and around each character in scripts without them.
func wordsOf(l line, text string) []transcript.Word {
	l.rewrite(text, nil)
	return l.Words
}

func isSpoken(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// scriptWords parts a script. What is not spoken, such as an emoji, stays with a word of its paragraph if it opens or ends that.
func scriptWords(script string) (all []transcript.Word) {
	spoken := func(word transcript.Word) bool { return strings.ContainsFunc(word.Text, isSpoken) }
	for paragraph := range strings.Lines(script) {
		words := wordsOf(line{}, " "+strings.Join(strings.Fields(paragraph), " "))
		for n := len(words); n > 1 && len(words[n-1].Text) < partBytes && !spoken(words[n-1]); n-- {
			words[n-2].Text += words[n-1].Text
			words = words[:n-1]
		}
		for ; len(words) > 1 && len(words[0].Text) < partBytes && !spoken(words[0]); words = words[1:] {
			words[1].Text = words[0].Text + words[1].Text
		}
		all = append(all, words...)
	}
	return all
}

// opening returns a text, or its first words and an ellipsis.
func opening(text string) string {
	const most = 80
	cut := fmt.Sprintf("%.*s", most, text)
	if cut == text {
		return text
	}
	if space := strings.LastIndexByte(text[:len(cut)+1], ' '); space > len(cut)/2 {
		cut = cut[:space]
	}
	return cut + "…"
}

// A run is so many words of a script and of a transcript, which are the same or stand in each other's place.
type run struct {
	script, heard int
	same          bool
}

// compare returns the runs of two texts. One word alone is too likely to be the same by chance.
func compare(script, heard []transcript.Word) (runs []run) {
	codes := map[string]rune{}
	encode := func(words []transcript.Word) (encoded []rune) {
		for _, word := range words {
			key := strings.TrimFunc(fold(word.Text).folded, func(r rune) bool { return !isSpoken(r) })
			if codes[key] == 0 {
				codes[key] = rune(0x10000 + len(codes)) // above the surrogates, which no string can hold
			}
			encoded = append(encoded, codes[key])
		}
		return encoded
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	for _, diff := range differ.DiffMainRunes(encode(script), encode(heard), false) {
		count := len([]rune(diff.Text))
		if same := diff.Type == diffmatchpatch.DiffEqual && (count > 1 || len(script) == 1); len(runs) == 0 || runs[len(runs)-1].same != same {
			runs = append(runs, run{same: same})
		}
		last := &runs[len(runs)-1]
		if diff.Type != diffmatchpatch.DiffInsert {
			last.script += count
		}
		if diff.Type != diffmatchpatch.DiffDelete {
			last.heard += count
		}
	}
	return runs
}

// overlay is a script while it is shared out among the lines of a document.
type overlay struct {
	*document
	script, heard []transcript.Word
	// lineOf has the line of each heard word, and texts and bases have each line's share of the words.
	lineOf    []int
	texts     []string
	bases     [][]transcript.Word
	unspoken  []transcript.Segment
	unwritten []transcript.Segment
}

// withScript returns a document that has a script's words in this one's lines, and those that there is no time for.
// Speech that the script lacks is marked as left out.
func (d *document) withScript(script string) (*document, []transcript.Segment, error) {
	o := &overlay{document: d, script: scriptWords(script), texts: make([]string, len(d.lines)), bases: make([][]transcript.Word, len(d.lines))}
	for i, l := range d.lines {
		words := wordsOf(l, l.Text+" ") // a text that is unchanged would keep the model's parts
		o.heard, o.lineOf = append(o.heard, words...), append(o.lineOf, slices.Repeat([]int{i}, len(words))...)
	}
	runs, shared := compare(o.script, o.heard), 0
	for _, r := range runs {
		if r.same {
			shared += r.script
		}
	}
	if shared == 0 || float64(shared) < leastShared*float64(min(len(o.script), len(o.heard))) {
		return nil, nil, webcheck.Refuse(http.StatusBadRequest, "the script does not match the recording: only %d of its %d words were heard", shared, len(o.script))
	}
	s, h := 0, 0
	for _, r := range runs {
		o.lay(s, s+r.script, h, h+r.heard, r.same)
		s, h = s+r.script, h+r.heard
	}
	turns, discarded := d.attribute()
	next := &document{Info: d.Info, discarded: slices.Concat(discarded, o.unspoken, o.unwritten)}
	slices.SortStableFunc(next.discarded, byStart)
	for i, l := range d.lines {
		l.marks, l.Doubtful = marks{Key: int64(len(next.lines))}, ""
		if l.rewrite(o.texts[i], append([]transcript.Word{}, o.bases[i]...)); !l.isEmpty() {
			l.vouch()
			next.lines = append(next.lines, l)
		}
	}
	for i := range next.lines {
		next.place(i)
	}
	next.begin(turns)
	return next, o.unspoken, nil
}

// lay gives the script's words from s up to sEnd to the lines of the heard ones from h up to hEnd.
func (o *overlay) lay(s, sEnd, h, hEnd int, same bool) {
	from, to := 0.0, max(o.Duration, o.heard[len(o.heard)-1].End)
	if h > 0 {
		from = o.heard[h-1].End
	}
	if hEnd < len(o.heard) {
		to = o.heard[hEnd].Start
	}
	fits := func(words ...[]transcript.Word) bool {
		return speakingTime(slices.Concat(words...)) <= 2*max(0, to-from)+1
	}
	if same || fits(o.script[s:sEnd]) {
		o.share(s, sEnd, h, hEnd)
		return
	}
	// The sentences on both sides stay whole, if there is time for them.
	first, end := s, sEnd
	for s > 0 && first < end && !endsSentence(o.script[first-1]) {
		first++
	}
	for sEnd < len(o.script) && end > first && !endsSentence(o.script[end-1]) {
		end--
	}
	if !fits(o.script[s:first], o.script[end:sEnd]) {
		first, end = s, sEnd
	}
	lost := transcript.Segment{Start: from, End: from, Discarded: "not found in the recording"}
	for _, word := range o.script[first:end] {
		lost.Text += word.Text
	}
	o.unspoken = append(o.unspoken, lost)
	head := min(h+first-s, hEnd)
	tail := max(hEnd-(sEnd-end), head)
	o.share(s, first, h, head)
	o.share(first, first, head, tail)
	o.share(end, sEnd, tail, hEnd)
}

func endsSentence(word transcript.Word) bool { return strings.ContainsAny(word.Text, ".?!。？！") }

// share is lay for words that there is time for.
func (o *overlay) share(s, sEnd, h, hEnd int) {
	if s == sEnd && hEnd-h >= leastUnscripted {
		o.unwritten = append(o.unwritten, transcript.Segment{Start: o.heard[h].Start, End: o.heard[hEnd-1].End, Discarded: "not in the script"})
	}
	// Words that nothing was heard for go with the sentence that they are part of.
	beside := h - 1
	if h == 0 || s > 0 && hEnd < len(o.heard) && endsSentence(o.script[s-1]) {
		beside = h
	}
	for i := s; i < sEnd; i++ {
		at := beside
		if hEnd > h {
			at = h + (i-s)*(hEnd-h)/(sEnd-s)
		}
		index := o.lineOf[at]
		if o.texts[index] += o.script[i].Text; sEnd-s == hEnd-h {
			word := o.heard[at]
			word.Text = o.script[i].Text
			o.bases[index] = append(o.bases[index], word)
		}
	}
}

// vouch takes a line's words for the user's own.
func (l *line) vouch() {
	l.Words = slices.Clone(l.Words)
	for i := range l.Words {
		l.Words[i].Probability, l.Words[i].Speaker = typed, l.Speaker
	}
}
