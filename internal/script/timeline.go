package script

import (
	"math"
	"slices"
)

// Subtitles run at one rate against their recording, as after a change of frame rate. Their offset
// jumps where a scene was cut or put in.

// sighting is when a cue starts in its file, and when its speech does.
type sighting struct{ written, spoken float64 }

// In seconds of error.
const (
	// A sighting that is further than stray from a timeline says nothing about it.
	stray = 1.0
	// jumpCost is what a jump must save: more than two cues that stray.
	jumpCost = 2.5
)

// fitTimeline returns the rate, and the offset at each sighting, such that spoken = rate * written + offset.
func fitTimeline(seen []sighting) (rate float64, offsets []float64) {
	var slopes []float64
	for lag, i := min(max(len(seen)/8, 1), 20), 0; i+lag < len(seen); i++ {
		if a, b := seen[i], seen[i+lag]; b.written > a.written {
			slopes = append(slopes, (b.spoken-a.spoken)/(b.written-a.written))
		}
	}
	rate = plausible(median(slopes), len(seen))
	for range 3 {
		rate = plausible(refitRate(seen, rate, fitOffsets(seen, rate)), len(seen))
	}
	return rate, fitOffsets(seen, rate)
}

// plausible returns a rate if enough cues show it and frame rates can differ by it, and else 1.
func plausible(rate float64, cues int) float64 {
	if cues >= 3 && rate > 0.75 && rate < 1.33 {
		return rate
	}
	return 1
}

// fitOffsets returns the offsets with the least error and jumps.
func fitOffsets(seen []sighting, rate float64) []float64 {
	const grid = 0.1
	lags, levels := make([]float64, len(seen)), make([]float64, len(seen))
	for i, s := range seen {
		lags[i] = s.spoken - rate*s.written
		levels[i] = math.Round(lags[i]/grid) * grid
	}
	slices.Sort(levels)
	levels = slices.Compact(levels)
	// For each level, the best way that ends on it has this cost, and its last jump before this sighting.
	costs, since := make([]float64, len(levels)), make([]int, len(levels))
	lastJump, least := make([]int, len(seen)), 0.0
	for i, lag := range lags {
		jumped := least + jumpCost
		least = math.Inf(1)
		for k, level := range levels {
			if jumped < costs[k] {
				costs[k], since[k] = jumped, i
			}
			if costs[k] += min(math.Abs(lag-level), stray); costs[k] < least {
				least, lastJump[i] = costs[k], since[k]
			}
		}
	}
	offsets := make([]float64, len(seen))
	for to := len(seen); to > 0; to = lastJump[to-1] {
		from := lastJump[to-1]
		copy(offsets[from:], slices.Repeat([]float64{median(lags[from:to])}, to-from))
	}
	return offsets
}

// refitRate returns the least-squares rate within the stretches between jumps.
func refitRate(seen []sighting, rate float64, offsets []float64) float64 {
	var spread, shared float64
	for from, to := 0, 0; from < len(seen); from = to {
		var count, x, y, xx, xy float64
		for ; to < len(seen) && offsets[to] == offsets[from]; to++ {
			at := seen[to].written - seen[from].written
			if miss := seen[to].spoken - rate*seen[to].written - offsets[to]; math.Abs(miss) < stray/2 {
				count, x, y, xx, xy = count+1, x+at, y+miss, xx+at*at, xy+at*miss
			}
		}
		if count > 0 {
			spread, shared = spread+xx-x*x/count, shared+xy-x*y/count
		}
	}
	if spread < 1 {
		return rate
	}
	return rate + shared/spread
}

// lead returns how long cues come before their speech, given how far the speech starts after the fitted start and ends before the
// fitted end. Only the sum of lead and trail shows. It goes to the edge that varies more, since its maker aimed at the other.
func lead(starts, ends []float64) float64 {
	const noise, most = 0.02, 0.5
	variance := func(values []float64) float64 {
		middle, distances := median(values), make([]float64, len(values))
		for i, value := range values {
			distances[i] = math.Abs(value - middle)
		}
		return math.Pow(median(distances), 2)
	}
	// Starts vary by the model's own noise even where their maker aimed at them.
	early, late := max(variance(starts)-noise*noise, 0), variance(ends)
	return min(max(median(ends), 0)*early/(early+late+noise*noise), most)
}

// median is 0 for no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
