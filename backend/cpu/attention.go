package cpu

import (
	"cmp"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

const (
	// scoreScale is HeadSize^-0.5.
	scoreScale = 0.125
	// queryTile is the most queries that are taken through a head together.
	queryTile = 30
	// taskQueries lets a task keep one head in its L2 cache for a while.
	taskQueries = 150
)

// attention is what the ops over a windowCache share.
type attention struct {
	kernels    *vector.Kernels
	out, query *buffer
	cache      *windowCache
}

// score returns the scaled scores of the given rows, as many for each as the entry has when padded.
func (a *attention) score(w *worker, entry, head int, rows []int) []float32 {
	c, size := a.cache, a.cache.format.RowSize(headSize)
	queries, scaled := w.rows.bytes(len(rows)*size), w.values.floats(len(rows)*headSize)
	// A loop that only copies lets the processor wait for many rows at once.
	for i, row := range rows {
		copy(scaled[i*headSize:], a.query.head(row, head))
	}
	a.kernels.Affine(scaled, scaled, scoreScale, 0)
	for i := range rows {
		c.format.EncodeRow(queries[i*size:], scaled[i*headSize:][:headSize])
	}
	padded := c.padded(entry)
	scores := w.scores.floats(len(rows) * padded)
	keys, _ := c.head(entry, head)
	c.format.Multiply(&vector.Product{
		Out: scores, OutStride: padded, In: queries, Matrix: keys,
		Rows: len(rows), Columns: padded, Depth: headSize,
	})
	return scores
}

// mix writes the rows' values, weighted by the softmax of their scores.
func (a *attention) mix(w *worker, entry, head int, rows []int, scores []float32) {
	c, size, padded := a.cache, a.cache.format.RowSize(keyBlock), a.cache.padded(entry)
	blocks := padded / keyBlock
	weights := w.weights.bytes(blocks * len(rows) * size) // [block][row]
	var totals [queryTile]float32
	for i := range rows {
		totals[i] = a.kernels.Softmax(c.format, weights[i*size:], len(rows)*size, scores[i*padded:][:padded])
	}
	mixed := w.values.floats(len(rows) * headSize)
	_, values := c.head(entry, head)
	for block := range blocks {
		c.format.Multiply(&vector.Product{
			Out: mixed, OutStride: headSize, In: weights[block*len(rows)*size:],
			Matrix: values[block*c.format.MatrixSize(headSize, keyBlock):],
			Rows:   len(rows), Columns: headSize, Depth: keyBlock, Accumulate: block > 0,
		})
	}
	for i, row := range rows {
		a.kernels.Affine(a.out.head(row, head), mixed[i*headSize:][:headSize], 1/totals[i], 0)
	}
}

// windowJob is an Attention. A task is a run of queries of one head of one window.
type windowJob struct {
	attention
	rows, runs int
}

// Attention lets every row of each window attend to all of that window.
func (d *Device) Attention(out, query backend.Buffer, cache backend.Cache, windows int) {
	c := cache.(*windowCache)
	d.windows = windowJob{attention{d.kernels, out.(*buffer), query.(*buffer), c}, c.rows(0), quant.CeilDiv(c.rows(0), taskQueries)}
	d.run(&d.windows, windows*c.heads*d.windows.runs)
}

func (j *windowJob) do(w *worker, task int) {
	c := j.cache
	window, head, first := task/j.runs/c.heads, task/j.runs%c.heads, task%j.runs*taskQueries
	var tile [queryTile]int
	for end := min(j.rows, first+taskQueries); first < end; first += queryTile {
		rows := tile[:min(queryTile, end-first)]
		for i := range rows {
			rows[i] = window*j.rows + first + i
		}
		j.mix(w, window, head, rows, j.score(w, window, head, rows))
	}
}

// CachedAttention lets each row of a pass attend to a cache.
func (d *Device) CachedAttention(op backend.CachedAttention) {
	out, query, s := op.Out.(*buffer), op.Query.(*buffer), op.Slots.(*slots)
	switch cache := op.Cache.(type) {
	case *windowCache:
		j := &d.cross
		j.attention, j.slots, j.keep, j.firstKept = attention{d.kernels, out, query, cache}, s, op.Keep, op.FirstKept
		j.group(op.Rows)
		d.run(j, len(j.groups)*cache.heads)
	case *selfCache:
		d.self = selfJob{d.kernels, out, query, cache, s}
		d.run(&d.self, op.Rows*cache.heads)
	}
}

// crossJob attends to the audio. A task is one head for a group of rows that
// share a window, as beams do, so that they read it once.
type crossJob struct {
	attention
	slots     *slots
	keep      []int
	firstKept int
	order     []int
	groups    [][]int
}

func (j *crossJob) window(row int) int { return j.slots.slots[j.slots.rows[row].Slot].Window }

func (j *crossJob) group(rows int) {
	j.order, j.groups = j.order[:0], j.groups[:0]
	for i, row := range j.slots.rows[:rows] {
		if !row.retired {
			j.order = append(j.order, i)
		}
	}
	slices.SortFunc(j.order, func(a, b int) int { return cmp.Compare(j.window(a), j.window(b)) })
	for left := j.order; len(left) > 0; {
		n := 1
		for n < min(len(left), queryTile) && j.window(left[n]) == j.window(left[0]) {
			n++
		}
		j.groups, left = append(j.groups, left[:n]), left[n:]
	}
}

func (j *crossJob) do(w *worker, task int) {
	rows, head := j.groups[task/j.cache.heads], task%j.cache.heads
	window := j.window(rows[0])
	scores := j.score(w, window, head, rows)
	for kept, wanted := range j.keep {
		if wanted == head {
			j.keepScores(j.firstKept+kept, rows, scores)
		}
	}
	j.mix(w, window, head, rows, scores)
}

func (j *crossJob) keepScores(kept int, rows []int, scores []float32) {
	window := j.window(rows[0])
	padded, filled := j.cache.padded(window), j.cache.rows(window)
	for i, index := range rows {
		if row := j.slots.rows[index]; j.slots.slots[row.Slot].KeepScores {
			copy(j.slots.keptScores(row.Row, kept), scores[i*padded:][:filled])
		}
	}
}

// selfJob attends to the text so far. A task is one head of one row.
type selfJob struct {
	kernels    *vector.Kernels
	out, query *buffer
	cache      *selfCache
	slots      *slots
}

func (j *selfJob) do(w *worker, task int) {
	index, head := task/j.cache.heads, task%j.cache.heads
	row := j.slots.rows[index]
	if row.retired {
		return
	}
	origins := j.slots.slots[row.Slot].Origins
	w.starts = w.starts[:0]
	for position := range row.Position + 1 {
		slot := row.Slot
		if position < len(origins) {
			slot = int(origins[position])
		}
		w.starts = append(w.starts, j.cache.start(slot, head, position))
	}
	// Masked scores fill the last vector.Step, so that all of them take the vector path.
	scores := w.scores.floats(quant.RoundUp(j.cache.time, vector.Step))[:quant.RoundUp(len(w.starts), vector.Step)]
	for i := len(w.starts); i < len(scores); i++ {
		scores[i] = masked
	}
	query, out := w.values.floats(headSize), j.out.head(index, head)
	j.kernels.Affine(query, j.query.head(index, head), scoreScale, 0)
	j.kernels.DotRows(scores, query, j.cache.floats(), w.starts)
	total := j.kernels.Exp(scores, scores, j.kernels.Max(scores))
	j.kernels.MixRows(out, scores, j.cache.floats()[headSize:], w.starts)
	j.kernels.Affine(out, out, 1/total, 0)
}
