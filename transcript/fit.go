package transcript

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// The costs of setting text on given cues, on the scale of the costs of a break.
const (
	costEmptyCue   = 100 // a cue that gets no text, and is left out
	costAstray     = 25  // each second between a unit and its cue
	costWorstBreak = 90  // which is still better than an empty cue
	costOverflow   = 4   // each cell that a cue's lines do not hold

	// fitReach is how many units a break may lie from where the times alone would put it.
	fitReach = 16
	// fitMargin is how many milliseconds text may lie from the nearest cue, and still go to one.
	fitMargin = 1500
)

// fitter lays text out as usual, and at the end sets it anew on the Cues of its options.
type fitter struct {
	*cueEncoder
	out  *cueEncoder
	laid []cue
}

func newFitter(options Options, printCue func(*cue)) *fitter {
	f := &fitter{out: newCueEncoder(options, printCue)}
	f.cueEncoder = newCueEncoder(Options{Layout: options.Layout}, func(c *cue) {
		kept := cue{start: c.start, end: c.end}
		for _, line := range c.lines {
			kept.lines = append(kept.lines, slices.Clone(line))
		}
		f.laid = append(f.laid, kept)
	})
	return f
}

func (f *fitter) finish(info Info) error {
	if err := f.cueEncoder.finish(info); err != nil {
		return err
	}
	var given []cue
	for _, span := range f.out.options.Cues {
		given = append(given, cue{start: milliseconds(span.Start), end: milliseconds(span.End)})
	}
	slices.SortStableFunc(given, func(a, b cue) int { return cmp.Compare(a.start, b.start) })
	var units []unit
	used, passed, covered := 0, 0, int64(math.MinInt64/2)
	for _, c := range f.laid {
		for ; passed < len(given) && given[passed].start < c.end+fitMargin; passed++ {
			covered = max(covered, given[passed].end)
		}
		if covered > c.start-fitMargin {
			units = append(units, slices.Concat(c.lines...)...)
			continue
		}
		// No word moves past a cue that stays as it is.
		f.fit(units, given[used:passed])
		f.out.emit(&c)
		units, used = nil, passed
	}
	f.fit(units, given[used:])
	return nil
}

func (f *fitter) fit(units []unit, given []cue) {
	bounds := f.planner.divide(units, given)
	for i, c := range given {
		if share := units[bounds[i]:bounds[i+1]]; len(share) > maxCueUnits { // no screen holds so many
			cues := f.planner.plan(share, never)
			f.planner.schedule(cues, c.start, max(c.end, share[len(share)-1].end))
			for k := range cues {
				f.out.emit(&cues[k])
			}
		} else if len(share) > 0 {
			c.lines = f.planner.wrapAll(share)
			f.out.emit(&c)
		}
	}
}

// divide shares units out among cues, by least total cost. Cue i gets those from bounds[i] to bounds[i+1].
func (p *planner) divide(units []unit, cues []cue) (bounds []int) {
	type choice struct {
		end, previous int
		cost          float64
	}
	rows := [][]choice{{{}}}
	middle := func(i int) int64 { return (units[i].start + units[i].end) / 2 }
	for k, c := range cues {
		low, high := len(units), len(units)
		if k+1 < len(cues) {
			near := sort.Search(len(units), func(i int) bool { return middle(i) > min(cues[k+1].start, (c.end+cues[k+1].start)/2) })
			low, high = max(0, near-fitReach), min(len(units), near+fitReach)
		}
		low = max(low, rows[k][0].end)
		row := make([]choice, max(low, high)-low+1)
		for i := range row {
			row[i] = choice{end: low + i, cost: math.Inf(1)}
		}
		for previous, before := range rows[k] {
			astray, width := 0.0, 0
			for end := before.end; end < low+len(row); end++ {
				cost := float64(costEmptyCue)
				if first := before.end; end > first {
					astray += costAstray * float64(max(0, c.start-middle(end-1), middle(end-1)-c.end)) / 1000
					width += units[end-1].space() + units[end-1].width
					cost = min(units[first].breakCost, costWorstBreak) + astray + costOverflow*float64(max(0, width-p.LineCount*units[first].limit))
				}
				if end >= low && before.cost+cost < row[end-low].cost {
					row[end-low] = choice{end, previous, before.cost + cost}
				}
			}
		}
		rows = append(rows, row)
	}
	bounds = make([]int, len(rows))
	for k, at := len(cues), 0; k > 0; k-- {
		bounds[k], at = rows[k][at].end, rows[k][at].previous
	}
	return bounds
}

// wrapAll sets units on the lines of one cue, and takes more lines than the rules allow if it must.
func (p *planner) wrapAll(units []unit) []line {
	for roomy := (planner{rules: p.rules}); ; roomy.LineCount++ {
		roomy.wraps = roomy.wraps[:0]
		fits := true
		for end := range units {
			fits = fits && roomy.extend(units[:end+1])
		}
		if fits {
			_, count := roomy.cheapest(units, never)
			return roomy.set(units, count).lines
		}
	}
}
