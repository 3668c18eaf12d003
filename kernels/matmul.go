package kernels

import (
	"fmt"
	"slices"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// MatMul multiplies pairs of f16 matrices on tensor cores, either of them transposed. Its sizes
// are parameters. The columns, and each operand's last dimension, are multiples of 8.
//
// The depth may be split among blocks. Out is then [parts][batch][rows][columns], for SumParts.
//
// Parameters: out, left, right, rows, columns, depth (all three U32).
type MatMul struct {
	// LeftTransposed has left as [batch][depth][rows], and RightTransposed right as [batch][columns][depth].
	LeftTransposed, RightTransposed bool
	// Output is F16 or F32.
	Output     Type
	Accumulate bool
	// side is how many squares a block's tile has each way.
	side int
}

// Tiled returns m with the tiling that suits those sizes on a card with that many
// multiprocessors, and the number of parts to split the depth into.
func (m MatMul) Tiled(tier Tier, batch, rows, columns, depth, multiprocessors int) (_ MatMul, parts int) {
	const leastSteps = 8 // of a part
	if m.side = 2; tier == WMMA || min(rows, columns, depth) <= squareSide || batch*m.tiles(rows, columns) < multiprocessors {
		m.side = 1
	}
	return m, max(1, min(2*multiprocessors/(batch*m.tiles(rows, columns)), depth/(leastSteps*squareSide)))
}

func (m MatMul) tiles(rows, columns int) int {
	return quant.CeilDiv(rows, m.side*squareSide) * quant.CeilDiv(columns, m.side*squareSide)
}

// Grid returns the launch size.
func (m MatMul) Grid(batch, rows, columns, parts int) Grid {
	return Grid{batch * m.tiles(rows, columns), parts, 1}
}

// Generate implements Generator.
func (m MatMul) Generate(tier Tier) (*ptx.Program, error) {
	if m.side == 0 {
		return nil, errNotTiled
	}
	letter := map[bool]string{false: "n", true: "t"}
	k := ptx.New(fmt.Sprintf("matmul_%s%s_%d", letter[m.LeftTransposed], letter[m.RightTransposed], m.side*squareSide),
		ptx.Options{Target: tier.Target(), Threads: squareThreads, MinBlocks: 2})
	out, left, right := k.Pointer(), k.Pointer(), k.Pointer()
	rows, columns, depth := k.Parameter(ptx.U32), k.Parameter(ptx.U32), k.Parameter(ptx.U32)
	stages := 5 - m.side
	if tier == WMMA {
		stages = 2
	}
	q, tile, block := newSquares(k, tier, stages*2*m.side), m.side*squareSide, k.Block(ptx.X)
	across, down := columns.Add(tile-1).Div(tile), rows.Add(tile-1).Div(tile)
	matrix, top, edge := block.Div(across).Div(down), block.Div(across).Rem(down).Mul(tile), block.Rem(across).Mul(tile)
	// fetch brings an operand's squares: lines are the left's rows, or the right's columns.
	fetch := func(stage, step ptx.Value, index int, start ptx.Pointer, first, lines ptx.Value, byDepth bool) {
		start = start.At(matrix.Mul(lines), depth.Mul(2))
		for i := range m.side {
			if to, line := q.at(stage, 2*m.side, index+i), first.Add(i*squareSide); byDepth {
				q.fetch(to, plane{start, depth, lines, lines.Mul(2)}, step.Mul(squareSide), line)
			} else {
				q.fetch(to, plane{start, lines, depth, depth.Mul(2)}, line, step.Mul(squareSide))
			}
		}
	}
	sums := slices.Collect(slices.Chunk(k.Vars(ptx.F32, m.side*m.side*headSums, 0), headSums))
	steps, part, parts := depth.Add(squareSide-1).Div(squareSide), k.Block(ptx.Y), k.Blocks(ptx.Y)
	k.LaunchDependents()
	k.AwaitPrevious()
	q.pipeline(stages, part.Mul(steps).Div(parts), part.Add(1).Mul(steps).Div(parts), func(stage, step ptx.Value) {
		fetch(stage, step, 0, left, top, rows, m.LeftTransposed)
		fetch(stage, step, m.side, right, edge, columns, !m.RightTransposed)
	}, func(stage, _ ptx.Value) {
		var products []stripProduct
		for i := range m.side {
			strip := q.left(q.at(stage, 2*m.side, i), m.LeftTransposed)
			for j := range m.side {
				products = append(products, stripProduct{sums[i*m.side+j], strip, q.at(stage, 2*m.side, m.side+j), m.RightTransposed})
			}
		}
		q.multiply(products...)
	})
	batch := k.Blocks(ptx.X).Div(across.Mul(down))
	out = out.At(part.MulAdd(batch, matrix).Mul(rows), columns.Mul(m.Output.Bytes(1)))
	for i, strip := range sums {
		m.store(k, plane{out, rows, columns, columns.Mul(m.Output.Bytes(1))}, top.Add(i/m.side*squareSide), edge.Add(i%m.side*squareSide), strip)
	}
	return k.Build()
}

// store writes the warp's strip of the square whose corner is at top and edge.
func (m MatMul) store(k *ptx.Kernel, out plane, top, edge ptx.Value, sums []ptx.Value) {
	row, column := laneCorner(k)
	row, column = k.Warp().MulAdd(stripRows, row.Add(top)), column.Add(edge)
	loadAhead(2, func(half int) func() {
		row := row.Add(8 * half)
		line, columns := out.start.At(row, out.rowBytes).At(column, m.Output.Bytes(1)), out.columns.Where(row.Lt(out.rows), 0)
		values := stripRow(sums, half)
		for i := 0; i < len(values) && m.Accumulate; i += 2 {
			old := loadFloats(line.Plus(m.Output.Bytes(4*i)), m.Output, 2, column.Add(4*i).Lt(columns))
			values[i], values[i+1] = values[i].Add(old[0]), values[i+1].Add(old[1])
		}
		return func() {
			for i := 0; i < len(values); i += 2 {
				storeFloats(line.Plus(m.Output.Bytes(4*i)), m.Output, column.Add(4*i).Lt(columns), values[i:][:2])
			}
		}
	})
}

// SumParts adds up the rows of a matrix, in a fixed order.
//
// Parameters: out [width], in [parts][width], parts (U32), width (U32).
type SumParts struct {
	// Input and Output are F16 or F32.
	Input, Output Type
	Accumulate    bool
	// Run is 1, 2 or 4, and divides the width.
	Run int
}

const sumWarps = 8

// Grid returns the launch size.
func (p SumParts) Grid(width int) Grid { return Grid{quant.CeilDiv(width, p.Run*ptx.WarpSize), 1, 1} }

// Generate implements Generator.
func (p SumParts) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New("sum_parts", ptx.Options{Target: tier.Target(), Threads: sumWarps * ptx.WarpSize})
	out, in, parts, width := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32), k.Parameter(ptx.U32)
	if !needMultiple(k, "a vector's length", 4, p.Run) {
		return k.Build()
	}
	shared, column := k.Shared(F32.Bytes(p.Run*k.Threads())), k.Block(ptx.X).MulAdd(ptx.WarpSize, k.Lane()).Mul(p.Run)
	sums, inside := k.Vars(ptx.F32, p.Run, 0), column.Lt(width)
	add := func(values []ptx.Value) {
		for i, v := range values {
			sums[i].Set(sums[i].Add(v))
		}
	}
	k.LaunchDependents()
	k.AwaitPrevious()
	k.For(k.Warp(), parts, sumWarps, func(part ptx.Value) {
		add(loadFloats(in.At(part, width.Mul(p.Input.Bytes(1))).At(column, p.Input.Bytes(1)), p.Input, p.Run, inside))
	})
	own := shared.At(k.Thread(), F32.Bytes(p.Run))
	own.Store(sums...)
	k.Barrier()
	k.ReturnIf(k.Warp().Ne(0))
	for warp := 1; warp < sumWarps; warp++ {
		add(own.Plus(F32.Bytes(warp*ptx.WarpSize*p.Run)).LoadVector(ptx.F32, p.Run))
	}
	if out = out.At(column, p.Output.Bytes(1)); p.Accumulate {
		add(loadFloats(out, p.Output, p.Run, inside))
	}
	storeFloats(out, p.Output, inside, sums)
	return k.Build()
}
