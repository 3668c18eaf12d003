package speakers

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/model/voice"
)

// likeliest returns the speaker of each item in a row that makes the sum of scores highest. score sets an item's
// score for each speaker, and returns what is added if it has the speaker of the item before.
func likeliest(items, speakers int, score func(item int, scores []float64) (same float64)) []int {
	total, next := make([]float64, speakers), make([]float64, speakers)
	from := make([]int16, items*speakers)
	for item := range items {
		same := score(item, next)
		first, second := topTwo(total)
		for k := range next {
			other := first
			if k == first {
				other = second
			}
			if stay := total[k] + same; other == k || stay >= total[other] {
				next[k], from[item*speakers+k] = next[k]+stay, int16(k)
			} else {
				next[k], from[item*speakers+k] = next[k]+total[other], int16(other)
			}
		}
		total, next = next, total
	}
	path, k := make([]int, items), floats.MaxIdx(total)
	for item := range slices.Backward(path) {
		path[item], k = k, int(from[item*speakers+k])
	}
	return path
}

// topTwo returns the places of the two highest scores, which are the same if there is only one.
func topTwo(scores []float64) (first, second int) {
	first = floats.MaxIdx(scores)
	second = first
	for k, score := range scores {
		if k != first && (second == first || score > scores[second]) {
			second = k
		}
	}
	return first, second
}

// profile is the sounds of one speaker's phrases, summed by their trust.
type profile struct {
	print         [voice.PrintSize]float32
	spectrum      [spectrumBands]float32
	weight, trust float64
}

func (p *profile) add(ph *phrase, sign float64) {
	t := trust(ph.spoken)
	addTo(p.print[:], ph.print[:], sign*t)
	addTo(p.spectrum[:], ph.spectrum[:], sign*t)
	p.weight, p.trust = p.weight+sign*t*t, p.trust+sign*t
}

// score rates a sound of so many frames as this speaker's. The prints of a light profile are partly chance.
func (p *profile) score(s *sound, frames int) float64 {
	const chance = 0.3
	cosine := dot(p.print[:], s.print[:]) / math.Sqrt(dot(p.print[:], p.print[:])*p.weight/(p.weight+chance))
	var distance float64
	for band, sum := range p.spectrum {
		difference := float64(sum)/p.trust - float64(s.spectrum[band])
		distance += difference * difference / spectrumBands
	}
	return printScale*(leastTrust+trust(frames))*cosine - spectrumScale*math.Sqrt(distance) + shareScale*math.Log(p.weight)
}

// profiles are those of all speakers, with whose each phrase is.
type profiles struct {
	of    []profile
	owner map[*phrase]int
}

func profilesOf(cast []speaker) profiles {
	all := profiles{make([]profile, len(cast)), map[*phrase]int{}}
	for k, s := range cast {
		s.each(func(ph *phrase) {
			all.of[k].add(ph, 1)
			all.owner[ph] = k
		})
	}
	return all
}

// odds sets the logarithm of each speaker's probability, for a sound of a phrase. The phrase does not vouch for itself,
// unless it is all that its speaker has.
func (all profiles) odds(odds []float64, s *sound, frames int, ph *phrase) {
	owner, owned := all.owner[ph]
	for k := range odds {
		p := &all.of[k]
		if odds[k] = 0; !s.taken {
			continue
		}
		if owned && k == owner && p.trust > trust(ph.spoken)+0.01 {
			p = new(*p)
			p.add(ph, -1)
		}
		odds[k] = p.score(s, frames)
	}
	floats.AddConst(-floats.LogSumExp(odds), odds)
}

// assign returns the speakers of each piece: the same one twice, unless it is an overlap.
func assign(pieces []piece, cast []speaker, said wordIndex) [][2]int {
	all, phraseOdds := profilesOf(cast), make([]float64, len(cast))
	var alone []int
	for i, p := range pieces {
		if p.voices < 2 {
			alone = append(alone, i)
		}
	}
	path := likeliest(len(alone), len(cast), func(item int, scores []float64) float64 {
		p := pieces[alone[item]]
		all.odds(scores, p.sound, p.length(), p.phrase)
		for k := range scores {
			scores[k] = max(scores[k], -mostDoubt)
		}
		if p.span != p.phrase.span {
			all.odds(phraseOdds, &p.phrase.sound, p.phrase.spoken, p.phrase)
			for k := range scores {
				scores[k] += math.Log(1 - phraseShare + phraseShare*float64(len(cast))*math.Exp(phraseOdds[k]))
			}
		}
		if item == 0 {
			return 0
		}
		return continuity(pieces[alone[item-1]], p, said)
	})
	speakers := make([][2]int, len(pieces))
	for item, i := range alone {
		speakers[i] = [2]int{path[item], path[item]}
	}
	for i, p := range pieces {
		if p.voices < 2 {
			continue
		}
		all.odds(phraseOdds, p.sound, p.length(), p.phrase)
		closest := floats.MaxIdx(phraseOdds)
		for k := range phraseOdds {
			if touches(pieces, speakers, i, k) {
				phraseOdds[k] += besideOverlap
			}
		}
		if said.within(p.span).lone() { // The segmenter often takes a reply for an overlap.
			phraseOdds[closest] = math.Inf(1)
		}
		speakers[i][0], speakers[i][1] = topTwo(phraseOdds)
	}
	return speakers
}

// touches reports whether a speaker is heard alone right before or after a piece.
func touches(pieces []piece, of [][2]int, i, speaker int) bool {
	alone := func(side int) bool { return pieces[side].voices == 1 && of[side][0] == speaker }
	return i > 0 && pieces[i-1].end == pieces[i].start && alone(i-1) ||
		i+1 < len(pieces) && pieces[i+1].start == pieces[i].end && alone(i+1)
}

// continuity rates two pieces in a row as one speaker's, by the segmenter and by their words.
func continuity(before, p piece, said wordIndex) float64 {
	score := afterChange * float64(p.changes)
	last, own := said.within(before.span), said.within(p.span)
	switch {
	case own.lone():
		score += beforeLoneWord
	case len(own) > 0 && len(last) > 0 && !last[len(last)-1].ends && p.start-before.end < second:
		score += withinSentence
	}
	return score
}
