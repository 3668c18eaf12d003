package kernels

import (
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

const (
	// hopperShared is the most shared memory of a block on compute capability 9.0.
	hopperShared = 227 << 10
	// groupRows is the height of a warpgroup's product.
	groupRows  = 64
	groupWarps = ptx.WarpgroupSize / ptx.WarpSize
	// productBytes is how much of a row one tensor-core instruction takes.
	productBytes = 32
)

// hopperGEMM is a persistent block: one thread feeds the ring through TMA,
// and two warpgroups multiply and store.
type hopperGEMM struct {
	GEMM
	k     *ptx.Kernel
	ring  ring
	sink  *sink
	tiles ptx.Value
	steps int
	// turns has an mbarrier for each warpgroup, which lets it start on a tall tile.
	turns ptx.Pointer
	// terms has the epilogue's terms of a tile's columns, for each warp.
	terms ptx.Pointer
}

func (g GEMM) emitWGMMA(k *ptx.Kernel) {
	const barrierBytes = 2 << 10
	in, weights := k.TMA(), k.TMA()
	stage, terms := (tileRows+g.tiling.Width)*stageBytes, 2*groupWarps*stagedBytes(g.tiling.Width)
	h := hopperGEMM{
		GEMM: g, k: k, sink: g.Epilogue.declare(k, g.Columns, g.Type, g.Type), steps: quant.CeilDiv(g.rowBytes(), stageBytes),
		ring: newRing(k, min(6, (hopperShared-barrierBytes-terms)/stage), stage), turns: k.Shared(16), terms: k.Shared(terms),
	}
	h.sink.increases = g.Epilogue.Accumulate
	h.tiles = h.sink.rows.Sub(1).Div(g.stack() * tileRows).Add(1).Mul(g.stack() * g.across())
	specialize(k, func() {
		in.Prefetch()
		weights.Prefetch()
		h.ring.init(g.stack() * h.sharers() * groupWarps)
		h.turns.MBarrier().Init(groupWarps)
		h.turns.Plus(8).MBarrier().Init(groupWarps)
	}, func() { h.produce(in, weights) }, h.consume)
}

// sharers is how many warpgroups work on one tile.
func (h hopperGEMM) sharers() int {
	if h.tiling.Tall {
		return 1
	}
	return 2
}

func (h hopperGEMM) produce(in, weights ptx.TMA) {
	k := h.k
	place := h.ring.place(k.Var(ptx.U32, 0))
	k.For(k.Block(ptx.X), h.tiles, k.Blocks(ptx.X), func(tile ptx.Value) {
		row, column := h.corner(tile)
		k.For(0, h.Depth, stageBytes/h.Type.Bytes(1), func(depth ptx.Value) {
			stage, full := h.ring.claim(place)
			in.Copy(stage, full, depth, row)
			if stage = stage.Plus(tileRows * stageBytes); h.tiling.Cluster {
				half := tile.Rem(2).Mul(h.tiling.Width / 2)
				weights.Multicast(stage.At(half, stageBytes), full, depth, column.Add(half))
			} else {
				weights.Copy(stage, full, depth, column)
			}
			h.ring.advance(place)
		})
	})
	if h.tiling.Cluster {
		// The block must last for as long as its partner arrives at its mbarriers.
		k.For(0, h.ring.stages, 1, func(ptx.Value) {
			h.ring.awaitFree(place)
			h.ring.advance(place)
		})
	}
}

// release tells each block that fills a stage that the warp is done with it.
func (h hopperGEMM) release(stage ptx.Value) {
	lane := h.k.Lane()
	chosen := lane.Lt(h.stack())
	if h.tiling.Cluster {
		h.k.When(chosen, func() { h.ring.empty.At(stage, 8).MBarrier().ArriveAt(lane) })
	} else {
		h.ring.release(stage, chosen)
	}
}

func (h hopperGEMM) consume(group ptx.Value) {
	k := h.k
	// ordinal counts the block's tiles, and top is the warpgroup's first row in one.
	ordinal, top, stride := k.Var(ptx.U32, 0), group.Mul(groupRows), 1
	if h.tiling.Tall {
		ordinal, top, stride = k.Var(ptx.U32, group), k.Var(ptx.U32, 0), 2
	}
	k.For(ordinal.MulAdd(k.Blocks(ptx.X), k.Block(ptx.X)), h.tiles, k.Blocks(ptx.X).Mul(stride), func(tile ptx.Value) {
		row, column := h.corner(tile)
		row = k.Warp().Rem(groupWarps).MulAdd(stripRows, row.Add(top))
		sink := h.sink.stage(h.terms.At(k.Warp().Sub(groupWarps), stagedBytes(h.tiling.Width)), row, column, h.tiling.Width)
		strips := make([][]ptx.Value, 2/h.sharers())
		for i := range strips {
			strips[i] = k.Vars(h.sumType(), h.tiling.Width/2, 0)
		}
		if h.tiling.Tall {
			h.turns.At(group, 8).MBarrier().Await(ordinal.Add(1).Div(2).Add(1).Rem(2))
		}
		last := h.multiply(strips, top, h.ring.place(ordinal.Mul(h.steps)))
		if h.tiling.Tall {
			k.When(k.Lane().Eq(0), h.turns.At(group.Xor(1), 8).MBarrier().Arrive)
		}
		k.AwaitWGMMA(0)
		h.release(last)

		sink.awaitStaged()
		for i, sums := range strips {
			sink.storeWide(row.Add(i*groupRows), column, sums)
		}
		ordinal.Set(ordinal.Add(stride))
	})
}

// multiply issues a tile's products, and returns the stage that the last ones still read.
func (h hopperGEMM) multiply(strips [][]ptx.Value, top ptx.Value, place ringPlace) ptx.Value {
	k := h.k
	last := k.Var(ptx.U32, 0)
	k.For(0, h.steps, 1, func(step ptx.Value) {
		stage := h.ring.await(place)
		left, right := stage.At(top, stageBytes).Tile(), stage.Plus(tileRows*stageBytes).Tile()
		k.WGMMABatch(func() {
			for part := 0; part < stageBytes; part += productBytes {
				for i, sums := range strips {
					k.WGMMA(sums, ptx.Product{Left: left.Plus(i*groupRows*stageBytes + part), Right: right.Plus(part), FP8: h.Type == FP8})
				}
			}
		})
		k.AwaitWGMMA(1)
		k.When(step.Gt(0), func() { h.release(last) })
		last.Set(place.stage)
		h.ring.advance(place)
	})
	return last
}
