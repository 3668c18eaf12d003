package ops

import (
	"errors"
	"math"

	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

// Sinc is SincNet's first layer, in f32: an instance norm of the samples, filters 10 samples apart,
// and the greatest magnitude of each three outputs.
type Sinc struct {
	gain, shift float32
	filters     []float32
	count, taps int
}

// NewSinc packs filters, which are [count][taps]. Those of the first half are even, and the others odd.
func (*Device) NewSinc(gain, shift float32, filters []float32, count int) (*Sinc, error) {
	taps := len(filters) / count
	half := taps/2 + 1
	s := &Sinc{gain: gain, shift: shift, filters: make([]float32, count*half), count: count, taps: taps}
	for filter := range count {
		weights, sign := filters[filter*taps:][:taps], float32(1-2*(2*filter/count))
		for tap, weight := range weights[:half] {
			if weights[taps-1-tap] != sign*weight {
				return nil, errors.New("the filters are not symmetric")
			}
			if tap == half-1 {
				weight /= 2
			}
			s.filters[(filter/vector.SincGroup*half+tap)*vector.SincGroup+filter%vector.SincGroup] = weight
		}
	}
	return s, nil
}

// Sinc filters a multiple of 16 samples. Each lane of the kernel takes a stretch of them.
func (w *Worker) Sinc(buffer *Buffer, samples []float32, s *Sinc) Tensor {
	const lanes, hop = vector.Strip, vector.PoolSize * vector.SincStride
	field := s.taps + hop - vector.SincStride
	frames := (len(samples)-field)/hop + 1
	perLane := quant.CeilDiv(frames, lanes)
	length := quant.RoundUp((perLane-1)*hop+field, lanes)

	mean, variance := w.level(samples)
	gain := s.gain / float32(math.Sqrt(float64(variance+Epsilon)))
	stretches, dealt := grow(&w.wide, lanes*length), grow(&w.tall, length*lanes)
	for lane := range lanes {
		stretch, from := stretches[lane*length:][:length], samples[min(lane*perLane*hop, len(samples)):]
		from = from[:min(length, len(from))]
		w.kernels.Affine(stretch, from, gain, s.shift-mean*gain)
		clear(stretch[len(from):])
	}
	w.kernels.Transpose(dealt, stretches, lanes, length)

	out, both := buffer.Tensor(frames, 1, s.count), grow(&w.row, 2*s.count*lanes)
	byFilter, byLane := both[:s.count*lanes], both[s.count*lanes:]
	for place := range perLane {
		w.kernels.Sinc(byFilter, dealt[place*hop*lanes:], s.filters, s.taps/2+1)
		w.kernels.Transpose(byLane, byFilter, s.count, lanes)
		for lane, frame := 0, place; frame < frames; lane, frame = lane+1, frame+perLane {
			copy(out.Frame(frame), byLane[lane*s.count:])
		}
	}
	return out
}

// level returns the mean and the variance of the samples.
func (w *Worker) level(samples []float32) (mean, variance float32) {
	const lanes = vector.Strip
	var means, variances [lanes]float32
	w.Moments(means[:], variances[:], Tensor{Frames: len(samples) / lanes, Bands: 1, Channels: lanes, values: samples, stride: lanes})
	for _, v := range means {
		mean += v / lanes
	}
	for lane, v := range means {
		variance += (variances[lane] + (v-mean)*(v-mean)) / lanes
	}
	return mean, variance
}
