package cpu

import (
	"github.com/whisper/whisper/internal/backend"
	"github.com/whisper/whisper/internal/backend/cpu/vector"
)

const (
	// A task takes at most blockRows rows, and no more than blockBytes of them, through
	// the matrix: they stay in the L2 cache while the matrix streams past.
	blockRows  = 120
	blockBytes = 256 << 10
	// tasksPerThread evens out threads that run at different speeds.
	tasksPerThread = 8
)

// productJob is a Linear or a Conv. A task is a block of rows by a run of columns.
type productJob struct {
	*Device
	out, in          *buffer
	weights          *dense
	rows             int
	gelu, accumulate bool
	// Columns from direct on go to the staging area, which is [head][row][HeadSize].
	direct int
	// frames, stride and add are those of a convolution.
	frames, stride int
	add            *buffer

	blockRows, runs int
}

// Linear multiplies rows by a matrix.
func (d *Device) Linear(op backend.Linear) {
	weights := op.Weights.(*dense)
	j := &d.product
	*j = productJob{
		Device: d, in: op.In.(*buffer), weights: weights, rows: op.Rows,
		gelu: op.GELU, accumulate: op.Accumulate, direct: weights.columns,
	}
	j.out, _ = op.Out.(*buffer)
	if op.Cache != nil {
		j.direct -= 2 * weights.columns / weights.parts
		d.reserveStaging(op.Rows * (weights.columns - j.direct))
	}
	j.start()
	if d.err != nil {
		return
	}
	switch cache := op.Cache.(type) {
	case *windowCache:
		d.storeWindows(cache, op.Entries, op.Rows)
	case *selfCache:
		cache.store(d.staging.floats(), op.Slots.(*slots).rows[:op.Rows])
	}
}

// Conv is a product whose rows are three neighbouring frames.
func (d *Device) Conv(op backend.Conv) {
	weights := op.Weights.(*dense)
	j := &d.product
	*j = productJob{
		Device: d, out: op.Out.(*buffer), in: op.In.(*buffer), weights: weights, rows: op.Windows * (op.Frames / op.Stride),
		gelu: true, direct: weights.columns, frames: op.Frames, stride: op.Stride,
	}
	j.add, _ = op.Add.(*buffer)
	j.start()
}

func (d *Device) reserveStaging(floats int) {
	if d.err == nil && (d.staging == nil || len(d.staging.floats()) < floats) {
		d.staging.Free()
		d.staging, d.err = d.memory.allocate(4 * floats)
	}
}

func (j *productJob) start() {
	if j.rows == 0 {
		return
	}
	format, threads := j.weights.format, len(j.pool.workers)
	most := max(1, min(blockRows, blockBytes/format.RowSize(j.weights.depth)))
	j.blockRows = roundUp(divideUp(j.rows, divideUp(j.rows, most)), format.Rows)
	blocks := divideUp(j.rows, j.blockRows)
	j.runs = 1
	if threads > 1 {
		j.runs = min(divideUp(tasksPerThread*threads, blocks), j.weights.columns/vector.Step)
	}
	j.run(j, blocks*j.runs)
}

func (j *productJob) do(w *worker, task int) {
	m, first := j.weights, task/j.runs*j.blockRows
	product := vector.Product{Rows: min(j.blockRows, j.rows-first), Columns: vector.Step, Depth: m.depth, Accumulate: j.accumulate}
	product.In = j.encodeRows(w, first, product.Rows)

	steps, run := m.columns/vector.Step, task%j.runs
	for step := steps * run / j.runs; step < steps*(run+1)/j.runs; step++ {
		column := step * vector.Step
		if column < j.direct {
			product.Out, product.OutStride = j.out.values[first*j.out.stride+column:], j.out.stride
		} else {
			product.Out, product.OutStride = j.staging.floats()[(column-j.direct)*j.rows+first*backend.HeadSize:], backend.HeadSize
		}
		product.Matrix = m.matrix[m.format.MatrixSize(column, m.depth):]
		m.format.Multiply(&product)
		if j.gelu {
			j.activate(&product, first, column)
		}
	}
}

// encodeRows returns a block of the input in the matrix's format.
func (j *productJob) encodeRows(w *worker, first, count int) []byte {
	m := j.weights
	size := m.format.RowSize(m.depth)
	encoded := w.rows.bytes(count * size)
	if w.encoded.job == j.pool.jobs && w.encoded.firstRow == first {
		return encoded
	}
	w.encoded.job, w.encoded.firstRow = j.pool.jobs, first
	for i := range count {
		values := w.values.floats(m.depth)
		switch {
		case j.stride > 0:
			j.gatherFrames(values, first+i)
		case m.norm != nil:
			j.kernels.Norm(values, j.in.row(first+i), m.norm.gain, m.norm.shift)
		default:
			values = j.in.row(first + i)
		}
		if m.rotated {
			rotated := w.values.floats(m.depth)
			j.kernels.Rotate(rotated, values)
			values = rotated
		}
		m.format.EncodeRow(encoded[i*size:], values)
	}
	return encoded
}

// gatherFrames writes the input of a convolution's row, with zeros outside its window.
func (j *productJob) gatherFrames(dst []float32, row int) {
	perWindow := j.frames / j.stride
	for tap := range convTaps {
		to, frame := dst[tap*j.in.cols:][:j.in.cols], row%perWindow*j.stride+tap-1
		if frame < 0 || frame >= j.frames {
			clear(to)
		} else {
			copy(to, j.in.row(row/perWindow*j.frames+frame))
		}
	}
}

// activate finishes a product while it is still in the cache.
func (j *productJob) activate(product *vector.Product, first, column int) {
	for i := range product.Rows {
		values := product.Out[i*product.OutStride:][:product.Columns]
		j.kernels.GELU(values)
		if j.add != nil {
			j.kernels.Add(values, j.add.row((first + i) % (j.frames / j.stride))[column:][:len(values)])
		}
	}
}

// normJob is a Norm, with a task for each block of rows.
type normJob struct {
	kernels *vector.Kernels
	out, in *buffer
	norm    *norm
	rows    int
}

// Norm writes the layer norm of the leading rows.
func (d *Device) Norm(out, in backend.Buffer, weights backend.Norm, rows int) {
	d.norming = normJob{d.kernels, out.(*buffer), in.(*buffer), weights.(*norm), rows}
	d.run(&d.norming, divideUp(rows, blockRows))
}

func (j *normJob) do(_ *worker, task int) {
	for row := task * blockRows; row < min(j.rows, (task+1)*blockRows); row++ {
		j.kernels.Norm(j.out.row(row), j.in.row(row), j.norm.gain, j.norm.shift)
	}
}

// Embed writes each row's token embedding plus that of its position.
func (d *Device) Embed(out backend.Buffer, tokens backend.Dense, positions backend.Buffer, handle backend.Slots, rows int) {
	table, s := tokens.(*dense), handle.(*slots)
	for i, row := range s.rows[:rows] {
		if row.retired || d.err != nil {
			continue
		}
		values := out.(*buffer).row(i)
		table.format.Column(values, table.matrix, int(s.slots[row.Slot].Tokens[row.Position]))
		d.kernels.Add(values, positions.(*buffer).row(row.Position))
	}
}
