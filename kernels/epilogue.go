package kernels

import (
	"github.com/whisper/whisper/kernels/ptx"
)

// Epilogue is what a matrix product does with its sums, in the order of the fields.
//
// Parameters: rows (U32), out, the input's scales, the weights' scales, bias, addend,
// cache, the cache's scales, places, out's scales, the bound of out's values.
type Epilogue struct {
	// Scaled multiplies by the input's scales, as a product always does if its input's type has them.
	Scaled bool
	// Bias adds an F32 for each column.
	Bias       bool
	Activation Activation
	// Gated takes the columns in pairs, and gives the first's activation times the
	// second: SwiGLU, under SiLU. Only Bias and Output go with it.
	Gated bool
	// AddendRows, if not 0, adds an F32 matrix of that many rows, repeated down the result.
	AddendRows int
	// Accumulate adds what out holds already.
	Accumulate bool
	// Output is F16 or F32. A GEMM of the WGMMA tier also gives FP8, with only Bias and
	// Activation, and a scale that follows from an F32 that no result's magnitude exceeds.
	Output Type
	// Cache, if not zero, takes the last 2*Heads*HeadSize columns as keys, then values.
	// Out, which is F16, has only the columns before them. Each run of Time rows fills
	// the entry that an Int32 of places names, or if InOrder, the next one.
	Cache CacheShape
	// Cursors makes places a Cursor for each row instead.
	Cursors, InOrder bool
}

// CacheShape describes keys and values that are laid out head first, as
// [entry][keys, values][Heads][Time][HeadSize]. An Int8 cache has an F32 scale for
// each HeadSize, and holds element 8j+2q+e of a head at 16q+2j+e, for e below 2
// and q below 4, which is how a tensor core leaves it.
type CacheShape struct {
	Type        Type
	Heads, Time int
}

// CursorWords is the size of a Cursor, which is two Int32s on the card: a cache
// entry and a time. Kernels skip a row whose entry is negative.
const CursorWords = 2

// lineBytes is the size of one head at one time.
func (c CacheShape) lineBytes() int { return c.Type.Bytes(HeadSize) }

// entryLines is the number of lines in an entry.
func (c CacheShape) entryLines() int { return 2 * c.Heads * c.Time }

// name tells kernels apart in a profile.
func (e Epilogue) name() (suffix string) {
	if e.Activation != 0 {
		suffix += "_activate"
	}
	if e.Gated {
		suffix += "_gate"
	}
	if e.AddendRows != 0 {
		suffix += "_table"
	}
	if e.Accumulate {
		suffix += "_accumulate"
	}
	if e.Cache.Heads != 0 {
		suffix += "_cache"
	}
	return suffix
}

// sink emits an Epilogue.
type sink struct {
	Epilogue
	k                         *ptx.Kernel
	columns, outColumns       int
	scaledRows, scaledColumns bool
	// increases leaves it to the cache to add strips to the output.
	increases bool
	rowScale  func(index ptx.Value) ptx.Value

	rows                                       ptx.Value
	out, rowScales, columnScales, bias, addend ptx.Pointer
	cache, cacheScales, places                 ptx.Pointer
	fp8                                        fp8Sink
}

func (e Epilogue) declare(k *ptx.Kernel, columns int, input, weights Type) *sink {
	s := &sink{
		Epilogue: e, k: k, columns: columns, outColumns: columns - 2*e.Cache.Heads*HeadSize,
		scaledRows: e.Scaled || input.Scaled(), scaledColumns: weights.Scaled(),
		rows: k.Parameter(ptx.U32), out: k.Pointer(), rowScales: k.Pointer(), columnScales: k.Pointer().Constant(),
		bias: k.Pointer().Constant(), addend: k.Pointer(), cache: k.Pointer(), cacheScales: k.Pointer(), places: k.Pointer(),
		fp8: declareFP8(k),
	}
	s.rowScale = func(index ptx.Value) ptx.Value {
		return s.rowScales.At(index, 4).LoadIf(index.Lt(s.rows), ptx.F32, 1)[0]
	}
	switch cached := e.Cache.Heads != 0; {
	case e.Output == FP8 && (e.Accumulate || e.Gated):
		k.Failf("an fp8 result takes no accumulation or gate")
	case e.Output != F16 && e.Output != F32 && e.Output != FP8:
		k.Failf("a product cannot be stored as %v", e.Output)
	case cached && (s.outColumns < 0 || e.Output != F16 || e.Accumulate):
		k.Failf("a cache of %d heads needs a plain f16 result of at least %d columns", e.Cache.Heads, columns-s.outColumns)
	case e.Gated && (columns%2 != 0 || cached || e.Accumulate || e.AddendRows != 0):
		k.Failf("a gate needs pairs of columns, and goes with no addend, accumulation or cache")
	case e.Cache.Type == Int8 && s.outColumns != 0:
		k.Failf("an int8 cache must take the whole result")
	}
	return s
}

