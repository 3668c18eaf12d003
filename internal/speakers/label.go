package speakers

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/whisper/whisper/transcript"
)

// Options say what is known of a recording's speakers.
type Options struct {
	// Count is how many there are, or 0 to find that out.
	Count int
	// Names are for those who are not Known, in order of appearance. The rest are "Speaker 1" and so on.
	Names []string
	Known []Known
}

// turn is a transcript.Turn whose speaker is not named yet.
type turn struct {
	start, end float64
	speaker    int
}

// Label sets the speaker of each word of the segments that are kept, and returns the turns in order of their starts.
func (h *Heard) Label(segments []transcript.Segment, o Options) []transcript.Turn {
	said := indexOf(segments)
	// Laughter, coughs and music make no speaker, and no turn unless they sound like one.
	wordless := func(ph *phrase) bool { return len(said.within(ph.span)) == 0 }
	cast := newForest(slices.DeleteFunc(slices.Clone(h.phrases), wordless)).cast(o.Count, o.Known)
	pieces := slices.DeleteFunc(slices.Clone(h.pieces), func(p piece) bool {
		return wordless(p.phrase) && (p.voices == 0 || strange(p.phrase, cast))
	})
	of := make([][2]int, len(pieces))
	if len(cast) == 0 {
		cast = []speaker{{}}
	} else {
		of = assign(pieces, cast, said)
	}
	sayers := said.speakers(pieces, of, len(cast))
	said.agree(pieces, of, sayers)
	if len(cast) == 1 && o.Count != 1 && talkedOver(pieces) {
		cast = append(cast, speaker{})
		for i, p := range pieces {
			of[i][1] = max(p.voices-1, 0)
		}
	}
	turns := turnsOf(pieces, of, h.hushes)
	turns = joined(append(turns, unheard(said, sayers, turns)...), len(cast))
	appearances := slices.Clone(sayers)
	for _, t := range turns {
		appearances = append(appearances, t.speaker)
	}
	name(cast, appearances, o)
	for i, w := range said {
		w.Speaker = cast[sayers[i]].name
	}
	named := make([]transcript.Turn, len(turns))
	for i, t := range turns {
		named[i] = transcript.Turn{Start: math.Round(t.start*1000) / 1000, End: math.Round(t.end*1000) / 1000, Speaker: cast[t.speaker].name}
	}
	return named
}

// strange reports whether a phrase sounds like none of the speakers. A short one cannot tell.
func strange(ph *phrase, cast []speaker) bool {
	return !slices.ContainsFunc(cast, func(s speaker) bool {
		return ph.spoken < leastPhrase || dot(ph.print[:], s.sum[:]) > strangeSound*trust(ph.spoken)*s.weight
	})
}

// talkedOver reports whether there is too much overlap for one speaker.
func talkedOver(pieces []piece) bool {
	var frames [3]float64
	for _, p := range pieces {
		frames[p.voices] += float64(p.length())
	}
	return frames[2] >= max(leastOverlap, overlapShare*frames[1])
}

// turnsOf returns what the hushes leave of each piece, for each of its speakers.
func turnsOf(pieces []piece, of [][2]int, hushes []span) (turns []turn) {
	for i, p := range pieces {
		for run := range p.runs(func(frame int) bool {
			for len(hushes) > 0 && hushes[0].end <= frame {
				hushes = hushes[1:]
			}
			return len(hushes) == 0 || frame < hushes[0].start
		}) {
			start, end := run.seconds()
			turns = append(turns, turn{start, end, of[i][0]}, turn{start, end, of[i][1]})
		}
	}
	return turns
}

// unheard returns turns for the runs of words in which the segmenter heard no speech, as in a song or a whisper.
// A short run is more likely mistimed, invented or in the background.
func unheard(said wordIndex, sayers []int, turns []turn) (added []turn) {
	for run := range (span{0, len(said)}).runs(func(i int) bool {
		for len(turns) > 0 && turns[0].end < said[i].Start {
			turns = turns[1:]
		}
		return len(turns) == 0 || said[i].End < turns[0].start
	}) {
		if said[run.end-1].End-said[run.start].Start < leastUnheard && run.length() < len(said) {
			continue
		}
		for i := run.start; i < run.end; i++ {
			added = append(added, turn{said[i].Start, said[i].End, sayers[i]})
		}
	}
	return added
}

// joined sorts turns, and joins those of a speaker that only a short pause parts.
func joined(turns []turn, speakers int) (whole []turn) {
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.start, b.start) })
	last := slices.Repeat([]int{-1}, speakers)
	for _, t := range turns {
		if i := last[t.speaker]; i >= 0 && t.start-whole[i].end < turnGap {
			whole[i].end = max(whole[i].end, t.end)
		} else if t.end > t.start {
			last[t.speaker], whole = len(whole), append(whole, t)
		}
	}
	return whole
}

// name names the speakers who are not known, in the order of their first appearances.
func name(cast []speaker, appearances []int, o Options) {
	taken := func(name string) bool {
		return slices.ContainsFunc(cast, func(s speaker) bool { return s.name == name }) ||
			slices.ContainsFunc(o.Known, func(k Known) bool { return k.name == name })
	}
	names, number := slices.DeleteFunc(slices.Clone(o.Names), taken), 0
	for _, k := range appearances {
		for cast[k].name == "" {
			number++
			next := fmt.Sprint("Speaker ", number)
			if len(names) > 0 {
				next, names = names[0], names[1:]
			}
			if !taken(next) {
				cast[k].name = next
			}
		}
	}
}
