package kernels

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// CachedAttention lets each of a few rows attend to a cache, at the speed of memory.
// A row's Cursor gives its sequence and time. It reads the cursors, the tables and,
// unless it is Causal, the cache before the previous kernel ends.
//
// Parameters: out and queries, both f16 [rows][Heads*HeadSize], cache, the cache's
// scales, cursors, entries, partials, counters, scores, wanted, the kept heads as a
// mask of bits (U32), the first one's number among all kept heads (U32).
type CachedAttention struct {
	Cache CacheShape
	// Causal stops at the cursor's time. Otherwise a row attends to the whole entry.
	Causal bool
	// TableStride, if not 0, is the Int32s from one sequence to the next in the tables
	// entries and wanted. A sequence then attends to the entry that entries names,
	// and if Causal, to the one that it names for each time. Otherwise its entry is its own.
	TableStride int
	// Kept, if not zero, has the scaled scores of some heads stored, for the sequences
	// whose wanted is not 0.
	Kept   KeptScores
	tiling cacheTiling
}

// cacheTiling says how a CachedAttention is cut.
type cacheTiling struct {
	Splits int
	// Threads is the size of a block, and Unroll how many keys each has on their way.
	Threads, Unroll int
}

// Splits returns how many blocks share a head, once Tiled has chosen that. With more than one,
// the kernel needs PartialWords F32s for each block, and a zeroed Int32 for each head of each row.
func (a CachedAttention) Splits() int { return a.tiling.Splits }

// KeptScores is the shape of F32 scores [sequence][Times][Heads][the cache's Time].
type KeptScores struct{ Times, Heads int }

// PartialWords is the size of a softmax over some keys: the weighted values, then
// the peak score and the total weight.
const PartialWords = HeadSize + 2

// shortCache is the longest causal cache that one block takes whole. Most rows are far from its end.
const shortCache = 512

// Tiled returns a with the tiling that fills a card of that many multiprocessors
// when it has about that many rows. The tiling sets the order of the sums.
func (a CachedAttention) Tiled(rows, multiprocessors int) CachedAttention {
	const mostSplits = 32
	t, wanted := cacheTiling{Splits: 1, Threads: 256, Unroll: 4}, quant.CeilDiv(2*multiprocessors, max(rows*a.Cache.Heads, 1))
	switch {
	case !a.Causal || a.Cache.Time > shortCache:
		// A block takes a key for each thread at once, and all blocks take equally many.
		chunks := max(quant.CeilDiv(a.Cache.Time, t.Threads), 1)
		t.Splits, t.Unroll = quant.CeilDiv(chunks, quant.CeilDiv(chunks, min(wanted, mostSplits))), a.Cache.lineBytes()/16
		if wanted == 1 && a.Cache.Type == Int8 {
			t.Threads = 128
		}
	case wanted == 1:
		t.Threads = 64
	}
	a.tiling = t
	return a
}

// residentThreads is how many threads must fit a multiprocessor. Small blocks should all run at once.
func (a CachedAttention) residentThreads() int {
	if a.tiling.Threads < 256 {
		return 640
	}
	return 512
}

// Grid returns the launch size. Rows that share an entry run together.
func (a CachedAttention) Grid(rows int) Grid { return Grid{rows, a.Cache.Heads, a.tiling.Splits} }

// cacheReader is a block of a CachedAttention. A few lanes share a key, 16 bytes each.
type cacheReader struct {
	CachedAttention
	k             *ptx.Kernel
	cache, scales ptx.Pointer
	entries       ptx.Pointer
	sequence      ptx.Value
	length        ptx.Value
	// lanes is how many share a key, part the lane's index among them, and key its first key.
	lanes     int
	part, key ptx.Value
}

