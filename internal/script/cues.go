package script

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"github.com/whisper/whisper/transcript"
)

// cue is a subtitle on its way to a new time.
type cue struct {
	transcript.Segment
	// words are all that it shows, and spoken those that are no caption.
	words, spoken []word
	found         bool
	// offset is that of the timeline, if the cue was found.
	offset float64
}

// caption matches what subtitles show and nobody says: a sound in brackets, and a speaker's name in capitals.
var caption = regexp.MustCompile(`\[[^\]]*\]|\([^)]*\)|（[^）]*）|(?m:^[- ]*\p{Lu}[\p{Lu} .]+:)`)

// Mend returns cues at the times of their speech. They move together, and so keep the timing that
// their maker gave them, but for one that would then miss its speech. heard needs word times.
func Mend(given []transcript.Segment, heard *transcript.Transcript) (*transcript.Transcript, error) {
	cues, err := findCues(given, heard)
	if err != nil {
		return nil, err
	}
	var found []*cue
	for i := range cues {
		if cues[i].found {
			found = append(found, &cues[i])
		}
	}
	if len(found) == 0 {
		return nil, ErrMismatch
	}
	rate := moveFound(found)
	var before *cue
	for i := range cues {
		if c := &cues[i]; c.found {
			before, found = c, found[1:]
		} else if len(found) > 0 {
			c.moveBetween(before, found[0], rate, heard.Duration)
		} else {
			c.moveBetween(before, nil, rate, heard.Duration)
		}
	}
	return assemble(cues, given, heard.Info), nil
}

func findCues(given []transcript.Segment, heard *transcript.Transcript) ([]cue, error) {
	cues, edges := make([]cue, len(given)), []int{0}
	var text []word
	for i, segment := range given {
		cues[i] = cue{Segment: segment, words: split(transcript.Word{Text: segment.Text})}
		spoken := split(transcript.Word{Text: caption.ReplaceAllString(segment.Text, " ")})
		if len(spoken) > 0 {
			spoken[0].opens = true
		}
		text = append(text, spoken...)
		edges = append(edges, len(text))
	}
	if err := place(text, transcriptWords(heard)); err != nil {
		return nil, err
	}
	for i := range cues {
		c, count := &cues[i], 0
		c.spoken = text[edges[i]:edges[i+1]]
		for _, w := range c.spoken {
			if w.timed {
				count += len(w.key)
			}
		}
		c.found = count > 0 && 2*count >= letters(c.spoken)
	}
	for i, c := range cues {
		if c.found {
			runs(c.spoken, untimed, func(from, to int) { estimate(text, edges[i]+from, edges[i]+to, heard.Duration) })
		}
	}
	return cues, nil
}

func (c *cue) speech() (start, end float64) { return c.spoken[0].Start, c.spoken[len(c.spoken)-1].End }

// moveFound moves the cues that were found, and returns the rate of their timeline.
func moveFound(found []*cue) (rate float64) {
	seen := make([]sighting, len(found))
	for i, c := range found {
		seen[i] = sighting{c.Start, c.spoken[0].Start}
	}
	rate, offsets := fitTimeline(seen)
	var starts, ends []float64
	for i, c := range found {
		start, end := c.speech()
		starts, ends = append(starts, start-rate*c.Start-offsets[i]), append(ends, rate*c.End+offsets[i]-end)
	}
	early := lead(starts, ends)
	for i, c := range found {
		start, end := c.speech()
		// A cue whose edge alone is far from its speech has had a word misheard, or shortened.
		const far = 2 * stray
		shown := min(rate*c.End+offsets[i], end) - max(rate*c.Start+offsets[i], start)
		missed := math.Abs(starts[i]) > stray && shown < (end-start)/2 || math.Abs(starts[i]) > far && math.Abs(ends[i]) > far
		// A word or two may have been matched to the wrong place, which the cues around them tell.
		between := i > 0 && i+1 < len(found) && math.Abs(starts[i-1]) < stray && math.Abs(starts[i+1]) < stray && offsets[i-1] == offsets[i+1]
		if c.offset = offsets[i] - early; missed && (!between || letters(c.spoken) > fewLetters) {
			c.offset += starts[i]
		}
		if c.move(rate, c.offset); c.End-c.Start < (end-start)/4 {
			c.End = end
		}
	}
	return rate
}

func (c *cue) move(rate, offset float64) { c.Start, c.End = rate*c.Start+offset, rate*c.End+offset }

// moveBetween moves a cue that was not found with its neighbours, of which one may be nil. It is discarded
// if its time is not in the recording.
func (c *cue) moveBetween(before, after *cue, rate, duration float64) {
	offset, from, to, jump := cmp.Or(before, after).offset, 0.0, duration, 0.0
	if before != nil && after != nil {
		jump = after.offset - before.offset
		if rate*c.Start+offset-before.End > after.Start-after.offset-rate*c.End { // It is nearer to the one after.
			offset = after.offset
		}
	}
	cut := jump < -stray
	if cut {
		from, to = before.End, after.Start
	}
	c.move(rate, offset)
	switch middle := (c.Start + c.End) / 2; {
	case middle < from || middle > to || cut && (len(c.spoken) > 0 || c.Start < from || c.End > to):
		c.Discarded = NotFound
	case len(c.spoken) > 0:
		c.Doubtful = NotFound
	}
}

// assemble puts the cues in a transcript. Those that were apart stay apart.
func assemble(cues []cue, given []transcript.Segment, info transcript.Info) *transcript.Transcript {
	result := &transcript.Transcript{Info: info}
	var kept []*cue
	for i, last := 0, -1; i < len(cues); i++ {
		c := &cues[i]
		if c.Discarded != "" {
			if c.Start = 0; last >= 0 {
				c.Start = cues[last].End
			}
			c.End, c.Words = c.Start, nil
			result.Add(c.Segment)
			continue
		}
		c.Start = max(round(c.Start), 0)
		if last >= 0 && given[last].End <= given[i].Start && cues[last].End > c.Start && cues[last].Start < c.Start {
			cues[last].End = c.Start
		}
		c.End, kept, last = max(round(c.End), c.Start), append(kept, c), i
	}
	slices.SortStableFunc(kept, func(a, b *cue) int { return cmp.Compare(a.Start, b.Start) })
	for _, c := range kept {
		c.timeWords()
		c.Language = cmp.Or(c.Language, info.Language)
		result.Add(c.Segment)
	}
	return result
}

// timeWords gives the cue its words, within its time.
func (c *cue) timeWords() {
	if c.Words = nil; !c.found || len(c.words) == 0 {
		return
	}
	lay(c.words, c.spoken)
	for i := range c.words {
		w := &c.words[i]
		w.Start, w.End = min(max(w.Start, c.Start), c.End), min(max(w.End, c.Start), c.End)
	}
	order(c.words)
	c.Words = plain(c.words)
}
