package align

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// eachWay calls visit with the edges and the odds of every way through a lattice.
func eachWay(l *lattice, way [][2]int, odds float64, visit func([][2]int, float64)) {
	i := len(way)
	if i == len(l.spans) {
		visit(way, odds*float64(l.pause[way[i-1][1]]))
		return
	}
	c := l.spans[i]
	for start := range c.inside {
		first := c.from + start
		odds := odds * float64(c.start[start])
		switch {
		case i == 0:
			odds *= float64(l.resume[first])
		case first < way[i-1][1]:
			continue
		case first == way[i-1][1]:
			odds *= float64(l.meet[first])
		default:
			odds *= float64(l.pause[way[i-1][1]] * l.resume[first])
			for step := way[i-1][1]; step < first && !l.marked[i]; step++ {
				odds *= float64(l.wait[step])
			}
		}
		for end := start + 1; end < len(c.end); end++ {
			odds *= float64(c.inside[end-1])
			eachWay(l, append(way, [2]int{first, c.from + end}), odds*float64(c.end[end]*c.length[end-start]), visit)
		}
	}
}

func TestMediansAreThoseOfAllWays(t *testing.T) {
	const steps = 20
	random := rand.New(rand.NewPCG(1, 2))
	odds := func(n int) []float32 {
		list := make([]float32, n)
		for i := range list {
			list[i] = float32(random.ExpFloat64())
		}
		return list
	}
	for range 50 {
		l := &lattice{marked: []bool{true, false, true, false}, meet: odds(steps + 1), pause: odds(steps + 1), resume: odds(steps + 1), wait: odds(steps)}
		for _, from := range []int{random.IntN(3), 2 + random.IntN(5), 8 + random.IntN(5)} {
			l.spans = append(l.spans, choice{from, odds(9), odds(9), odds(8), odds(9)})
		}
		var upTo [3][2][steps + 1]float64
		eachWay(l, nil, 1, func(way [][2]int, odds float64) {
			for i, edges := range way {
				for side, edge := range edges {
					for ; edge <= steps; edge++ {
						upTo[i][side][edge] += odds
					}
				}
			}
		})
		want := make([][2]int, len(upTo))
		for i, sides := range upTo {
			for side, sums := range sides {
				want[i][side], _ = slices.BinarySearch(sums[:], sums[steps]/2)
			}
		}
		if got := l.medians(); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
