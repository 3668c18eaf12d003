package speakers

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/whisper/whisper/model/voice"
)

// cluster is phrases that are taken to have one voice. It never changes.
//
// A print is its voice times its trust, plus chance. So the sum of prints, each times its trust, is the voice
// times the sum of the squared trusts, and clusters of long and of short phrases can be compared on one scale.
type cluster struct {
	sum [voice.PrintSize]float32
	// weight is the sum of the squared trusts, and squares that of their squares.
	weight, squares float64
	// A cluster is one phrase, or two parts.
	phrase *phrase
	parts  [2]*cluster
	// unison is the root of how alike its phrases are, which noise and reflections bring under 1.
	unison float64
	// narrow is the share of its weight that came through a telephone's band.
	narrow float64
}

func leaf(ph *phrase) *cluster {
	t := trust(ph.spoken)
	c := &cluster{weight: t * t, squares: t * t * t * t, phrase: ph, unison: 1, narrow: ph.narrow()}
	addTo(c.sum[:], ph.print[:], t)
	return c
}

func merged(a, b *cluster) *cluster {
	c := &cluster{sum: a.sum, weight: a.weight + b.weight, squares: a.squares + b.squares, parts: [2]*cluster{a, b}}
	c.narrow = (a.narrow*a.weight + b.narrow*b.weight) / c.weight
	addTo(c.sum[:], b.sum[:], 1)
	alike := (dot(c.sum[:], c.sum[:]) - c.weight + usualSpread) / (c.weight*c.weight - c.squares + usualSpread)
	c.unison = math.Sqrt(min(max(alike, 0.4), 2))
	return c
}

// each visits the cluster's phrases.
func (c *cluster) each(visit func(*phrase)) {
	for ; c.phrase == nil; c = c.parts[0] {
		c.parts[1].each(visit)
	}
	visit(c.phrase)
}

// likeness estimates the cosine between the voices of two clusters, from the product of their sums.
// A narrow band gives all prints a part in common, which is left out.
func likeness(a, b *cluster, product float64) float64 {
	common := narrowLike * a.narrow * b.narrow
	own := (product/(a.unison*b.unison) - common*a.weight*b.weight) / (1 - common)
	return (own + usualWeight*usualLike) / (a.weight*b.weight + usualWeight)
}

func (c *cluster) likeness(other *cluster) float64 {
	return likeness(c, other, dot(c.sum[:], other.sum[:]))
}

// forest is a recording's phrases in a bounded number of clusters, which are merged no further than is sure.
type forest struct {
	trees   []*cluster
	phrases []*phrase
}

// newForest takes the phrases that are long enough, a batch at a time, so that the work grows as the recording does.
func newForest(all []*phrase) forest {
	var f forest
	longest := 0
	all = slices.DeleteFunc(slices.Clone(all), func(ph *phrase) bool { return ph.voices != 1 || !ph.taken })
	for _, ph := range all {
		longest = max(longest, ph.spoken)
	}
	f.phrases = slices.DeleteFunc(all, func(ph *phrase) bool { return float64(ph.spoken) < leastPhrase && ph.spoken < longest })
	for i, ph := range f.phrases {
		if i > 0 && i%roomFor == 0 {
			f.trees = forest{f.trees, f.phrases[i-roomFor : i]}.merge(closeVoice).left()
			f.trees = f.trees[:min(len(f.trees), roomFor)]
		}
		f.trees = append(f.trees, leaf(ph))
	}
	return f
}

// merge merges all clusters that score above a least value. The forest is not empty.
func (f forest) merge(least float64) *merger {
	m := newMerger(f.trees, f.phrases)
	m.mergeTo(least)
	return m
}

// merger holds a value for each pair of clusters. One that is merged into another becomes nil.
type merger struct {
	clusters []*cluster
	// products are those of the sums. votes is the weight of the windows that hear two clusters as one speaker,
	// less that of those that hear two, and ballots is both together.
	products, votes, ballots, scores *mat.Dense
}

// newMerger counts the votes on some of the clusters' phrases, which are in order of time.
func newMerger(clusters []*cluster, phrases []*phrase) *merger {
	n := len(clusters)
	square := func() *mat.Dense { return mat.NewDense(n, n, nil) }
	m := &merger{slices.Clone(clusters), square(), square(), square(), square()}
	sums, index := mat.NewDense(n, voice.PrintSize, nil), map[*phrase]int{}
	for i, c := range clusters {
		for k, value := range c.sum {
			sums.Set(i, k, float64(value))
		}
		c.each(func(ph *phrase) {
			if ph.start >= phrases[0].start {
				index[ph] = i
			}
		})
	}
	m.products.Mul(sums, sums.T())
	for i, a := range phrases {
		for _, b := range phrases[i+1:] {
			if b.start-a.end > voice.WindowFrames {
				break
			}
			row, hasA := index[a]
			if column, hasB := index[b]; hasA && hasB {
				m.vote(row, column, a, b)
			}
		}
	}
	for i := range clusters {
		m.score(i)
	}
	return m
}

func (m *merger) vote(i, k int, a, b *phrase) {
	weight := trust(a.spoken) * trust(b.spoken)
	for _, ra := range a.roles {
		for _, rb := range b.roles {
			if ra.window != rb.window {
				continue
			}
			vote := sameVote * weight
			if ra.speaker != rb.speaker {
				vote = -weight
			}
			setBoth(m.votes, i, k, m.votes.At(i, k)+vote)
			setBoth(m.ballots, i, k, m.ballots.At(i, k)+weight)
		}
	}
}

func setBoth(pairs *mat.Dense, i, k int, value float64) {
	pairs.Set(i, k, value)
	pairs.Set(k, i, value)
}

// score rates one cluster against each other.
func (m *merger) score(i int) {
	for k, other := range m.clusters {
		score := math.Inf(-1)
		if k != i && other != nil && m.clusters[i] != nil {
			score = likeness(m.clusters[i], other, m.products.At(i, k)) + windowShare*m.votes.At(i, k)/(m.ballots.At(i, k)+windowDoubt)
		}
		setBoth(m.scores, i, k, score)
	}
}

func (m *merger) mergeTo(least float64) {
	for n := len(m.clusters); ; {
		into, from, best := -1, -1, least
		for i, c := range m.clusters {
			if c == nil {
				continue
			}
			for k, score := range m.scores.RawRowView(i)[i:] {
				if score > best {
					into, from, best = i, i+k, score
				}
			}
		}
		if into < 0 {
			return
		}
		m.clusters[into], m.clusters[from] = merged(m.clusters[into], m.clusters[from]), nil
		for _, pairs := range []*mat.Dense{m.products, m.votes, m.ballots} {
			for k := range n {
				setBoth(pairs, into, k, pairs.At(into, k)+pairs.At(from, k))
			}
		}
		m.score(into)
		m.score(from)
	}
}

// left returns the clusters, the heaviest first.
func (m *merger) left() []*cluster {
	left := slices.DeleteFunc(slices.Clone(m.clusters), func(c *cluster) bool { return c == nil })
	slices.SortStableFunc(left, func(a, b *cluster) int { return cmp.Compare(b.weight, a.weight) })
	return left
}

// between returns the score of two clusters that are left.
func (m *merger) between(a, b *cluster) float64 {
	return m.scores.At(slices.Index(m.clusters, a), slices.Index(m.clusters, b))
}
