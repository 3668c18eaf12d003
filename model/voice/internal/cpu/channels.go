package cpu

import (
	"math"
	"slices"

	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// widest is the most channels that are shifted or rectified.
const widest = 1024

var ones, zeros = slices.Repeat([]float32{1}, widest), make([]float32, widest)

// NewNorm keeps the activation.
func (*Device) NewNorm(a ops.Activation) ops.Norm { return a }

// activate applies an activation. out may be x.
func (w *worker) activate(out, x tensor, a ops.Activation) {
	w.kernels.Activate(out.from(0), out.Stride, x.from(0), x.Stride, x.Frames, a.Gain, a.Shift, a.Slope)
}

func (w *worker) shift(x tensor, by []float32) {
	w.activate(x, x, ops.Activation{Gain: ones[:len(by)], Shift: by, Slope: 1})
}

// moments writes each channel's mean over the frames and, unless it is nil, its variance.
func (w *worker) moments(mean, variance []float32, x tensor) {
	const block = 64 // short sums round less, and stay in the cache
	width, share := x.Width(), 1/float32(x.Frames)
	both := grow(&w.row, 2*width)
	sums, squares, mean := both[:width], both[width:], mean[:width]
	measure := func() {
		clear(both)
		for first := 0; first < x.Frames; first += block {
			w.kernels.Moments(sums, squares, mean, x.from(first), x.Stride, min(block, x.Frames-first))
		}
	}
	clear(mean)
	measure()
	w.kernels.Affine(mean, sums, share, 0)
	if variance != nil {
		measure()
		for i, sum := range sums { // what the mean's rounding left
			mean[i] += sum * share
			variance[i] = max(squares[i]-sum*sum*share, 0) * share
		}
	}
}

func (w *worker) Centre(out, _ ops.Buffer, group ops.Group, bands int) ops.Tensor {
	x := w.view(w.Tensor(out, ops.Shape{Frames: len(group[0]) / bands, Bands: bands, Channels: 1, Per: 1}))
	for frame := range x.Frames {
		copy(x.frame(frame), group[0][frame*bands:])
	}
	shift := grow(&w.tall, bands)
	w.moments(shift, nil, x)
	for band, mean := range shift {
		shift[band] = -mean
	}
	w.shift(x, shift)
	return x.Tensor
}

func (w *worker) InstanceNorm(out, x ops.Tensor, norm ops.Norm) {
	a := norm.(ops.Activation)
	both := grow(&w.tall, 2*x.Channels)
	mean, variance := both[:x.Channels], both[x.Channels:]
	w.moments(mean, variance, w.view(x))
	gain, shift := variance, mean
	for i := range gain {
		gain[i] = a.Gain[i] / float32(math.Sqrt(float64(variance[i]+ops.Epsilon)))
		shift[i] = a.Shift[i] - mean[i]*gain[i]
	}
	w.activate(w.view(out), w.view(x), ops.Activation{Gain: gain, Shift: shift, Slope: a.Slope})
}

func (w *worker) Statistics(buffer ops.Buffer, x ops.Tensor) ops.Tensor {
	out := w.line(buffer, 1, 2*x.Channels)
	mean, deviation := out.frame(0)[:x.Channels], out.frame(0)[x.Channels:]
	w.moments(mean, deviation, w.view(x))
	for i, variance := range deviation {
		deviation[i] = float32(math.Sqrt(float64(variance) * float64(x.Frames) / float64(x.Frames-1)))
	}
	return out.Tensor
}

func (w *worker) MaxPool(buffer ops.Buffer, x ops.Tensor) ops.Tensor {
	out := w.line(buffer, x.Frames/vector.PoolSize, x.Channels)
	w.kernels.Pool(out.from(0)[:out.Frames*out.Stride], w.view(x).from(0), x.Stride)
	return out.Tensor
}
