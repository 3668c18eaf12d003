package kernels

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// PagedShape describes f16 keys and values in pages, as [page][keys, values][Heads][Time][Size]. A table
// of Int32s has a row for each sequence, which names its pages in order. A Cursor gives a sequence and a time.
//
// Parameters: cache, its pages (U32), the table, its rows and columns (U32), cursors, their rows (U32).
type PagedShape struct {
	// Time is a multiple of PageUnit, and Size is 64 or 128.
	Heads, Time, Size int
}

// PageUnit is how many keys a warp takes at once.
const PageUnit = 16

// pagedCache emits the accesses to a PagedShape.
type pagedCache struct {
	PagedShape
	k                               *ptx.Kernel
	data, table, cursors            ptx.Pointer
	pages, sequences, columns, rows ptx.Value
}

func (p PagedShape) declare(k *ptx.Kernel) (c pagedCache, ok bool) {
	c = pagedCache{
		PagedShape: p, k: k, data: k.Pointer(), pages: k.Parameter(ptx.U32),
		table: k.Pointer(), sequences: k.Parameter(ptx.U32), columns: k.Parameter(ptx.U32), cursors: k.Pointer(), rows: k.Parameter(ptx.U32),
	}
	if p.Size != HeadSize && p.Size != 2*HeadSize {
		k.Failf("a head is %d wide, not %d or %d", p.Size, HeadSize, 2*HeadSize)
		return c, false
	}
	k.LaunchDependents()
	k.AwaitPrevious()
	return c, needMultiple(k, "a page's time", p.Time, PageUnit) && needMultiple(k, "the number of heads", p.Heads, 1)
}

// page returns the page of a sequence's time, which is no less than pages if it has none.
func (c pagedCache) page(sequence, time ptx.Value) ptx.Value {
	page, column := c.k.Var(ptx.U32, -1), time.Div(c.Time)
	c.k.When(sequence.Lt(c.sequences).And(column.Lt(c.columns)), func() { c.table.At(sequence.MulAdd(c.columns, column), 4).LoadInto(page) })
	return page
}

// line returns the address of a time in a page. The planes are the heads' keys, and then their values.
func (c pagedCache) line(page, plane, time ptx.Value) ptx.Pointer {
	return c.data.At(page.MulAdd(2*c.Heads, plane).MulAdd(c.Time, time.Rem(c.Time)), F16.Bytes(c.Size))
}

// PagedScatter is Scatter for a paged cache. It drops the keys and values of a row that has no page.
//
// Parameters: out and in, which are F16, then the PagedShape's.
type PagedScatter struct {
	// Columns is a multiple of 8.
	Columns int
	Cache   PagedShape
}

// Grid returns the launch size for that many rows.
func (s PagedScatter) Grid(rows int) Grid {
	return Grid{quant.CeilDiv(rows*s.Columns/8, flatThreads), 1, 1}
}

// Generate implements Generator.
func (s PagedScatter) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprint("paged_scatter_", s.Columns), ptx.Options{Target: tier.Target(), Threads: flatThreads})
	out, in := k.Pointer(), k.Pointer()
	c, ok := s.Cache.declare(k)
	if !ok || !needMultiple(k, "the number of columns", s.Columns, 8) {
		return k.Build()
	}
	index, kept := k.Block(ptx.X).MulAdd(flatThreads, k.Thread()), s.Columns-2*c.Heads*c.Size
	row, column := index.Div(s.Columns/8), index.Rem(s.Columns/8).Mul(8)
	sequence, time, live := loadCursor(c.cursors, row, row.Lt(c.rows))
	k.ReturnIf(live.Not())
	words := in.At(index, 16).LoadVector(ptx.U32, 4)
	k.IfElse(column.Lt(kept), func() { out.At(row, F16.Bytes(kept)).At(column, 2).Store(words...) }, func() {
		page, rest := c.page(sequence, time), column.Sub(kept)
		c.line(page, rest.Div(c.Size), time).At(rest.Rem(c.Size), 2).StoreIf(page.Lt(c.pages), words...)
	})
	return k.Build()
}

// PagedAttention lets each row attend to its sequence up to its own time. A row that lacks a page gives NaN.
// Its warps share nothing: each has some queries of one head of the cache, and every Splits'th run of their keys.
//
// Parameters: out and queries, both f16 [rows][Group*Heads*Size], partials, then the PagedShape's.
type PagedAttention struct {
	Cache PagedShape
	// Group is how many neighbouring heads of the queries share a head of the cache.
	Group int
	// Prompts lets neighbouring rows share a warp, which reads a sequence once for all that have it.
	Prompts bool
	splits  int
}

const pagedWarps = teamBlock / ptx.WarpSize

