package cpu

import (
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// margin is how many frames of zeros lie before and after a tensor.
const margin = 2

// tensor lies among zeros, which are a convolution's padding: two frames at each
// end and, if it has several bands, one band at each side.
type tensor struct {
	ops.Tensor
	values []float32
}

func (w *worker) view(t ops.Tensor) tensor { return tensor{t, w.buffers[t.Buffer]} }

func (w *worker) Tensor(buffer ops.Buffer, shape ops.Shape) ops.Tensor {
	width, side := shape.Width(), 0
	if shape.Bands > 1 {
		side = shape.Channels
	} else if width%512 == 0 { // or each frame would fall into the same cache sets
		side = vector.Strip
	}
	t := tensor{Tensor: ops.Tensor{Shape: shape, Buffer: buffer, Stride: width + 2*side}}
	t.Origin = margin*t.Stride + side
	t.values = grow(&w.buffers[buffer], (t.Frames+2*margin)*t.Stride+vector.Step)
	clear(t.values[:t.Origin])
	for frame := 1; side > 0 && frame < t.Frames; frame++ {
		clear(t.values[t.Origin+frame*t.Stride-2*side:][:2*side])
	}
	clear(t.from(t.Frames - 1)[width:])
	return t.Tensor
}

// line makes a tensor of one band.
func (w *worker) line(buffer ops.Buffer, frames, channels int) tensor {
	return w.view(w.Tensor(buffer, ops.Shape{Frames: frames}.Line(channels)))
}

func (t tensor) frame(frame int) []float32 { return t.from(frame)[:t.Width()] }

func (t tensor) from(frame int) []float32 { return t.values[t.Origin+frame*t.Stride:] }

// part is a view of some frames.
func (t tensor) part(first, frames int) tensor {
	t.Origin, t.Frames = t.Origin+first*t.Stride, frames
	return t
}
