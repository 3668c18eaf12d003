package ops

import (
	"math"

	"github.com/whisper/whisper/backend/cpu/vector"
)

// Epsilon is what every norm adds to a variance.
const Epsilon = 1e-5

// Activation is a leaky ReLU of x·Gain + Shift, by channel. The Slope 1 leaves the ReLU out.
type Activation struct {
	Gain, Shift []float32
	Slope       float32
}

// Activate applies an activation. out may be x.
func (w *Worker) Activate(out, x Tensor, a Activation) {
	w.kernels.Activate(out.from(0), out.stride, x.from(0), x.stride, x.Frames, a.Gain, a.Shift, a.Slope)
}

// Moments writes each channel's mean over the frames and, unless it is nil, its variance.
func (w *Worker) Moments(mean, variance []float32, x Tensor) {
	const block = 64 // short sums round less, and stay in the cache
	width, share := x.width(), 1/float32(x.Frames)
	both := grow(&w.row, 2*width)
	sums, squares, mean := both[:width], both[width:], mean[:width]
	measure := func() {
		clear(both)
		for first := 0; first < x.Frames; first += block {
			w.kernels.Moments(sums, squares, mean, x.from(first), x.stride, min(block, x.Frames-first))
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

// InstanceNorm gives each channel the mean 0 and the variance 1, and then applies an activation. out may be x.
func (w *Worker) InstanceNorm(out, x Tensor, a Activation) {
	both := grow(&w.tall, 2*x.Channels)
	mean, variance := both[:x.Channels], both[x.Channels:]
	w.Moments(mean, variance, x)
	gain, shift := variance, mean
	for i := range gain {
		gain[i] = a.Gain[i] / float32(math.Sqrt(float64(variance[i]+Epsilon)))
		shift[i] = a.Shift[i] - mean[i]*gain[i]
	}
	w.Activate(out, x, Activation{gain, shift, a.Slope})
}

// MaxPool keeps the greatest of each three frames of x, which is no view.
func (w *Worker) MaxPool(buffer *Buffer, x Tensor) Tensor {
	out := buffer.Tensor(x.Frames/vector.PoolSize, x.Bands, x.Channels)
	w.kernels.Pool(out.from(0)[:out.Frames*out.stride], x.from(0), x.stride)
	return out
}
