package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
)

// Transpose turns [batch][rows][columns] cells into [batch][columns][rows]. With a head
// as the cell, it takes interleaved heads to head-first ones, or back.
//
// Parameters: out, in, rows (U32), columns (U32), batch (U32).
type Transpose struct {
	// CellBytes is even.
	CellBytes int
}

// transposeTile is the side of a tile of small cells, which passes through shared memory.
const transposeTile = 32

func (t Transpose) tiled() bool { return t.CellBytes <= 4 }

// unit is how many bytes a thread moves at once.
func (t Transpose) unit() int { return longestRun(t.CellBytes, 16) }

// Grid returns the launch size.
func (t Transpose) Grid(batch, rows, columns int) Grid {
	if t.tiled() {
		return Grid{batch * ceilDiv(rows, transposeTile) * ceilDiv(columns, transposeTile), 1, 1}
	}
	return Grid{ceilDiv(batch*rows*columns*(t.CellBytes/t.unit()), flatThreads), 1, 1}
}

// Generate implements Generator.
func (t Transpose) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("transpose_%d", t.CellBytes), ptx.Options{Target: tier.Target(), Threads: flatThreads})
	out, in, rows, columns, batch := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32), k.Parameter(ptx.U32), k.Parameter(ptx.U32)
	if !needMultiple(k, "a cell's size", t.CellBytes, 2) {
		return k.Build()
	}
	k.StartNext()
	k.AwaitPrevious()
	if t.tiled() {
		t.emitTiled(k, out, in, rows, columns)
		return k.Build()
	}
	index, units := k.Block(ptx.X).MulAdd(flatThreads, k.Thread()), t.CellBytes/t.unit()
	row, line := index.Div(units).Rem(rows), index.Div(units).Div(rows)
	matrix, column := line.Div(columns), line.Rem(columns)
	k.ReturnIf(matrix.Ge(batch))
	from := in.At(matrix.MulAdd(rows, row).MulAdd(columns, column), t.CellBytes).At(index.Rem(units), t.unit())
	if to := out.At(index, t.unit()); t.unit() == 2 {
		to.StoreBytes(2, from.LoadBytes(2))
	} else {
		to.Store(from.LoadVector(ptx.U32, t.unit()/4)...)
	}
	return k.Build()
}

func (t Transpose) emitTiled(k *ptx.Kernel, out, in ptx.Pointer, rows, columns ptx.Value) {
	const stride = 4 * (transposeTile + 1) // a column's cells fall in different banks
	tile, lane, block := k.Shared(transposeTile*stride), k.Lane(), k.Block(ptx.X)
	across, down := columns.Add(transposeTile-1).Div(transposeTile), rows.Add(transposeTile-1).Div(transposeTile)
	left, top, matrix := block.Rem(across).Mul(transposeTile), block.Div(across).Rem(down).Mul(transposeTile), block.Div(across).Div(down)
	// lines calls move for each of the thread's cells in a tile of a matrix of that size.
	lines := func(top, left, rows, columns ptx.Value, move func(line, cell ptx.Value)) {
		for first := 0; first < transposeTile; first += flatThreads / ptx.WarpSize {
			line := k.Thread().Div(ptx.WarpSize).Add(first)
			row, column := top.Add(line), left.Add(lane)
			cell := matrix.MulAdd(rows, row).MulAdd(columns, column)
			k.When(row.Lt(rows).And(column.Lt(columns)), func() { move(line, cell) })
		}
	}
	lines(top, left, rows, columns, func(line, cell ptx.Value) {
		tile.At(line, stride).At(lane, 4).Store(in.At(cell, t.CellBytes).LoadBytes(t.CellBytes))
	})
	k.Barrier()
	lines(left, top, columns, rows, func(line, cell ptx.Value) {
		out.At(cell, t.CellBytes).StoreBytes(t.CellBytes, tile.At(lane, stride).At(line, 4).Load(ptx.U32))
	})
}
