package ops

import (
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

// Linear is a packed layer whose weights are [outputs][inputs]. Zeros pad its outputs to a multiple of 64.
type Linear struct {
	matrix
	before *Activation
}

// NewLinear packs a layer, whose input first goes through before, unless that is nil.
func (d *Device) NewLinear(before *Activation, w Weights) *Linear {
	places := make([]int, len(w.Values)/w.Outputs)
	for i := range places {
		places[i] = i
	}
	m := matrix{format: d.format(w.Precision), columns: quant.RoundUp(w.Outputs, vector.Step), depth: quant.RoundUp(len(places), vector.Step)}
	return &Linear{d.pack(m, w, places, 1), before}
}

// Output makes the tensor that the layer fills from x.
func (l *Linear) Output(buffer *Buffer, x Tensor) Tensor {
	return buffer.Tensor(x.Frames, 1, l.columns)
}

// Linear applies a layer to each frame.
func (w *Worker) Linear(out, x Tensor, l *Linear) {
	const block = 96 // a multiple of most formats' Rows
	for first, frames := 0, quant.RoundUp(block, l.format.Rows); first < x.Frames; first += frames {
		part := x.Part(first, min(frames, x.Frames-first))
		l.multiply(out.from(first), out.stride, w.encode(&w.encoded, part, l), part.Frames, false)
	}
}

// encode lays out the frames as a layer's rows.
func (w *Worker) encode(buffer *[]byte, x Tensor, l *Linear) []byte {
	size, row := l.format.RowSize(l.depth), grow(&w.row, l.depth)
	encoded := grow(buffer, x.Frames*size)
	before, rectifies := l.before, l.before != nil && l.before.Slope == 0 && l.format.Span > 0 && !l.rotated
	for frame := range x.Frames {
		dst, values := encoded[frame*size:], x.Frame(frame)
		if rectifies {
			l.format.EncodeRectified(dst, row, values, before.Gain, before.Shift)
			continue
		}
		if before != nil {
			w.kernels.Activate(row, 0, values, 0, 1, before.Gain, before.Shift, before.Slope)
			values = row[:len(values)]
		}
		if len(values) < l.depth {
			clear(row[copy(row, values):])
			values = row
		}
		if l.rotated {
			w.kernels.Hadamard(row, values)
			values = row
		}
		l.format.EncodeRow(dst, values)
	}
	return encoded
}

func (m *matrix) multiply(out []float32, stride int, encoded []byte, rows int, accumulate bool) {
	m.format.Multiply(&vector.Product{
		Out: out, OutStride: stride, In: encoded, Matrix: m.packed, Rows: rows, Columns: m.columns, Depth: m.depth, Accumulate: accumulate,
	})
}