// warpsOfHead returns how many warps the queries of a head of the cache take, before they split the keys.
func (a PagedAttention) warpsOfHead(tier Tier, rows int) int {
	switch {
	case tier == WMMA:
		return rows * a.Group
	case a.Prompts:
		return quant.CeilDiv(rows*a.Group, stripRows)
	}
	return rows * quant.CeilDiv(a.Group, stripRows)
}

// residentBlocks is how many blocks fit a multiprocessor's registers.
func (a PagedAttention) residentBlocks(tier Tier) int {
	if tier == WMMA || a.Cache.Size == HeadSize {
		return 3
	}
	return 2
}

// Tiled returns a with the tiling that fills a card of that many multiprocessors, when it has
// about that many rows of up to that many keys. The tiling sets the order of the sums.
func (a PagedAttention) Tiled(tier Tier, rows, keys, multiprocessors int) PagedAttention {
	const mostSplits, fewestKeys = 128, 4 * PageUnit
	resident := a.residentBlocks(tier) * pagedWarps * multiprocessors
	wanted := min(resident/max(a.warpsOfHead(tier, rows)*a.Cache.Heads, 1), keys/fewestKeys, mostSplits)
	for a.splits = 1; 2*a.splits <= wanted; {
		a.splits *= 2
	}
	return a
}

// Merge returns the kernel that must follow if its Splits is more than 1.
func (a PagedAttention) Merge() MergeSplits {
	return MergeSplits{Heads: a.Group * a.Cache.Heads, Size: a.Cache.Size, Splits: a.splits}
}

// Grid returns the launch size.
func (a PagedAttention) Grid(tier Tier, rows int) Grid {
	if a.blockShares(tier) {
		return Grid{quant.CeilDiv(a.warpsOfHead(tier, rows), pagedWarps), a.Cache.Heads, a.splits}
	}
	return Grid{quant.CeilDiv(a.warpsOfHead(tier, rows)*a.splits, pagedWarps), a.Cache.Heads, 1}
}

// blockShares reports whether neighbouring warps' queries have the same keys. A block's warps then take the
// same split, and find it in their multiprocessor's cache.
func (a PagedAttention) blockShares(tier Tier) bool { return a.Prompts || tier == WMMA && a.Group > 1 }

// pagedWarp is a warp of a PagedAttention.
type pagedWarp struct {
	PagedAttention
	pagedCache
	out, queries, partials ptx.Pointer
	// number counts the warps of the cache's head that have this split.
	number, head, split ptx.Value
}

// Generate implements Generator.
func (a PagedAttention) Generate(tier Tier) (*ptx.Program, error) {
	if a.splits == 0 {
		return nil, errNotTiled
	}
	k := ptx.New(fmt.Sprintf("paged_attention_%dx%dx%d", a.Cache.Heads, a.Group, a.Cache.Size), ptx.Options{Target: tier.Target(), Threads: teamBlock, MinBlocks: a.residentBlocks(tier)})
	w := pagedWarp{PagedAttention: a, out: k.Pointer(), queries: k.Pointer(), partials: k.Pointer()}
	var ok bool
	if w.pagedCache, ok = a.Cache.declare(k); !ok || !needMultiple(k, "the size of a group", a.Group, 1) {
		return k.Build()
	}
	// In a prompt the last rows have the most keys, and so go first.
	w.number = k.Blocks(ptx.X).Sub(k.Block(ptx.X)).Sub(1).MulAdd(pagedWarps, k.Warp())
	if w.head, w.split = k.Block(ptx.Y), k.Block(ptx.Z); !a.blockShares(tier) {
		w.number, w.split = w.number.Div(a.splits), w.number.Rem(a.splits)
	}
	if tier == WMMA {
		w.emitScalar()
	} else {
		w.emitMMA()
	}
	return k.Build()
}

// pagedQuery is one head of a row.
type pagedQuery struct {
	// index counts the heads of all rows.
	index ptx.Value
	// sequence is negative if the query is not to be run, and length is how many keys it sees.
	sequence, length ptx.Value
}

// query returns a member of the group of the warp's head.
func (w pagedWarp) query(row, member ptx.Value) pagedQuery {
	sequence, time, live := loadCursor(w.cursors, row, row.Lt(w.rows).And(member.Lt(w.Group)))
	// One time past the table's end is enough to find that a page is missing.
	return pagedQuery{row.MulAdd(w.Heads, w.head).MulAdd(w.Group, member), sequence.Where(live, -1), time.Min(w.columns.Mul(w.Time)).Add(1)}
}

// pagedReader returns the address of a key, counted from the first of a run. Past the sequence's end the last key repeats.
type pagedReader func(key ptx.Value) ptx.Pointer

// valueBytes is how far a value lies after its key.
func (c pagedCache) valueBytes() int { return F16.Bytes(c.Heads * c.Time * c.Size) }