// Generate implements Generator.
func (a CachedAttention) Generate(tier Tier) (*ptx.Program, error) {
	if a.tiling == (cacheTiling{}) {
		return nil, errNotTiled
	}
	name := map[bool]string{false: "cross", true: "self"}[a.Causal]
	k := ptx.New(fmt.Sprintf("%s_attention_%dx%d_%v", name, a.Cache.Heads, a.Cache.Time, a.Cache.Type),
		ptx.Options{Target: tier.Target(), Threads: a.tiling.Threads, MinBlocks: a.residentThreads() / a.tiling.Threads})
	out, queries := k.Pointer(), k.Pointer()
	r := cacheReader{CachedAttention: a, k: k, cache: k.Pointer(), scales: k.Pointer(), lanes: a.Cache.lineBytes() / 16}
	cursors, entries, partials, counters := k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer()
	scores, wanted, keptMask, firstKept := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32), k.Parameter(ptx.U32)
	if a.Cache.Type != F16 && a.Cache.Type != Int8 {
		k.Failf("cannot read a cache of %v", a.Cache.Type)
		return k.Build()
	}
	k.LaunchDependents()
	cursor := cursors.At(k.Block(ptx.X), 4*CursorWords).LoadVector(ptx.U32, CursorWords)
	retired := cursor[0].As(ptx.S32).Lt(0)
	k.If(retired, k.AwaitPrevious)
	k.ReturnIf(retired)
	r.sequence, r.length = cursor[0], k.Var(ptx.U32, a.Cache.Time)
	r.entries = entries.At(r.sequence, 4*a.TableStride)
	r.part, r.key = k.Thread().Rem(r.lanes), k.Thread().Div(r.lanes)
	if a.Causal {
		r.length = cursor[1].Add(1)
	}
	keep := func(_, _ ptx.Value) {}
	if a.Kept.Heads != 0 {
		head := k.Block(ptx.Y)
		bit := k.Var(ptx.U32, 1).Shl(head)
		keeps := keptMask.And(bit).Ne(0).And(wanted.At(r.sequence, 4*a.TableStride).Load(ptx.U32).Ne(0)).And(r.part.Eq(0))
		number := keptMask.And(bit.Sub(1)).PopCount().Add(firstKept)
		row := scores.At(r.sequence.MulAdd(a.Kept.Times, cursor[1]).MulAdd(a.Kept.Heads, number), 4*a.Cache.Time)
		keep = func(key, score ptx.Value) { row.At(key, 4).StoreIf(keeps.And(key.Lt(r.length)), score.Mul(math.Ln2)) }
	}
	head := k.Block(ptx.X).MulAdd(a.Cache.Heads, k.Block(ptx.Y))
	r.finish(r.attend(queries.At(head, F16.Bytes(HeadSize)), keep), out.At(head, F16.Bytes(HeadSize)),
		partials.At(head, 4*a.tiling.Splits*PartialWords), counters.At(head, 4))
	return k.Build()
}

// keysAcross is how many keys the block reads with one load of each thread.
func (r cacheReader) keysAcross() int { return r.k.Threads() / r.lanes }

// element returns the offset in a head of the lane's first element, and of its ith
// from there, as CacheShape lays them out.
func (r cacheReader) element(i int) (first ptx.Value, offset int) {
	if r.Cache.Type == Int8 {
		return r.part.Mul(2), i/2*8 + i%2
	}
	return r.part.Mul(8), i
}

// cacheLines are the lane's parts of Unroll keys or values.
type cacheLines struct {
	words  [][]ptx.Value
	scales []ptx.Value
}

func (r cacheReader) newLines() cacheLines {
	lines := cacheLines{scales: r.k.Vars(ptx.F32, r.tiling.Unroll, 0)}
	for range r.tiling.Unroll {
		lines.words = append(lines.words, r.k.Vars(ptx.U32, 4, 0))
	}
	return lines
}

// locate returns the function that reads the lane's keys, from the given one, or at
// plane Heads its values. It leaves lines past the end as they were.
func (r cacheReader) locate(first, entry ptx.Value) func(into cacheLines, plane int) {
	var lines []ptx.Value
	for i := range r.tiling.Unroll {
		if r.Causal && r.TableStride != 0 {
			key := first.Add(i * r.keysAcross())
			entry = r.entries.At(key, 4).LoadIf(key.Lt(r.length), ptx.U32, 1)[0]
		}
		lines = append(lines, r.line(entry, first))
	}
	return func(into cacheLines, plane int) {
		for i, line := range lines {
			offset := plane*r.Cache.Time + i*r.keysAcross()
			words := r.cache.At(line, r.Cache.lineBytes()).At(r.part, 16).Plus(offset * r.Cache.lineBytes())
			scale := r.scales.At(line, 4).Plus(4 * offset)
			r.k.When(first.Add(i*r.keysAcross()).Lt(r.length), func() {
				words.LoadInto(into.words[i]...)
				if r.Cache.Type == Int8 {
					scale.LoadInto(into.scales[i])
				}
			})
		}
	}
}

