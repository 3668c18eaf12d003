package align

import "slices"

// A lattice holds the odds of every way to lay spans on the steps, in order and apart. The odds of
// a way are the product of those of its parts. An edge lies before the step of the same number.
type lattice struct {
	spans []choice
	// marked[i] says that a pause before span i is free to last. It has one more entry than spans.
	marked []bool
	// At each edge: that two spans meet there, that a pause starts, and that one ends.
	meet, pause, resume []float32
	// wait is the odds of each step of a pause that is not free.
	wait []float32
}

// choice is where one span may lie: from any edge to a later one, counted from the edge from.
type choice struct {
	from int
	// start and end are by edge, inside by step, and length by the number of steps.
	start, end, inside, length []float32
}

// medians returns each span's edges, each the median over all ways. These are in order too, and on
// average nearer to the truth than those of the best way. It leaves the lattice mirrored.
func (l *lattice) medians() [][2]int {
	arrive, leave := l.sweep()
	edges := make([][2]int, len(l.spans))
	for i, c := range l.spans {
		edges[i] = [2]int{c.from, c.from}
	}
	l.mirror()
	afterEnd, fromStart := l.sweep()
	for i := range edges {
		edges[i][0] += median(arrive[i], fromStart[len(edges)-1-i])
		edges[i][1] += median(leave[i], afterEnd[len(edges)-1-i])
	}
	return edges
}

// sweep returns, for each span and edge, the odds of all that comes before its start there,
// and of all up to and including its end there. Each span has a scale of its own.
func (l *lattice) sweep() (arrive, leave [][]float64) {
	arrive, leave = make([][]float64, len(l.spans)), make([][]float64, len(l.spans))
	for i, c := range l.spans {
		if i == 0 {
			for _, odds := range l.resume[c.from:][:len(c.start)] {
				arrive[i] = append(arrive[i], float64(odds))
			}
		} else {
			arrive[i] = l.cross(i, leave[i-1])
		}
		ends := make([]float64, len(c.end))
		for first, odds := range arrive[i] {
			odds *= float64(c.start[first])
			inside := c.inside[first:]
			length, ends := c.length[1:][:len(inside)], ends[first+1:][:len(inside)]
			for k, step := range inside {
				odds *= float64(step)
				ends[k] += odds * float64(length[k])
			}
		}
		var total float64
		for k := range ends {
			ends[k] *= float64(c.end[k])
			total += ends[k]
		}
		for k := range ends {
			ends[k] /= total
		}
		leave[i] = ends
	}
	return arrive, leave
}

// cross carries the odds of the ends of the span before span i to the starts of that one.
func (l *lattice) cross(i int, ends []float64) []float64 {
	before, from := l.spans[i-1].from, l.spans[i].from
	starts := make([]float64, len(l.spans[i].start))
	var pausing float64
	for edge := before; edge < from+len(starts); edge++ {
		var ending float64
		if edge-before < len(ends) {
			ending = ends[edge-before]
		}
		if edge >= from {
			starts[edge-from] = ending*float64(l.meet[edge]) + pausing*float64(l.resume[edge])
		}
		if pausing += ending * float64(l.pause[edge]); !l.marked[i] && edge < len(l.wait) {
			pausing *= float64(l.wait[edge])
		}
	}
	return starts
}

// mirror turns time around.
func (l *lattice) mirror() {
	for i := range l.spans {
		c := &l.spans[i]
		c.from, c.start, c.end = len(l.wait)-c.from-len(c.inside), c.end, c.start
		reverse(c.start, c.end, c.inside)
	}
	slices.Reverse(l.spans)
	slices.Reverse(l.marked)
	l.pause, l.resume = l.resume, l.pause
	reverse(l.meet, l.pause, l.resume, l.wait)
}

func reverse(lists ...[]float32) {
	for _, list := range lists {
		slices.Reverse(list)
	}
}

// median returns the middle edge by the product of two odds, of which the second is mirrored.
func median(odds, mirrored []float64) int {
	last, half := len(odds)-1, 0.0
	for i := range odds {
		half += odds[i] * mirrored[last-i] / 2
	}
	for i := range odds {
		if half -= odds[i] * mirrored[last-i]; half <= 0 {
			return i
		}
	}
	return last
}
