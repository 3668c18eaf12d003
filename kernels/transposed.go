package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// pieceReader reads eight columns of a matrix, F16 or in a block format, in every TileRows'th row from a first.
type pieceReader struct {
	// load starts to read the piece that is that many rows of tiles further down, and halves turns that into four words of f16.
	load   func(down int) []ptx.Value
	halves func(stored []ptx.Value) []ptx.Value
}

func (t Type) newPieceReader(k *ptx.Kernel, matrix ptx.Pointer, columns int, row, piece ptx.Value) pieceReader {
	if t.Blocked() {
		parts := blockFormats[t].pieceParts(matrix, columns, row, piece)
		return pieceReader{
			load:   func(down int) []ptx.Value { return parts.load(down * columns / chunkDepth) },
			halves: func(stored []ptx.Value) []ptx.Value { return parts.halves(k, stored) },
		}
	}
	if t != F16 {
		k.Failf("weights cannot be %v", t)
	}
	first := matrix.At(row, F16.Bytes(columns)).At(piece, 16)
	return pieceReader{
		load:   func(down int) []ptx.Value { return first.Plus(F16.Bytes(down*TileRows*columns)).LoadVector(ptx.U32, 4) },
		halves: func(stored []ptx.Value) []ptx.Value { return stored },
	}
}

// TransposeWeights writes the transpose of a matrix, F16 or in a block format, as F16.
//
// Parameters: out, in.
type TransposeWeights struct {
	Type Type
	// Rows is a multiple of TileRows, and Columns of 32. They are those of in.
	Rows, Columns int
}

// Grid returns the launch size.
func (t TransposeWeights) Grid() Grid {
	return Grid{quant.CeilDiv(quant.CeilDiv(t.Rows, 8*TileRows)*t.Columns/chunkDepth, teamBlock/ptx.WarpSize), 1, 1}
}

// Generate implements Generator. A warp has eight tiles, one below the other, and a thread turns 8 x 8 elements in its registers.
func (t TransposeWeights) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("transpose_%dx%d_%v", t.Rows, t.Columns, t.Type), ptx.Options{Target: tier.Target(), Threads: teamBlock})
	out, in := k.Pointer(), k.Pointer()
	if !needMultiple(k, "the number of rows", t.Rows, TileRows) || !needMultiple(k, "the number of columns", t.Columns, chunkDepth) {
		return k.Build()
	}
	k.LaunchDependents()
	k.AwaitPrevious()
	warp, across := k.Block(ptx.X).MulAdd(teamBlock/ptx.WarpSize, k.Thread().Div(ptx.WarpSize)), t.Columns/chunkDepth
	top, piece := warp.Div(across).MulAdd(8, k.Lane().Div(4)).Mul(TileRows), warp.Rem(across).MulAdd(4, k.Lane().Rem(4))
	k.ReturnIf(top.Ge(t.Rows))
	var rows [TileRows][]ptx.Value
	for i := range rows {
		reader := t.Type.newPieceReader(k, in, t.Columns, top.Or(i), piece)
		rows[i] = reader.halves(reader.load(0))
	}
	for column := range 8 {
		var words []ptx.Value
		for i := 0; i < TileRows; i += 2 {
			words = append(words, rows[i][column/2].Permute(rows[i+1][column/2], 0x5410+column%2*0x2222))
		}
		out.At(piece.MulAdd(8, column), F16.Bytes(t.Rows)).At(top, 2).Store(words...)
	}
	return k.Build()
}

// TransposedGEMV multiplies a few rows by a weight matrix that is not transposed, as a GEMV's
// backward pass does, and reads the weights once, as they lie. It needs the MMA tier.
//
// Parameters: in (F16 [rows][Depth]), weights [Depth][Columns], then the Epilogue's.
type TransposedGEMV struct {
	// Both are multiples of 32.
	Columns, Depth int
	// Weights is F16 or a block format.
	Weights Type
	// Rows is a block's rows: 8, 16 or 32.
	Rows     int
	Epilogue Epilogue
}

// transposedSlices is how many warps share the depth of a block's 32 columns.
const transposedSlices = 16

// Grid returns the launch size.
func (g TransposedGEMV) Grid(rows int) Grid {
	return Grid{quant.CeilDiv(rows, g.Rows), g.Columns / chunkDepth, 1}
}

