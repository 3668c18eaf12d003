package conformance

import (
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/stat"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/quant"
)

func (f *fixture) features() {
	lengths := f.Conformer.Features
	clips, want := make([][]float32, len(lengths)), make([][][]float64, len(lengths))
	for i, rows := range lengths {
		clips[i] = f.clip(rows+1, 0, 0).Samples[:rows*backend.FrameHop+i*53%backend.FrameHop]
		if i == 2 { // digital silence
			clear(clips[i])
		}
		want[i] = normalizedMel(clips[i])
	}
	out := f.packedBuffer(backend.Activation, lengths, backend.FeatureBands)
	f.packed(out, lengths, max(f.plainTolerance(), 1e-3), func(from, to int) func() {
		return func() { f.transducer().Features(out.Buffer, clips[from:to]) }
	}, func(window, row int) []float64 { return want[window][row] })
}

func normalizedMel(clip []float32) [][]float64 {
	const size = 512
	transform, filters := fourier.NewFFT(size), widen(audio.NeMoFilters())
	rows := make([][]float64, len(clip)/backend.FrameHop)
	for frame := range rows {
		windowed := make([]float64, size)
		for i := range backend.FrameSize {
			at := frame*backend.FrameHop - backend.FrameSize/2 + i
			if at < 0 || at >= len(clip) {
				continue
			}
			if windowed[i] = float64(clip[at]); at > 0 {
				windowed[i] -= 0.97 * float64(clip[at-1])
			}
			windowed[i] *= (1 - math.Cos(2*math.Pi*float64(i)/(backend.FrameSize-1))) / 2
		}
		var power []float64
		for _, c := range transform.Coefficients(nil, windowed) {
			power = append(power, real(c*cmplx.Conj(c)))
		}
		for band := range backend.FeatureBands {
			// The floor is taken out, which normalising undoes, so that silence is exactly 0.
			rows[frame] = append(rows[frame], math.Log1p(dot(power, filters[band*len(power):][:len(power)])/0x1p-24))
		}
	}
	for band := range backend.FeatureBands {
		var values []float64
		for _, row := range rows {
			values = append(values, row[band])
		}
		mean, deviation := stat.MeanStdDev(values, nil)
		if len(rows) == 1 {
			deviation = 0
		}
		for _, row := range rows {
			row[band] = (row[band] - mean) / (deviation + 1e-5)
		}
	}
	return rows
}

// picture gives the channels at a time and a band, or nil outside itself.
type picture func(time, band int) []float64

// halved returns a picture of so many times and bands after a filter, a mixer if it is not nil, and a ReLU.
func (p picture) halved(times, bands int, filter backend.Part, mixer *backend.Part) picture {
	weights, bias, known := filter.Weight.Float32s(), filter.Bias.Float32s(), map[[2]int][]float64{}
	return func(time, band int) []float64 {
		if time < 0 || time >= times || band < 0 || band >= bands {
			return nil
		}
		if result, ok := known[[2]int{time, band}]; ok {
			return result
		}
		result := widen(bias)
		for tap := range backend.FilterTaps {
			if x := p(2*time+tap/3-1, 2*band+tap%3-1); x != nil {
				for channel := range result {
					result[channel] += float64(weights[channel*backend.FilterTaps+tap]) * x[channel%len(x)]
				}
			}
		}
		if mixer != nil {
			result = multiply(*mixer, [][]float64{result})[0]
		}
		known[[2]int{time, band}] = relu(result)
		return result
	}
}

func relu(values []float64) []float64 {
	for i, v := range values {
		values[i] = max(v, 0)
	}
	return values
}

func (f *fixture) subsample() {
	const bands = backend.FeatureBands / backend.Subsampling
	features, channels := f.Conformer.Features, f.Conformer.Channels
	x := f.activations(total(features), backend.FeatureBands)
	var op backend.Subsample
	var filters [3]backend.Part
	var mixers [3]*backend.Part
	for i := range filters {
		filters[i] = f.part(channels, backend.FilterTaps)
		if op.Filters[i] = f.dense(backend.ForFilter, nil, filters[i]); i > 0 {
			mixers[i] = new(f.part(channels, channels))
			f.denses++
			op.Mixers[i-1] = create(f, f.device.NewDense, backend.DenseSpec{Name: fmt.Sprint("dense", f.denses), Parts: []backend.Part{*mixers[i]}, Fine: true})
		}
	}
	lengths, pictures := make([]int, len(features)), make([]picture, len(features))
	for window, rows := range features {
		lengths[window], pictures[window] = quant.CeilDiv(rows, backend.Subsampling), func(time, band int) []float64 {
			if time < 0 || time >= rows || band < 0 || band >= x.cols {
				return nil
			}
			return widen(x.row(total(features[:window]) + time)[band:][:1])
		}
		for i, filter := range filters {
			pictures[window] = pictures[window].halved(quant.CeilDiv(rows, 2<<i), x.cols>>(i+1), filter, mixers[i])
		}
	}
	in, out := f.packedBuffer(backend.Activation, features, x.cols), f.packedBuffer(backend.Activation, lengths, bands*channels)
	op.Out, op.In = out.Buffer, in.Buffer
	f.packed(out, lengths, 2*f.tolerance(), func(from, to int) func() {
		f.upload(in, x.windowsOf(features, from, to))
		op.Lengths = features[from:to]
		return func() { f.transducer().Subsample(op) }
	}, func(window, row int) (result []float64) {
		for band := 0; band < bands && sample(lengths[window], 7*bands*channels*channels)(row); band++ {
			result = append(result, pictures[window](row, band)...)
		}
		return result
	})
}
