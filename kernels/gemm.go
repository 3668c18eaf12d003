package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// GEMM multiplies many rows by the transpose of a weight matrix on tensor cores.
//
// Parameters: in [rows][Depth], weights [Columns][Depth], then the Epilogue's. In
// the WGMMA tier the first two are tensor maps, with the boxes that Boxes gives.
type GEMM struct {
	// Columns and Depth are multiples of 64.
	Columns, Depth int
	// Type is that of both operands: F16, from the MMA tier on Int8, and in the WGMMA tier FP8.
	Type     Type
	Epilogue Epilogue
	tiling   gemmTiling
}

// gemmTiling says how a GEMM is cut into blocks of 128 rows.
type gemmTiling struct {
	// Width is a block's columns: 128, or in the WGMMA tier any multiple of 64 up to 256.
	Width int
	// Tall gives a warp twice the rows. In the WGMMA tier two warpgroups then take
	// whole tiles in turn, so that one multiplies while the other stores.
	Tall bool
	// Shallow halves a stage of the MMA tier: each of its rows has the input's bytes, and then the weights'.
	Shallow bool
	// Cluster has two blocks of the WGMMA tier, one above the other, read their weights once.
	Cluster bool
}

const (
	tileRows = 128
	// stageBytes is how much of a row one stage of a pipeline holds.
	stageBytes = 128
)

// Tiled returns g with the tiling that suits that many rows on a card with that
// many multiprocessors, and that much shared memory for a block.
func (g GEMM) Tiled(tier Tier, rows, multiprocessors, shared int) GEMM {
	g.tiling = gemmTiling{Width: 128, Cluster: tier == WGMMA && rows > tileRows}
	g.tiling.Tall = tier != WMMA && g.tiles(rows) > multiprocessors
	// Two tall blocks of the MMA tier must share a multiprocessor, so that one multiplies while the other stores.
	g.tiling.Shallow = tier == MMA && g.tiling.Tall && shared < 2*ampereStages*g.ampereStage()
	// Wider tiles move less data, but leave no registers for an addend, or to quantize.
	if tier == WGMMA && g.Epilogue.AddendRows == 0 && g.Epilogue.Cache.Type != Int8 && g.tiles(rows) > 6*multiprocessors {
		g.tiling.Width = 192
	}
	return g
}

func (g GEMM) across() int { return quant.CeilDiv(g.Columns, g.tiling.Width) }

// stack is how many tiles, one above the other, have consecutive numbers.
func (g GEMM) stack() int {
	if g.tiling.Cluster {
		return 2
	}
	return 1
}

func (g GEMM) tiles(rows int) int {
	return quant.CeilDiv(rows, g.stack()*tileRows) * g.stack() * g.across()
}

// corner returns a tile's first row and column. Tiles that run together share
// their rows, and the weights stay in the cache.
func (g GEMM) corner(tile ptx.Value) (row, column ptx.Value) {
	stack := tile.Div(g.stack())
	return stack.Div(g.across()).MulAdd(g.stack(), tile.Rem(g.stack())).Mul(tileRows), stack.Rem(g.across()).Mul(g.tiling.Width)
}

func (g GEMM) rowBytes() int { return g.Type.Bytes(g.Depth) }

func (g GEMM) sumType() ptx.Type {
	if g.Type == Int8 {
		return ptx.S32
	}
	return ptx.F32
}

// Grid returns the launch size.
func (g GEMM) Grid(tier Tier, rows, multiprocessors int) Grid {
	if tier == WGMMA {
		return Grid{min(g.tiles(rows), multiprocessors/g.stack()*g.stack()), 1, 1}
	}
	return Grid{g.tiles(rows), 1, 1}
}

// Boxes returns the boxes of the two tensor maps, innermost size first.
func (g GEMM) Boxes() (in, weights []int) {
	depth := stageBytes / g.Type.Bytes(1)
	return []int{depth, tileRows}, []int{depth, g.tiling.Width / g.stack()}
}

// Generate implements Generator.
func (g GEMM) Generate(tier Tier) (*ptx.Program, error) {
	if g.tiling == (gemmTiling{}) {
		return nil, errNotTiled
	}
	options, emit := ptx.Options{Target: tier.Target(), Threads: 256}, g.emitWMMA
	switch tier {
	case WGMMA:
		options.Threads, options.Cluster, emit = 3*ptx.WarpgroupSize, g.tiling.Cluster, g.emitWGMMA
	case MMA:
		emit = g.emitMMA
		if g.tiling.Tall {
			options.Threads = 128
		}
	case WMMA:
	}
	k := ptx.New(fmt.Sprintf("gemm_%dx%d_%v%s", g.Columns, g.Depth, g.Type, g.Epilogue.name()), options)
	switch {
	case g.Type != F16 && (g.Type != Int8 || tier == WMMA) && (g.Type != FP8 || tier != WGMMA):
		k.Failf("the %v tier cannot multiply %v", tier, g.Type)
	case tier != WGMMA && g.tiling.Width != 128:
		k.Failf("the %v tier's tiles are 128 wide, not %d", tier, g.tiling.Width)
	case needMultiple(k, "a tile's width", g.tiling.Width, 64) &&
		needMultiple(k, "the number of columns", g.Columns, 64) && needMultiple(k, "the depth", g.Depth, 64):
		emit(k)
	}
	return k.Build()
}
