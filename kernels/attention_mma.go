package kernels

import "github.com/whisper/whisper/kernels/ptx"

// portableKeys is the number of keys in a tile of the MMA and WMMA tiers.
const portableKeys = 64

// emitMMA emits a block of four warps with two strips of queries each, held in registers.
func (a Attention) emitMMA(k *ptx.Kernel) {
	const tileBytes, stages = portableKeys * stageBytes, 2
	out, queries, cache := k.Pointer(), k.Pointer(), k.Pointer()
	sink, t := declareSink(k, out), a.tile(k.Block(ptx.X))
	tiles, copier := k.Shared(stages*2*tileBytes), newTileCopy(k)
	planeBytes := a.Cache.Time * stageBytes
	source := copier.source(cache.At(t.keyPlane(), planeBytes), stageBytes)
	stageOf := func(key ptx.Value) ptx.Pointer { return tiles.At(key.Div(portableKeys).Rem(stages), 2*tileBytes) }
	fetch := func(key ptx.Value) {
		present, from := k.Var(ptx.U32, a.length()).Sub(key), source.At(key, stageBytes)
		runAll(copier.passes(stageOf(key), from, stageBytes, portableKeys, present))
		runAll(copier.passes(stageOf(key).Plus(tileBytes), from.Plus(a.Cache.Heads*planeBytes), stageBytes, portableKeys, present))
		k.CommitCopies()
	}
	fetch(k.Var(ptx.U32, 0))

	first := k.Warp().MulAdd(2*stripRows, t.time)
	strips := []attentionStrip{a.newStrip(k), a.newStrip(k)}
	left := [][]ptx.Value{t.loadQueries(k, queries, first), t.loadQueries(k, queries, first.Add(stripRows))}
	limit := t.keyLimit()
	k.For(0, limit, portableKeys, func(key ptx.Value) {
		k.AwaitCopies(0)
		k.Barrier()
		next := key.Add(portableKeys)
		k.If(next.Lt(limit), func() { fetch(next) })

		stage := stageOf(key)
		scores := [][]ptx.Value{k.Vars(ptx.F32, headSums, 0), k.Vars(ptx.F32, headSums, 0)}
		a.multiplyStrips(k, scores, left, func(part, sixteen int) []ptx.Value {
			return stage.At(rightOffset(k, 0, part), 1).Plus(16 * sixteen * stageBytes).LoadMatrices(false)
		})
		var weights, sums [][]ptx.Value
		for i, tile := range scores {
			if a.Causal != 0 {
				maskFuture(k, tile, key, first.Add(i*stripRows))
			} else if tail := a.Cache.Time % portableKeys; tail != 0 {
				k.If(key.Eq(a.Cache.Time-tail), func() { maskTail(k, tile, tail) })
			}
		}
		for i, strip := range strips {
			strip.rebase(lanePeaks(scores[i]))
		}
		for i, strip := range strips {
			weights, sums = append(weights, strip.weigh(scores[i])), append(sums, strip.sums)
		}
		a.multiplyStrips(k, sums, weights, func(part, sixteen int) []ptx.Value {
			return stage.At(leftOffset(k, 0, sixteen), 1).Plus(tileBytes + 16*part*stageBytes).LoadMatrices(true)
		})
	})
	for i, strip := range strips {
		strip.store(t, sink, first.Add(i*stripRows))
	}
}

// loadQueries returns a strip of queries as MMA's left operands.
func (t queryTile) loadQueries(k *ptx.Kernel, queries ptx.Pointer, first ptx.Value) (words []ptx.Value) {
	var rows [2]ptx.Pointer
	for half := range rows {
		time := first.Add(k.Lane().Div(4)).Add(8 * half).Min(t.length() - 1)
		rows[half] = t.in(queries, F16, time).At(k.Lane().Rem(4), 4)
	}
	for offset := 0; offset < stageBytes; offset += 16 {
		words = append(words, rows[0].Plus(offset).Load(ptx.U32), rows[1].Plus(offset).Load(ptx.U32))
	}
	return words
}

// multiplyStrips adds to each strip of sums its left operand times a 64x64 matrix,
// of which right loads a part of the depth for sixteen columns.
func (a Attention) multiplyStrips(k *ptx.Kernel, sums, left [][]ptx.Value, right func(part, sixteen int) []ptx.Value) {
	for sixteen := range HeadSize / 16 {
		tiles := make([][]ptx.Value, len(sums))
		for i := range tiles {
			if tiles[i] = sums[i][8*sixteen:][:8]; a.HalfSums {
				tiles[i] = k.Vars(ptx.U32, 4, 0)
			}
		}
		for part := range stageParts {
			words := right(part, sixteen)
			for i, pair := range tiles {
				k.MMA(pair[:len(pair)/2], left[i][4*part:][:4], words[:2])
				k.MMA(pair[len(pair)/2:], left[i][4*part:][:4], words[2:])
			}
		}
		for i := 0; i < len(tiles) && a.HalfSums; i++ {
			for j, v := range unpackHalves(tiles[i]) {
				sums[i][8*sixteen+j].Set(sums[i][8*sixteen+j].Add(v))
			}
		}
	}
}
