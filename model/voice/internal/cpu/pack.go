package cpu

import (
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/model/voice/internal/ops"
	"github.com/whisper/whisper/quant"
)

// matrix is packed weights, padded with zeros.
type matrix struct {
	format         *vector.Format
	packed         []byte
	columns, depth int
	rotated        bool
}

func (d *Device) format(precision ops.Precision) *vector.Format {
	if d.exact {
		precision = ops.Floats
	}
	return [...]*vector.Format{ops.Floats: d.kernels.Floats, ops.Rectified: d.kernels.RectifiedBytes, ops.Rotated: d.kernels.Bytes}[precision]
}

// pack lays out weights whose input i has the place places[i] in a row. Each taps of them read much the same value.
func (d *Device) pack(m matrix, w ops.Weights, places []int, taps int) matrix {
	f, padded := m.format, quant.RoundUp(m.depth, vector.Strip)
	m.packed, m.rotated = d.allocate(f.MatrixSize(m.columns, m.depth)), f.Span > 0 && w.Precision == ops.Rotated
	scratch := grow(&d.scratch, (2*f.Width+1)*padded+f.Width)
	columns, rows, means, bias := scratch[:f.Width*padded], scratch[f.Width*padded:], scratch[2*f.Width*padded:], scratch[(2*f.Width+1)*padded:]
	clear(means)
	for i := 0; w.Means != nil && i < len(places); i++ {
		means[places[i]] = w.Means[i*len(w.Means)/len(places)]
	}
	for first := 0; first < m.columns; first += f.Width {
		clear(columns)
		clear(bias)
		for lane := range min(f.Width, w.Outputs-first) {
			bias[lane] = w.Read(columns[lane*padded:], first+lane, places)
		}
		if m.rotated {
			d.kernels.Hadamard(columns, columns)
			d.kernels.Affine(columns, columns, 1.0/vector.Step, 0)
		}
		d.kernels.Transpose(rows, columns, f.Width, padded)
		panel := m.packed[f.MatrixSize(first, m.depth):]
		f.EncodePanel(panel, rows, f.Width, m.depth, bias)
		for lane := 0; f.Span > 0 && lane < f.Width; lane++ {
			exact := columns[lane*padded:][:m.depth]
			if taps > 1 {
				f.Balance(panel, lane, exact, places, taps)
			}
			if w.Means != nil && !m.rotated {
				f.Unbias(panel, lane, exact, means)
			}
		}
	}
	return m
}

// allocate puts matrices end to end, since a product prefetches what follows its own.
func (d *Device) allocate(size int) []byte {
	const slab, cacheLine = 2 << 20, 64
	if size > len(d.free) {
		d.free = make([]byte, quant.RoundUp(size, slab))
	}
	bytes := d.free[:size]
	d.free = d.free[quant.RoundUp(size, cacheLine):]
	return bytes
}
