package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// ChunkWords is the size of 32 elements of a DP4A's input. Eight words hold them as int8: in each
// sixteen, word j has the elements 2j, 2j+1, 2j+8 and 2j+9, which is how a tile's codes come apart.
// Then come the F32 scale, the F32 sum of the rounded elements, and each sixteen's sum of codes times -32.
const ChunkWords = 12

// RoundChunks makes a DP4A's input.
//
// Parameters: out, in, the number of chunks (U32).
type RoundChunks struct {
	// Input is F16 or F32.
	Input Type
}

// Grid returns the launch size.
func (RoundChunks) Grid(chunks int) Grid { return Grid{quant.CeilDiv(8*chunks, teamBlock), 1, 1} }

// Generate implements Generator. A thread makes a word of codes.
func (r RoundChunks) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprint("round_chunks_", r.Input), ptx.Options{Target: tier.Target(), Threads: teamBlock})
	out, in, chunks := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	k.LaunchDependents()
	k.AwaitPrevious()
	index := k.Block(ptx.X).MulAdd(teamBlock, k.Thread())
	chunk, word := index.Div(8), index.Rem(8)
	live, from := chunk.Lt(chunks), in.At(index.Div(4), r.Input.Bytes(16)).At(index.Rem(4), r.Input.Bytes(2))
	values := append(loadFloats(from, r.Input, 2, live), loadFloats(from.Plus(r.Input.Bytes(8)), r.Input, 2, live)...)
	scale, inverse := Int8.scaleFor(acrossLanes(magnitude(values), 1, 8, ptx.Value.MaxOrNaN))
	// Before SM80 a maximum drops a NaN, and a product with 0 does not.
	scale = acrossLanes(fold(times(values, k.Var(ptx.F32, 0)), ptx.Value.Add), 1, 8, ptx.Value.Add).Add(scale)
	codes := packBytes(values, inverse)[0]
	first := acrossLanes(k.Var(ptx.U32, 0x01010101).DotBytes(codes, 0), 1, 4, ptx.Value.Add)
	second, zero := first.ShuffleXor(4), blockFormats[Q6K].zero

	out = out.At(chunk, 4*ChunkWords)
	out.At(word, 4).StoreIf(live, codes)
	out.Plus(chunkDepth).StoreIf(live.And(word.Eq(0)),
		scale, first.Add(second).To(ptx.F32).Mul(scale), first.Mul(-zero).As(ptx.F32), second.Mul(-zero).As(ptx.F32))
	return k.Build()
}

// DP4A is a GEMV that multiplies the weights' codes by 8-bit inputs, four to an instruction. A lane takes
// a whole row of a tile, so it scales one sum for 16 or 32 weights where a GEMV scales each weight.
//
// Parameters: in, as RoundChunks writes it, weights [Columns][Depth], the chunks in a row (U32), then the Epilogue's.
type DP4A struct {
	// Columns is a multiple of TileRows, and Depth of 128.
	Columns, Depth int
	// Weights is Q4K or Q6K.
	Weights  Type
	Epilogue Epilogue
	tiling   gemvTiling
}

// warpChunks is how many tiles a warp takes side by side.
const warpChunks = ptx.WarpSize / TileRows

// Tiled returns d with the tiling that suits that many rows on a card with that many
// multiprocessors. The order of its sums follows from the weights' shape.
func (d DP4A) Tiled(rows, multiprocessors int) DP4A {
	t := gemvTiling{Slices: 4, Groups: 1, Width: TileRows, Rows: 1, MinBlocks: 4}
	if d.Depth > d.Columns {
		t.Slices, t.MinBlocks = 8, 2
	}
	for t.Rows < min(rows, 8) {
		t.Rows *= 2
	}
	// A wider warp loads the input less often.
	if d.Columns*t.Slices >= 2*TileRows*12*multiprocessors || t.Rows > 2 {
		t.Width *= 2
	}
	if t.Rows > 4 {
		t.MinBlocks = t.MinBlocks * map[Type]int{Q4K: 3, Q6K: 2}[d.Weights] / 4
	}
	t.Ahead = max(2, 6*TileRows/t.Width/(1+t.Rows/4))
	d.tiling = t
	return d
}

func (d DP4A) gemv() GEMV { return GEMV{Columns: d.Columns, Depth: d.Depth, tiling: d.tiling} }

// Grid returns the launch size.
func (d DP4A) Grid(rows int) Grid { return d.gemv().Grid(rows) }

