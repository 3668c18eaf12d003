package kernels

import (
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// weightReader brings a lane's weights to f16: eight of a chunk, for one row in
// every eight. Rows past the last repeat earlier ones.
type weightReader interface {
	// load starts to read one of the warp's chunks as it is stored.
	load(chunk int) [][]ptx.Value
	// halves converts what load returned.
	halves(stored [][]ptx.Value) [][]ptx.Value
}

// tileReader reads weights in a block format.
type tileReader struct {
	k      *ptx.Kernel
	tiles  []tileParts
	slices int
}

func (b gemvBlock) newTileReader(weights ptx.Pointer) tileReader {
	r := tileReader{k: b.k, slices: b.tiling.Slices}
	needMultiple(b.k, "the number of columns", b.Columns, TileRows)
	for first := 0; first < b.tiling.Width; first += TileRows {
		tileRow := b.column.Add(b.left).Add(first).Min(b.Columns - 1).Div(TileRows)
		r.tiles = append(r.tiles, blockFormats[b.Weights].parts(weights, tileRow.MulAdd(b.Depth/chunkDepth, b.slice), b.k.Lane()))
	}
	return r
}

func (r tileReader) load(chunk int) (stored [][]ptx.Value) {
	for _, tile := range r.tiles {
		stored = append(stored, tile.load(chunk*r.slices))
	}
	return stored
}

func (r tileReader) halves(stored [][]ptx.Value) (converted [][]ptx.Value) {
	for i, tile := range r.tiles {
		converted = append(converted, tile.halves(r.k, stored[i]))
	}
	return converted
}

// rowReader reads F16, Int8 or Int8Tiles weights.
type rowReader struct {
	k      *ptx.Kernel
	format Type
	rows   []ptx.Pointer
	// step is the bytes from one of the warp's chunks to the next.
	step int
}

func (b gemvBlock) newWeightReader(weights ptx.Pointer) weightReader {
	// The assembler moves Constant loads behind the wait for the previous kernel, unless a norm or a prefetch stands between.
	if b.tier != WGMMA || b.Norm != 0 || b.tiling.Ahead*b.tiling.Slices*chunkDepth < b.Depth {
		weights = weights.Constant()
	}
	if b.Weights.Blocked() {
		return b.newTileReader(weights)
	}
	r := rowReader{k: b.k, format: b.Weights, step: b.Weights.Bytes(b.tiling.Slices * chunkDepth)}
	if b.Weights == Int8Tiles {
		needMultiple(b.k, "the number of columns", b.Columns, TileRows)
		r.step *= TileRows
	} else if b.Weights != F16 && b.Weights != Int8 {
		b.k.Failf("weights cannot be %v", b.Weights)
		r.format = F16
	}
	row, rowBytes := b.column.Add(b.left).Add(b.k.Lane().Div(4)), b.Weights.Bytes(b.Depth)
	start := func(row ptx.Value) ptx.Pointer {
		if b.Weights == Int8Tiles {
			return inTiles(weights, b.Depth, row, b.depth)
		}
		return weights.At(row, rowBytes).At(b.depth, b.Weights.Bytes(1))
	}
	for first := 0; first < b.tiling.Width; first += 8 {
		if b.Columns%b.blockColumns() == 0 {
			r.rows = append(r.rows, start(row).Plus(first*rowBytes))
		} else {
			r.rows = append(r.rows, start(row.Add(first).Min(b.Columns-1)))
		}
	}
	return r
}

func (r rowReader) load(chunk int) (stored [][]ptx.Value) {
	for _, row := range r.rows {
		stored = append(stored, row.Plus(chunk*r.step).LoadVector(ptx.U32, r.format.Bytes(8)/4))
	}
	return stored
}

func (r rowReader) halves(stored [][]ptx.Value) [][]ptx.Value {
	if r.format == F16 {
		return stored
	}
	// The f16 with the high byte 0x64 is 1024 plus its low byte.
	offset := r.k.Var(ptx.U32, 0x64806480)
	converted := make([][]ptx.Value, len(stored))
	for i, words := range stored {
		for _, word := range words {
			unsigned := word.Xor(0x80808080)
			converted[i] = append(converted[i], unsigned.Permute(0x64, 0x4140).SubHalves(offset), unsigned.Permute(0x64, 0x4342).SubHalves(offset))
		}
	}
	return converted
}

// prefetchWeights has the block's weights from a depth on brought to the cache.
func (b gemvBlock) prefetchWeights(weights ptx.Pointer, depth int) {
	const lineBytes = 128
	rowBytes, skipped := b.Weights.Bytes(b.Depth), b.Weights.Bytes(depth)
	if b.Weights.Tiled() {
		// Rows are interleaved, and a block's rows together are still one span.
		skipped = 0
	}
	lines := quant.CeilDiv(rowBytes-skipped, lineBytes)
	b.k.If(b.row.Eq(0), func() {
		b.k.For(b.k.Thread(), b.blockColumns()*lines, b.k.Threads(), func(i ptx.Value) {
			weights.At(b.column.Add(i.Div(lines)).Min(b.Columns-1), rowBytes).At(i.Rem(lines), lineBytes).Plus(skipped).Prefetch()
		})
	})
}

// prefetch has the terms of a warp's columns, from the given one, brought to the cache.
func (s *sink) prefetch(column ptx.Value) {
	column = s.k.Lane().MulAdd(2, column).Min(s.columns - 1)
	if s.Bias {
		s.bias.At(column, 4).Prefetch()
	}
	if s.scaledColumns {
		s.columnScales.At(column, 4).Prefetch()
	}
}
