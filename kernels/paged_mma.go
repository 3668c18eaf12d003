package kernels

import (
	"math"
	"slices"

	"github.com/whisper/whisper/kernels/ptx"
)

// emitMMA emits a warp with a strip of queries. It takes their sequences one after the other.
func (w pagedWarp) emitMMA() {
	k := w.k
	var queries [2]pagedQuery
	for half := range queries {
		line := k.Lane().Div(4).Add(8 * half)
		if strips := w.warpsOfHead(MMA, 1); w.Prompts {
			slot := w.number.MulAdd(stripRows, line)
			queries[half] = w.query(slot.Div(w.Group), slot.Rem(w.Group))
		} else {
			queries[half] = w.query(w.number.Div(strips), w.number.Rem(strips).MulAdd(stripRows, line))
		}
	}
	overStrip := func(of func(pagedQuery) ptx.Value, join combine) ptx.Value {
		return acrossLanes(join(of(queries[0]), of(queries[1])), 4, ptx.WarpSize, join).Broadcast(0)
	}
	leastFrom := func(floor ptx.Operand) ptx.Value {
		return overStrip(func(q pagedQuery) ptx.Value { return q.sequence.Where(q.sequence.Ge(floor), -1) }, ptx.Value.Min)
	}
	sequence := k.Var(ptx.U32, leastFrom(0))
	k.While(func() ptx.Value { return sequence.As(ptx.S32).Ge(0) }, func() {
		length := overStrip(func(q pagedQuery) ptx.Value { return q.length.Where(q.sequence.Eq(sequence), 0) }, ptx.Value.Max)
		w.attendStrip(queries, sequence, length)
		sequence.Set(leastFrom(sequence.Add(1)))
	})
}

// attendStrip runs those of the lane's two queries that have the sequence. Keys and values go straight to registers,
// 16 bytes at a time, and the next ones load while these are used.
func (w pagedWarp) attendStrip(queries [2]pagedQuery, sequence, length ptx.Value) {
	k, line, quad := w.k, w.k.Lane().Div(4), w.k.Lane().Rem(4)
	// The lane has a quarter of two queries and of two keys, in the same order. It has an eighth of the four values that it has weights for.
	var left, keys, values [][]ptx.Value
	for _, q := range queries {
		left, keys = append(left, k.Vars(ptx.U32, w.Size/8, 0)), append(keys, k.Registers(ptx.U32, w.Size/8))
		k.When(q.sequence.Eq(sequence), func() { loadSpaced(left[len(left)-1], w.queries.At(q.index, F16.Bytes(w.Size)).At(quad, 16), 64) })
		values = append(values, k.Registers(ptx.U32, w.Size/16), k.Registers(ptx.U32, w.Size/16))
	}
	ownKey := func(i int) ptx.Value { return quad.MulAdd(2, i/2*8+i%2) }
	loadKeys := func(from pagedReader) {
		for i, words := range keys {
			loadSpaced(words, from(line.Add(8*i)).At(quad, 16), 64)
		}
	}
	loadValues := func(from pagedReader) {
		for i, words := range values {
			loadSpaced(words, from(ownKey(i)).At(line, 16).Plus(w.valueBytes()), 128)
		}
	}

	strip := Attention{}.newStrip(k)
	strip.sums = k.Vars(ptx.F32, w.Size/2, 0)
	lost := w.walk(sequence, length, func(first pagedReader) {
		loadKeys(first)
		loadValues(first)
	}, func(first ptx.Value, next pagedReader) {
		scores := k.Vars(ptx.F32, 8, 0)
		for word := 0; word < w.Size/8; word += 2 {
			for i, words := range keys {
				k.MMA(scores[4*i:][:4], []ptx.Value{left[0][word], left[1][word], left[0][word+1], left[1][word+1]}, words[word:][:2])
			}
		}
		loadKeys(next)
		for i, score := range scores {
			// A strip scales scores as those of a head of HeadSize.
			scores[i] = score.Mul(math.Sqrt(HeadSize/float64(w.Size))).Where(first.Add(ownKey(i/4*2+i%2)).Lt(queries[i/2%2].length), math.Inf(-1))
		}
		strip.rebase(lanePeaks(scores))
		weights := strip.weigh(scores)
		// Of each eight tiles, tile t has the element 8c+t in its column c.
		for tile := range w.Size / 8 {
			word, selector := tile/2, 0x5410+tile%2*0x2222
			k.MMA(strip.sums[4*tile:][:4], weights, []ptx.Value{values[0][word].Permute(values[1][word], selector), values[2][word].Permute(values[3][word], selector)})
		}
		loadValues(next)
	})

	for half, q := range queries {
		p := partial{peak: strip.base[half], total: acrossLanes(strip.total[half], 1, 4, ptx.Value.Add)}
		var starts []ptx.Value
		for pairs := range slices.Chunk(stripRow(strip.sums, half), 16) {
			for column := range 2 {
				starts = append(starts, quad.MulAdd(16, len(starts)/2*64+8*column))
				for tile := range 8 {
					p.sums = append(p.sums, pairs[2*tile+column])
				}
			}
		}
		w.store(q, q.sequence.Eq(sequence), lost, p, starts)
	}
}

// loadSpaced fills words, four at a time, from addresses that many bytes apart.
func loadSpaced(words []ptx.Value, from ptx.Pointer, bytes int) {
	for i := range len(words) / 4 {
		from.Plus(i * bytes).LoadInto(words[4*i:][:4]...)
	}
}
