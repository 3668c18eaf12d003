package kernels

import (
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

const (
	// hopperKeys is the number of keys, or of values, in a stage.
	hopperKeys      = 128
	hopperKeyStages = 8
	// productKeys is how many values one tensor-core instruction takes.
	productKeys = productBytes / 2
)

// hopperAttention is a persistent block. One thread feeds the rings through TMA. The other
// warpgroups have 64 queries each, and take turns at the tensor cores: while one multiplies,
// the rest take their softmax.
type hopperAttention struct {
	Attention
	k    *ptx.Kernel
	sink attentionSink
	// queries has a tile in a stage. lines has the keys and then the values of each step.
	queries, lines ring
	groups, steps  int
}

func (a Attention) emitWGMMA(k *ptx.Kernel) {
	out, queries, cache := k.Pointer(), k.TMA(), k.TMA()
	h := hopperAttention{
		Attention: a, k: k, sink: declareSink(k, out), groups: a.tileQueries / groupRows, steps: quant.CeilDiv(a.Cache.Time, hopperKeys),
		queries: newRing(k, 2, a.tileQueries*stageBytes), lines: newRing(k, hopperKeyStages, hopperKeys*stageBytes),
	}
	specialize(k, func() {
		queries.Prefetch()
		cache.Prefetch()
		h.queries.init(h.groups * groupWarps)
		h.lines.init(h.groups * groupWarps)
	}, func() { h.produce(queries, cache) }, h.consume)
}

// eachTile runs body on the block's tiles.
func (h hopperAttention) eachTile(body func(queryTile)) {
	h.k.For(h.k.Block(ptx.X), h.sink.sequences.Mul(h.tiles()), h.k.Blocks(ptx.X), func(number ptx.Value) { body(h.tile(number)) })
}

// produce brings the keys from the last step to the first, so that the short step comes outside the loop.
func (h hopperAttention) produce(queries, cache ptx.TMA) {
	k, zero := h.k, h.k.Var(ptx.U32, 0)
	queriesAt, linesAt := h.queries.place(zero), h.lines.place(zero)
	h.eachTile(func(t queryTile) {
		stage, full := h.queries.claim(queriesAt)
		queries.Copy(stage, full, t.head.Mul(HeadSize), t.row(t.time))
		h.queries.advance(queriesAt)
		k.For(0, 2*h.steps, 1, func(i ptx.Value) {
			stage, full := h.lines.claim(linesAt)
			cache.Copy(stage, full, zero, k.Var(ptx.U32, h.steps-1).Sub(i.Div(2)).Mul(hopperKeys), i.Rem(2).MulAdd(h.Cache.Heads, t.keyPlane()))
			h.lines.advance(linesAt)
		})
	})
}

// inTurn issues a warpgroup's products after those of the one before it.
func (h hopperAttention) inTurn(group ptx.Value, products func()) {
	h.k.AwaitBarrier(group.Add(1), 2*ptx.WarpgroupSize)
	products()
	h.passTurn(group)
}

func (h hopperAttention) passTurn(group ptx.Value) {
	h.k.ArriveAtBarrier(group.Add(2).Where(group.Lt(h.groups-1), 1), 2*ptx.WarpgroupSize)
}

func (h hopperAttention) consume(group ptx.Value) {
	k, zero := h.k, h.k.Var(ptx.U32, 0)
	queries, lines := h.queries.reader(zero), h.lines.reader(zero)
	k.If(group.Eq(h.groups-1), func() { h.passTurn(group) })
	h.eachTile(func(t queryTile) {
		strip, own := h.newStrip(k), queries.next()
		left := own.data.At(group, groupRows*stageBytes).Tile()
		weights := k.Vars(ptx.U32, hopperKeys/4, 0)

		tail := h.Cache.Time - (h.steps-1)*hopperKeys
		keys, scores := lines.next(), k.Registers(ptx.F32, quant.RoundUp(tail, 8)/2)
		h.inTurn(group, func() { h.score(scores, left, keys) })
		k.AwaitWGMMA(0)
		keys.release()
		maskTail(k, scores, tail)
		strip.rebase(lanePeaks(scores))
		setAll(weights, strip.weigh(scores))

		k.For(1, h.steps, 1, func(ptx.Value) {
			values, keys, scores := lines.next(), lines.next(), k.Registers(ptx.F32, hopperKeys/2)
			h.inTurn(group, func() {
				h.score(scores, left, keys)
				h.mix(strip, weights, values)
			})
			k.AwaitWGMMA(1)
			peaks := lanePeaks(scores)
			k.AwaitWGMMA(0)
			keys.release()
			values.release()
			strip.rebase(peaks)
			setAll(weights, strip.weigh(scores))
		})

		own.release()
		values := lines.next()
		h.mix(strip, weights, values)
		k.AwaitWGMMA(0)
		values.release()
		strip.store(t, h.sink, k.Warp().Sub(groupWarps).MulAdd(stripRows, t.time))
	})
	k.If(group.Eq(0), func() { k.AwaitBarrier(1, 2*ptx.WarpgroupSize) }) // the last turn, which nobody takes
}

// score starts the product of a warpgroup's queries and a stage of keys.
func (h hopperAttention) score(scores []ptx.Value, queries ptx.Tile, keys ringStage) {
	right := keys.data.Tile()
	h.k.WGMMABatch(func() {
		for part := 0; part < stageBytes; part += productBytes {
			h.k.WGMMA(scores, ptx.Product{Left: queries.Plus(part), Right: right.Plus(part), Fresh: part == 0})
		}
	})
}

// mix starts to add a stage of values, by their weights, to a strip's sums.
func (h hopperAttention) mix(strip attentionStrip, weights []ptx.Value, values ringStage) {
	right := values.data.Tile()
	h.k.WGMMABatch(func() {
		for i := range hopperKeys / productKeys {
			h.k.WGMMA(strip.sums, ptx.Product{LeftWords: weights[4*i:][:4], Right: right.Plus(productKeys * i * stageBytes), RightByRows: true})
		}
	})
}
