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

var wideScale = float32(1 / math.Sqrt(wideHead))

// relativeJob is a RelativeAttention. A task packs one head of a window, and takes a run of its queries through it.
//
// Only what tells rows apart is rounded. What the queries share, which is their mean plus u or v, is multiplied in f32
// and becomes each column's bias. What the keys or the positions share is left out, since a softmax ignores it.
type relativeJob struct {
	kernels                    *vector.Kernels
	format                     *vector.Format
	out, in, positions, biases *buffer
	runs                       []span
	heads                      int
}

// headRows is one head of a run of a buffer's rows, each plus offset.
type headRows struct {
	of                   *buffer
	first, count, column int
	offset               [wideHead]float32
}

func (h *headRows) at(i int) []float32 { return h.of.row(h.first + i)[h.column:][:wideHead] }

// centre sets the offset that takes the rows' mean away.
func (h *headRows) centre(kernels *vector.Kernels) {
	for i := range h.count {
		kernels.Add(h.offset[:], h.at(i))
	}
	kernels.Affine(h.offset[:], h.offset[:], -1/float32(h.count), 0)
}

// read fills dst with the rows from one on, and then with zeros. It returns how many there were.
func (h *headRows) read(kernels *vector.Kernels, dst []float32, from int) int {
	count := max(0, min(len(dst)/wideHead, h.count-from))
	for i := range count {
		copy(dst[i*wideHead:], h.at(from+i))
	}
	for i := range count {
		kernels.Add(dst[i*wideHead:], h.offset[:])
	}
	clear(dst[count*wideHead:])
	return count
}

// RelativeAttention lets every row of each window attend to all of that window.
func (d *Device) RelativeAttention(op backend.RelativeAttention) {
	j := &relativeJob{
		kernels: d.kernels, format: d.kernels.Floats,
		out: op.Out.(*buffer), in: op.In.(*buffer), positions: op.Positions.(*buffer), biases: op.Biases.(*buffer),
	}
	if d.precision == Int8 {
		j.format = d.kernels.Bytes
	}
	j.heads = j.out.cols / wideHead
	cuts := quant.CeilDiv(2*len(d.pool.workers), j.heads*len(op.Lengths))
	j.runs = spans(op.Lengths, quant.RoundUp(quant.CeilDiv(slices.Max(op.Lengths), cuts), relativeTile))
	d.run(j, len(j.runs)*j.heads)
}

// packedHead is what a run of queries reads. Column c of positions is the distance from the run's last query to key c.
type packedHead struct {
	queries                 *headRows
	keys, positions, values []byte
}

func (j *relativeJob) pack(w *worker, s span, column int) packedHead {
	f, middle := j.format, j.positions.rows/2
	rows := &[...]headRows{
		{of: j.in, first: s.start, count: s.length, column: column},
		{of: j.in, first: s.start, count: s.length, column: j.out.cols + column},
		{of: j.in, first: s.start, count: s.length, column: 2*j.out.cols + column},
		{of: j.positions, first: middle - s.length + 1, count: 2*s.length - 1, column: column},
	}
	queries, keys, values, positions := &rows[0], &rows[1], &rows[2], &rows[3]
	// The means are the whole window's, so the result does not depend on how it is cut into runs.
	queries.centre(j.kernels)
	keys.centre(j.kernels)
	positions.centre(j.kernels)
	positions.first, positions.count = middle-s.to+1, s.length+s.to-s.from-1

	padded := quant.RoundUp(s.length, vector.Step)
	keyBytes, valueBytes := f.MatrixSize(padded, wideHead), f.MatrixSize(wideHead, padded)
	space := w.matrices.bytes(keyBytes + valueBytes + f.MatrixSize(quant.RoundUp(positions.count, f.Width), wideHead))
	head := packedHead{queries: queries, keys: space[:keyBytes], values: space[keyBytes:][:valueBytes], positions: space[keyBytes+valueBytes:]}
	shared := func(bias int) []float32 {
		sum := w.values.floats(wideHead)
		for i, v := range j.biases.row(bias)[column:][:wideHead] {
			sum[i] = (v - queries.offset[i]) * wideScale
		}
		return sum
	}
	j.packColumns(w, head.keys, keys, shared(0), masked)
	j.packColumns(w, head.positions, positions, shared(1), 0)

	all := w.weights.floats(padded * wideHead)
	values.read(j.kernels, all, 0)
	for first := 0; first < wideHead; first += f.Width {
		f.EncodePanel(head.values[f.MatrixSize(first, padded):], all[first:], wideHead, padded, zeros)
	}
	return head
}