// Generate implements Generator.
func (d DP4A) Generate(tier Tier) (*ptx.Program, error) {
	t, f := d.tiling, blockFormats[d.Weights]
	if t == (gemvTiling{}) {
		return nil, errNotTiled
	}
	k := ptx.New(fmt.Sprintf("dp4a_%dx%d_%v%s", d.Columns, d.Depth, d.Weights, d.Epilogue.name()),
		ptx.Options{Target: tier.Target(), Threads: t.Slices * t.Groups * ptx.WarpSize, MinBlocks: t.MinBlocks})
	// The assembler would move Constant loads behind the wait.
	in, weights, limit := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	b := gemvBlock{GEMV: d.gemv(), k: k, sink: d.Epilogue.declare(k, d.Columns, F16, d.Weights)}
	if d.Weights != Q4K && d.Weights != Q6K {
		k.Failf("weights cannot be %v", d.Weights)
		return k.Build()
	}
	if !needMultiple(k, "the depth", d.Depth, warpChunks*chunkDepth) || !needMultiple(k, "the number of columns", d.Columns, TileRows) {
		return k.Build()
	}
	k.LaunchDependents()
	warp, chunks, across := k.Warp(), d.Depth/chunkDepth, t.Slices*warpChunks
	b.row, b.column = k.Block(ptx.X).Mul(t.Rows), k.Block(ptx.Y).Mul(b.blockColumns())
	b.slice, b.left = warp.Rem(t.Slices), warp.Div(t.Slices).Mul(t.Width)
	line, first := k.Lane().Rem(TileRows), b.slice.MulAdd(warpChunks, k.Lane().Div(TileRows))

	var tiles []tileParts
	var sums [][]ptx.Value
	for column := 0; column < t.Width; column += TileRows {
		tileRow := b.column.Add(b.left).Add(column).Min(d.Columns - 1).Div(TileRows)
		tiles, sums = append(tiles, f.parts(weights, tileRow.MulAdd(chunks, first), line.Mul(4))), append(sums, k.Vars(ptx.F32, t.Rows, 0))
	}
	loaded := map[int][][]ptx.Value{}
	load := func(step int) {
		// Some slices may lack the last step.
		if left := chunks - step*across; left > 0 {
			k.When(first.Lt(left), func() {
				for _, tile := range tiles {
					loaded[step] = append(loaded[step], tile.loadRow(step*across))
				}
			})
		}
	}
	for step := range t.Ahead {
		load(step)
	}
	k.AwaitPrevious()
	finish, inputs := b.prepareResult(), make([]ptx.Pointer, t.Rows)
	for i := range inputs {
		inputs[i] = in.At(b.row.Add(i).Min(b.sink.rows.Sub(1)).MulAdd(chunks, first), 4*ChunkWords)
	}
	for step := range quant.CeilDiv(chunks, across) {
		multiply := func() {
			f.multiplyChunk(sums, loaded[step], inputs, step*across)
			load(step + t.Ahead)
		}
		// Without a branch that it cannot see through, the assembler starts as many loads as it can.
		// That makes one row a fifth faster, but with more, registers spill.
		if t.Rows == 1 && (step+1)*across <= chunks {
			multiply()
		} else {
			k.If(first.Add(step*across).Lt(limit), multiply)
		}
	}
	finish(func(to ptx.Pointer, stride int) {
		for j, ofRows := range sums {
			for i, sum := range ofRows {
				to.At(line, 4).Plus(i*stride+4*TileRows*j).StoreIf(k.Lane().Lt(TileRows), acrossLanes(sum, TileRows, ptx.WarpSize, ptx.Value.Add))
			}
		}
	})
	return k.Build()
}

// loadRow is load for a whole row of a tile, given the parts of its first lane: four words of low bits, a word of factors, then any high bits.
func (p tileParts) loadRow(tiles int) []ptx.Value {
	offset := tiles * p.tileBytes()
	stored := append(p.low.Plus(offset).LoadVector(ptx.U32, 4), p.factor.Plus(offset).Load(ptx.U32))
	if p.highBits > 0 {
		stored = append(stored, p.high.Plus(offset).LoadVector(ptx.U32, p.highBits)...)
	}
	return stored
}

// multiplyChunk adds to sums the product of each of some loaded rows with each input's chunk that is that many further on.
func (f blockFormat) multiplyChunk(sums, loaded [][]ptx.Value, inputs []ptx.Pointer, chunks int) {
	var rows []codeRow
	for _, stored := range loaded {
		rows = append(rows, f.spread(stored))
	}
	for i, from := range inputs {
		var input []ptx.Value
		for word := 0; word < ChunkWords; word += 4 {
			input = append(input, from.Plus(4*(chunks*ChunkWords+word)).LoadVector(ptx.U32, 4)...)
		}
		for j, row := range rows {
			sums[j][i].Set(row.dot(input, sums[j][i]))
		}
	}
}

// codeRow is a row of a tile with a byte for each code, in the order of ChunkWords.
type codeRow struct {
	blockFormat
	codes []ptx.Value
	// first and second are its factors.
	first, second ptx.Value
}

func (f blockFormat) spread(stored []ptx.Value) codeRow {
	row := codeRow{blockFormat: f}
	row.first, row.second = stored[4].Halves()
	for sixteen := range 2 {
		for j := range 4 {
			codes := stored[2*sixteen].Permute(stored[2*sixteen+1], 0x6420+j/2*0x1111).Shr(j % 2 * 4).And(0x0f0f0f0f)
			if shift := 4 - 2*j; f.highBits > 0 {
				codes = codes.Or(stored[5+sixteen].Shl(max(shift, 0)).Shr(max(-shift, 0)).And(0x30303030))
			}
			row.codes = append(row.codes, codes)
		}
	}
	return row
}

// dot returns sum plus the row's product with a chunk of the input.
func (r codeRow) dot(input []ptx.Value, sum ptx.Value) ptx.Value {
	products := func(first, limit int, start ptx.Operand) ptx.Value {
		total := r.codes[first].DotBytes(input[first], start)
		for i := first + 1; i < limit; i++ {
			total = r.codes[i].DotBytes(input[i], total)
		}
		return total.To(ptx.F32)
	}
	scale := input[8].As(ptx.F32)
	if r.factors == scaleAndLeast {
		return products(0, 8, 0).Mul(r.first).MulAdd(scale, input[9].As(ptx.F32).MulAdd(r.second, sum))
	}
	return products(0, 4, input[10].As(ptx.S32)).MulAdd(r.first, products(4, 8, input[11].As(ptx.S32)).Mul(r.second)).MulAdd(scale, sum)
}
