// Package ops is what the speaker networks ask of a processor: a few layers, on one thread.
//
// A Device packs weights, which any number of Workers then share. Shapes are checked at
// load, so ops return no errors.
package ops

import (
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

// Precision is the least that a product needs.
type Precision int

// The precisions, as in vector.Kernels.
const (
	Floats Precision = iota
	Bytes
	CoarseBytes
)

// Device packs weights for one set of kernels.
type Device struct {
	kernels *vector.Kernels
	exact   bool
	// free is where the next matrix goes. A product prefetches what follows its own.
	free  []byte
	panel []float32
}

// NewDevice takes the name of a CPU level, or "" for the best. If exact, all products are in f32.
func NewDevice(level string, exact bool) (*Device, error) {
	kernels, err := vector.Select(level)
	if err != nil {
		return nil, err
	}
	return &Device{kernels: kernels, exact: exact}, nil
}

// Worker runs ops, one at a time.
type Worker struct {
	kernels *vector.Kernels
	// Each op uses these as it likes.
	encoded, sequence []byte
	row, wide, tall   []float32
}

// NewWorker returns a worker, whose scratch memory grows as it needs.
func (d *Device) NewWorker() *Worker { return &Worker{kernels: d.kernels} }

func (d *Device) format(precision Precision) *vector.Format {
	if d.exact {
		precision = Floats
	}
	return [...]*vector.Format{d.kernels.Floats, d.kernels.Bytes, d.kernels.CoarseBytes}[precision]
}

// Weights are a product's: output o is Bias[o] + Gain[o]·(Values[o] × input). Bias and Gain may be nil.
type Weights struct {
	Values, Gain, Bias []float32
	Outputs            int
	Precision          Precision
}

// matrix is packed Weights, padded with zeros.
type matrix struct {
	format         *vector.Format
	packed         []byte
	columns, depth int
}

// pack lays out weights whose input i has the place places[i] in a row.
func (d *Device) pack(m matrix, w Weights, places []int) matrix {
	const slab, cacheLine = 2 << 20, 64
	size, width := m.format.MatrixSize(m.columns, m.depth), m.format.Width
	if size > len(d.free) {
		d.free = make([]byte, quant.RoundUp(size, slab))
	}
	m.packed, d.free = d.free[:size], d.free[quant.RoundUp(size, cacheLine):]
	for first := 0; first < m.columns; first += width {
		panel := grow(&d.panel, (m.depth+1)*width)
		clear(panel)
		bias := panel[m.depth*width:]
		for lane := range min(width, w.Outputs-first) {
			output, gain := first+lane, float32(1)
			if w.Gain != nil {
				gain = w.Gain[output]
			}
			if w.Bias != nil {
				bias[lane] = w.Bias[output]
			}
			for i, v := range w.Values[output*len(places):][:len(places)] {
				panel[places[i]*width+lane] = v * gain
			}
		}
		m.format.EncodePanel(m.packed[m.format.MatrixSize(first, m.depth):], panel, width, m.depth, bias)
	}
	return m
}

// grow returns count elements of a buffer, with any values. Go aligns such sizes to a cache line.
func grow[T byte | float32](buffer *[]T, count int) []T {
	if count > len(*buffer) {
		*buffer = make([]T, quant.RoundUp(count+count/4, 1024))
	}
	return (*buffer)[:count]
}