// sinkRow is where one row of the result goes.
type sinkRow struct {
	index, live, scale ptx.Value
	// line is the row's line in the cache's first head.
	line ptx.Value
}

func (s *sink) row(index ptx.Value) sinkRow {
	r := sinkRow{index: index, live: index.Lt(s.rows)}
	if s.scaledRows {
		r.scale = s.rowScale(index)
	}
	switch {
	case s.Cursors:
		entry, time, live := loadCursor(s.places, index, r.live)
		r.live, r.line = live, entry.MulAdd(s.Cache.entryLines(), time)
	case s.Cache.Heads != 0:
		entry := index.Div(s.Cache.Time)
		if !s.InOrder {
			entry = s.places.At(entry, 4).LoadIf(r.live, ptx.U32, 1)[0]
		}
		r.line = entry.MulAdd(s.Cache.entryLines(), index.Rem(s.Cache.Time))
	}
	return r
}

// line returns the cache line that holds a column of the row.
func (s *sink) line(r sinkRow, column ptx.Value) ptx.Value {
	return column.Sub(s.outColumns).Div(HeadSize).MulAdd(s.Cache.Time, r.line)
}

// address returns where a column of the row goes. The columns up to the next
// multiple of HeadSize follow it.
func (s *sink) address(r sinkRow, column ptx.Value) ptx.Pointer {
	if s.Gated {
		return s.out.At(r.index, s.Output.Bytes(s.columns/2)).At(column.Div(2), s.Output.Bytes(1))
	}
	out := s.out.At(r.index, s.Output.Bytes(s.outColumns)).At(column, s.Output.Bytes(1))
	if s.Cache.Heads == 0 {
		return out
	}
	cache := s.cache.At(s.line(r, column), s.Cache.lineBytes()).At(column.Rem(HeadSize), s.Cache.Type.Bytes(1))
	return out.Where(column.Lt(s.outColumns), cache)
}

// terms are what joins the sums of a few consecutive columns.
type terms struct{ scales, bias, addend, old []ptx.Value }

// columnTerms loads the terms that all rows share, for n columns from column+offset.
func (s *sink) columnTerms(column ptx.Value, offset, n int) (t terms) {
	if s.scaledColumns {
		t.scales = s.columnScales.At(column, 4).Plus(4*offset).LoadVector(ptx.F32, n)
	}
	if s.Bias {
		t.bias = s.bias.At(column, 4).Plus(4*offset).LoadVector(ptx.F32, n)
	}
	return t
}

// rowTerms adds the terms of one row, whose column goes to the given address.
func (s *sink) rowTerms(t terms, r sinkRow, to ptx.Pointer, column ptx.Value, offset, n int) terms {
	if s.AddendRows != 0 {
		t.addend = s.addend.At(r.index.Rem(s.AddendRows), 4*s.columns).At(column, 4).Plus(4*offset).LoadVector(ptx.F32, n)
	}
	if s.Accumulate && !s.increases {
		t.old = loadFloats(to.Plus(s.Output.Bytes(offset)), s.Output, n, r.live)
	}
	return t
}

func (s *sink) finish(r sinkRow, t terms, sums []ptx.Value) []ptx.Value {
	results := make([]ptx.Value, len(sums))
	for i, v := range sums {
		v = v.To(ptx.F32)
		if s.scaledRows {
			v = v.Mul(r.scale)
		}
		switch {
		case s.scaledColumns && s.Bias:
			v = v.MulAdd(t.scales[i], t.bias[i])
		case s.scaledColumns:
			v = v.Mul(t.scales[i])
		case s.Bias:
			v = v.Add(t.bias[i])
		}
		if s.Gated && i%2 == 1 {
			results[i/2] = results[i-1].Mul(v)
			continue
		}
		v = s.Activation.apply(v)
		if t.addend != nil {
			v = v.Add(t.addend[i])
		}
		if t.old != nil {
			v = v.Add(t.old[i])
		}
		results[i] = v
	}
	if s.Gated {
		return results[:len(sums)/2]
	}
	return results
}

// prepareRun starts the loads for n columns of a row, up to 4, and returns the
// function that takes their sums. The columns may lie past the result's edge.
func (s *sink) prepareRun(row, column ptx.Value, n int) func(sums []ptx.Value) {
	if s.Cache.Type == Int8 || s.Output == FP8 {
		s.k.Failf("only a tiled product of the mma or wgmma tier gives 8-bit results")
	}
	r := s.row(row)
	r.live = r.live.And(column.Lt(s.columns))
	column = column.Min(s.columns - n)
	to := s.address(r, column)
	t := s.rowTerms(s.columnTerms(column, 0, n), r, to, column, 0, n)
	return func(sums []ptx.Value) { storeFloats(to, s.Output, r.live, s.finish(r, t, sums)) }
}
