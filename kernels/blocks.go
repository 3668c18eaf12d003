package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// TileRows is the multiple that the rows of a matrix in a block format come in. The
// card holds such a matrix as tiles of TileRows rows and 32 columns, row of tiles
// after row of tiles, so that a warp reads a tile from consecutive addresses.
//
// Lane 4r+q has the columns 8q to 8q+7 of row r. A tile has a word of their low four
// bits for each lane, then their high bits for each lane, then each row's f16
// factors. In both planes the even columns come first, and then the odd ones, but for NF4.
const TileRows = 8

// blockFormat says how a block format's codes stand for weights:
// scale * (code - zero) + least.
type blockFormat struct {
	highBits, zero int
	// factors is whether a row of a tile has a scale, a scale and a least value, or
	// a scale for each half.
	factors factors
}

type factors int

const (
	oneScale factors = iota + 1
	scaleAndLeast
	twoScales
	// scaledTable is oneScale for codes that stand for normalFloats.
	scaledTable
)

// blockFormats gives the K formats the f16 factors of the others, in place of their 6-bit ones.
var blockFormats = map[Type]blockFormat{
	Q40: {0, 8, oneScale}, Q41: {0, 0, scaleAndLeast}, Q4K: {0, 0, scaleAndLeast},
	Q50: {1, 16, oneScale}, Q51: {1, 0, scaleAndLeast}, Q5K: {1, 0, scaleAndLeast},
	Q6K: {2, 32, twoScales}, Q80: {4, 128, oneScale}, NF4: {0, 0, scaledTable},
}

// Blocked reports whether t is one of the block formats.
func (t Type) Blocked() bool { return blockFormats[t].factors != 0 }

// Tiled reports whether a matrix of that type lies in tiles.
func (t Type) Tiled() bool { return t.Blocked() || t == Int8Tiles }

// inTiles returns the address of an element of an Int8Tiles matrix.
func inTiles(matrix ptx.Pointer, columns int, row, column ptx.Value) ptx.Pointer {
	tile := row.Div(TileRows).MulAdd(columns/chunkDepth, column.Div(chunkDepth))
	return matrix.At(tile, TileRows*chunkDepth).At(row.Rem(TileRows).MulAdd(chunkDepth, column.Rem(chunkDepth)), 1)
}

func (f blockFormat) factorBytes() int {
	if f.factors == oneScale || f.factors == scaledTable {
		return 2
	}
	return 4
}

// laneFactorBytes is the size of the factors that one lane needs.
func (f blockFormat) laneFactorBytes() int {
	if f.factors == scaleAndLeast {
		return 4
	}
	return 2
}

// rowBytes is a row's share of a tile.
func (f blockFormat) rowBytes() int { return 4*(4+f.highBits) + f.factorBytes() }

func (f blockFormat) tileBytes() int { return TileRows * f.rowBytes() }

// tileParts are the addresses of what one lane has in a tile.
type tileParts struct {
	blockFormat
	low, high, factor ptx.Pointer
}

// parts returns a lane's parts of a tile, which is counted through the whole matrix.
func (f blockFormat) parts(matrix ptx.Pointer, tile, lane ptx.Value) tileParts {
	start := matrix.At(tile, f.tileBytes())
	factors := start.Plus((4 + f.highBits) * ptx.WarpSize)
	p := tileParts{f, start.At(lane, 4), start.Plus(4*ptx.WarpSize).At(lane, f.highBits), factors.At(lane.Div(4), f.factorBytes())}
	if f.factors == twoScales {
		p.factor = factors.At(lane.Div(2), 2)
	}
	return p
}

// pieceParts returns the parts that hold a row's columns from 8*piece on.
func (f blockFormat) pieceParts(matrix ptx.Pointer, columns int, row, piece ptx.Value) tileParts {
	return f.parts(matrix, row.Div(TileRows).MulAdd(columns/chunkDepth, piece.Div(4)), row.Rem(TileRows).MulAdd(4, piece.Rem(4)))
}

// load starts to read the parts of the tile that is that many further on.
func (p tileParts) load(tiles int) []ptx.Value {
	offset := tiles * p.tileBytes()
	stored := []ptx.Value{p.low.Plus(offset).Load(ptx.U32), p.factor.Plus(offset).LoadBytes(p.laneFactorBytes())}
	if p.highBits > 0 {
		stored = append(stored, p.high.Plus(offset).LoadBytes(p.highBits))
	}
	return stored
}

