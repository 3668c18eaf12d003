package align

import (
	"math"
	"unicode/utf8"

	"github.com/whisper/whisper/audio/speech"
)

// The path says where the heads looked, which is the start of a word's sound and often what comes
// before it: a pause, a breath, speech that got no words. So the edges are chosen anew near the
// path, from the attention, the spectrum and the length that the letters need.

// How far a span's edges may move from the path's, in steps: at most, and into the span beside it.
const (
	reachBack    = 2 * speech.StepsPerSecond
	reachForward = 3 * speech.StepsPerSecond
	overlap      = 2 * speech.StepsPerSecond / 5
)

// Spans in a row that got two steps a token or fewer, in words with less support than this, were
// not said. They keep their places, and take no time from others.
const unsaidSupport = 0.35

// fewSpans are too few to tell the speaker's pace or the heads' lag.
const fewSpans = 5

// The evidence for edges, as log-odds. These are the most likely weights for 3 minutes of aligned
// English: as it is, with noise, and with sounds and words that the text lacks. One set serves all models.
const (
	// By the share of a token's attention that lies before the edge. A span starts before most of its first
	// token's and ends after its last token's. The next token's has begun by then, but no more.
	startOwnLeft, startPrevious = 7.8, -3.0
	endOwn, endOwnLeft          = 1.85, -3.3
	endNextBegun, endNext       = 1.25, -9.25
	endMark                     = 0.95

	// For each step in a span. Some heads look back at a span while they choose the token after it.
	stepInside, stepLevel, stepFaint, stepNext = 0.09, -0.39, -0.76, 0.12

	// Spans meet where the spectrum changes, in a dip. Pauses start and end at the background, and seldom last without a mark.
	meetChange, meetFall, meetLowRise, meetLevel = 1.7, -0.9, -0.39, -3.65
	pauseAtAll, pauseLevel, resumeLevel          = -1.55, -6.9, -4.9
	waitQuiet                                    = -0.16

	// By the logarithm of a span's length over what its letters need. Speakers slow down before a mark.
	stretch, stretchSquared, stretchMarked, stretchLetters = -2.5, -1.53, 2.55, 1.85
)

// refine moves the spans' edges from the path's to the likeliest.
func refine(spans []span, words []Word, profile *speech.Profile) {
	contour := profile.Contour()
	e := newEvidence(contour, spans)
	l := newLattice(contour)
	crammed := func(i int) bool {
		return i >= 0 && i < len(spans) && spans[i].past-spans[i].first <= 2*len(spans[i].rows) && words[spans[i].word].Support < unsaidSupport
	}
	for i, s := range spans {
		from, to := max(s.first-reachBack, 0), min(s.past+reachForward, profile.Steps())
		var previous []float32
		if i > 0 {
			from, previous = max(from, spans[i-1].past-overlap), spans[i-1].rows[len(spans[i-1].rows)-1]
		}
		if i+1 < len(spans) {
			to = min(to, spans[i+1].first+overlap)
		}
		if crammed(i) && (crammed(i-1) || crammed(i+1)) {
			from, to = s.first, s.past
		}
		l.spans, l.marked = append(l.spans, e.choice(s, previous, from, to)), append(l.marked, s.marked)
	}
	past := 0
	for i, edges := range l.medians() {
		first := max(edges[0], past)
		past = max(edges[1], first)
		spans[i].first, spans[i].past = first, past
	}
}

// newLattice returns the odds that depend only on the sound.
func newLattice(c speech.Contour) *lattice {
	n := len(c.Turns)
	var room table
	odds := room.rows(4, n)
	meet, pause, resume, wait := odds[0], odds[1], odds[2], odds[3]
	var before float64
	for edge, turn := range c.Turns {
		var after float64
		if edge < len(c.Level) {
			after = c.Level[edge]
		}
		const steepest = 1.5 // A gate is steeper than speech, and no more of a sign.
		change, fall, low := min(turn.Change, steepest), min(max(-turn.Rise, 0), steepest), min(max(turn.LowRise, -steepest), steepest)
		meet[edge] = float32(meetChange*math.Sqrt(change) + meetFall*fall + meetLowRise*low + meetLevel*after)
		pause[edge], resume[edge], wait[edge] = float32(pauseAtAll+pauseLevel*after), float32(resumeLevel*before), float32(waitQuiet*(1-after))
		before = after
	}
	toExps(room.values)
	return &lattice{marked: []bool{true}, meet: meet, pause: pause, resume: resume, wait: wait[:n-1]}
}

// lag returns by how many steps the heads look later than those of most models. Those enter a word 60 ms
// before its sound rises. Others, such as tiny's, come after it. The sign of that must exceed
// its standard error, and a fifth of its spread.
func lag(spans []span, level []float64) int {
	const lateHeads = 4
	at := func(step int) float64 { return level[min(max(step, 0), len(level)-1)] }
	rise := func(step int) float64 { return at(step+1) + 2*at(step) - 2*at(step-2) - at(step-3) }
	var total, squares float64
	for _, s := range spans {
		late := rise(s.first) - rise(s.first+3)
		total, squares = total+late, squares+late*late
	}
	if len(spans) > fewSpans && total > math.Sqrt(squares)*max(1, math.Sqrt(float64(len(spans)))/5) {
		return lateHeads
	}
	return 0
}

// pace returns the steps that a letter or a space takes.
func pace(spans []span) float64 {
	const fastest, usual, slowest = 1.5, 3, 5
	if len(spans) <= fewSpans {
		return usual
	}
	paces := make([]float64, len(spans)-1)
	for i := range paces {
		paces[i] = float64(spans[i+1].first-spans[i].first) / float64(spans[i].letters+1)
	}
	return min(max(Median(paces), fastest), slowest)
}

// letters returns about how many Latin letters take as long to say as a token's text, which may
// start or end within a character.
func letters(piece string) (count int) {
	const firstSyllabic = 0xe3 // the first byte of kana, and less than that of Chinese and Korean
	for _, b := range []byte(piece) {
		switch {
		case b >= '0' && b <= '9' || b == '%':
			count += 4
		case b >= firstSyllabic:
			count += 3
		case b >= '@' && utf8.RuneStart(b):
			count++
		}
	}
	return count
}
