package lora

import (
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// pass is one way through a tower.
type pass struct {
	*Network
	// rows counts the positions of all windows.
	rows int
	// plain leaves the adapter out.
	plain bool
	// audio is what the decoder attends to. Its gradient is nil if the encoder is frozen.
	audio, audioGradient *gpu.Tensor
}

// own returns the rows of a tensor that the pass uses.
func (p pass) own(t *gpu.Tensor) *gpu.Tensor { return t.Slice(0, p.rows) }

// keep stores the stream as it is now.
func (p pass) keep(to *gpu.Tensor) *gpu.Tensor {
	return p.stream.Elementwise(gpu.Elementwise{In: p.own(p.work.stream), Out: p.own(to)})
}

// normBackward sets or increases the stream's gradient.
func (p pass) normBackward(in *gpu.Tensor, norm gpu.Norm, outGradient *gpu.Tensor, accumulate bool) {
	p.stream.NormBackward(gpu.NormBackward{
		In: p.own(in), Norm: norm, OutGradient: outGradient, InGradient: p.own(p.work.gradient), Accumulate: accumulate, Rounded: p.own(p.work.rounded),
	})
}

// merge adds a layer's adapter to its matrix.
func (p pass) merge(d *dense) *gpu.Tensor {
	if p.NF4 {
		p.stream.Dequantize(d.merged, d.weights)
	} else {
		p.stream.Elementwise(gpu.Elementwise{In: d.weights, Out: d.merged})
	}
	return p.stream.MatMul(gpu.MatMul{Left: d.up, Right: d.down, Out: d.merged, Accumulate: true})
}

func (p pass) linear(d *dense, op gpu.Linear) {
	if op.Weights, op.Bias, op.Method = d.weights, d.bias, gpu.Tiled; !p.plain && d.up != nil {
		op.Weights = p.merge(d)
	}
	p.stream.Linear(op)
}

// linearBackward takes op.In, the gradient of what a layer made of in, to its adapter, and to op.Out unless that is nil.
func (p pass) linearBackward(d *dense, in *gpu.Tensor, op gpu.Linear) {
	s, thin := p.stream, p.work.thin.Slice(0, in.Rows())
	s.MatMul(gpu.MatMul{Left: in, Right: d.down, Transposed: true, Out: thin})
	s.MatMul(gpu.MatMul{Left: op.In, LeftTransposed: true, Right: thin, Out: d.upGradient, Accumulate: true})
	s.MatMul(gpu.MatMul{Left: op.In, Right: d.up, Out: thin})
	s.MatMul(gpu.MatMul{Left: thin, LeftTransposed: true, Right: in, Out: d.downGradient, Accumulate: true})
	if op.Out == nil {
		return
	}
	if op.Weights, op.Method = d.merged, gpu.Tiled; !p.Roomy {
		p.merge(d)
	}
	s.LinearTransposed(op)
}

// forward takes the stream through a tower, to its out, or if the pass is plain, to its taught.
func (p pass) forward(t *tower) *gpu.Tensor {
	for _, layer := range t.layers {
		layer.forward(p)
	}
	out := t.out
	if p.plain {
		out = t.taught
	}
	return p.stream.Normalize(p.own(out), p.keep(t.last), t.norm)
}

func (p pass) backward(t *tower, outGradient *gpu.Tensor) {
	p.normBackward(t.last, t.norm, outGradient, false)
	for _, layer := range slices.Backward(t.layers) {
		layer.backward(p)
	}
}

// encode takes the spectrograms through the encoder.
func (p pass) encode() *gpu.Tensor {
	conv := func(d *dense, stride int, op gpu.Linear) {
		op.Weights, op.Bias, op.Activation, op.Method = d.weights, d.bias, kernels.GELU, gpu.Tiled
		p.stream.Conv(gpu.Conv{Linear: op, Taps: backend.ConvTaps, Frames: 2 * p.shape.AudioPositions, Stride: stride})
	}
	conv(p.conv1, 1, gpu.Linear{In: p.work.mel, Out: p.work.conv})
	conv(p.conv2, 2, gpu.Linear{In: p.work.conv, Out: p.own(p.work.stream), Addend: p.audioPositions})
	return p.forward(&p.encoder)
}

// decode takes the embedded tokens through the decoder.
func (p pass) decode() *gpu.Tensor {
	p.stream.Copy(p.own(p.work.stream), p.own(p.work.embedded))
	return p.forward(&p.decoder)
}
