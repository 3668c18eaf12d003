package kernels

import "github.com/whisper/whisper/kernels/ptx"

// emitWGMMA emits a block of warpgroups with 64 queries each. Several share a
// multiprocessor, so that some multiply while the others take their softmax.
func (a Attention) emitWGMMA(k *ptx.Kernel) {
	out, queries, cache := k.Pointer(), k.Tiled(), k.Tiled()
	rows, tileBytes, steps := a.blockRows(WGMMA), a.Keys*stageBytes, ceilDiv(a.Cache.Time, a.Keys)
	queryTile := k.Shared(rows * stageBytes)
	tiles := newRing(k, a.Stages, 2*tileBytes)
	queriesIn := k.Shared(8).Signal()
	first, feeder, leader := k.Block(ptx.X).Mul(rows), k.Thread().Eq(0), k.Lane().Eq(0)
	feed := func(step ptx.Value) {
		stage, full := tiles.claim(tiles.place(step))
		zero, plane := k.Var(ptx.U32, 0), a.keyPlane(k)
		cache.Copy(stage, full, zero, step.Mul(a.Keys), plane)
		cache.Copy(stage.Plus(tileBytes), full, zero, step.Mul(a.Keys), plane.Add(a.Cache.Heads))
	}
	k.If(feeder, func() {
		queries.Prefetch()
		cache.Prefetch()
		tiles.init(a.Groups * groupWarps)
		queriesIn.Init(1)
		k.PublishSignals()
	})
	k.Barrier()
	k.StartNext()
	k.AwaitPrevious()
	k.If(feeder, func() {
		queriesIn.Expect(rows * stageBytes)
		queries.Copy(queryTile, queriesIn, k.Block(ptx.Y).Mul(HeadSize), k.Block(ptx.Z).MulAdd(a.Cache.Time, first))
		k.For(0, min(steps, a.Stages-1), 1, feed)
	})

	strip, left := newAttentionStrip(k), queryTile.At(k.Group(), groupRows*stageBytes).Tile()
	place := tiles.place(k.Var(ptx.U32, 0))
	score := func(stage ptx.Pointer) []ptx.Value {
		scores, keys := k.Registers(ptx.F32, a.Keys/2), stage.Tile()
		k.Products(func() {
			for part := 0; part < stageBytes; part += productBytes {
				k.GroupMMA(scores, ptx.Product{Left: left.Plus(part), Right: keys.Plus(part), Fresh: part == 0})
			}
		})
		return scores
	}
	gather := func(stage ptx.Pointer, weights []ptx.Value) {
		values := stage.Plus(tileBytes).Tile()
		k.Products(func() {
			for i := range a.Keys / 16 {
				k.GroupMMA(strip.sums, ptx.Product{LeftWords: weights[4*i:][:4], Right: values.Plus(16 * i * stageBytes), RightByRows: true})
			}
		})
	}
	refill := func(step ptx.Value) {
		next := step.Add(a.Stages - 1)
		k.If(feeder.And(next.Lt(steps)), func() { feed(next) })
		k.WarpBarrier()
	}
	queriesIn.Await(0)
	if a.Overlap {
		scores := score(tiles.await(place))
		k.AwaitProducts(0)
		maskTail(k, scores, k.Var(ptx.U32, 0), a.Cache.Time)
		strip.weigh(scores)
		weights := packHalves(scores)
		k.For(1, steps, 1, func(step ptx.Value) {
			last := k.Var(ptx.U32, place.stage)
			tiles.advance(place)
			refill(step.Sub(1))
			scores := score(tiles.await(place))
			gather(tiles.data.At(last, tiles.bytes), weights)
			k.AwaitProducts(1)
			maskTail(k, scores, step.Mul(a.Keys), a.Cache.Time)
			shrink := strip.weigh(scores)
			k.AwaitProducts(0)
			tiles.release(last, leader)
			strip.rescale(shrink)
			setAll(weights, packHalves(scores))
		})
		gather(tiles.data.At(place.stage, tiles.bytes), weights)
		k.AwaitProducts(0)
	} else {
		k.For(0, steps, 1, func(step ptx.Value) {
			stage := tiles.await(place)
			scores := score(stage)
			k.AwaitProducts(0)
			maskTail(k, scores, step.Mul(a.Keys), a.Cache.Time)
			strip.rescale(strip.weigh(scores))
			gather(stage, packHalves(scores))
			k.AwaitProducts(0)
			tiles.release(place.stage, leader)
			tiles.advance(place)
			refill(step)
		})
	}
	strip.store(a, out, k.Warp().MulAdd(stripRows, first))
}
