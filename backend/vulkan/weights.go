package vulkan

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/vulkan/internal/vk"
	"github.com/whisper/whisper/quant"
)

// dense is f16 weights as [output][depth], with f32 biases and the norm before them.
type dense struct {
	holding
	use                   backend.Use
	outputs, depth        int
	normed                bool
	weights, biases, norm vk.Span
}

// norm is f32 gains and then shifts.
type norm struct {
	holding
	values vk.Span
}

// NewDense puts weights on the device. Block formats are widened to f16.
func (d *Device) NewDense(spec backend.DenseSpec) (_ backend.Dense, err error) {
	w := &dense{use: spec.Use, normed: spec.Norm != nil}
	var matrices []quant.Tensor
	var biases, norm []float32
	for _, part := range spec.Parts {
		matrix, bias := part.Weight, make([]float32, part.Weight.Shape[0])
		if spec.Use == backend.ForConv {
			matrix = byTap(matrix)
		}
		if part.Bias.Data != nil {
			part.Bias.ReadFloat32(bias, 0)
		}
		matrices, biases = append(matrices, matrix), append(biases, bias...)
	}
	w.outputs, w.depth = len(biases), matrices[0].Shape[1]
	if w.normed {
		norm = normValues(*spec.Norm)
	}
	w.holding, err = d.allocate(request{&w.weights, 2 * w.outputs * w.depth}, request{&w.biases, 4 * len(biases)}, request{&w.norm, 4 * len(norm)})
	if err != nil {
		return nil, err
	}
	d.weightBytes += int64(w.weights.Size)
	at := 0
	for _, matrix := range matrices {
		d.initialize(w.weights.Part(at, 2*matrix.Len()), func(part []byte, offset int) { readHalves(view[uint16](part), matrix, offset/2) })
		at += 2 * matrix.Len()
	}
	upload(d, w.biases, biases)
	upload(d, w.norm, norm)
	return w, nil
}

// readHalves is Tensor.ReadHalf on all cores.
func readHalves(dst []uint16, t quant.Tensor, first int) {
	const piece = 1 << 18
	inParallel(quant.CeilDiv(len(dst), piece), func(i int) { t.ReadHalf(dst[i*piece:min(len(dst), (i+1)*piece)], first+i*piece) })
}

// byTap turns a convolution's [out][in][tap] into [out][tap][in], each row padded to a multiple of 64.
func byTap(t quant.Tensor) quant.Tensor {
	outputs, depth := t.Shape[0], quant.RoundUp(backend.ConvTaps*t.Shape[1], 64)
	halves := make([]uint16, outputs*depth)
	backend.ReadByTap(halves, 0, t, depth)
	return quant.Tensor{Type: quant.F16, Shape: []int{outputs, depth}, Data: bytesOf(halves)}
}

func normValues(spec backend.NormSpec) []float32 {
	return append(spec.Gain.Float32s(), spec.Shift.Float32s()...)
}

// NewNorm puts a norm's weights on the device.
func (d *Device) NewNorm(spec backend.NormSpec) (_ backend.Norm, err error) {
	n, values := new(norm), normValues(spec)
	if n.holding, err = d.allocate(request{&n.values, 4 * len(values)}); err != nil {
		return nil, err
	}
	upload(d, n.values, values)
	return n, nil
}
