package cpu

import (
	"math"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

const (
	wideHead = backend.WideHeadSize
	// relativeTile is how many queries are taken through a head together. The more, the more distances are scored in vain.
	relativeTile = 30
)

// relativeJob is a RelativeAttention. A task packs one head of a window, and takes a run of its queries through it.
type relativeJob struct {
	kernels                    *vector.Kernels
	format                     *vector.Format
	out, in, positions, biases *buffer
	runs                       []span
	heads                      int
}

// RelativeAttention lets every row of each window attend to all of that window.
func (d *Device) RelativeAttention(op backend.RelativeAttention) {
	j := &relativeJob{
		kernels: d.kernels, format: d.kernels.Floats,
		out: op.Out.(*buffer), in: op.In.(*buffer), positions: op.Positions.(*buffer), biases: op.Biases.(*buffer),
	}
	j.heads = j.out.cols / wideHead
	cuts := quant.CeilDiv(2*len(d.pool.workers), j.heads*len(op.Lengths))
	j.runs = spans(op.Lengths, quant.RoundUp(quant.CeilDiv(slices.Max(op.Lengths), cuts), relativeTile))
	d.run(j, len(j.runs)*j.heads)
}

func (j *relativeJob) do(w *worker, task int) {
	s, column, f := j.runs[task/j.heads], task%j.heads*wideHead, j.format
	// Column c of the distances is the one from the run's last query to key c.
	padded, distances := quant.RoundUp(s.length, vector.Step), s.length+s.to-s.from-1
	keyBytes, valueBytes := f.MatrixSize(padded, wideHead), f.MatrixSize(wideHead, padded)
	space := w.matrices.bytes(keyBytes + valueBytes + f.MatrixSize(quant.RoundUp(distances, f.Width), wideHead))
	keys, values, positions := space[:keyBytes], space[keyBytes:][:valueBytes], space[keyBytes+valueBytes:]
	window := j.in.values[s.start*j.in.stride+column:]
	j.packColumns(w, keys, window[j.out.cols:], j.in.stride, s.length, masked)
	j.packColumns(w, positions, j.positions.values[(j.positions.rows/2-s.to+1)*j.positions.stride+column:], j.positions.stride, distances, 0)
	j.packRows(w, values, window[2*j.out.cols:], s.length, padded)

	for first := s.from; first < s.to; first += relativeTile {
		rows := min(relativeTile, s.to-first)
		nearest := s.to - first - rows // the column of the tile's last query and key 0
		from := nearest / f.Width * f.Width
		wide := quant.RoundUp(nearest+rows-1+s.length, f.Width) - from
		space := w.scores.floats(rows*(padded+wide) + vector.Step)
		scores, byDistance := space[:rows*padded], space[rows*padded:]
		clear(byDistance[rows*wide:])
		j.score(w, scores, padded, s.start+first, rows, column, 0, keys)
		j.score(w, byDistance, wide, s.start+first, rows, column, 1, positions[f.MatrixSize(from, wideHead):])

		size := f.RowSize(padded)
		weights := w.weights.bytes(rows * size)
		var totals [relativeTile]float32
		for i := range rows {
			row := scores[i*padded:][:padded]
			j.kernels.Add(row, byDistance[i*wide+nearest-from+rows-1-i:][:padded]) // what is past the keys stays masked
			totals[i] = j.kernels.Exp(row, row, j.kernels.Max(row))
			f.EncodeRow(weights[i*size:], row)
		}
		out := j.out.values[(s.start+first)*j.out.stride+column:]
		f.Multiply(&vector.Product{Out: out, OutStride: j.out.stride, In: weights, Matrix: values, Rows: rows, Columns: wideHead, Depth: padded})
		for i, total := range totals[:rows] {
			head := out[i*j.out.stride:][:wideHead]
			j.kernels.Affine(head, head, 1/total, 0)
		}
	}
}

// score multiplies one head of some queries, plus one of the biases, by so many columns of a matrix.
func (j *relativeJob) score(w *worker, dst []float32, columns, first, rows, column, bias int, matrix []byte) {
	size := j.format.RowSize(wideHead)
	queries, query := w.rows.bytes(rows*size), w.values.floats(wideHead)
	for i := range rows {
		copy(query, j.in.row(first + i)[column:])
		j.kernels.Add(query, j.biases.row(bias)[column:][:wideHead])
		j.kernels.Affine(query, query, float32(1/math.Sqrt(wideHead)), 0)
		j.format.EncodeRow(queries[i*size:], query)
	}
	j.format.Multiply(&vector.Product{Out: dst, OutStride: columns, In: queries, Matrix: matrix, Rows: rows, Columns: columns, Depth: wideHead})
}

// packColumns fills a matrix with a column for each of count heads that lie stride apart. Any further column gives rest.
func (j *relativeJob) packColumns(w *worker, matrix []byte, heads []float32, stride, count int, rest float32) {
	width, size := j.format.Width, j.format.MatrixSize(j.format.Width, wideHead)
	space := w.weights.floats(width * (2*wideHead + 1))
	rows, panel, bias := space[:width*wideHead], space[width*wideHead:][:width*wideHead], space[2*width*wideHead:]
	for first := 0; len(matrix) > 0; first, matrix = first+width, matrix[size:] {
		for i := range bias {
			if row := rows[i*wideHead:][:wideHead]; first+i < count {
				bias[i] = 0
				copy(row, heads[(first+i)*stride:])
			} else {
				bias[i] = rest
				clear(row)
			}
		}
		j.kernels.Transpose(panel, rows, width, wideHead)
		j.format.EncodePanel(matrix, panel, width, wideHead, bias)
	}
}

// packRows fills a matrix with count heads of the input, one below the other, and then zeros.
func (j *relativeJob) packRows(w *worker, matrix []byte, heads []float32, count, depth int) {
	rows := w.weights.floats(depth * wideHead)
	for i := range count {
		copy(rows[i*wideHead:][:wideHead], heads[i*j.in.stride:])
	}
	clear(rows[count*wideHead:])
	for column := 0; column < wideHead; column += j.format.Width {
		j.format.EncodePanel(matrix[j.format.MatrixSize(column, depth):], rows[column:], wideHead, depth, zeros)
	}
}
