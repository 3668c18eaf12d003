package kernels

import (
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// Attend is a pass of flash attention for training. Queries, keys and values are f16 matrices of their own,
// [sequences*length][heads*HeadSize], and the two lengths may differ. Its sums have a fixed order.
//
// The statistics are F32 [sequences][heads][AttendRows][2]: the binary logarithm of a query's total
// weight, which AttendForward writes, and its output times that one's gradient, which AttendToQueries does.
//
// Parameters: queries, keys, values, out, statistics, the gradients of out, queries, keys and
// values, then as U32 the heads and a sequence's numbers of queries and of keys.
type Attend struct {
	Pass AttendPass
	// Causal lets a query see only the keys up to its own index.
	Causal bool
}

// AttendPass is what an Attend computes.
type AttendPass int

// The passes, in the order in which they must run. The last gives the gradients of keys and values.
const (
	AttendForward AttendPass = iota
	AttendToQueries
	AttendToKeys
)

// AttendRows returns how many statistics a head keeps for so many queries.
func AttendRows(queries int) int { return quant.RoundUp(queries, squareSide) }

// Grid returns the launch size.
func (a Attend) Grid(sequences, heads, queries, keys int) Grid {
	if a.Pass == AttendToKeys {
		queries = keys
	}
	return Grid{quant.CeilDiv(queries, squareSide), heads, sequences}
}

// attendBlock has 64 queries of a head and walks along the keys, or in the last pass the other way round.
type attendBlock struct {
	Attend
	squares
	queries, keys, values, out                                 plane
	outGradient, queriesGradient, keysGradient, valuesGradient plane
	statistics                                                 ptx.Pointer
	// own are the lane's two rows among the block's queries or keys, and column its first in a square.
	own    [2]ptx.Value
	column ptx.Value
}

const attendStages = 2

// Generate implements Generator.
func (a Attend) Generate(tier Tier) (*ptx.Program, error) {
	name, blocks, emit := "attend", 4, attendBlock.forward
	switch a.Pass {
	case AttendToQueries:
		name, blocks, emit = "attend_to_queries", 3, attendBlock.toQueries
	case AttendToKeys:
		name, blocks, emit = "attend_to_keys", 2, attendBlock.toKeys
	case AttendForward:
	}
	if tier != WGMMA {
		blocks = 2
	}
	k := ptx.New(name, ptx.Options{Target: tier.Target(), Threads: squareThreads, MinBlocks: blocks})
	var p [9]ptx.Pointer
	for i := range p {
		p[i] = k.Pointer()
	}
	heads, queries, keys := k.Parameter(ptx.U32), k.Parameter(ptx.U32), k.Parameter(ptx.U32)
	head, sequence, rowBytes := k.Block(ptx.Y), k.Block(ptx.Z), heads.Mul(F16.Bytes(HeadSize))
	of := func(start ptx.Pointer, length ptx.Value) plane {
		return plane{start.At(sequence.Mul(length), rowBytes).At(head, F16.Bytes(HeadSize)), length, k.Var(ptx.U32, HeadSize), rowBytes}
	}
	row, column := laneCorner(k)
	row = k.Block(ptx.X).MulAdd(squareSide, k.Warp().MulAdd(stripRows, row))
	k.LaunchDependents()
	k.AwaitPrevious()
	emit(attendBlock{
		Attend: a, squares: newSquares(k, tier, 2*attendStages), own: [2]ptx.Value{row, row.Add(8)}, column: column,
		queries: of(p[0], queries), keys: of(p[1], keys), values: of(p[2], keys), out: of(p[3], queries),
		statistics:  p[4].At(sequence.MulAdd(heads, head).Mul(squaresIn(queries)), F32.Bytes(2*squareSide)),
		outGradient: of(p[5], queries), queriesGradient: of(p[6], queries), keysGradient: of(p[7], keys), valuesGradient: of(p[8], keys),
	})
	return k.Build()
}

func squaresIn(rows ptx.Value) ptx.Value { return rows.Add(squareSide - 1).Div(squareSide) }

// load returns the warp's own strip of a plane as a left operand, with zeros past its end.
func (b attendBlock) load(from plane) (words []ptx.Value) {
	for pair := range headSums / 2 {
		_, column := stripPlace(pair)
		row := b.own[pair%2]
		words = append(words, from.start.At(row, from.rowBytes).At(b.column, 2).Plus(2*column).LoadIf(row.Lt(from.rows), ptx.U32, 1)...)
	}
	return words
}

// store writes the warp's own strip of a plane, with a factor for each of the lane's rows.
func (b attendBlock) store(to plane, sums []ptx.Value, factors ...ptx.Value) {
	for half, row := range b.own {
		moveQuadHalves(b.k, to.start.At(row, to.rowBytes), row.Lt(to.rows), times(stripRow(sums, half), factors[half%len(factors)]), ptx.Pointer.Store)
	}
}

// walk runs body on the squares of two planes that the block's own rows can see, or be seen by.
func (b attendBlock) walk(one, other plane, body func(first ptx.Value, one, other ptx.Pointer)) {
	zero := b.k.Var(ptx.U32, 0)
	first, limit := zero, squaresIn(one.rows)
	if b.Causal && b.Pass == AttendToKeys {
		first = b.k.Block(ptx.X)
	} else if b.Causal {
		limit = limit.Min(b.k.Block(ptx.X).Add(1))
	}
	b.pipeline(attendStages, first, limit, func(stage, step ptx.Value) {
		b.fetch(b.at(stage, 2, 0), one, step.Mul(squareSide), zero)
		b.fetch(b.at(stage, 2, 1), other, step.Mul(squareSide), zero)
	}, func(stage, step ptx.Value) { body(step.Mul(squareSide), b.at(stage, 2, 0), b.at(stage, 2, 1)) })
}

// mask hides the scores of keys that are not there, or not yet. The last pass stores no such key's row, so it minds only the future.
func (b attendBlock) mask(scores []ptx.Value, first ptx.Value) {
	needed := first.Add(squareSide).Gt(b.keys.rows)
	if b.Causal {
		needed = first.Eq(b.k.Block(ptx.X).Mul(squareSide))
	} else if b.Pass == AttendToKeys {
		return
	}
	b.k.If(needed, func() {
		for i, score := range scores {
			_, column := stripPlace(i / 2)
			query, key := b.own[i/2%2], first.Add(b.column).Add(column+i%2)
			if b.Pass == AttendToKeys {
				query, key = key, query
			}
			seen := key.Lt(b.keys.rows)
			if b.Causal {
				seen = seen.And(key.Le(query))
			}
			score.Set(score.Where(seen, noScore))
		}
	})
}

func (b attendBlock) newSums() []ptx.Value { return b.k.Vars(ptx.F32, headSums, 0) }

func (b attendBlock) forward() {
	queries, sums := b.load(b.queries), b.newSums()
	peaks, totals := b.k.Vars(ptx.F32, 2, noScore), b.k.Vars(ptx.F32, 2, 0)
	b.walk(b.keys, b.values, func(first ptx.Value, keys, values ptx.Pointer) {
		scores := b.newSums()
		b.multiply(stripProduct{scores, queries, keys, true})
		b.mask(scores, first)
		for half, peak := range peaks {
			row := stripRow(scores, half)
			higher := acrossLanes(fold(row, ptx.Value.Max), 1, 4, ptx.Value.Max).Mul(scoreScale).Max(peak)
			shrink := peak.Sub(higher).Exp2()
			peak.Set(higher)
			setAll(row, each(row, func(score ptx.Value) ptx.Value { return score.MulAdd(scoreScale, higher.Neg()).Exp2() }))
			totals[half].Set(totals[half].MulAdd(shrink, fold(row, ptx.Value.Add)))
			setAll(stripRow(sums, half), times(stripRow(sums, half), shrink))
		}
		b.multiply(stripProduct{sums, packHalves(scores), values, false})
	})
	for half, total := range totals {
		total.Set(acrossLanes(total, 1, 4, ptx.Value.Add))
		b.statistics.At(b.own[half], 8).StoreIf(b.column.Eq(0), total.Log2().Add(peaks[half]))
	}
	b.store(b.out, sums, each(totals, ptx.Value.Reciprocal)...)
}

// unweigh turns, in place, a score into its weight, and the weight's gradient into the score's.
func unweigh(score, gradient, logTotal, mean ptx.Value) {
	score.Set(score.MulAdd(scoreScale, logTotal.Neg()).Exp2())
	gradient.Set(gradient.Sub(mean).Mul(score))
}

func (b attendBlock) toQueries() {
	queries, outGradient, sums := b.load(b.queries), b.load(b.outGradient), b.newSums()
	products := unpackHalves(b.load(b.out))
	for i, gradient := range unpackHalves(outGradient) {
		products[i] = products[i].Mul(gradient)
	}
	var logTotals, means [2]ptx.Value
	for half, row := range b.own {
		logTotals[half] = b.statistics.At(row, 8).Load(ptx.F32)
		means[half] = acrossLanes(fold(stripRow(products, half), ptx.Value.Add), 1, 4, ptx.Value.Add)
		b.statistics.At(row, 8).Plus(4).StoreIf(b.column.Eq(0), means[half])
	}
	b.walk(b.keys, b.values, func(first ptx.Value, keys, values ptx.Pointer) {
		scores, gradients := b.newSums(), b.newSums()
		b.multiply(stripProduct{scores, queries, keys, true}, stripProduct{gradients, outGradient, values, true})
		b.mask(scores, first)
		for i := range scores {
			unweigh(scores[i], gradients[i], logTotals[i/2%2], means[i/2%2])
		}
		b.multiply(stripProduct{sums, packHalves(gradients), keys, false})
	})
	b.store(b.queriesGradient, sums, b.k.Var(ptx.F32, 0.125))
}

func (b attendBlock) toKeys() {
	keys, values, keySums, valueSums := b.load(b.keys), b.load(b.values), b.newSums(), b.newSums()
	b.walk(b.queries, b.outGradient, func(first ptx.Value, queries, outGradient ptx.Pointer) {
		if b.tier == WMMA { // which has no registers to keep them in
			keys, values = b.load(b.keys), b.load(b.values)
		}
		var statistics []ptx.Value
		for column := 0; column < squareSide; column += 8 {
			statistics = append(statistics, b.statistics.At(first.Add(b.column), 8).Plus(8*column).LoadVector(ptx.F32, 4)...)
		}
		scores, gradients := b.newSums(), b.newSums()
		b.multiply(stripProduct{scores, keys, queries, true}, stripProduct{gradients, values, outGradient, true})
		b.mask(scores, first)
		for i := range scores {
			own := statistics[i/4*4+i%2*2:]
			unweigh(scores[i], gradients[i], own[0], own[1])
		}
		b.multiply(stripProduct{valueSums, packHalves(scores), outGradient, false}, stripProduct{keySums, packHalves(gradients), queries, false})
	})
	b.store(b.keysGradient, keySums, b.k.Var(ptx.F32, 0.125))
	b.store(b.valuesGradient, valueSums, b.k.Var(ptx.F32, 1))
}
