package kernels

import (
	"cmp"
	"fmt"
	"math"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// Attention is flash attention: each of Time queries attends to all the keys of a
// cache entry, and the scores never leave the chip. Sequence i has entry i.
//
// Parameters: out and queries, both [sequences*Time][Heads*HeadSize], the cache, the
// number of sequences (U32), out's scales, and the bound of its values. In the WGMMA tier
// the queries and the cache are tensor maps, with the boxes that Boxes gives: the cache's
// has the dimensions HeadSize, Time, and all the rest as one.
type Attention struct {
	// Cache is F16, and so are the queries.
	Cache CacheShape
	// Causal, if not 0, is how many queries a sequence has in place of Time. Each then
	// attends to the keys up to its own time. The WGMMA tier runs MMA's kernel for that.
	Causal int
	// FP8 makes that the type of out, in place of F16, as an Epilogue's Output does.
	FP8 bool
	// HalfSums has the MMA tier sum each tile's products in f16, which a GeForce does twice as fast.
	// The values must then stay under 500.
	HalfSums bool
	// tileQueries is how many queries share each tile of keys.
	tileQueries int
}

// scoreScale takes a dot product to a power of two: HeadSize^-0.5 * log2(e).
const scoreScale = 0.125 * math.Log2E

// noScore stands for a key that is not there. Being finite, it makes no NaN.
const noScore = -1e30

// Form returns the tier whose kernel runs in the given one.
func (a Attention) Form(tier Tier) Tier {
	if a.Causal != 0 {
		return min(tier, MMA)
	}
	return tier
}

// length is the number of queries in a sequence.
func (a Attention) length() int { return cmp.Or(a.Causal, a.Cache.Time) }

// Tiled returns a with the tiling that suits that many sequences on a card with that many multiprocessors.
func (a Attention) Tiled(tier Tier, sequences, multiprocessors int) Attention {
	switch a.Form(tier) {
	case WMMA:
		a.tileQueries = 4 * stripRows
	case MMA:
		a.tileQueries = tileRows
	case WGMMA:
		// Three warpgroups take about 1.3 times as long over a tile as two.
		two, three := a, a
		two.tileQueries, three.tileQueries = 2*groupRows, 3*groupRows
		rounds := func(a Attention) int { return quant.CeilDiv(a.tiles()*sequences, multiprocessors) }
		if a = two; 13*rounds(three) < 10*rounds(two) {
			a = three
		}
	}
	return a
}

// headTiles is the number of tiles of queries in a head, and tiles that in a sequence.
func (a Attention) headTiles() int { return quant.CeilDiv(a.length(), max(a.tileQueries, 1)) }
func (a Attention) tiles() int     { return a.headTiles() * a.Cache.Heads }

// Grid returns the launch size.
func (a Attention) Grid(tier Tier, sequences, multiprocessors int) Grid {
	if a.Form(tier) == WGMMA {
		return Grid{min(a.tiles()*sequences, multiprocessors), 1, 1}
	}
	return Grid{a.tiles() * sequences, 1, 1}
}

// Boxes returns the boxes of the two tensor maps, innermost size first.
func (a Attention) Boxes() (queries, cache []int) {
	return []int{HeadSize, a.tileQueries}, []int{HeadSize, hopperKeys, 1}
}

// Generate implements Generator.
func (a Attention) Generate(tier Tier) (*ptx.Program, error) {
	if a.tileQueries == 0 {
		return nil, errNotTiled
	}
	options, emit := ptx.Options{Target: tier.Target(), Threads: 128, MinBlocks: 2}, a.emitWMMA
	switch a.Form(tier) {
	case WGMMA:
		options.Threads, options.MinBlocks, emit = (1+a.tileQueries/groupRows)*ptx.WarpgroupSize, 1, a.emitWGMMA
	case MMA:
		emit = a.emitMMA
	case WMMA:
	}
	k := ptx.New(fmt.Sprintf("attention_%dx%d", a.Cache.Heads, a.Cache.Time), options)
	switch {
	case a.Cache.Type != F16 || a.Cache.Heads <= 0 || a.length() <= 0 || a.length() > a.Cache.Time:
		k.Failf("attention needs an f16 cache with heads and time, not %+v", a.Cache)
	case a.FP8 && tier != WGMMA:
		k.Failf("the %v tier has no fp8", tier)
	default:
		emit(k)
	}
	return k.Build()
}

// attentionSink is where an Attention's result goes.
type attentionSink struct {
	out       ptx.Pointer
	sequences ptx.Value
	fp8       fp8Sink
}

// declareSink declares the parameters after the cache.
func declareSink(k *ptx.Kernel, out ptx.Pointer) attentionSink {
	return attentionSink{out, k.Parameter(ptx.U32), declareFP8(k)}
}

// queryTile is some queries of one head of a sequence, from a time on.
type queryTile struct {
	Attention
	sequence, head, time ptx.Value
}

// tile returns the tile with that number. Neighbours share their keys.
func (a Attention) tile(number ptx.Value) queryTile {
	return queryTile{a, number.Div(a.tiles()), number.Div(a.headTiles()).Rem(a.Cache.Heads), number.Rem(a.headTiles()).Mul(a.tileQueries)}
}

// keyLimit returns the end of the keys that the tile needs.
func (t queryTile) keyLimit() ptx.Operand {
	if t.Causal == 0 {
		return t.Cache.Time
	}
	return t.time.Add(t.tileQueries).Min(t.Causal)
}

// row returns the row of a time, in out or in the queries.
func (t queryTile) row(time ptx.Value) ptx.Value { return t.sequence.MulAdd(t.length(), time) }

// in returns the tile's head at a time, in out or in the queries.
func (t queryTile) in(matrix ptx.Pointer, of Type, time ptx.Value) ptx.Pointer {
	return matrix.At(t.row(time), of.Bytes(t.Cache.Heads*HeadSize)).At(t.head, of.Bytes(HeadSize))
}

// keyPlane returns the index of the tile's keys among the cache's [Time][HeadSize]
// planes. Its values are Heads planes on.
func (t queryTile) keyPlane() ptx.Value { return t.sequence.MulAdd(2*t.Cache.Heads, t.head) }
