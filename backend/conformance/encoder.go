package conformance

import (
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend"
)

func encoderCases() []testCase {
	return []testCase{
		{"LogMel/whole", func(f *fixture) { f.logMel(f.clip(2*f.Frames, 0, backend.OwnPeak), f.clip(2*f.Frames, 0, 4.5)) }},
		{"LogMel/short", func(f *fixture) { f.logMel(f.clip(f.Frames+1, 333, backend.OwnPeak), f.clip(1, 7, backend.OwnPeak)) }},
		{"LogMel/silent", func(f *fixture) {
			f.logMel(backend.Clip{Frames: 9, Peak: backend.OwnPeak}, backend.Clip{Peak: backend.OwnPeak})
		}},
		{"Conv/first", func(f *fixture) { f.conv(f.Bands, 1, backend.Activation, matrix{}) }},
		{"Conv/second", func(f *fixture) { f.conv(f.Width, 2, backend.Residual, f.activations(f.Frames, f.Width)) }},
		{"Norm/encoder", (*fixture).encoderNorm},
	}
}

// windows checks an op on every window, and then that the last gives the same alone.
// prepare readies the op for a run of windows.
func (f *fixture) windows(out buffer, flops int, prepare func(first, count int) (op func()), verify func(got matrix)) {
	perWindow := out.spec.Rows / f.Windows
	var batch matrix
	f.poison(out)
	f.step(work{name: fmt.Sprint("windows=", f.Windows), op: prepare(0, f.Windows), flops: f.Windows * flops}, func() {
		batch = f.download(out, out.spec.Rows)
		verify(batch)
	})
	f.poison(out)
	f.step(work{name: "windows=1", op: prepare(f.Windows-1, 1), flops: flops}, func() {
		f.identical(f.download(out, perWindow), batch, (f.Windows-1)*perWindow)
	})
}

// clip returns a sweep in noise, which swells and fades to below the floor. It lacks
// some of its last frame's samples.
func (f *fixture) clip(frames, missing int, peak float32) backend.Clip {
	samples := make([]float32, (frames-1)*backend.FrameHop+backend.FrameSize-missing)
	phase := f.random.Float64()
	for i := range samples {
		t := float64(i)
		loudness := math.Pow(10, 2.5*(math.Cos(t/3000+phase)-1))
		samples[i] = float32(loudness * (0.6*math.Sin(t*t/2e4) + 0.3*(f.random.Float64()-0.5)))
	}
	return backend.Clip{Samples: samples, Frames: frames, Peak: peak}
}

func (f *fixture) logMel(kinds ...backend.Clip) {
	frames, clips := 2*f.Frames, repeat(kinds, f.Windows)
	out := f.encoderBuffer(backend.Activation, 2, f.Bands)
	var want [][]float64
	for _, clip := range kinds {
		want = append(want, spectrogram(clip, frames, f.Bands)...)
	}
	f.windows(out, 0, func(first, count int) func() {
		return func() { f.device.LogMel(out.Buffer, frames, clips[first:][:count]) }
	}, func(got matrix) {
		f.compare(got, max(f.plainTolerance(), 2e-4), func(row int) []float64 { return want[row%len(want)] })
	})
}

func spectrogram(clip backend.Clip, frames, bands int) [][]float64 {
	transform, filters := fourier.NewFFT(backend.FrameSize), widen(audio.MelFilters(bands))
	rows, peak := make([][]float64, frames), math.Inf(-1)
	for i := range rows {
		rows[i] = make([]float64, bands)
	}
	for frame, row := range rows[:clip.Frames] {
		windowed := make([]float64, backend.FrameSize)
		for i := range min(len(windowed), len(clip.Samples)-frame*backend.FrameHop) {
			windowed[i] = float64(clip.Samples[frame*backend.FrameHop+i]) * (1 - math.Cos(2*math.Pi*float64(i)/backend.FrameSize)) / 2
		}
		var power []float64
		for _, c := range transform.Coefficients(nil, windowed) {
			power = append(power, real(c*cmplx.Conj(c)))
		}
		for band := range row {
			row[band] = math.Log10(max(dot(power, filters[band*len(power):][:len(power)]), 1e-10))
		}
		peak = max(peak, floats.Max(row))
	}
	if clip.Peak != backend.OwnPeak {
		peak = float64(clip.Peak)
	}
	for _, row := range rows[:clip.Frames] {
		for band, v := range row {
			row[band] = (max(v, peak-8) + 4) / 4
		}
	}
	return rows
}

func (f *fixture) conv(channels, stride int, role backend.Role, add matrix) {
	frames, part := 2*f.Frames, f.part(f.Width, channels, 3)
	in, out := f.encoderBuffer(backend.Activation, 2, channels), f.encoderBuffer(role, 2/stride, f.Width)
	x := f.activations(period(part), channels).tiled(in.spec.Rows)
	op := backend.Conv{Out: out.Buffer, In: in.Buffer, Weights: f.dense(backend.ForConv, nil, part), Frames: frames, Stride: stride}
	if add.values != nil {
		op.Add = f.table(add).Buffer
	}
	want := convolve(part, x, frames, stride)
	f.windows(out, 2*part.Weight.Len()*frames/stride, func(first, count int) func() {
		f.upload(in, x.span(first*frames, count*frames))
		op.Windows = count
		return func() { f.device.Conv(op) }
	}, func(got matrix) {
		f.compare(got, f.tolerance(), func(row int) []float64 {
			if add.values != nil {
				return sum(want[row], add.row(row%add.rows()))
			}
			return want[row]
		})
	})
}

// convolve returns the convolution and GELU of windows whose rows repeat with the part's period.
func convolve(part backend.Part, x matrix, frames, stride int) [][]float64 {
	var distinct [][]float64
	known := map[[3]int]int{}
	indexes := make([]int, x.rows()/stride)
	for i := range indexes {
		// A tap is a row of x, or -1 for padding.
		var taps [3]int
		for tap := range taps {
			taps[tap] = (i*stride + tap - 1) % period(part)
			if frame := i*stride%frames + tap - 1; frame < 0 || frame == frames {
				taps[tap] = -1
			}
		}
		if _, ok := known[taps]; !ok {
			known[taps] = len(distinct)
			distinct = append(distinct, interleave(x, taps))
		}
		indexes[i] = known[taps]
	}
	results, rows := multiply(part, distinct), make([][]float64, len(indexes))
	for _, result := range results {
		gelu(result)
	}
	for i, index := range indexes {
		rows[i] = results[index]
	}
	return rows
}

func interleave(x matrix, taps [3]int) []float64 {
	patch := make([]float64, len(taps)*x.cols)
	for tap, row := range taps {
		if row < 0 {
			continue
		}
		for channel, v := range x.row(row) {
			patch[channel*len(taps)+tap] = float64(v)
		}
	}
	return patch
}

func (f *fixture) encoderNorm() {
	n, in, out := f.norm(), f.encoderBuffer(backend.Residual, 1, f.Width), f.encoderBuffer(backend.Activation, 1, f.Width)
	weights, x := create(f, f.device.NewNorm, *n.spec()), f.residuals(in.spec.Rows)
	f.windows(out, 0, func(first, count int) func() {
		f.upload(in, x.span(first*f.Frames, count*f.Frames))
		return func() { f.device.Norm(out.Buffer, in.Buffer, weights, count*f.Frames) }
	}, func(got matrix) {
		f.compare(got, f.plainTolerance(), func(row int) []float64 { return n.apply(x.row(row)) })
	})
}
