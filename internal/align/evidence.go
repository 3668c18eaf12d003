package align

import (
	"math"
	"slices"

	"github.com/whisper/whisper/audio/speech"
)

// evidence is what all spans of a window share.
type evidence struct {
	// lag is how many steps late the heads look, and pace is the steps that a letter takes.
	lag  int
	pace float64
	// By step: what its sound says for lying in a span, and how much attention counts for there.
	inside, sounding, even []float32
	// logSteps is the logarithm of each length.
	logSteps     []float32
	shares, logs table
}

func newEvidence(c speech.Contour, spans []span) *evidence {
	const faint, full = 0.6, 0.4 // the peak under which a step is more pause than speech, and the level of the faintest speech
	var room table
	rows := room.rows(4, len(c.Level)+1)
	e := &evidence{lag: lag(spans, c.Level), pace: pace(spans), inside: rows[0], sounding: rows[1], even: rows[2], logSteps: rows[3]}
	for step, level := range c.Level {
		heard := min(level/full, 1)
		e.inside[step] = float32(stepInside + stepLevel*level + stepFaint*max(1-c.Peak[step]/faint, 0))
		e.sounding[step], e.even[step], e.logSteps[step+1] = float32(0.02+heard*heard), 1, float32(step+1)
	}
	toLogs(e.logSteps[1:])
	return e
}

// choice returns the odds of a span's places between two edges. previous is the attention of the token before it.
func (e *evidence) choice(s span, previous []float32, from, to int) choice {
	// No share is taken to be nearer to 0 or 1 than doubt.
	const doubt, glance = 0.02, 0.003
	n := to - from
	shares, logs := e.shares.rows(4, n+1), e.logs.rows(5, n+1)
	first, last := e.share(shares[0], s.rows[0], e.sounding, from), e.share(shares[1], s.rows[len(s.rows)-1], e.sounding, from)
	before, next := e.share(shares[2], previous, e.sounding, from), e.share(shares[3], s.next, e.even, from)
	firstLeft, own, ownLeft, nextBegun, glances := logs[0], logs[1], logs[2], logs[3], logs[4]
	for k := range first {
		firstLeft[k], own[k], ownLeft[k], nextBegun[k], glances[k] = 1+doubt-first[k], last[k]+doubt, 1+doubt-last[k], next[k]+doubt, 1
	}
	addScaled(glances, e.lagged(s.next, from, to), 1/glance)
	toLogs(e.logs.values)

	size := float64(s.letters + 1)
	nextWeight, slope, needed := float32(endNext), float32(stretch+stretchLetters*math.Log(size/5)), float32(math.Log(e.pace*size))
	if s.marked {
		nextWeight, slope = nextWeight+endMark, slope+stretchMarked
	}
	var room table
	odds := room.rows(4, n+1)
	start, end, inside, length := odds[0], odds[1], odds[2], odds[3]
	for k := range start {
		start[k] = startOwnLeft*firstLeft[k] + startPrevious*before[k]
		end[k] = endOwn*own[k] + endOwnLeft*ownLeft[k] + endNextBegun*nextBegun[k] + nextWeight*next[k]
		ratio := e.logSteps[k] - needed
		inside[k], length[k] = e.inside[from+k]+stepNext*glances[k], ratio*(slope+stretchSquared*ratio)
	}
	toExps(room.values)
	return choice{from, start, end, inside[:n], length}
}

// lagged returns what a row has of the attention between two edges, less the heads' lag.
func (e *evidence) lagged(row []float32, from, to int) []float32 {
	return row[min(from+e.lag, len(row)):min(to+e.lag, len(row))]
}

// share fills dst with how much of a row's attention, between dst's first and last edge, lies before each.
func (e *evidence) share(dst, row, counts []float32, from int) []float32 {
	weights, total := e.lagged(row, from, from+len(dst)-1), float32(0)
	for k, count := range counts[from:][:len(dst)] {
		dst[k] = total
		more := float32(1e-6)
		if k < len(weights) {
			more += weights[k] * count
		}
		total += more
	}
	scale := 1 / dst[len(dst)-1]
	for k := range dst {
		dst[k] *= scale
	}
	return dst
}

// table is rows of one length, which together fill whole vectors.
type table struct{ values []float32 }

// rows lays the table out anew, with anything in it.
func (t *table) rows(count, length int) (rows [5][]float32) {
	size := (count*length + vectorStep - 1) &^ (vectorStep - 1)
	t.values = slices.Grow(t.values[:0], size)[:size]
	for i := range count {
		rows[i] = t.values[i*length:][:length]
	}
	return rows
}