// prefetch has a short causal cache's keys and values brought to the second-level cache, where the kernel starts early.
func (r cacheReader) prefetch() {
	if r.tiling.Splits > 1 || r.k.Target() != ptx.SM90a {
		return
	}
	r.k.For(r.k.Thread(), r.length, r.k.Threads(), func(key ptx.Value) {
		entry := r.sequence
		if r.TableStride != 0 {
			entry = r.entries.At(key, 4).Load(ptx.U32)
		}
		line := r.cache.At(r.line(entry, key), r.Cache.lineBytes())
		line.Prefetch()
		line.Plus(r.Cache.Heads * r.Cache.Time * r.Cache.lineBytes()).Prefetch()
	})
}

// line returns the number of the cache's line that holds a key of the block's head.
func (r cacheReader) line(entry, key ptx.Value) ptx.Value {
	return entry.MulAdd(r.Cache.entryLines(), r.k.Block(ptx.Y).MulAdd(r.Cache.Time, key))
}

func (r cacheReader) widen(words []ptx.Value) []ptx.Value {
	if r.Cache.Type == Int8 {
		return unpackBytes(words)
	}
	return unpackHalves(words)
}

func (r cacheReader) scaled(v, scale ptx.Value) ptx.Value {
	if r.Cache.Type == Int8 {
		return v.Mul(scale)
	}
	return v
}

// partial is a softmax over some keys. Scores are in powers of two.
type partial struct {
	peak, total ptx.Value
	sums        []ptx.Value
}

// attend returns the softmax of the lane's keys, under a peak that its warp shares.
// The next keys and values load while these are used.
func (r cacheReader) attend(query ptx.Pointer, keep func(key, score ptx.Value)) partial {
	k, chunk := r.k, r.tiling.Unroll*r.keysAcross()
	entry := r.sequence
	if !r.Causal && r.TableStride != 0 {
		entry = r.entries.Load(ptx.U32)
	}
	keys, values, start := r.newLines(), r.newLines(), k.Block(ptx.Z).Mul(chunk)
	read := r.locate(start.Add(r.key), entry)
	if r.Causal {
		r.prefetch()
		k.AwaitPrevious()
	}
	read(keys, 0)
	read(values, r.Cache.Heads)
	if !r.Causal {
		k.AwaitPrevious()
	}
	var words []ptx.Value
	for i := 0; i < HeadSize/r.lanes; i += 2 {
		first, offset := r.element(i)
		words = append(words, query.At(first, 2).Plus(2*offset).Load(ptx.U32))
	}
	q := each(unpackHalves(words), func(v ptx.Value) ptx.Value { return v.Mul(scoreScale) })

	p := partial{k.Var(ptx.F32, noScore), k.Var(ptx.F32, 0), k.Vars(ptx.F32, len(q), 0)}
	k.For(start, r.length, r.tiling.Splits*chunk, func(start ptx.Value) {
		first := start.Add(r.key)
		read := r.locate(first.Add(r.tiling.Splits*chunk), entry)
		scores := make([]ptx.Value, r.tiling.Unroll)
		for i := range scores {
			key := first.Add(i * r.keysAcross())
			score := r.scaled(acrossLanes(dot(q, r.widen(keys.words[i])), 1, r.lanes, ptx.Value.Add), keys.scales[i])
			keep(key, score)
			scores[i] = score.Where(key.Lt(r.length), math.Inf(-1))
		}
		read(keys, 0)
		p.absorb(scores, r.lanes, func(i int, weight ptx.Value) ([]ptx.Value, ptx.Value) {
			weight = r.scaled(weight, values.scales[i])
			return r.widen(values.words[i]), weight
		})
		read(values, r.Cache.Heads)
	})
	return p
}

