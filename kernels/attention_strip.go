package kernels

import (
	"slices"

	"github.com/whisper/whisper/kernels/ptx"
)

// attentionStrip is the running softmax of a strip of queries. A lane has two rows.
type attentionStrip struct {
	k *ptx.Kernel
	// base is the scaled score that has the weight 1 in a row, and total the lane's share of its weights.
	base, total []ptx.Value
	// sums are the weighted values.
	sums []ptx.Value
	// headroom is how many powers of two a score may lie above its row's base. Few tiles then
	// need the row's greatest score, or a new scale for its sums.
	headroom int
}

func (a Attention) newStrip(k *ptx.Kernel) attentionStrip {
	// A weight must fit f16, and under HalfSums so must a tile's weighted values.
	headroom := map[bool]int{false: 15, true: 1}[a.HalfSums]
	return attentionStrip{k, k.Vars(ptx.F32, 2, noScore), k.Vars(ptx.F32, 2, 0), k.Vars(ptx.F32, headSums, 0), headroom}
}

// stripRow returns the lane's sums in one of its two rows.
func stripRow(sums []ptx.Value, half int) (row []ptx.Value) {
	for tile := range slices.Chunk(sums, 4) {
		row = append(row, tile[2*half:][:2]...)
	}
	return row
}

// maskFuture hides, in a strip whose first query is at a time, the scores of later keys.
func maskFuture(k *ptx.Kernel, scores []ptx.Value, firstKey, time ptx.Value) {
	k.If(firstKey.Add(2*len(scores)).Gt(time), func() {
		ahead := k.Lane().Div(4).Add(time).Sub(k.Lane().Rem(4).MulAdd(2, firstKey)).As(ptx.S32)
		for i, score := range scores {
			score.Set(score.Where(ahead.Ge(i/4*8+i%2-i/2%2*8), noScore))
		}
	})
}

// maskTail hides the scores of all but the first keys.
func maskTail(k *ptx.Kernel, scores []ptx.Value, keys int) {
	column := k.Lane().Rem(4).Mul(2)
	for i, score := range scores {
		if offset := i/4*8 + i%2; offset+6 >= keys {
			score.Set(score.Where(column.Add(offset).Lt(keys), noScore))
		}
	}
}

// lanePeaks returns the lane's greatest scaled score in each row.
func lanePeaks(scores []ptx.Value) (peaks [2]ptx.Value) {
	for half := range peaks {
		peaks[half] = fold(stripRow(scores, half), ptx.Value.Max).Mul(scoreScale)
	}
	return peaks
}

// rebase raises the base of each row that has a score beyond its headroom.
func (s attentionStrip) rebase(peaks [2]ptx.Value) {
	beyond := func(half int, peak ptx.Value) ptx.Value { return peak.Sub(s.base[half]).Gt(s.headroom) }
	s.k.If(beyond(0, peaks[0]).Or(beyond(1, peaks[1])).Any(), func() {
		for half, base := range s.base {
			peak := acrossLanes(peaks[half], 1, 4, ptx.Value.Max)
			raised := peak.Where(beyond(half, peak), base)
			shrink := base.Sub(raised).Exp2()
			base.Set(raised)
			for _, sum := range append(stripRow(s.sums, half), s.total[half]) {
				sum.Set(sum.Mul(shrink))
			}
		}
	})
}

// weigh returns the weights of a tile of scores, as the left operand of a product.
func (s attentionStrip) weigh(scores []ptx.Value) []ptx.Value {
	weights := make([]ptx.Value, len(scores))
	for i, score := range scores {
		weights[i] = score.MulAdd(scoreScale, s.base[i/2%2].Neg()).Exp2()
	}
	for half, total := range s.total {
		total.Set(total.Add(fold(stripRow(weights, half), ptx.Value.Add)))
	}
	return packHalves(weights)
}

// store writes the strip, whose first row is at the given time.
func (s attentionStrip) store(t queryTile, to attentionSink, time ptx.Value) {
	time = time.Add(s.k.Lane().Div(4))
	for half, total := range s.total {
		inverse, own := acrossLanes(total, 1, 4, ptx.Value.Add).Reciprocal(), time.Add(8*half)
		values, live := times(stripRow(s.sums, half), inverse), own.Lt(t.length())
		if t.FP8 {
			to.fp8.store(t.in(to.out, FP8, own), t.row(own), live, t.head.Eq(0), values)
		} else {
			moveQuadHalves(s.k, t.in(to.out, F16, own), live, values, ptx.Pointer.Store)
		}
	}
}
