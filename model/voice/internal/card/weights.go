package card

import (
	"slices"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/model/voice/internal/ops"
	"github.com/whisper/whisper/quant"
)

// layer is a convolution, of which a linear layer is the case with one tap. Its weights are
// [columns][frame taps][run], and a run is all that a tap reads of a frame.
type layer struct {
	ops.Reach
	columns, run        int
	weights, bias       *gpu.Tensor
	before              *activation
	accumulate, rectify bool
}

func (l *layer) Output(x ops.Shape) ops.Shape { return l.Reach.Output(x, l.columns) }

// activation has zeros after its channels.
type activation struct {
	gain, shift *gpu.Tensor
	slope       float32
}

// sinc takes a window as one frame, and its samples as bands.
type sinc struct {
	norm    *activation
	filters *layer
}

// NewConv uploads a convolution.
func (d *Device) NewConv(spec ops.ConvSpec) ops.Layer { return d.newLayer(spec) }

func (d *Device) newLayer(spec ops.ConvSpec) *layer {
	channels := spec.Channels()
	if channels > 1 {
		channels = quant.RoundUp(channels, stageDepth)
	}
	l := &layer{
		Reach: spec.Reach, columns: quant.RoundUp(spec.Outputs, narrowTile), run: quant.RoundUp(spec.Bands.Taps*channels, stageDepth),
		accumulate: spec.Accumulate, rectify: spec.Rectify,
	}
	depth, places := spec.Frames.Taps*l.run, spec.Places(channels, l.run)
	weights, bias := make([]float32, l.columns*depth), make([]float32, l.columns)
	for output := range spec.Outputs {
		bias[output] = spec.Read(weights[output*depth:], output, places)
	}
	l.weights, l.bias = d.upload(kernels.F16, weights), d.upload(kernels.F32, bias)
	return l
}

// NewLinear uploads a linear layer.
func (d *Device) NewLinear(spec ops.LinearSpec) ops.Layer {
	l := d.newLayer(ops.ConvSpec{Weights: spec.Weights, Reach: ops.Reach{Bands: ops.Single, Frames: ops.Single, Dilation: 1}, Rectify: spec.Rectify})
	if spec.Before != nil {
		l.before = d.newActivation(*spec.Before)
	}
	return l
}

// NewNorm uploads a norm's activation.
func (d *Device) NewNorm(a ops.Activation) ops.Norm { return d.newActivation(a) }

func (d *Device) newActivation(a ops.Activation) *activation {
	padding := make([]float32, quant.RoundUp(len(a.Gain), stageDepth)-len(a.Gain))
	return &activation{d.upload(kernels.F32, slices.Concat(a.Gain, padding)), d.upload(kernels.F32, slices.Concat(a.Shift, padding)), a.Slope}
}

// NewSinc uploads the filters.
func (d *Device) NewSinc(spec ops.SincSpec) (ops.Sinc, error) {
	norm := ops.Activation{Gain: slices.Repeat([]float32{spec.Gain}, piece), Shift: slices.Repeat([]float32{spec.Shift}, piece), Slope: 1}
	return &sinc{d.newActivation(norm), d.newLayer(ops.ConvSpec{
		Weights: ops.Weights{Values: spec.Filters, Outputs: spec.Count},
		Reach:   ops.Reach{Bands: ops.Axis{Taps: len(spec.Filters) / spec.Count, Stride: ops.SincStride}, Frames: ops.Single, Dilation: 1},
	})}, nil
}

// upload puts tensors end to end, since there are hundreds of small ones.
func (d *Device) upload(t kernels.Type, values []float32) *gpu.Tensor {
	const slabWords, alignment = 1 << 20, 256
	bytes := quant.RoundUp(t.Bytes(len(values)), alignment)
	if d.err == nil && (d.store == nil || d.store.Bytes() <= bytes) {
		d.store = d.allocate(kernels.Int32, slabWords+bytes/4)
	}
	if d.err != nil {
		return nil
	}
	tensor := d.store.View(0, t, len(values))
	d.store = d.store.View(bytes, kernels.Int32, (d.store.Bytes()-bytes)/4)
	d.worker.stream.Upload(tensor, values)
	return tensor
}
