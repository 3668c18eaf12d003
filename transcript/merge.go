package transcript

import (
	"cmp"
	"fmt"
	"slices"
)

// Merge joins the transcripts of one recording's channels in order of time. Segments that name
// no speaker get "Speaker 1", "Speaker 2" and so on, by channel. Where one speaker starts in the
// middle of another's segment, that segment is cut there if it has word times.
func Merge(channels ...*Transcript) *Transcript {
	merged := &Transcript{}
	var segments []Segment
	haveTurns := slices.ContainsFunc(channels, func(channel *Transcript) bool { return len(channel.Turns) > 0 })
	for index, channel := range channels {
		merged.Model = cmp.Or(merged.Model, channel.Model)
		merged.Duration = max(merged.Duration, channel.Duration)
		if len(channel.Segments) > 0 {
			merged.Language = cmp.Or(merged.Language, channel.Language)
		}
		interruptions := startsOf(slices.Concat(channels[:index], channels[index+1:]))
		first := len(segments)
		for _, segment := range slices.Concat(channel.Segments, channel.Discarded) {
			segment.Speaker = cmp.Or(segment.Speaker, fmt.Sprintf("Speaker %d", index+1))
			segment.followSpeaker()
			segment.Language = cmp.Or(segment.Language, channel.Language)
			segments = append(segments, cutAt(segment, interruptions)...)
		}
		if merged.Turns = append(merged.Turns, channel.Turns...); haveTurns && len(channel.Turns) == 0 {
			merged.Turns = append(merged.Turns, turnsOf(segments[first:])...)
		}
	}
	sortTurns(merged.Turns)
	slices.SortStableFunc(segments, func(a, b Segment) int { return cmp.Compare(a.Start, b.Start) })
	for _, segment := range segments {
		merged.Add(segment)
	}
	return merged
}

// startsOf returns the start of every segment, in order.
func startsOf(channels []*Transcript) []float64 {
	var starts []float64
	for _, channel := range channels {
		for _, segment := range channel.Segments {
			starts = append(starts, segment.Start)
		}
	}
	slices.Sort(starts)
	return starts
}

// shortestTurn is how many seconds a speaker holds the floor before another can cut in.
const shortestTurn = 1

// cutAt cuts a segment before the first word that starts after each of the sorted times.
func cutAt(segment Segment, times []float64) []Segment {
	var parts []Segment
	first, _ := slices.BinarySearch(times, segment.Start)
	for _, time := range times[first:] {
		if time >= segment.End || len(segment.Words) == 0 || segment.Discarded != "" {
			break
		}
		index := slices.IndexFunc(segment.timedWords(), func(word Word) bool { return word.Start > time })
		if index > 0 && time-segment.Start >= shortestTurn {
			var head Segment
			head, segment = segment.cut(index)
			parts = append(parts, head)
		}
	}
	return append(parts, segment)
}
