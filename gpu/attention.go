package gpu

import (
	"cmp"

	"github.com/whisper/whisper/kernels"
)

// NewCache allocates keys and values, F16 or Int8, laid out as kernels.CacheShape says.
func (d *Device) NewCache(t kernels.Type, entries, heads, time int) (*Tensor, error) {
	return d.NewTensor(t, entries, 2, heads, time, kernels.HeadSize)
}

func (s *Stream) cacheShape(cache *Tensor) kernels.CacheShape {
	if !s.require(cache.is(kernels.F16, kernels.Int8) && len(cache.shape) == 5 && cache.shape[1] == 2 &&
		cache.Columns() == kernels.HeadSize && cache.Rows() < 1<<31, "%v is no cache of keys and values", cache) {
		return kernels.CacheShape{}
	}
	return kernels.CacheShape{Type: cache.t, Heads: cache.shape[2], Time: cache.shape[3]}
}

func (s *Stream) checkCursors(cursors, rows *Tensor) bool {
	return s.require(cursors.is(kernels.Int32) && cursors.Columns() == kernels.CursorWords && cursors.Rows() >= rows.Rows(),
		"the cursors %v do not fit the rows %v", cursors, rows)
}

// attentionOutput checks queries against a cache, and returns the tensor for the result.
func (s *Stream) attentionOutput(out, queries, cache *Tensor, types ...kernels.Type) (*Tensor, kernels.CacheShape) {
	shape := s.cacheShape(cache)
	if s.require(queries.is(kernels.F16) && queries.Columns() == shape.Heads*kernels.HeadSize,
		"attention: the queries %v do not fit the cache %v", queries, cache) {
		out = s.output(out, kernels.F16, queries.shape...)
		s.require(out.isMatrix(queries.Rows(), queries.Columns(), types...), "attention: the output %v does not fit the queries %v", out, queries)
	}
	return out, shape
}

// Attention lets whole sequences attend to themselves, with scores scaled by HeadSize^-0.5.
type Attention struct {
	// Queries is F16, with a row for each time of each sequence. Sequence i has entry i of Cache.
	Queries, Cache *Tensor
	// Causal, if not 0, is the length of each sequence, which need not fill its entry.
	// A query then attends only to the times up to its own.
	Causal int
	// Out is like Queries, or FP8 with a Bound as in Linear. Nil stands for a new tensor.
	Out, Bound *Tensor
	// Rough lets a card with HalfSums use them. The values must then stay under 500.
	Rough bool
}

// Attention runs the op and returns its Out.
func (s *Stream) Attention(op Attention) *Tensor {
	out, shape := s.attentionOutput(op.Out, op.Queries, op.Cache, kernels.F16, kernels.FP8)
	s.checkFP8("attention", out, op.Bound)
	length := cmp.Or(op.Causal, shape.Time)
	if s.err != nil || !s.require(length > 0 && length <= shape.Time && op.Queries.Rows()%length == 0 && op.Queries.Rows() <= op.Cache.shape[0]*length,
		"attention: the queries %v are not whole sequences of the cache %v", op.Queries, op.Cache) {
		return out
	}
	sequences, info := op.Queries.Rows()/length, s.device.info
	kernel := kernels.Attention{Cache: shape, Causal: op.Causal, FP8: out.t == kernels.FP8, HalfSums: op.Rough && info.HalfSums && info.Tier == kernels.MMA}.
		Tiled(info.Tier, sequences, info.Multiprocessors)
	var queries, cache any = op.Queries, op.Cache
	if kernel.Form(info.Tier) == kernels.WGMMA {
		queriesBox, cacheBox := kernel.Boxes()
		queries, cache = s.operand(op.Queries, queriesBox), s.operand(op.Cache, cacheBox)
	}
	s.Launch(kernel, kernel.Grid(info.Tier, sequences, info.Multiprocessors), out, queries, cache, sequences, out.Scales(), op.Bound)
	return out
}

// CachedAttention lets each of a few rows attend to a cache, with scores scaled by HeadSize^-0.5.
type CachedAttention struct {
	// Queries is F16. Out is like it, and nil stands for a new tensor.
	Queries, Cache, Out *Tensor
	// Cursors gives each row's sequence and time. Sequence i attends to entry i.
	Cursors *Tensor
	// Causal stops at the row's time. Otherwise it attends to the whole entry.
	Causal bool
	// Table, if not nil, is an Int32 matrix with a row for each sequence. Column
	// EntryColumn names its entry, or if Causal is the first of one for each time.
	Table       *Tensor
	EntryColumn int
	// Scores, if not nil, is F32 [sequences][times][kept heads][the cache's time]. It
	// takes the scaled scores of the heads in the mask KeptHeads, as the kept heads
	// from FirstKept on, of each sequence that has no 0 in Table's WantedColumn.
	Scores                  *Tensor
	KeptHeads               uint32
	FirstKept, WantedColumn int
	// TypicalRows, by default 1, says how many blocks should share a long cache. It sets
	// the order of the sums, which the actual number of rows does not.
	TypicalRows int
}

// CachedAttention runs the op and returns its Out.
func (s *Stream) CachedAttention(op CachedAttention) *Tensor {
	out, shape := s.attentionOutput(op.Out, op.Queries, op.Cache, kernels.F16)
	if s.err != nil || !s.checkCursors(op.Cursors, op.Queries) {
		return out
	}
	rows := op.Queries.Rows()
	kernel := kernels.CachedAttention{Cache: shape, Causal: op.Causal}.Tiled(cmp.Or(op.TypicalRows, 1), s.device.info.Multiprocessors)
	var entries, wanted, partials, counters *Tensor
	if op.Table != nil {
		kernel.TableStride = op.Table.Columns()
		entries = s.tableColumns(op.Table, op.EntryColumn, map[bool]int{false: 1, true: shape.Time}[op.Causal])
	}
	if op.Scores != nil && s.require(op.Scores.is(kernels.F32) && len(op.Scores.shape) == 4 && op.Scores.Columns() == shape.Time && shape.Heads <= 32,
		"attention: the scores %v do not fit the cache %v", op.Scores, op.Cache) {
		kernel.Kept = kernels.KeptScores{Times: op.Scores.shape[1], Heads: op.Scores.shape[2]}
		wanted = s.tableColumns(op.Table, op.WantedColumn, 1)
	}
	if kernel.Splits() > 1 {
		partials = s.temporary(scratchPartials, kernels.F32, rows*shape.Heads*kernel.Splits(), kernels.PartialWords)
		counters = s.temporary(scratchCounters, kernels.Int32, rows*shape.Heads)
	}
	s.Launch(kernel, kernel.Grid(rows), out, op.Queries, op.Cache, op.Cache.Scales(), op.Cursors, entries, partials, counters,
		op.Scores, wanted, int(op.KeptHeads), op.FirstKept)
	return out
}

// tableColumns returns n columns of a table's first row.
func (s *Stream) tableColumns(table *Tensor, first, n int) *Tensor {
	if !s.require(table.is(kernels.Int32) && first >= 0 && first+n <= table.Columns(), "attention: the table %v has no columns %d to %d", table, first, first+n) {
		return nil
	}
	return table.View(4*first, kernels.Int32, n)
}
