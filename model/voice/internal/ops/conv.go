package ops

import (
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

// Axis is how a convolution moves along bands or frames. It adds Padding zeros at each end.
type Axis struct{ Taps, Stride, Padding int }

// Outputs returns how many places the taps have among that many inputs.
func (a Axis) Outputs(inputs int) int { return (inputs+2*a.Padding-a.Taps)/a.Stride + 1 }

// ConvSpec describes a convolution, whose weights are [outputs][channels][band taps][frame taps].
type ConvSpec struct {
	Weights
	Bands, Frames Axis
	// Dilation is how many frames apart the taps are.
	Dilation int
	// Accumulate adds the result to the output, and Rectify then applies a ReLU.
	Accumulate, Rectify bool
}

// Conv is a packed convolution. Zeros pad its outputs to a multiple of 32, and its inputs,
// if there are several, to one of 16.
type Conv struct {
	matrix
	bands, frames       Axis
	dilation            int
	accumulate, rectify bool
}

// NewConv packs a convolution.
func (d *Device) NewConv(spec ConvSpec) *Conv {
	places := make([]int, len(spec.Values)/spec.Outputs)
	bandTaps, frameTaps := spec.Bands.Taps, spec.Frames.Taps
	channels := len(places) / (bandTaps * frameTaps)
	if channels > 1 {
		channels = quant.RoundUp(channels, vector.Strip)
	}
	run := quant.RoundUp(bandTaps*channels, 4)
	for i := range places {
		places[i] = i%frameTaps*run + i/frameTaps%bandTaps*channels + i/frameTaps/bandTaps
	}
	m := matrix{format: d.format(spec.Precision).Narrow(), columns: quant.RoundUp(spec.Outputs, vector.NarrowWidth), depth: frameTaps * run}
	alike := frameTaps
	if spec.Bands.Padding > 0 { // or else the bands serve as channels
		alike *= bandTaps
	}
	return &Conv{d.pack(m, spec.Weights, places, alike), spec.Bands, spec.Frames, spec.Dilation, spec.Accumulate, spec.Rectify}
}

// Output makes the tensor that a convolution of x fills.
func (c *Conv) Output(buffer *Buffer, x Tensor) Tensor {
	return buffer.Tensor(c.frames.Outputs(x.Frames-(c.frames.Taps-1)*(c.dilation-1)), c.bands.Outputs(x.Bands), c.columns)
}

// A convolution takes this many frames of its output at a time. In 8 bits, all that they read has one scale.
const planeBlock, lineBlock = 8, 10

// Conv convolves x, which is no view.
func (w *Worker) Conv(out, x Tensor, c *Conv) {
	frameStride, taps := c.frames.Stride*x.stride, c.frames.Taps
	job := vector.Convolution{
		Matrix: c.packed, Columns: c.columns, Taps: taps, Depth: c.depth / taps, TapStride: c.dilation * x.stride,
		Accumulate: c.accumulate, Rectify: c.rectify,
		Rows: out.Bands, InStride: c.bands.Stride * x.Channels, OutStride: out.Channels,
	}
	// reach is how much of x one frame of the output reads.
	block, reach := planeBlock, (taps-1)*job.TapStride+(out.Bands-1)*job.InStride+job.Depth
	if out.Bands == 1 {
		block, job.InStride, job.OutStride = lineBlock, frameStride, out.stride
	}
	if job.TapStride == job.Depth {
		job.Taps, job.Depth = 1, c.depth
	}
	for first := 0; first < out.Frames; first += block {
		frames := min(block, out.Frames-first)
		job.Length = quant.RoundUp((frames-1)*frameStride+reach, vector.Step)
		read := x.values[x.origin+first*frameStride-c.frames.Padding*x.stride-c.bands.Padding*x.Channels:][:job.Length]
		if job.In = vector.Bytes(read); c.format.Span > 0 {
			job.In = grow(&w.encoded, c.format.RowSize(job.Length))
			c.format.EncodeRow(job.In, read)
		}
		if out.Bands == 1 {
			job.Rows, frames = frames, 1
		}
		for frame := range frames {
			job.Out, job.First = out.from(first+frame), frame*frameStride
			c.format.Convolve(&job)
		}
	}
}
