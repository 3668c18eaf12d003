package cpu

import (
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/model/voice/internal/ops"
	"github.com/whisper/whisper/quant"
)

// linear is a packed layer. Zeros pad its outputs to a multiple of 64.
type linear struct {
	matrix
	before  *ops.Activation
	rectify bool
}

// NewLinear packs a layer.
func (d *Device) NewLinear(spec ops.LinearSpec) ops.Layer {
	places := make([]int, spec.Inputs())
	for i := range places {
		places[i] = i
	}
	m := matrix{format: d.format(spec.Precision), columns: quant.RoundUp(spec.Outputs, vector.Step), depth: quant.RoundUp(len(places), vector.Step)}
	return &linear{d.pack(m, spec.Weights, places, 1), spec.Before, spec.Rectify}
}

func (l *linear) Output(x ops.Shape) ops.Shape { return x.Line(l.columns) }

func (w *worker) Linear(result, input ops.Tensor, layer ops.Layer) {
	out, x, l := w.view(result), w.view(input), layer.(*linear)
	const block = 96 // a multiple of most formats' Rows
	for first, frames := 0, quant.RoundUp(block, l.format.Rows); first < x.Frames; first += frames {
		part := x.part(first, min(frames, x.Frames-first))
		l.multiply(out.from(first), out.Stride, w.encode(&w.encoded, part, l), part.Frames, false)
	}
	if l.rectify {
		w.activate(out, out, ops.Activation{Gain: ones[:l.columns], Shift: zeros})
	}
}

// encode lays out the frames as a layer's rows.
func (w *worker) encode(buffer *[]byte, x tensor, l *linear) []byte {
	size, row := l.format.RowSize(l.depth), grow(&w.row, l.depth)
	encoded := grow(buffer, x.Frames*size)
	before, rectifies := l.before, l.before != nil && l.before.Slope == 0 && l.format.Span > 0 && !l.rotated
	for frame := range x.Frames {
		dst, values := encoded[frame*size:], x.frame(frame)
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
