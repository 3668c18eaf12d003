package cpu

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

const (
	// A task takes at most blockRows rows, and about blockBytes of them, through the
	// matrix: they stay in the L2 cache while the matrix streams past.
	blockRows  = 240
	blockBytes = 256 << 10
	// tasksPerThread evens out threads that run at different speeds.
	tasksPerThread = 8
	// runsPerTask cuts the columns finer still, which costs little: a thread keeps to its block.
	runsPerTask = 4
)

// productJob multiplies encoded rows by a matrix. A task is a block of rows by a
// run of columns.
type productJob struct {
	*Device
	out                    *buffer
	in                     []byte
	weights                *dense
	gelu, silu, accumulate bool
	// add is added to each window's result, by the positions that thin gives its rows.
	add  *buffer
	thin backend.Thinning
	// Columns from direct on go to the cache, at the given entries or rows.
	direct  int
	cache   backend.Cache
	entries []int
	slots   *slots

	// No block spans two windows.
	windows, windowRows     int
	blockRows, blocks, runs int
	// step is how many columns a task takes at a time.
	step int
}

// Linear multiplies rows by a matrix.
func (d *Device) Linear(op backend.Linear) {
	m, j := op.Weights.(*dense), &d.product
	*j = productJob{
		Device: d, in: d.encode(encodeJob{in: op.In.(*buffer), weights: m, rows: op.Rows}), weights: m,
		gelu: op.GELU, silu: op.SiLU, accumulate: op.Accumulate, direct: m.columns, cache: op.Cache, entries: op.Entries,
		windows: 1, windowRows: op.Rows,
	}
	j.out, _ = op.Out.(*buffer)
	j.slots, _ = op.Slots.(*slots)
	if op.Cache != nil {
		j.direct -= 2 * m.columns / m.parts
	}
	if cache, ok := op.Cache.(*windowCache); ok {
		j.windowRows = op.Thin.Rows(cache.time)
		j.windows, j.blockRows = op.Rows/j.windowRows, keyBlock
		for window := range j.windows {
			cache.thin[j.entry(window)] = op.Thin
		}
	}
	j.start()
}

// entry returns where a window goes in a windowCache.
func (j *productJob) entry(window int) int {
	if j.entries == nil {
		return window
	}
	return j.entries[window]
}

// Conv is a product whose rows are three neighbouring frames.
func (d *Device) Conv(op backend.Conv) {
	m, j, rows := op.Weights.(*dense), &d.product, op.Frames/op.Stride
	in := d.encode(encodeJob{in: op.In.(*buffer), weights: m, rows: op.Windows * rows, frames: op.Frames, stride: op.Stride})
	*j = productJob{
		Device: d, out: op.Out.(*buffer), in: in, weights: m, gelu: true, direct: m.columns,
		windows: op.Windows, windowRows: rows, thin: op.Thin,
	}
	j.add, _ = op.Add.(*buffer)
	j.start()
}

func (j *productJob) start() {
	if j.windows*j.windowRows == 0 {
		return
	}
	format, steps, wanted := j.weights.format, j.weights.columns/headSize, tasksPerThread*len(j.pool.workers)
	if j.blockRows == 0 {
		most := min(blockRows, max(blockRows/4, min(blockBytes/format.RowSize(j.weights.depth), j.windowRows*steps/wanted)))
		j.blockRows = quant.RoundUp(quant.CeilDiv(j.windowRows, quant.CeilDiv(j.windowRows, most)), format.Rows)
	}
	j.blocks = quant.CeilDiv(j.windowRows, j.blockRows)
	j.step = headSize
	if j.cache == nil && !j.gelu && !j.silu && j.blocks*steps < wanted/2 { // too few heads to share evenly
		j.step = format.Width
	}
	j.runs = min(quant.CeilDiv(runsPerTask*wanted, j.windows*j.blocks), j.weights.columns/j.step)
	j.run(j, j.windows*j.blocks*j.runs)
}

func (j *productJob) do(w *worker, task int) {
	m, block, run := j.weights, task/j.runs, task%j.runs
	window, position := block/j.blocks, block%j.blocks*j.blockRows
	first, steps := window*j.windowRows+position, m.columns/j.step
	product := vector.Product{
		In: j.in[first*m.format.RowSize(m.depth):], Rows: min(j.blockRows, j.windowRows-position),
		Columns: j.step, Depth: m.depth,
	}
	for step := steps * run / j.runs; step < steps*(run+1)/j.runs; step++ {
		column := step * j.step
		product.Matrix = m.matrix[m.format.MatrixSize(column, m.depth):]
		if column < j.direct {
			product.Out, product.OutStride, product.Accumulate = j.out.values[first*j.out.stride+column:], j.out.stride, j.accumulate
			m.format.Multiply(&product)
			j.activate(&product, position, column)
			continue
		}
		product.Out, product.OutStride, product.Accumulate = w.scores.floats(j.blockRows*headSize), headSize, false
		m.format.Multiply(&product)
		heads, part := product.Out[:product.Rows*headSize], (column-j.direct)/headSize
		switch cache := j.cache.(type) {
		case *windowCache:
			cache.store(w, j.entry(window), part, position, heads)
		case *selfCache:
			cache.store(j.slots.rows[first:][:product.Rows], part, heads)
		}
	}
}

// activate finishes a product while it is still in the cache.
func (j *productJob) activate(product *vector.Product, position, column int) {
	if j.gelu {
		j.kernels.GELU(product.Out, product.Rows, product.OutStride)
	}
	if j.silu {
		j.kernels.SiLU(product.Out, product.Rows, product.OutStride)
	}
	for i := 0; j.add != nil && i < product.Rows; i++ {
		place, _ := j.thin.Place(position+i, j.add.rows)
		j.kernels.Add(product.Out[i*product.OutStride:], j.add.row(place)[column:][:product.Columns])
	}
}
