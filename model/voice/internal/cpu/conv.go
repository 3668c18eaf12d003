package cpu

import (
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/model/voice/internal/ops"
	"github.com/whisper/whisper/quant"
)

// conv is a packed convolution. Zeros pad its inputs, if there are several, to a multiple of 16.
type conv struct {
	matrix
	ops.Reach
	accumulate, rectify bool
}

// NewConv packs a convolution.
func (d *Device) NewConv(spec ops.ConvSpec) ops.Layer {
	channels, bandTaps, frameTaps := spec.Channels(), spec.Bands.Taps, spec.Frames.Taps
	if channels > 1 {
		channels = quant.RoundUp(channels, vector.Strip)
	}
	run := quant.RoundUp(bandTaps*channels, 4)
	m := matrix{format: d.format(spec.Precision).Narrow(), columns: quant.RoundUp(spec.Outputs, vector.NarrowWidth), depth: frameTaps * run}
	alike := frameTaps
	if spec.Bands.Padding > 0 { // or else the bands serve as channels
		alike *= bandTaps
	}
	return &conv{d.pack(m, spec.Weights, spec.Places(channels, run), alike), spec.Reach, spec.Accumulate, spec.Rectify}
}

func (c *conv) Output(x ops.Shape) ops.Shape { return c.Reach.Output(x, c.columns) }

// A convolution takes this many frames of its output at a time. In 8 bits, all that they read has one scale.
const planeBlock, lineBlock = 8, 10

func (w *worker) Conv(result, input ops.Tensor, layer ops.Layer) {
	out, x, c := w.view(result), w.view(input), layer.(*conv)
	frameStride, taps := c.Frames.Stride*x.Stride, c.Frames.Taps
	job := vector.Convolution{
		Matrix: c.packed, Columns: c.columns, Taps: taps, Depth: c.depth / taps, TapStride: c.Dilation * x.Stride,
		Accumulate: c.accumulate, Rectify: c.rectify,
		Rows: out.Bands, InStride: c.Bands.Stride * x.Channels, OutStride: out.Channels,
	}
	// reach is how much of x one frame of the output reads.
	block, reach := planeBlock, (taps-1)*job.TapStride+(out.Bands-1)*job.InStride+job.Depth
	if out.Bands == 1 {
		block, job.InStride, job.OutStride = lineBlock, frameStride, out.Stride
	}
	if job.TapStride == job.Depth {
		job.Taps, job.Depth = 1, c.depth
	}
	for first := 0; first < out.Frames; first += block {
		frames := min(block, out.Frames-first)
		job.Length = quant.RoundUp((frames-1)*frameStride+reach, vector.Step)
		read := x.values[x.Origin+first*frameStride-c.Frames.Padding*x.Stride-c.Bands.Padding*x.Channels:][:job.Length]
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
