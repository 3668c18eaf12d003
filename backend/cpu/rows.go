package cpu

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/quant"
)

// rowsPerTask is the grain of the ops that work row by row.
const rowsPerTask = 16

// encodeJob puts the input of a product into its matrix's format, by way of the
// norm and the rotation that the matrix asks for.
type encodeJob struct {
	*Device
	in      *buffer
	weights *dense
	rows    int
	// frames and stride are those of a convolution.
	frames, stride int
}

// encode runs the job, and returns the encoded rows.
func (d *Device) encode(job encodeJob) []byte {
	job.Device = d
	d.encoding = job
	if !d.reserve(job.rows * job.weights.format.RowSize(job.weights.depth)) {
		return nil
	}
	d.run(&d.encoding, quant.CeilDiv(job.rows, rowsPerTask))
	return d.shared.bytes
}

func (j *encodeJob) do(w *worker, task int) {
	m := j.weights
	space := w.values.floats(m.depth)
	for row := task * rowsPerTask; row < min(j.rows, (task+1)*rowsPerTask); row++ {
		values := space
		switch {
		case j.stride > 0:
			j.gatherFrames(values, row)
		case m.norm != nil:
			j.kernels.Norm(values, j.in.row(row), m.norm.gain, m.norm.shift)
		default:
			values = j.in.row(row)
		}
		m.encodeRow(j.kernels, j.shared.bytes[row*m.format.RowSize(m.depth):], values, space)
	}
}

// gatherFrames writes the input of a convolution's row, with zeros outside its window.
func (j *encodeJob) gatherFrames(dst []float32, row int) {
	perWindow := j.frames / j.stride
	for tap := range backend.ConvTaps {
		to, frame := dst[tap*j.in.cols:][:j.in.cols], row%perWindow*j.stride+tap-1
		if frame < 0 || frame >= j.frames {
			clear(to)
		} else {
			copy(to, j.in.row(row/perWindow*j.frames+frame))
		}
	}
}

// normJob is a Norm.
type normJob struct {
	*Device
	out, in *buffer
	norm    *norm
	rows    int
}

// Norm writes the layer norm of the leading rows.
func (d *Device) Norm(out, in backend.Buffer, weights backend.Norm, rows int) {
	d.norming = normJob{d, out.(*buffer), in.(*buffer), weights.(*norm), rows}
	d.run(&d.norming, quant.CeilDiv(rows, rowsPerTask))
}

func (j *normJob) do(_ *worker, task int) {
	for row := task * rowsPerTask; row < min(j.rows, (task+1)*rowsPerTask); row++ {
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
