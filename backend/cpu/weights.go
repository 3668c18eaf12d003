package cpu

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

// layoutVersion changes whenever packed weights do.
const layoutVersion = 2

// dense is a packed matrix. Its columns are the outputs, padded to whole vector.Steps.
type dense struct {
	// block is nil if the matrix lies in a Pack.
	*block
	format                *vector.Format
	matrix                []byte
	columns, depth, parts int
	norm                  *norm
	// hadamard says that the weights, and so each row, go through vector.Kernels.Hadamard.
	hadamard bool
}

type norm struct{ gain, shift []float32 }

func (*norm) Free() {}

// NewNorm reads a layer norm's weights.
func (*Device) NewNorm(spec backend.NormSpec) (backend.Norm, error) { return newNorm(spec), nil }

func newNorm(spec backend.NormSpec) *norm { return &norm{spec.Gain.Float32s(), spec.Shift.Float32s()} }

// NewDense packs a matrix, or finds it in the Pack.
func (d *Device) NewDense(spec backend.DenseSpec) (backend.Dense, error) {
	if d.err != nil {
		return nil, d.err
	}
	if spec.Use == backend.ForFilter {
		return newFilter(spec)
	}
	first := spec.Parts[0].Weight
	m := &dense{depth: first.Len() / first.Shape[0], parts: len(spec.Parts)}
	m.columns = quant.RoundUp(m.parts*first.Shape[0], vector.Step)
	m.format = d.weightFormat(spec, m.depth)
	m.hadamard = m.format.Span > 0 && (spec.Use == backend.ForEncoder || spec.Use == backend.ForDecoder || spec.Use == backend.ForSearch)
	if spec.Norm != nil {
		m.norm = newNorm(*spec.Norm)
	}
	size := m.format.MatrixSize(m.columns, m.depth)
	var damaged atomic.Bool
	fill := func(matrix []byte) {
		d.run(jobFunc(func(w *worker, panel int) {
			if !m.packPanel(d.kernels, w, matrix, spec, panel*m.format.Width) {
				damaged.Store(true)
			}
		}), m.columns/m.format.Width)
	}

	var err error
	if d.pack != nil {
		d.uncommitted = true
		m.matrix, err = d.pack.Get(spec.Name, size, fill)
	} else if m.block, err = d.memory.allocate(size); err == nil {
		m.matrix = m.bytes
		fill(m.matrix)
	}
	if damaged.Load() {
		// Failing the device keeps the matrix out of the Pack.
		err = errDamaged(spec)
		d.fail(err)
	}
	if err != nil {
		return nil, err
	}
	d.weightBytes += int64(size)
	return m, nil
}

func errDamaged(spec backend.DenseSpec) error {
	return fmt.Errorf("the weights of %s are damaged: some are not finite", spec.Name)
}

func (d *Device) weightFormat(spec backend.DenseSpec, depth int) *vector.Format {
	switch {
	case d.precision == F32 || depth%vector.Step != 0:
		return d.kernels.Floats
	case spec.Use == backend.ForEncoder && !spec.Fine:
		return d.kernels.CoarseBytes
	}
	return d.kernels.Bytes
}

// packPanel lays out the columns from first on, which lie in one part. It reports
// whether they are finite, for quantizing would hide it.
func (m *dense) packPanel(kernels *vector.Kernels, w *worker, matrix []byte, spec backend.DenseSpec, first int) bool {
	width, perPart := m.format.Width, m.columns/m.parts
	part, output := spec.Parts[first/perPart], first%perPart
	count := max(0, min(width, part.Weight.Shape[0]-output))

	read := w.values.floats(width * (m.depth + 1))
	clear(read)
	read, bias := read[:width*m.depth], read[width*m.depth:]
	if count > 0 {
		part.Weight.ReadFloat32(read[:count*m.depth], output*m.depth)
		if part.Bias.Data != nil {
			part.Bias.ReadFloat32(bias[:count], output)
		}
	}
	if !finite(read) || !finite(bias) {
		return false
	}
	if spec.Scale != 0 {
		kernels.Affine(read, read, spec.Scale, 0)
		kernels.Affine(bias, bias, spec.Scale, 0)
	}
	if m.hadamard {
		kernels.Hadamard(read, read)
		kernels.Affine(read, read, 1.0/vector.Step, 0)
	}
	weights := w.weights.floats(width * m.depth)
	kernels.Transpose(weights, read, width, m.depth)
	if spec.Use == backend.ForConv {
		// From [in][tap] to [tap][in], so that a row of the product is frames end to end.
		for k := range m.depth {
			copy(read[(k%backend.ConvTaps*(m.depth/backend.ConvTaps)+k/backend.ConvTaps)*width:], weights[k*width:][:width])
		}
		weights = read
	}
	m.format.EncodePanel(matrix[m.format.MatrixSize(first, m.depth):], weights, width, m.depth, bias)
	return true
}

// encodeRow lays values out as a row of a product with the matrix, by way of space, which may be the same.
func (m *dense) encodeRow(kernels *vector.Kernels, dst []byte, values, space []float32) {
	if m.hadamard {
		kernels.Hadamard(space, values)
		values = space
	}
	m.format.EncodeRow(dst, values)
}

func finite(values []float32) bool {
	const exponent = 0xff << 23
	for _, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}
