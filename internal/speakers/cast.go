package speakers

import (
	"cmp"
	"math"
	"slices"
)

// speaker is a cluster that is taken for a person. Only a known one has a name yet.
type speaker struct {
	*cluster
	name string
}

// cast returns the speakers of a forest: count of them if that is above 0 and there is speech enough.
func (f forest) cast(count int, known []Known) []speaker {
	const raise, highest = 0.04, 1.3
	if len(f.trees) == 0 {
		return nil
	}
	cast := f.choose(sameVoice, known)
	for least := sameVoice + raise; len(cast) < count && least < highest; least += raise {
		cast = f.choose(least, known)
	}
	for count > 0 && len(cast) > count {
		cast = withoutOne(cast)
	}
	return cast
}

// choose keeps the clusters that are a known voice, or that stand far enough from the heavier ones for their weight.
// The others are laughs, coughs and strained voices, and their pieces go to the nearest speaker.
func (f forest) choose(least float64, known []Known) (cast []speaker) {
	m, total := f.merge(least), 0.0
	clusters := m.left()
	for _, c := range clusters {
		total += c.weight
	}
	margin := lightMargin * math.Sqrt(max(1, total/marginGrowth))
	distinct := func(c *cluster) bool {
		return len(cast) == 0 || c.weight >= leastSpeaker && !slices.ContainsFunc(cast, func(s speaker) bool {
			return m.between(c, s.cluster) > least-margin/c.weight
		})
	}
	var rest []*cluster
	for _, c := range clusters {
		if distinct(c) {
			cast = append(cast, speaker{cluster: c})
		} else {
			rest = append(rest, c)
		}
	}
	return recognize(cast, rest, known)
}

// recognize gives each known name to the speaker who is most like it, the surest first. Where no speaker
// is, a cluster that was too light to be one may be.
func recognize(cast []speaker, rest []*cluster, known []Known) []speaker {
	type match struct {
		name     string
		speaker  int
		likeness float64
	}
	voices := byName(known)
	var matches []match
	for _, v := range voices {
		for i, s := range cast {
			matches = append(matches, match{v.name, i, v.voice.likeness(s.cluster)})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	present := func(name string) bool {
		return slices.ContainsFunc(cast, func(s speaker) bool { return s.name == name })
	}
	for _, m := range matches {
		if m.likeness >= knownVoice && cast[m.speaker].name == "" && !present(m.name) {
			cast[m.speaker].name = m.name
		}
	}
	for _, v := range voices {
		i := slices.IndexFunc(rest, func(c *cluster) bool {
			own := v.voice.likeness(c)
			return own >= sameVoice && !slices.ContainsFunc(cast, func(s speaker) bool { return s.likeness(c) > own })
		})
		if i >= 0 && !present(v.name) {
			cast, rest = append(cast, speaker{rest[i], v.name}), slices.Delete(rest, i, i+1)
		}
	}
	return cast
}

// byName merges the samples that have one name.
func byName(known []Known) (voices []Known) {
	for _, k := range known {
		if i := slices.IndexFunc(voices, func(v Known) bool { return v.name == k.name }); i >= 0 {
			voices[i].voice = merged(voices[i].voice, k.voice)
		} else {
			voices = append(voices, k)
		}
	}
	return voices
}

// withoutOne merges the two speakers whose difference accounts for the least speech. Two known ones stay apart if they can.
func withoutOne(cast []speaker) []speaker {
	into, from, least := 0, 1, math.Inf(1)
	for i, a := range cast {
		for k, b := range cast[:i] {
			cost := max(1-a.likeness(b.cluster), 0.01) * a.weight * b.weight / (a.weight + b.weight)
			if a.name != "" && b.name != "" {
				cost += 1e9
			}
			if cost < least {
				into, from, least = k, i, cost
			}
		}
	}
	cast[into] = speaker{merged(cast[into].cluster, cast[from].cluster), cmp.Or(cast[into].name, cast[from].name)}
	return slices.Delete(cast, from, from+1)
}
