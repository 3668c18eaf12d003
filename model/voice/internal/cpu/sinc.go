package cpu

import (
	"errors"
	"math"

	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/model/voice/internal/ops"
	"github.com/whisper/whisper/quant"
)

// sinc is in f32, with half of each filter.
type sinc struct {
	gain, shift float32
	filters     []float32
	count, taps int
}

// NewSinc packs the filters.
func (*Device) NewSinc(spec ops.SincSpec) (ops.Sinc, error) {
	filters, count := spec.Filters, spec.Count
	taps := len(filters) / count
	half := taps/2 + 1
	s := &sinc{gain: spec.Gain, shift: spec.Shift, filters: make([]float32, count*half), count: count, taps: taps}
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

// Sinc gives each lane of the kernel a stretch of the samples.
func (w *worker) Sinc(buffer, _ ops.Buffer, group ops.Group, layer ops.Sinc) ops.Tensor {
	samples, s := group[0], layer.(*sinc)
	const lanes, hop = vector.Strip, vector.PoolSize * vector.SincStride
	field := s.taps + hop - vector.SincStride
	frames := (len(samples)-field)/hop + 1
	perLane := quant.CeilDiv(frames, lanes)
	length := quant.RoundUp((perLane-1)*hop+field, lanes)

	mean, variance := w.level(samples)
	gain := s.gain / float32(math.Sqrt(float64(variance+ops.Epsilon)))
	stretches, dealt := grow(&w.wide, lanes*length), grow(&w.tall, length*lanes)
	for lane := range lanes {
		stretch, from := stretches[lane*length:][:length], samples[min(lane*perLane*hop, len(samples)):]
		from = from[:min(length, len(from))]
		w.kernels.Affine(stretch, from, gain, s.shift-mean*gain)
		clear(stretch[len(from):])
	}
	w.kernels.Transpose(dealt, stretches, lanes, length)

	out, both := w.line(buffer, frames, s.count), grow(&w.row, 2*s.count*lanes)
	byFilter, byLane := both[:s.count*lanes], both[s.count*lanes:]
	for place := range perLane {
		w.kernels.Sinc(byFilter, dealt[place*hop*lanes:], s.filters, s.taps/2+1)
		w.kernels.Transpose(byLane, byFilter, s.count, lanes)
		for lane, frame := 0, place; frame < frames; lane, frame = lane+1, frame+perLane {
			copy(out.frame(frame), byLane[lane*s.count:])
		}
	}
	return out.Tensor
}

// level returns the mean and the variance of the samples.
func (w *worker) level(samples []float32) (mean, variance float32) {
	const lanes = vector.Strip
	var means, variances [lanes]float32
	w.moments(means[:], variances[:], tensor{ops.Tensor{Shape: ops.Shape{Frames: len(samples) / lanes}.Line(lanes), Stride: lanes}, samples})
	for _, v := range means {
		mean += v / lanes
	}
	for lane, v := range means {
		variance += (variances[lane] + (v-mean)*(v-mean)) / lanes
	}
	return mean, variance
}
