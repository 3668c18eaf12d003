package ops

import (
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

// Precision is the least that a product needs.
type Precision int

const (
	// Floats is f32.
	Floats Precision = iota
	// Rectified is 8 bits, for an input that comes from a ReLU or a leaky one.
	Rectified
	// Rotated is 8 bits after a Hadamard transform, for a Linear whose input has both signs.
	Rotated
)

// Weights are a product's: output o is Bias[o] + Gain[o]·(Values[o] × input). Bias and Gain may be nil.
type Weights struct {
	Values, Gain, Bias []float32
	Outputs            int
	Precision          Precision
	// Means, if not nil, is what each input channel is on average. Rounded weights are biased on
	// such an input, and unlike the input's own rounding, that does not average out over time.
	Means []float32
}

// matrix is packed Weights, padded with zeros.
type matrix struct {
	format         *vector.Format
	packed         []byte
	columns, depth int
	rotated        bool
}

func (d *Device) format(precision Precision) *vector.Format {
	if d.exact {
		precision = Floats
	}
	return [...]*vector.Format{Floats: d.kernels.Floats, Rectified: d.kernels.RectifiedBytes, Rotated: d.kernels.Bytes}[precision]
}

// pack lays out weights whose input i has the place places[i] in a row. Each taps of them read much the same value.
func (d *Device) pack(m matrix, w Weights, places []int, taps int) matrix {
	f, padded := m.format, quant.RoundUp(m.depth, vector.Strip)
	m.packed, m.rotated = d.allocate(f.MatrixSize(m.columns, m.depth)), f.Span > 0 && w.Precision == Rotated
	scratch := grow(&d.scratch, (2*f.Width+1)*padded+f.Width)
	columns, rows, means, bias := scratch[:f.Width*padded], scratch[f.Width*padded:], scratch[2*f.Width*padded:], scratch[(2*f.Width+1)*padded:]
	clear(means)
	for i := 0; w.Means != nil && i < len(places); i++ {
		means[places[i]] = w.Means[i*len(w.Means)/len(places)]
	}
	for first := 0; first < m.columns; first += f.Width {
		w.read(columns, bias, first, places)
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

// read fills a column and a bias for each output from first on.
func (w *Weights) read(columns, bias []float32, first int, places []int) {
	clear(columns)
	clear(bias)
	for lane := range min(len(bias), w.Outputs-first) {
		output, gain, column := first+lane, float32(1), columns[lane*len(columns)/len(bias):]
		if w.Gain != nil {
			gain = w.Gain[output]
		}
		if w.Bias != nil {
			bias[lane] = w.Bias[output]
		}
		for i, v := range w.Values[output*len(places):][:len(places)] {
			column[places[i]] = v * gain
		}
	}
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
