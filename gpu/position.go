package gpu

import (
	"math"

	"github.com/whisper/whisper/kernels"
)

// RotaryTable returns the usual angles for Rotate, as [positions][head/2][cosine, sine].
// Pair i turns by base^(-2i/head) from one position to the next.
func RotaryTable(positions, head int, base float64) []float32 {
	var table []float32
	for position := range positions {
		for i := 0; i < head; i += 2 {
			sine, cosine := math.Sincos(float64(position) * math.Pow(base, -float64(i)/float64(head)))
			table = append(table, float32(cosine), float32(sine))
		}
	}
	return table
}

// Rotate is rotary position embedding (RoPE), in place.
type Rotate struct {
	// Values is F16 or F32, and a multiple of 4 wide.
	Values *Tensor
	// Heads is how many of a row's leading heads turn: those of the queries and the
	// keys, in a fused product. The default is all.
	Heads int
	// Table is F32 [positions][head], as RotaryTable gives it. A head is a multiple of 4 wide.
	Table *Tensor
	// Halves pairs element i of a head with element i + head/2, and not with its neighbour.
	Halves bool
	// Cursors gives each row's position as its time. Without it, row i is at position i.
	// A row whose cursor is retired, or past the table's end, stays as it is.
	Cursors *Tensor
}

// Rotate runs the op.
func (s *Stream) Rotate(op Rotate) {
	if !s.require(op.Values.floats() && op.Table.is(kernels.F32), "rotate: cannot turn %v by the table %v", op.Values, op.Table) ||
		op.Cursors != nil && !s.checkCursors(op.Cursors, op.Values) {
		return
	}
	rows, width, head := op.Values.Rows(), op.Values.Columns(), op.Table.Columns()
	fits := op.Heads > 0 && op.Heads*head <= width
	if op.Heads == 0 {
		op.Heads, fits = width/head, width%head == 0
	}
	if s.require(fits && (op.Cursors != nil || rows <= op.Table.Rows()), "rotate: the table %v does not fit %d heads of %v", op.Table, op.Heads, op.Values) {
		kernel := kernels.RoPE{Width: width, Heads: op.Heads, Head: head, Type: op.Values.t, Halves: op.Halves, Cursors: op.Cursors != nil}
		s.Launch(kernel, kernel.Grid(rows), op.Values, op.Table, op.Cursors, rows, op.Table.Rows())
	}
}

// Scatter moves the last columns of each row, its keys and then its values, to a
// cache, at an entry and a time that are held on the card.
type Scatter struct {
	// In and Cache are F16.
	In, Cache, Cursors *Tensor
	// Pages, if not nil, makes the cache a paged one, and each cursor's entry a sequence, as in PagedAttention.
	// The keys and values of a row that has no page are dropped.
	Pages *Tensor
	// Out takes the columns before the keys, if there are any. Nil stands for a new tensor.
	Out *Tensor
}

// Scatter runs the op and returns its Out.
func (s *Stream) Scatter(op Scatter) *Tensor {
	if !s.require(op.In.floats() && op.In.t == kernels.F16 && op.Cache.is(kernels.F16), "scatter: the input %v and the cache %v are not both f16", op.In, op.Cache) ||
		!s.checkCursors(op.Cursors, op.In) {
		return op.Out
	}
	if op.Pages != nil {
		return s.scatterToPages(op)
	}
	linear := Linear{In: op.In, Out: op.Out, Cache: op.Cache, Cursors: op.Cursors}
	epilogue, places := s.planEpilogue(&linear, op.In.Columns())
	kernel := kernels.Scatter{Columns: op.In.Columns(), Epilogue: epilogue}
	s.Launch(kernel, kernel.Grid(op.In.Rows()), linear.arguments(places, op.In)...)
	return linear.Out
}

// Advance moves each cursor to its next time, and retires one that reaches the limit,
// so that a graph can run step after step with no transfer.
func (s *Stream) Advance(cursors *Tensor, limit int) {
	if s.require(cursors != nil, "advance: there are no cursors") && s.checkCursors(cursors, cursors) {
		s.Launch(kernels.Advance{}, kernels.Advance{}.Grid(cursors.Rows()), cursors, cursors.Rows(), limit)
	}
}
