package audio

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/whisper/whisper/audio/internal/vector"
)

// The low-pass filter is a sinc under a Kaiser window. Its frequencies are fractions
// of the lower Nyquist rate: going down to 16 kHz, it is flat to 7.28 kHz and stops
// from 8.4 kHz.
const (
	filterCutoff     = 0.98
	filterTransition = 0.14
	filterDecibels   = 90
	kaiserBeta       = 0.1102 * (filterDecibels - 8.7)

	// maxPhases bounds the table. It is exact for every usual rate (11,025 Hz needs the
	// most); the others interpolate between two phases.
	maxPhases = 640

	// laneOutputs is about how many outputs a lane makes from one deal of the input.
	laneOutputs = 192
)

// polyphase is the filter that takes one rate to 16 kHz.
type polyphase struct {
	rate int
	// An output sample comes every down/up input samples.
	up, down     int
	phases, taps int
	// table has the taps of phases+1 phases, with margin zeros around each.
	table  []float32
	margin int
}

// latestFilter serves the next file too, which mostly has the same rate.
var latestFilter atomic.Pointer[polyphase]

func polyphaseFor(rate int) *polyphase {
	f := latestFilter.Load()
	if f == nil || f.rate != rate {
		f = newPolyphase(rate)
		latestFilter.Store(f)
	}
	return f
}

func newPolyphase(rate int) *polyphase {
	divisor := rate
	for rest := SampleRate; rest != 0; {
		divisor, rest = rest, divisor%rest
	}
	f := &polyphase{rate: rate, up: SampleRate / divisor, down: rate / divisor}
	f.phases, f.margin = min(f.up, maxPhases), (vector.ProductRows-1)*f.down/f.up+1

	nyquist := float64(min(rate, SampleRate)) / 2 / float64(rate) // in cycles a sample
	taps := (filterDecibels - 8) / (2.285 * 2 * math.Pi * filterTransition * nyquist)
	f.taps = int(math.Ceil(taps/vector.DotStep)) * vector.DotStep
	f.table = make([]float32, (f.phases+1)*(f.margin+f.taps)+f.margin)
	half, scale := float64(f.taps/2), 1/besselI0(kaiserBeta)
	for phase := range f.phases + 1 {
		for tap := range f.taps {
			t := float64(tap) - (half - 1) - float64(phase)/float64(f.phases)
			window := besselI0(kaiserBeta*math.Sqrt(max(1-t*t/(half*half), 0))) * scale
			f.weights(phase, 0)[tap] = float32(window * lowPass(t, filterCutoff*nyquist))
		}
	}
	return f
}

// weights returns a phase's taps, after some zeros and before more.
func (f *polyphase) weights(phase, zeros int) []float32 {
	return f.table[phase*(f.margin+f.taps)+f.margin-zeros:]
}

// fill makes the outputs from a position within the first input, counted in 1/up of a sample. Outputs
// that lie up apart have the same phase, so each lane takes a stretch of whole periods.
func (f *polyphase) fill(out, in []float32, position int, scratch *[]vector.Row) {
	if f.phases < f.up {
		f.interpolate(out, in, position)
		return
	}
	for len(out) > 0 {
		periods := max(min(laneOutputs, len(out)/vector.Width+1)/f.up, 1)
		outputs := min(periods*f.up, len(out))
		sums := outputs + vector.ProductRows - 1
		inputs := (position+sums*f.down)/f.up + f.taps
		inputs += -inputs & 7 // the transposition is fastest in squares of 8
		*scratch = slices.Grow((*scratch)[:0], sums+inputs)[:sums+inputs]
		vector.Deal((*scratch)[sums:], in, periods*f.down)
		f.weigh((*scratch)[:sums], (*scratch)[sums:], position)
		made := min(outputs*vector.Width, len(out))
		vector.Collect(out[:made], (*scratch)[:outputs])
		out, in = out[made:], in[min(vector.Width*periods*f.down, len(in)):]
	}
}

// weigh makes rows of outputs in whole groups, which share their loads. The zeros that line a
// group's taps up add nothing, so an output is the same in any group.
func (f *polyphase) weigh(out, in []vector.Row, position int) {
	var weights [vector.ProductRows][]float32
	for ; len(out) >= len(weights); out = out[len(weights):] {
		first, at := position/f.up, 0
		for i := range weights {
			at = position / f.up
			weights[i] = f.weights(position-at*f.up, at-first)
			position += f.down
		}
		vector.Weigh((*[vector.ProductRows]vector.Row)(out), in[first:at+f.taps], &weights)
	}
}

// interpolate is fill for a rate that has more phases than the table.
func (f *polyphase) interpolate(out, in []float32, position int) {
	for i := range out {
		samples, fraction := in[position/f.up:][:f.taps], position%f.up
		phase, past := fraction*f.phases/f.up, fraction*f.phases%f.up
		before, after := vector.Dot(samples, f.weights(phase, 0)), vector.Dot(samples, f.weights(phase+1, 0))
		out[i] = before + (after-before)*float32(past)/float32(f.up)
		in, position = in[position/f.up:], fraction+f.down
	}
}

// lowPass is the ideal filter's response at time t, for a cutoff in cycles a sample.
func lowPass(t, cutoff float64) float64 {
	if t == 0 {
		return 2 * cutoff
	}
	return math.Sin(2*math.Pi*cutoff*t) / (math.Pi * t)
}

// besselI0 is the modified Bessel function of order 0, by its power series.
func besselI0(x float64) float64 {
	sum, term := 1.0, 1.0
	for k := 1.0; term > 1e-9*sum; k++ {
		term *= x * x / (4 * k * k)
		sum += term
	}
	return sum
}