// packColumns fills a matrix with a column for each row, whose bias is its product with shared. Any further column gives rest.
func (j *relativeJob) packColumns(w *worker, matrix []byte, h *headRows, shared []float32, rest float32) {
	width, size := j.format.Width, j.format.MatrixSize(j.format.Width, wideHead)
	space := w.weights.floats(2 * width * wideHead)
	rows, panel := space[:width*wideHead], space[width*wideHead:]
	bias := w.scores.floats(2 * vector.Step)
	w.starts = w.starts[:0]
	for i := range width {
		w.starts = append(w.starts, i*wideHead)
	}
	for first := 0; len(matrix) > 0; first, matrix = first+width, matrix[size:] {
		count := h.read(j.kernels, rows, first)
		j.kernels.DotRows(bias, shared, rows, w.starts) // which takes half of a wide head
		j.kernels.DotRows(bias[vector.Step:], shared[headSize:], rows[headSize:], w.starts)
		for i := range width {
			if bias[i] += bias[vector.Step+i]; i >= count {
				bias[i] = rest
			}
		}
		j.kernels.Hadamard(rows, rows)
		j.kernels.Transpose(panel, rows, width, wideHead)
		j.format.EncodePanel(matrix, panel, width, wideHead, bias)
	}
}

func (j *relativeJob) do(w *worker, task int) {
	s, column, f := j.runs[task/j.heads], task%j.heads*wideHead, j.format
	head, padded := j.pack(w, s, column), quant.RoundUp(s.length, vector.Step)
	for first := s.from; first < s.to; first += relativeTile {
		rows := min(relativeTile, s.to-first)
		multiply := func(out []float32, stride int, in, matrix []byte, columns, depth int) {
			f.Multiply(&vector.Product{Out: out, OutStride: stride, In: in, Matrix: matrix, Rows: rows, Columns: columns, Depth: depth})
		}
		nearest := s.to - first - rows // the column of the tile's last query and key 0
		from := nearest / f.Width * f.Width
		wide := quant.RoundUp(nearest+rows-1+s.length, f.Width) - from
		space := w.scores.floats(rows*(padded+wide) + vector.Step)
		scores, byDistance := space[:rows*padded], space[rows*padded:]
		clear(byDistance[rows*wide:])
		queries := j.encodeQueries(w, head.queries, first, rows)
		multiply(scores, padded, queries, head.keys, padded, wideHead)
		multiply(byDistance, wide, queries, head.positions[f.MatrixSize(from, wideHead):], wide, wideHead)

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
		multiply(out, j.out.stride, weights, head.values, wideHead, padded)
		for i, total := range totals[:rows] {
			mixed := out[i*j.out.stride:][:wideHead]
			j.kernels.Affine(mixed, mixed, 1/total, 0)
		}
	}
}

// encodeQueries returns a tile of queries as the rows of a product.
func (j *relativeJob) encodeQueries(w *worker, h *headRows, first, rows int) []byte {
	size := j.format.RowSize(wideHead)
	encoded, values := w.rows.bytes(rows*size), w.values.floats(rows*wideHead)
	h.read(j.kernels, values, first)
	j.kernels.Hadamard(values, values)
	j.kernels.Affine(values, values, wideScale/vector.Step, 0)
	for i := range rows {
		j.format.EncodeRow(encoded[i*size:], values[i*wideHead:][:wideHead])
	}
	return encoded
}