// walk calls start with the first of the warp's runs of keys. Then it calls body for each run, with the one
// after, which can so be on its way. It returns the first key it has met that has no page.
func (w pagedWarp) walk(sequence, length ptx.Value, start func(pagedReader), body func(first ptx.Value, next pagedReader)) (lost ptx.Value) {
	k, last, step := w.k, length.Sub(1), w.splits*PageUnit
	lost = k.Var(ptx.U32, -1)
	lookUp := func(first ptx.Value) ptx.Value { return w.page(sequence, first.Min(last)) }
	reader := func(first, page ptx.Value) pagedReader {
		lost.Set(lost.Where(page.Lt(w.pages), lost.Min(first)))
		page = page.Min(w.pages.Sub(1))
		return func(key ptx.Value) ptx.Pointer { return w.line(page, w.head, first.Add(key).Min(last)) }
	}
	first := w.split.Mul(PageUnit)
	own, next := lookUp(first), lookUp(first.Add(step))
	start(reader(first, own))
	k.For(first, length, step, func(first ptx.Value) {
		after := lookUp(first.Add(2 * step))
		body(first, reader(first.Add(step), next))
		next.Set(after)
	})
	return lost
}

// store writes a query's softmax, of which the lane has runs of eight sums that start at the given elements.
func (w pagedWarp) store(q pagedQuery, live, lost ptx.Value, p partial, starts []ptx.Value) {
	total := p.total.Where(lost.Ge(q.length), math.NaN())
	w.k.If(live, func() {
		if w.splits == 1 {
			words := packHalves(times(p.sums, total.Reciprocal()))
			for i, start := range starts {
				w.out.At(q.index, F16.Bytes(w.Size)).At(start, 2).Store(words[4*i:][:4]...)
			}
			return
		}
		to := w.partials.At(q.index.MulAdd(w.splits, w.split), 4*w.Merge().Words())
		for i, start := range starts {
			to.At(start, 4).Store(p.sums[8*i:][:4]...)
			to.At(start, 4).Plus(16).Store(p.sums[8*i+4:][:4]...)
		}
		to.Plus(4*w.Size).StoreIf(starts[0].Eq(0), p.peak, total)
	})
}

// MergeSplits joins the parts of a PagedAttention, in order.
//
// Parameters: out, partials (Words F32s for each split of each head of each row), cursors.
type MergeSplits struct{ Heads, Size, Splits int }

// Words is the size of a part: the weighted values, the score of weight 1, the total weight, and padding.
func (m MergeSplits) Words() int { return m.Size + 4 }

// Grid returns the launch size.
func (m MergeSplits) Grid(rows int) Grid { return Grid{rows, m.Heads, 1} }

// Generate implements Generator. A thread has one element.
func (m MergeSplits) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("merge_splits_%dx%d", m.Splits, m.Size), ptx.Options{Target: tier.Target(), Threads: m.Size})
	out, partials, cursors := k.Pointer(), k.Pointer(), k.Pointer()
	if !needMultiple(k, "the number of splits", m.Splits, 1) {
		return k.Build()
	}
	k.LaunchDependents()
	k.AwaitPrevious()
	k.ReturnIf(cursors.At(k.Block(ptx.X), 4*CursorWords).Load(ptx.S32).Lt(0))
	head := k.Block(ptx.X).MulAdd(m.Heads, k.Block(ptx.Y))
	parts := partials.At(head, 4*m.Splits*m.Words())
	// Each warp finds every part's factor, a lane those of every 32nd.
	var peaks, totals []ptx.Value
	for first := 0; first < m.Splits; first += ptx.WarpSize {
		split := k.Lane().Add(first)
		scalars := parts.At(split, 4*m.Words()).Plus(4*m.Size).LoadIf(split.Lt(m.Splits), ptx.F32, 2)
		peaks, totals = append(peaks, scalars[0].Where(split.Lt(m.Splits), noScore)), append(totals, scalars[1])
	}
	peak := acrossLanes(fold(peaks, ptx.Value.Max), 1, ptx.WarpSize, ptx.Value.Max)
	shrinks := each(peaks, func(v ptx.Value) ptx.Value { return v.Sub(peak).Exp2() })
	total, sum := acrossLanes(dot(totals, shrinks), 1, ptx.WarpSize, ptx.Value.Add), k.Var(ptx.F32, 0)
	for i := range m.Splits {
		sum = parts.At(k.Thread(), 4).Plus(4*i*m.Words()).Load(ptx.F32).MulAdd(shrinks[i/ptx.WarpSize].Broadcast(i%ptx.WarpSize), sum)
	}
	out.At(head, F16.Bytes(m.Size)).At(k.Thread(), 2).Store(sum.Mul(total.Reciprocal()).To(ptx.F16))
	return k.Build()
}