// Generate implements Generator.
func (g TransposedGEMV) Generate(tier Tier) (*ptx.Program, error) {
	const stride, across = 4 * (chunkDepth + 8), chunkDepth / 2
	k := ptx.New(fmt.Sprintf("transposed_gemv_%dx%d_%v%s", g.Depth, g.Columns, g.Weights, g.Epilogue.name()),
		ptx.Options{Target: tier.Target(), Threads: transposedSlices * ptx.WarpSize})
	in, weights := k.Pointer(), k.Pointer()
	sink := g.Epilogue.declare(k, g.Columns, F16, g.Weights)
	if tier < MMA || g.Rows != 8 && g.Rows != stripRows && g.Rows != 2*stripRows {
		k.Failf("the %v tier has no transposed product of %d rows", tier, g.Rows)
		return k.Build()
	}
	if !needMultiple(k, "the depth", g.Depth, chunkDepth) || !needMultiple(k, "the number of columns", g.Columns, chunkDepth) {
		return k.Build()
	}
	k.LaunchDependents()
	k.AwaitPrevious()
	top, sums := k.Block(ptx.X).Mul(g.Rows), tensorSums{k: k, rows: g.Rows}
	for range quant.CeilDiv(g.Rows, stripRows) {
		sums.strips = append(sums.strips, k.Vars(ptx.F32, 16, 0))
	}
	var lines []ptx.Pointer
	for first := 0; first < g.Rows; first += 8 {
		lines = append(lines, in.At(top.Add(k.Lane().Div(4)).Add(first).Min(sink.rows.Sub(1)), F16.Bytes(g.Depth)).At(k.Lane().Rem(4), 4))
	}
	// A warp takes several chunks at once while there are enough for all, and then one at a time.
	ahead := map[bool]int{false: 2, true: 4}[g.Rows == 8]
	bulk := g.Depth - g.Depth%(ahead*transposedSlices*chunkDepth)
	for _, span := range []struct{ from, limit, chunks int }{{0, bulk, ahead}, {bulk, g.Depth, 1}} {
		if step := span.chunks * chunkDepth; span.from < span.limit {
			k.For(k.Warp().MulAdd(step, span.from), span.limit, transposedSlices*step, func(depth ptx.Value) {
				g.multiply(k, sums, lines, weights, depth, span.chunks)
			})
		}
	}

	parts := k.Shared(transposedSlices * g.Rows * stride)
	sums.spill(parts.At(k.Warp(), g.Rows*stride), stride)
	k.Barrier()
	k.ReturnIf(k.Thread().Ge(g.Rows * across))
	row, pair := k.Thread().Div(across), k.Thread().Rem(across)
	var evens, odds []ptx.Value
	for slice := range transposedSlices {
		// Word p of a tile's piece q has ended up as pair q of the sums' tile p.
		both := parts.At(row, stride).At(pair.Rem(4).MulAdd(4, pair.Div(4)), 8).Plus(slice*g.Rows*stride).LoadVector(ptx.F32, 2)
		evens, odds = append(evens, both[0]), append(odds, both[1])
	}
	sink.prepareRun(top.Add(row), k.Block(ptx.Y).MulAdd(chunkDepth, pair.Mul(2)), 2)([]ptx.Value{fold(evens, ptx.Value.Add), fold(odds, ptx.Value.Add)})
	return k.Build()
}

// multiply adds some chunks of the depth to a warp's sums. A tensor core sums along a tile's rows,
// so each tile is first transposed, by a product with the identity.
func (g TransposedGEMV) multiply(k *ptx.Kernel, sums tensorSums, lines []ptx.Pointer, weights ptx.Pointer, depth ptx.Value, chunks int) {
	const tiles, one = chunkDepth / TileRows, 0x3c00
	line, quad, zero := k.Lane().Div(4), k.Lane().Rem(4), k.Var(ptx.U32, 0)
	diagonal := k.Var(ptx.U32, one).Shl(line.Rem(2).Mul(16)).Where(line.Div(2).Eq(quad), 0)
	reader := g.Weights.newPieceReader(k, weights.Constant(), g.Columns, depth.Or(line), k.Block(ptx.Y).MulAdd(4, quad))
	var stored [][]ptx.Value
	for tile := range chunks * tiles {
		stored = append(stored, reader.load(tile))
	}
	for chunk := range chunks {
		inputs, turned := make([][]ptx.Value, len(lines)), make([][]ptx.Value, 4)
		for tile := chunk * tiles; tile < (chunk+1)*tiles; tile++ {
			for i, line := range lines {
				inputs[i] = append(inputs[i], line.At(depth, 2).Plus(F16.Bytes(tile*TileRows)).Load(ptx.U32))
			}
			words := reader.halves(stored[tile])
			for word := 0; word < len(words); word += 2 {
				pair := k.Vars(ptx.U32, 2, 0)
				k.MMA(pair, []ptx.Value{diagonal, zero, zero, diagonal}, words[word:][:2])
				turned[word], turned[word+1] = append(turned[word], pair[0]), append(turned[word+1], pair[1])
			}
		}
		sums.add(inputs, turned)
	}
}
