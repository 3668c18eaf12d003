package kernels

import (
	"math"

	"github.com/whisper/whisper/kernels/ptx"
)

// emitScalar emits a warp with one query, for WMMA's hidden layout would send every product through
// shared memory. Eight lanes share a key.
func (w pagedWarp) emitScalar() {
	const lanes, across = 8, ptx.WarpSize / 8
	k, part, line := w.k, w.k.Lane().Rem(lanes), w.k.Lane().Div(lanes)
	q := w.query(w.number.Div(w.Group), w.number.Rem(w.Group))
	k.ReturnIf(q.sequence.As(ptx.S32).Lt(0))
	newLine := func() []ptx.Value { return k.Registers(ptx.U32, w.Size/lanes/2) }
	var keys, values [][]ptx.Value
	for range PageUnit / across {
		keys, values = append(keys, newLine()), append(values, newLine())
	}
	load := func(lines [][]ptx.Value, from pagedReader, offset int) {
		for i, words := range lines {
			loadSpaced(words, from(line.Add(i*across)).At(part, 16).Plus(offset), 16*lanes)
		}
	}
	words := newLine()
	loadSpaced(words, w.queries.At(q.index, F16.Bytes(w.Size)).At(part, 16), 16*lanes)
	query := times(unpackHalves(words), k.Var(ptx.F32, math.Log2E/math.Sqrt(float64(w.Size))))

	p := partial{k.Var(ptx.F32, noScore), k.Var(ptx.F32, 0), k.Vars(ptx.F32, len(query), 0)}
	lost := w.walk(q.sequence, q.length, func(first pagedReader) {
		load(keys, first, 0)
		load(values, first, w.valueBytes())
	}, func(first ptx.Value, next pagedReader) {
		var scores []ptx.Value
		for i, words := range keys {
			score := acrossLanes(dot(query, unpackHalves(words)), 1, lanes, ptx.Value.Add)
			scores = append(scores, score.Where(first.Add(line).Add(i*across).Lt(q.length), math.Inf(-1)))
		}
		load(keys, next, 0)
		p.absorb(scores, lanes, func(i int, weight ptx.Value) ([]ptx.Value, ptx.Value) { return unpackHalves(values[i]), weight })
		load(values, next, w.valueBytes())
	})

	join := func(v ptx.Value) ptx.Value { return acrossLanes(v, lanes, ptx.WarpSize, ptx.Value.Add) }
	var starts []ptx.Value
	for first := 0; first < w.Size; first += 8 * lanes {
		starts = append(starts, part.MulAdd(8, first))
	}
	w.store(q, line.Eq(0), lost, partial{p.peak, join(p.total), each(p.sums, join)}, starts)
}