func dot(a, b []ptx.Value) ptx.Value {
	sum := a[0].Mul(b[0])
	for i := 1; i < len(a); i++ {
		sum = a[i].MulAdd(b[i], sum)
	}
	return sum
}

// absorb adds some keys, each of which that many lanes share. Given a key's weight, value returns the lane's part of its value, and the factor for that.
func (p partial) absorb(scores []ptx.Value, lanes int, value func(key int, weight ptx.Value) (part []ptx.Value, factor ptx.Value)) {
	peak := acrossLanes(fold(scores, ptx.Value.Max), lanes, ptx.WarpSize, ptx.Value.Max).Max(p.peak)
	shrink := p.peak.Sub(peak).Exp2()
	weights := each(scores, func(v ptx.Value) ptx.Value { return v.Sub(peak).Exp2() })
	sums := each(p.sums, func(v ptx.Value) ptx.Value { return v.Mul(shrink) })
	for i, weight := range weights {
		part, factor := value(i, weight)
		for j, v := range part {
			sums[j] = v.MulAdd(factor, sums[j])
		}
	}
	setAll(p.sums, sums)
	p.peak.Set(peak)
	p.total.Set(p.total.MulAdd(shrink, fold(weights, ptx.Value.Add)))
}

// finish joins the lanes, then the warps, and in the last block to end, the splits.
func (r cacheReader) finish(p partial, out, partials, counter ptx.Pointer) {
	k, warps, lane, warp := r.k, r.k.Threads()/ptx.WarpSize, r.k.Lane(), r.k.Warp()
	ofWarps := k.Shared(4 * warps * PartialWords)
	own := ofWarps.At(warp, 4*PartialWords)
	join := func(v ptx.Value) ptx.Value { return acrossLanes(v, r.lanes, ptx.WarpSize, ptx.Value.Add) }
	sums := each(p.sums, join)
	for i := 0; i < len(sums); i += 2 {
		first, offset := r.element(i)
		own.At(first, 4).Plus(4*offset).StoreIf(lane.Lt(r.lanes), sums[i:][:2]...)
	}
	own.Plus(4*HeadSize).StoreIf(lane.Eq(0), p.peak, join(p.total))
	k.Barrier()
	k.ReturnIf(warp.Ne(0))

	p = mergePartials(ofWarps, warps, lane)
	if r.tiling.Splits > 1 {
		own = partials.At(k.Block(ptx.Z), 4*PartialWords)
		own.At(lane, 8).Store(p.sums...)
		own.Plus(4*HeadSize).StoreIf(lane.Eq(0), p.peak, p.total)
		k.WarpBarrier()
		earlier := k.Var(ptx.U32, 0)
		k.When(lane.Eq(0), func() { earlier.Set(counter.FencedInc(r.tiling.Splits - 1)) })
		k.ReturnIf(earlier.Broadcast(0).Ne(r.tiling.Splits - 1))
		k.WarpBarrier()
		p = mergePartials(partials.Coherent(), r.tiling.Splits, lane)
	}
	inverse := p.total.Reciprocal()
	out.At(lane, 4).Store(ptx.PackHalves(p.sums[0].Mul(inverse), p.sums[1].Mul(inverse)))
}

// mergePartials joins stored partials in order. Each lane takes two of the sums.
func mergePartials(from ptx.Pointer, n int, lane ptx.Value) partial {
	var peaks, totals, evens, odds []ptx.Value
	for i := range n {
		stored := from.Plus(4 * i * PartialWords)
		scalars, sums := stored.Plus(4*HeadSize).LoadVector(ptx.F32, 2), stored.At(lane, 8).LoadVector(ptx.F32, 2)
		peaks, totals, evens, odds = append(peaks, scalars[0]), append(totals, scalars[1]), append(evens, sums[0]), append(odds, sums[1])
	}
	peak := fold(peaks, ptx.Value.Max)
	shrinks := each(peaks, func(v ptx.Value) ptx.Value { return v.Sub(peak).Exp2() })
	return partial{peak, dot(totals, shrinks), []ptx.Value{dot(evens, shrinks), dot(odds, shrinks)}}
}
