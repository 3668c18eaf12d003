package ops

import "github.com/whisper/whisper/backend/cpu/vector"

// margin is how many frames of zeros lie before and after a tensor.
const margin = 2

// Tensor is [Frames][Bands][Channels]. It lies among zeros, which are a convolution's padding:
// two frames at each end and, if it has several bands, one band at each side.
type Tensor struct {
	Frames, Bands, Channels int

	values         []float32
	origin, stride int
}

// Buffer is the memory of one tensor at a time. The zero value is ready.
type Buffer struct{ values []float32 }

// Tensor replaces what the buffer held. The values are unset.
func (b *Buffer) Tensor(frames, bands, channels int) Tensor {
	width, side := bands*channels, 0
	if bands > 1 {
		side = channels
	} else if width%512 == 0 { // or each frame would fall into the same cache sets
		side = vector.Strip
	}
	t := Tensor{Frames: frames, Bands: bands, Channels: channels, stride: width + 2*side}
	t.origin = margin*t.stride + side
	t.values = grow(&b.values, (frames+2*margin)*t.stride+vector.Step)
	clear(t.values[:t.origin])
	for frame := 1; side > 0 && frame < frames; frame++ {
		clear(t.values[t.origin+frame*t.stride-2*side:][:2*side])
	}
	clear(t.from(frames - 1)[width:])
	return t
}

// Frame returns the values of one frame.
func (t Tensor) Frame(frame int) []float32 { return t.from(frame)[:t.width()] }

// Part is a view of some frames.
func (t Tensor) Part(first, frames int) Tensor {
	t.origin, t.Frames = t.origin+first*t.stride, frames
	return t
}

// Every is a view of every nth frame.
func (t Tensor) Every(n, first int) Tensor {
	t = t.Part(first, t.Frames/n)
	t.stride *= n
	return t
}

// Slice is a view of some channels of a tensor that has one band.
func (t Tensor) Slice(first, channels int) Tensor {
	t.origin, t.Channels = t.origin+first, channels
	return t
}

func (t Tensor) from(frame int) []float32 { return t.values[t.origin+frame*t.stride:] }

func (t Tensor) width() int { return t.Bands * t.Channels }
