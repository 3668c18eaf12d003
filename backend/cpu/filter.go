package cpu

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
)

// strip is how many channels a filter takes at a time.
const strip = vector.Step

// filter is a ForFilter Dense: vector.Kernels.Filter's weights for each strip.
type filter struct{ strips [][]float32 }

func (*filter) Free() {}

func newFilter(spec backend.DenseSpec) (backend.Dense, error) {
	f, part := &filter{}, spec.Parts[0]
	weights := part.Weight.Float32s()
	for first := 0; first < part.Weight.Shape[0]; first += strip {
		packed := make([]float32, vector.FilterSize)
		for i, weight := range weights[first*backend.FilterTaps:][:strip*backend.FilterTaps] {
			packed[i%backend.FilterTaps*strip+i/backend.FilterTaps] = weight
		}
		if part.Bias.Data != nil {
			part.Bias.ReadFloat32(packed[backend.FilterTaps*strip:], first)
		}
		if !finite(packed) {
			return nil, errDamaged(spec)
		}
		f.strips = append(f.strips, packed)
	}
	return f, nil
}

// span is a run of one window's rows, which start at a row of a buffer.
type span struct{ start, length, from, to int }

// spans cuts windows into runs of at most so many rows.
func spans(lengths []int, most int) (all []span) {
	start := 0
	for _, length := range lengths {
		for from := 0; from < length; from += most {
			all = append(all, span{start, length, from, min(length, from+most)})
		}
		start += length
	}
	return all
}

// GatedConv gates, filters and activates a strip of a run of rows at a time.
func (d *Device) GatedConv(op backend.GatedConv) {
	const reach, taskRows = backend.FilterTaps / 2, 128
	out, in, strips := op.Out.(*buffer), op.In.(*buffer), op.Filter.(*filter).strips
	runs := spans(op.Lengths, taskRows)
	d.run(jobFunc(func(w *worker, task int) {
		s, column := runs[task/len(strips)], task%len(strips)*strip
		rows, from, to := s.to-s.from, max(0, s.from-reach), min(s.length, s.to+reach)
		gated := w.values.floats((rows + 2*reach) * strip)
		clear(gated[:reach*strip])
		clear(gated[(rows+reach)*strip:])
		values := in.values[(s.start+from)*in.stride+column:]
		d.kernels.Gate(gated[(from-s.from+reach)*strip:], strip, values, values[out.cols:], in.stride, to-from)
		result := out.values[(s.start+s.from)*out.stride+column:]
		d.kernels.Filter(result, out.stride, gated, strip, vector.FilterSide*strip, rows, strips[column/strip])
		d.kernels.SiLU(result, rows, out.stride)
	}), len(runs)*len(strips))
}