// halves turns what load returned into eight f16 weights, two to a word.
func (f blockFormat) halves(k *ptx.Kernel, stored []ptx.Value) (words []ptx.Value) {
	// The f16 with the high byte 0x64 is 1024 plus its low byte.
	const both, carrier = 0x00010001, 0x6400
	scale, least := stored[1].Permute(0, 0x1010), k.Var(ptx.U32, 0)
	if f.factors == scaleAndLeast {
		least = stored[1].Permute(0, 0x3232)
	}
	if f.factors == scaledTable {
		return each(normalFloatHalves(k, stored[0]), func(v ptx.Value) ptx.Value { return v.MulAddHalves(scale, least) })
	}
	var high ptx.Value
	if f.highBits > 0 {
		high = stored[2].Shl(16 - 4*f.highBits).Or(stored[2])
	}
	zero := k.Var(ptx.U32, (carrier+f.zero)*both)
	for pair := range 4 {
		codes := stored[0].Shr(4 * pair).And(0xf * both).Or(carrier * both)
		if shift := 4 - f.highBits*pair; f.highBits > 0 {
			codes = codes.Or(high.Shl(max(shift, 0)).Shr(max(-shift, 0)).And((1<<f.highBits - 1) << 4 * both))
		}
		words = append(words, codes.SubHalves(zero).MulAddHalves(scale, least))
	}
	return words
}

// LoadEight emits the loads of a matrix's elements from column 8*piece on, and
// returns eight of them as F32. The matrix is F16, in a block format, or Int8Tiles without its scales.
func (t Type) LoadEight(k *ptx.Kernel, matrix ptx.Pointer, columns int, row, piece ptx.Value) []ptx.Value {
	if t == Int8Tiles {
		return unpackBytes(inTiles(matrix, columns, row, piece.Mul(8)).LoadVector(ptx.U32, 2))
	}
	reader := t.newPieceReader(k, matrix, columns, row, piece)
	return unpackHalves(reader.halves(reader.load(0)))
}

// Dequantize widens a matrix in a block format to f16.
//
// Parameters: out, in, rows (U32).
type Dequantize struct {
	Type Type
	// Columns is a multiple of 32.
	Columns int
}

// tileWarps is how many tiles a block converts.
const tileWarps = 8

func tileGrid(rows, columns int) Grid {
	return Grid{quant.CeilDiv(quant.CeilDiv(rows, TileRows)*(columns/chunkDepth), tileWarps), 1, 1}
}

// tileLane is a thread of a kernel that has a warp for each tile.
type tileLane struct {
	blockFormat
	tile, row, column ptx.Value
}

func newTileLane(k *ptx.Kernel, t Type, columns int) (l tileLane, ok bool) {
	if !t.Blocked() {
		k.Failf("%v is no block format", t)
	}
	if !needMultiple(k, "the number of columns", columns, chunkDepth) || !t.Blocked() {
		return l, false
	}
	tile, across := k.Block(ptx.X).MulAdd(tileWarps, k.Thread().Div(ptx.WarpSize)), columns/chunkDepth
	row, piece := tile.Div(across).MulAdd(TileRows, k.Lane().Div(4)), tile.Rem(across).MulAdd(4, k.Lane().Rem(4))
	return tileLane{blockFormats[t], tile, row, piece.Mul(8)}, true
}

// Grid returns the launch size for that many rows.
func (d Dequantize) Grid(rows int) Grid { return tileGrid(rows, d.Columns) }

// Generate implements Generator.
func (d Dequantize) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("dequantize_%d_%v", d.Columns, d.Type), ptx.Options{Target: tier.Target(), Threads: tileWarps * ptx.WarpSize})
	out, in, rows := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	if l, ok := newTileLane(k, d.Type, d.Columns); ok {
		k.LaunchDependents()
		k.AwaitPrevious()
		k.ReturnIf(l.row.Ge(rows))
		out.At(l.row, F16.Bytes(d.Columns)).At(l.column, 2).Store(l.halves(k, l.parts(in, l.tile, k.Lane()).load(0))...)
	}
	return k.Build()
}
