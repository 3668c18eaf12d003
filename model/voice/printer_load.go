package voice

import (
	"fmt"
	"math"
	"sync"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// NewPrinter takes the state dictionary of CAM++.
func NewPrinter(tensors model.Tensors, options Options) (*Printer, error) {
	l, err := newLoader(tensors, options)
	if err != nil {
		return nil, err
	}
	device := l.Device // the pool must not hold on to the tensors
	p := &Printer{relu: leaky(pooledChannels, 0), scratch: sync.Pool{New: func() any { return &printerScratch{Worker: device.NewWorker()} }}}
	p.loadHead(l)

	// The head's bands are channels to this layer.
	const headBands, taps = fbankBands / 8, 5
	p.delay = l.NewConv(ops.ConvSpec{
		Weights: l.fold(l.weights("xvector.tdnn.linear", ops.Floats, bottleneck, headChannels*headBands, taps), "xvector.tdnn.nonlinear.batchnorm"),
		Bands:   ops.Axis{Taps: headBands, Stride: 1}, Frames: ops.Axis{Taps: taps, Stride: 2, Padding: taps / 2}, Dilation: 1, Rectify: true,
	})
	channels := bottleneck
	for b, shape := range []struct{ layers, dilation int }{{12, 1}, {24, 2}, {16, 2}} {
		block := &p.blocks[b]
		block.inputs = channels
		for i := range shape.layers {
			block.layers = append(block.layers, l.denseLayer(fmt.Sprintf("xvector.block%d.tdnnd%d.", b+1, i+1), channels, shape.dilation))
			channels += growth
		}
		name := fmt.Sprint("xvector.transit", b+1)
		transit := l.weights(name+".linear", ops.Floats, channels/2, channels, 1)
		if b == len(p.blocks)-1 {
			transit = l.fold(transit, "xvector.out_nonlinear.batchnorm")
		}
		block.transit, channels = l.NewLinear(l.batchNorm(name+".nonlinear.batchnorm", channels), transit), channels/2
	}
	embedding, norm := l.weights("xvector.dense.linear", ops.Floats, PrintSize, 2*channels, 1), leaky(PrintSize, 0)
	l.standardize(norm, "xvector.dense.nonlinear.batchnorm")
	embedding.Gain, embedding.Bias = norm.Gain, norm.Shift
	p.embedding = l.NewLinear(nil, embedding)
	if l.err != nil {
		return nil, fmt.Errorf("the weights are not those of CAM++: %w", l.err)
	}
	return p, nil
}

func (p *Printer) loadHead(l *loader) {
	square := func(name, norm string, inputs, taps, bandStride int) ops.ConvSpec {
		return ops.ConvSpec{
			Weights: l.fold(l.weights("head."+name, ops.Floats, headChannels, inputs, taps, taps), "head."+norm),
			Bands:   ops.Axis{Taps: taps, Stride: bandStride, Padding: taps / 2}, Frames: ops.Axis{Taps: taps, Stride: 1, Padding: taps / 2},
			Dilation: 1, Rectify: true,
		}
	}
	first := square("conv1", "bn1", 1, 3, 1)
	first.Precision = ops.Floats
	p.first = l.NewConv(first)
	for i := range p.residuals {
		block, name, stride := &p.residuals[i], fmt.Sprintf("layer%d.%d.", i/2+1, i%2), 2-i%2
		block.first = l.NewConv(square(name+"conv1", name+"bn1", headChannels, 3, stride))
		if stride > 1 {
			shortcut := square(name+"shortcut.0", name+"shortcut.1", headChannels, 1, stride)
			shortcut.Rectify = false
			block.shortcut = l.NewConv(shortcut)
		}
		second := square(name+"conv2", name+"bn2", headChannels, 3, 1)
		second.Accumulate = true
		block.second = l.NewConv(second)
	}
	p.last = l.NewConv(square("conv2", "bn2", headChannels, 3, 2))
}

func (l *loader) denseLayer(name string, inputs, dilation int) denseLayer {
	const taps, context = 3, bottleneck / 2
	squeeze := l.fold(l.weights(name+"linear1", ops.Bytes, bottleneck, inputs, 1), name+"nonlinear2.batchnorm")
	return denseLayer{
		squeeze: l.NewLinear(l.batchNorm(name+"nonlinear1.batchnorm", inputs), squeeze),
		local: l.NewConv(ops.ConvSpec{
			Weights: l.weights(name+"cam_layer.linear_local", ops.Bytes, growth, bottleneck, taps),
			Bands:   oneBand, Frames: ops.Axis{Taps: taps, Stride: 1, Padding: dilation}, Dilation: dilation,
		}),
		hidden: l.NewLinear(nil, l.biased(name+"cam_layer.linear1", ops.Floats, context, bottleneck, 1)),
		mask:   l.NewLinear(leaky(context, 0), l.biased(name+"cam_layer.linear2", ops.Floats, growth, context, 1)),
	}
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
