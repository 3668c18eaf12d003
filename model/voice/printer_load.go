package voice

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// NewPrinter takes the state dictionary of CAM++.
func NewPrinter(device Device, tensors model.Tensors) (*Printer, error) {
	l, p := &loader{Device: device, tensors: tensors}, &Printer{device: device}
	p.short, p.long = p.pass(l.head(ops.Floats)), p.pass(l.head(ops.Rectified))
	channels := bottleneck
	for b, shape := range []struct{ layers, dilation int }{{12, 1}, {24, 2}, {16, 2}} {
		block := &p.blocks[b]
		block.inputs = channels
		for i := range shape.layers {
			block.layers = append(block.layers, l.denseLayer(fmt.Sprintf("xvector.block%d.tdnnd%d.", b+1, i+1), channels, shape.dilation))
			channels += growth
		}
		name := fmt.Sprint("xvector.transit", b+1)
		norm := name + ".nonlinear.batchnorm"
		transit := ops.LinearSpec{Before: l.batchNorm(norm, channels), Weights: l.rectified(name+".linear", l.spread(norm, channels), channels/2, channels, 1)}
		if b == len(p.blocks)-1 {
			transit.Weights, transit.Rectify = l.fold(transit.Weights, "xvector.out_nonlinear.batchnorm"), true
		}
		block.transit = l.NewLinear(transit)
		channels /= 2
	}
	embedding, norm := l.weights("xvector.dense.linear", ops.Floats, PrintSize, 2*channels, 1), leaky(PrintSize, 0)
	l.standardize(norm, "xvector.dense.nonlinear.batchnorm")
	embedding.Gain, embedding.Bias = norm.Gain, norm.Shift
	p.embedding = l.NewLinear(ops.LinearSpec{Weights: embedding})
	if l.err != nil {
		return nil, fmt.Errorf("the weights are not those of CAM++: %w", l.err)
	}
	return p, nil
}

func (l *loader) head(precision ops.Precision) (h head) {
	// square also returns the spread of its output.
	square := func(name, norm string, in spread, taps, bandStride int) (ops.ConvSpec, spread) {
		conv := ops.ConvSpec{
			Weights: l.fold(l.rectified("head."+name, in, headChannels, len(in.means), taps, taps), "head."+norm),
			Reach: ops.Reach{
				Bands: ops.Axis{Taps: taps, Stride: bandStride, Padding: taps / 2}, Frames: ops.Axis{Taps: taps, Stride: 1, Padding: taps / 2}, Dilation: 1,
			},
			Rectify: true,
		}
		conv.Precision = precision
		return conv, l.spread("head."+norm, headChannels)
	}
	conv, x := square("conv1", "bn1", spread{[]float32{0}, []float32{1}}, 3, 1)
	conv.Precision = ops.Floats
	h.first = l.NewConv(conv)
	for i := range h.residuals {
		block, name, stride := &h.residuals[i], fmt.Sprintf("layer%d.%d.", i/2+1, i%2), 2-i%2
		conv, y := square(name+"conv1", name+"bn1", x, 3, stride)
		block.first = l.NewConv(conv)
		if stride > 1 {
			conv, x = square(name+"shortcut.0", name+"shortcut.1", x, 1, stride)
			conv.Precision, conv.Rectify = ops.Floats, false // it is too shallow to pay for rounding its input
			block.shortcut = l.NewConv(conv)
		} else {
			x = x.rectified()
		}
		conv, y = square(name+"conv2", name+"bn2", y, 3, 1)
		conv.Accumulate = true
		block.second, x = l.NewConv(conv), x.add(y)
	}
	conv, x = square("conv2", "bn2", x, 3, 2)
	h.last = l.NewConv(conv)

	// The bands that are left are channels to this layer.
	const bands, taps = fbankBands / 8, 5
	conv = ops.ConvSpec{
		Weights: l.fold(l.rectified("xvector.tdnn.linear", x, bottleneck, headChannels*bands, taps), "xvector.tdnn.nonlinear.batchnorm"),
		Reach:   ops.Reach{Bands: ops.Axis{Taps: bands, Stride: 1}, Frames: ops.Axis{Taps: taps, Stride: 2, Padding: taps / 2}, Dilation: 1},
		Rectify: true,
	}
	conv.Precision = precision
	h.delay = l.NewConv(conv)
	return h
}

func (l *loader) denseLayer(name string, inputs, dilation int) denseLayer {
	const taps, context = 3, bottleneck / 2
	before, after := name+"nonlinear1.batchnorm", name+"nonlinear2.batchnorm"
	squeeze := l.rectified(name+"linear1", l.spread(before, inputs), bottleneck, inputs, 1)
	return denseLayer{
		squeeze: l.NewLinear(ops.LinearSpec{Before: l.batchNorm(before, inputs), Weights: l.fold(squeeze, after), Rectify: true}),
		local: l.NewConv(ops.ConvSpec{
			Weights: l.rectified(name+"cam_layer.linear_local", l.spread(after, bottleneck), growth, bottleneck, taps),
			Reach:   ops.Reach{Bands: ops.Single, Frames: ops.Axis{Taps: taps, Stride: 1, Padding: dilation}, Dilation: dilation},
		}),
		mask: ops.Mask{
			Hidden:        l.NewLinear(ops.LinearSpec{Weights: l.biased(name+"cam_layer.linear1", ops.Floats, context, bottleneck, 1), Rectify: true}),
			Gate:          l.NewLinear(ops.LinearSpec{Weights: l.biased(name+"cam_layer.linear2", ops.Floats, growth, context, 1)}),
			SegmentFrames: segmentFrames,
		},
	}
}

// rectified reads weights whose input is the ReLU of something with that spread.
func (l *loader) rectified(name string, in spread, shape ...int) ops.Weights {
	w := l.weights(name, ops.Rectified, shape...)
	w.Means = in.rectified().means
	return w
}

// batchNorm reads a norm, and the ReLU after it.
func (l *loader) batchNorm(name string, channels int) *ops.Activation {
	norm := &ops.Activation{Gain: l.read(name+".weight", channels), Shift: l.read(name+".bias", channels)}
	l.standardize(norm, name)
	return norm
}

// standardize makes an activation first take a batch norm's mean and deviation out of its input.
func (l *loader) standardize(a *ops.Activation, name string) {
	mean := l.read(name+".running_mean", len(a.Gain))
	for i, variance := range l.read(name+".running_var", len(a.Gain)) {
		if variance < 0 {
			l.fail(name+".running_var", "is damaged: a variance is negative")
			return
		}
		a.Gain[i] /= float32(math.Sqrt(float64(variance) + ops.Epsilon))
		a.Shift[i] -= mean[i] * a.Gain[i]
	}
}

// fold makes weights without a bias do the work of the batch norm after them.
func (l *loader) fold(w ops.Weights, name string) ops.Weights {
	norm := l.batchNorm(name, w.Outputs)
	w.Gain, w.Bias = norm.Gain, norm.Shift
	return w
}
