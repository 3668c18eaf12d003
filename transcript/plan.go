package transcript

import (
	"math"
	"slices"
)

// The costs of a cue, on the scale of the costs of a break.
const (
	costCue           = 7    // each cue, so that short ones are joined
	costExtraLine     = 1.5  // each line after the first
	lineBreakShare    = 0.45 // of a break's cost, when it ends a line and not the cue
	costImbalance     = 25   // times the squared deviations of the lines' widths, as fractions of the limit
	costInnerSentence = 5    // a sentence that starts in the middle of a line
	costInnerPause    = 15   // each second of a pause within a cue, beyond shortPause
	costHurried       = 30   // a cue that has time enough only by moving a start
	costFault         = 90   // a cue that breaks a rule of time
	costShortfall     = 60   // each second by which it does

	shortPause = 350 // milliseconds
	// maxCueUnits bounds the search when the limits are very wide.
	maxCueUnits = 200
)

// planner chooses all the breaks in a run of units together, by least total cost.
type planner struct {
	rules
	// wraps[n*LineCount+k] is the best way to set the first n+1 units of the cue being tried on k+1 lines.
	wraps []wrap
}

// wrap is one way to set some units on lines.
type wrap struct {
	cost       float64 // of the breaks and of the squared widths
	width      int     // of all lines together
	characters int
	lastLine   int // the index of the unit that starts the last line
}

// plan returns the best cues for units. Their times are those of their speech.
func (p *planner) plan(units []unit, next int64) []cue {
	// best[n] is the cheapest layout of the first n units, by its last cue.
	type choice struct {
		cost         float64
		first, lines int
	}
	best := make([]choice, len(units)+1)
	for n := 1; n < len(best); n++ {
		best[n].cost = math.Inf(1)
	}
	for first := range units {
		p.wraps = p.wraps[:0]
		cost := best[first].cost + units[first].breakCost + costCue
		for end := first + 1; end <= len(units) && p.admits(units[first:end]) && p.extend(units[first:end]); end++ {
			if end > first+1 {
				cost += costInnerPause * float64(max(0, units[end-1].start-units[end-2].end-shortPause)) / 1000
			}
			following := next
			if end < len(units) {
				following = units[end].start
			}
			extra, lines := p.cheapest(units[first:end], following)
			if cost+extra < best[end].cost {
				best[end] = choice{cost + extra, first, lines}
			}
		}
	}
	var cues []cue
	for end := len(units); end > 0; end = best[end].first {
		cues = append(cues, p.set(units[best[end].first:end], best[end].lines))
	}
	slices.Reverse(cues)
	return cues
}

// admits reports whether units are few and brief enough for one cue. A single unit always is.
func (p *planner) admits(units []unit) bool {
	count := len(units)
	return count == 1 || count <= maxCueUnits && (p.WordCount == 0 || count <= p.WordCount) &&
		units[count-1].end-units[0].start <= p.longest
}

// extend adds to wraps the row for the last of units, and reports whether they fit in a cue.
// A unit that is too wide for any line gets one of its own.
func (p *planner) extend(units []unit) bool {
	last := len(units) - 1
	for range p.LineCount {
		p.wraps = append(p.wraps, wrap{cost: math.Inf(1)})
	}
	row := p.wraps[last*p.LineCount:]
	fits := false
	width, characters, limit, inner := 0, 0, math.MaxInt, 0.0
	for start := last; start >= 0; start-- {
		head := &units[start]
		width, characters, limit = width+head.width, characters+head.characters, min(limit, head.limit)
		if width > limit && start < last {
			break
		}
		cost := inner + imbalance(width, units[0].limit)
		if start == 0 {
			row[0], fits = wrap{cost, width, characters, 0}, true
			break
		}
		cost += costExtraLine + lineBreakShare*head.breakCost
		for k, above := range p.wraps[(start-1)*p.LineCount : start*p.LineCount-1] {
			if above.cost+cost < row[k+1].cost {
				row[k+1], fits = wrap{above.cost + cost, above.width + width, above.characters + characters, start}, true
			}
		}
		width, characters = width+head.space(), characters+head.space()
		if head.breakCost == costFree {
			inner += costInnerSentence
		}
	}
	return fits
}

func imbalance(width, limit int) float64 {
	share := float64(width) / float64(limit)
	return costImbalance * share * share
}

// cheapest returns the cost of the lines and times of a cue of units, which
// were the last to be extended, and the number of lines that gives it.
func (p *planner) cheapest(units []unit, next int64) (cost float64, lines int) {
	start, speechEnd := units[0].start, units[len(units)-1].end
	cost = math.Inf(1)
	for k, wrap := range p.wraps[len(p.wraps)-p.LineCount:] {
		// Less its least possible value, the sum of squared widths is the sum of squared deviations.
		total := wrap.cost - imbalance(wrap.width, units[0].limit)/float64(k+1)
		if total >= cost {
			continue
		}
		shortfall := start + p.need(wrap.characters) - p.endOf(start, speechEnd, next, wrap.characters)
		switch {
		case shortfall > leeway:
			total += costFault + costShortfall*float64(shortfall)/1000
		case shortfall > 0:
			total += costHurried + costShortfall*float64(shortfall)/1000
		}
		if total < cost {
			cost, lines = total, k+1
		}
	}
	return cost, lines
}

// set makes a cue of units on so many lines.
func (p *planner) set(units []unit, count int) cue {
	p.wraps = p.wraps[:0]
	for end := range units {
		p.extend(units[:end+1])
	}
	lines := make([]line, count)
	for k, end := count-1, len(units); k >= 0; k-- {
		start := p.wraps[(end-1)*p.LineCount+k].lastLine
		lines[k], end = units[start:end], start
	}
	return cue{start: units[0].start, end: units[len(units)-1].end, lines: lines}
}

// schedule gives cues their times on screen, from earliest on and before next.
// A cue that is short of time may start early or delay the one after it, each within leeway.
func (p *planner) schedule(cues []cue, earliest, next int64) {
	// starts[i] is the latest start, no later than its speech, that leaves cue i and those after it their time.
	starts := make([]int64, len(cues)+1)
	starts[len(cues)] = next
	for i := range slices.Backward(cues) {
		c := &cues[i]
		end := p.endOf(c.start, c.end, starts[i+1], c.characters())
		starts[i] = max(c.start-leeway, min(c.start, end-p.need(c.characters())))
	}
	for i := range cues {
		c := &cues[i]
		c.start = max(starts[i], earliest)
		following := starts[i+1]
		if wanted := c.start + p.need(c.characters()) + p.gap; i+1 < len(cues) && wanted > following {
			following = max(following, min(wanted, cues[i+1].start+leeway))
			starts[i+1] = following
		}
		// Words with no time of their own still get two frames, which delays what follows.
		c.end = max(p.endOf(c.start, c.end, following, c.characters()), c.start+max(p.gap, 10))
		earliest = c.end + p.gap
	}
}
