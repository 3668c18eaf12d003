package gpu

import (
	"cmp"

	"github.com/whisper/whisper/kernels"
)

// NewPagedCache allocates F16 keys and values, laid out as the shape says, in that many pages.
func (d *Device) NewPagedCache(pages int, shape kernels.PagedShape) (*Tensor, error) {
	return d.NewTensor(kernels.F16, pages, 2, shape.Heads, shape.Time, shape.Size)
}

// pagedShape checks a paged cache, its table, and the cursors of some rows. It returns them as a kernel's last arguments.
func (s *Stream) pagedShape(cache, pages, cursors, rows *Tensor) (shape kernels.PagedShape, arguments []any) {
	if !s.require(cache.is(kernels.F16) && len(cache.shape) == 5 && cache.shape[1] == 2 && cache.shape[3]%kernels.PageUnit == 0 &&
		(cache.Columns() == kernels.HeadSize || cache.Columns() == 2*kernels.HeadSize) && cache.Rows() < 1<<31,
		"%v is no f16 cache with heads of 64 or 128, in pages of a multiple of %d times", cache, kernels.PageUnit) ||
		!s.require(pages.is(kernels.Int32) && product(pages.shape) < 1<<31 && pages.Columns() < 1<<30/cache.shape[3], "%v is no table of pages", pages) ||
		!s.checkCursors(cursors, rows) {
		return shape, nil
	}
	return kernels.PagedShape{Heads: cache.shape[2], Time: cache.shape[3], Size: cache.Columns()},
		[]any{cache, cache.shape[0], pages, pages.Rows(), pages.Columns(), cursors, rows.Rows()}
}

func (s *Stream) scatterToPages(op Scatter) *Tensor {
	shape, paged := s.pagedShape(op.Cache, op.Pages, op.Cursors, op.In)
	rows, kept := op.In.Rows(), op.In.Columns()-2*shape.Heads*shape.Size
	if !s.require(kept >= 0 && kept%8 == 0, "scatter: the input %v is not a multiple of 8 columns, then keys and values of the cache %v", op.In, op.Cache) {
		return op.Out
	}
	if kept > 0 || op.Out != nil {
		op.Out = s.output(op.Out, kernels.F16, rows, kept)
		s.require(op.Out.isMatrix(rows, kept, kernels.F16), "scatter: the output %v does not fit the input %v and the cache %v", op.Out, op.In, op.Cache)
	}
	kernel := kernels.PagedScatter{Columns: op.In.Columns(), Cache: shape}
	s.Launch(kernel, kernel.Grid(rows), append([]any{op.Out, op.In}, paged...)...)
	return op.Out
}

// PagedAttention lets each row attend to its sequence up to its own time, with scores scaled by the head's size to the power -0.5.
type PagedAttention struct {
	// Queries is F16. It may have any multiple of the cache's heads: neighbours then share one. Out is
	// like it, and nil stands for a new tensor.
	Queries, Out *Tensor
	// Cache is as NewPagedCache makes it, and Scatter fills it.
	Cache *Tensor
	// Pages is Int32, with a row for each sequence that names its pages in order. Sequences may share
	// pages. A row gives NaN if a time that it attends to is past the table, or has a page that the cache lacks.
	Pages *Tensor
	// Cursors gives each row's sequence and time. Out stays as it is in a row whose cursor is retired.
	Cursors *Tensor
	// Prompts is faster where neighbouring rows have the same sequence. It is right for any rows,
	// but a NaN may reach a few earlier rows of its sequence.
	Prompts bool
	// TypicalRows, by default the actual number, says how many warps should share a sequence. With
	// Prompts and the width of Pages, it sets the order of the sums.
	TypicalRows int
}

// PagedAttention runs the op and returns its Out.
func (s *Stream) PagedAttention(op PagedAttention) *Tensor {
	if !s.require(op.Queries.is(kernels.F16) && op.Queries.floats(), "attention: the queries %v are not under 2^31 of f16", op.Queries) {
		return op.Out
	}
	shape, paged := s.pagedShape(op.Cache, op.Pages, op.Cursors, op.Queries)
	rows, width, info := op.Queries.Rows(), op.Queries.Columns(), s.device.info
	if s.err != nil || !s.require(width%(shape.Heads*shape.Size) == 0, "attention: the queries %v do not fit the cache %v", op.Queries, op.Cache) {
		return op.Out
	}
	out := s.output(op.Out, kernels.F16, op.Queries.shape...)
	s.require(out.isMatrix(rows, width, kernels.F16), "attention: the output %v does not fit the queries %v", out, op.Queries)
	kernel := kernels.PagedAttention{Cache: shape, Group: width / (shape.Heads * shape.Size), Prompts: op.Prompts}.
		Tiled(info.Tier, cmp.Or(op.TypicalRows, rows), op.Pages.Columns()*shape.Time, info.Multiprocessors)
	merge, partials := kernel.Merge(), (*Tensor)(nil)
	if merge.Splits > 1 {
		partials = s.temporary(scratchPartials, kernels.F32, rows*merge.Heads*merge.Splits, merge.Words())
	}
	s.Launch(kernel, kernel.Grid(info.Tier, rows), append([]any{out, op.Queries, partials}, paged...)...)
	if merge.Splits > 1 {
		s.launchBehind(merge, merge.Grid(rows), out, partials, op.Cursors)
	}
	return out
}
