// Package join makes segments of verdicts: it puts a window's tries together, settles the
// language, and moves the text onto the caller's timeline.
package join

import (
	"cmp"
	"slices"
	"unicode"

	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// mixed is the language of a window whose parts were decoded in different ones.
const mixed = "mixed"

// Draft is the best that the attempts at one piece have given, in its window's time.
type Draft struct {
	Extent cut.Extent `json:"extent"`
	// Given is the language that it was to be decoded in, or "" if Language was detected.
	Given string `json:"given,omitzero"`
	// Language is "" if it was not decoded.
	Language string               `json:"language"`
	Odds     Odds                 `json:"odds,omitzero"`
	Segments []transcript.Segment `json:"segments"`
	// Parts need another try.
	Parts []cut.Extent `json:"parts,omitzero"`
	// Suspects are parts to replace if they turn out to be in another language.
	Suspects []cut.Extent `json:"suspects,omitzero"`
	// Sure says that the model was sure of the language that it wrote.
	Sure bool `json:"sure,omitzero"`
	// Retry is set while another temperature is to be tried.
	Retry *Retry `json:"retry,omitzero"`
}

// Retry is how many attempts there have been, and what the next has to beat.
type Retry struct {
	Attempts int     `json:"attempts"`
	Average  float64 `json:"average"`
	Repeats  bool    `json:"repeats"`
}

// BeatenBy reports whether an attempt with this mean log-probability is to replace the best so far.
func (r Retry) BeatenBy(average float64, repeats bool) bool {
	return r.Attempts == 0 || !repeats && (r.Repeats || average > r.Average)
}

// Kept counts the words that were kept.
func (d Draft) Kept() (words int) {
	for _, segment := range d.Segments {
		if segment.Discarded == "" {
			words += len(segment.Words)
		}
	}
	return words
}

// Segments returns a verdict's phrases in its window's time, each with the fields that are set in common.
func Segments(p cut.Piece, v judge.Verdict, common transcript.Segment) (segments []transcript.Segment) {
	for _, ph := range v.Phrases {
		s := common
		for _, w := range ph.Words {
			w.Start, w.End = p.Time(w.First), p.Time(w.Past)
			s.Text, s.Words = s.Text+w.Text, append(s.Words, w.Word)
			for _, id := range w.Tokens {
				s.Tokens = append(s.Tokens, int(id))
			}
		}
		s.Seek, s.Start, s.End = p.Frame(), s.Words[0].Start, s.Words[len(s.Words)-1].End
		s.Doubtful, s.Discarded, s.Language = ph.Doubtful, ph.Discarded, cmp.Or(ph.Language, s.Language)
		segments = append(segments, s)
	}
	for _, lost := range v.Lost {
		segments = append(segments, transcript.Segment{Seek: p.Frame(), Start: lost.Time(0), End: lost.Time(lost.Steps()), Discarded: judge.Unwritten})
	}
	return segments
}

// With returns the draft with what its parts held. If they held all the speech, it was they that knew the language.
func (d Draft) With(parts []Draft) Draft {
	wordless, all := d.Kept() == 0, slices.Clone(d.Segments)
	var tally Odds
	for _, part := range parts {
		tally, all = tally.add(part.Odds, part.Kept()), append(all, part.Segments...)
		if part.Language != "" && part.Language != d.Language {
			d.Language = mixed
		}
	}
	if wordless && tally != nil {
		d.Odds = tally.normalized()
	}
	// A discarded segment goes if another try has filled its time.
	d.Segments = slices.DeleteFunc(slices.Clone(all), func(s transcript.Segment) bool {
		return s.Discarded != "" && slices.ContainsFunc(all, func(kept transcript.Segment) bool {
			return kept.Discarded == "" && kept.Start < s.End && s.Start < kept.End
		})
	})
	slices.SortStableFunc(d.Segments, func(a, b transcript.Segment) int { return cmp.Compare(a.Start, b.Start) })
	return d
}

// Replaced returns the draft with a suspect part in place of what it had there, if that is surely in
// another language than the draft was written in. Words are in a language other than own only where it is sure.
func (d Draft) Replaced(part Draft, written, own string) Draft {
	if !slices.ContainsFunc(part.Segments, func(s transcript.Segment) bool {
		return s.Discarded == "" && s.Language != written && (s.Language != own || part.Sure)
	}) {
		return d
	}
	return d.withOnly(part)
}

// Bettered is Replaced for a transducer. It takes a part that is likelier, and has about as many words or more.
// A part that starts within a sentence loses the capital that it got for standing alone.
func (d Draft) Bettered(part Draft, r *request.Checked) Draft {
	const leastShare = 0.75
	own := Draft{Segments: slices.DeleteFunc(slices.Clone(d.Segments), func(s transcript.Segment) bool { return !part.covers(s) })}
	if part.Kept() == 0 || float64(part.Kept()) < leastShare*float64(own.Kept()) || part.likelihood() <= own.likelihood() {
		return d
	}
	part.Segments = slices.Clone(part.Segments)
	if first := &part.Segments[0]; len(first.Words) > 0 && own.opensWith(WithOpening(first.Words[0].Text, unicode.ToLower)) {
		first.Words = slices.Clone(first.Words)
		rewrite(first, &first.Words[0], own.Segments[0].Words[0].Text, r)
	}
	return d.withOnly(part)
}

func (d Draft) opensWith(word string) bool {
	return len(d.Segments) > 0 && len(d.Segments[0].Words) > 0 && d.Segments[0].Words[0].Text == word
}

// likelihood is the mean probability of the words that were kept.
func (d Draft) likelihood() (mean float64) {
	count := float64(d.Kept())
	for _, s := range d.Segments {
		for i := 0; i < len(s.Words) && s.Discarded == ""; i++ {
			mean += s.Words[i].Probability / count
		}
	}
	return mean
}

// covers reports whether the middle of a segment lies in the draft's piece.
func (d Draft) covers(s transcript.Segment) bool {
	start, end := cut.Seconds(d.Extent.Start), cut.Seconds(d.Extent.Start+int64(d.Extent.Samples))
	return s.Start+s.End > 2*start && s.Start+s.End < 2*end
}

func (d Draft) withOnly(part Draft) Draft {
	d.Segments = slices.DeleteFunc(slices.Clone(d.Segments), part.covers)
	return d.With([]Draft{{Segments: part.Segments}})
}
