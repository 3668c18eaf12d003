package audio

import (
	"cmp"
	"math"
	"runtime"
	"slices"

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

	// stretchSamples is the input that is worth a goroutine, and maxStretches how many may be under way.
	stretchSamples, maxStretches = 1 << 17, 8
)

// resampler converts mono samples to 16 kHz with a polyphase filter. It adds no delay
// to the timeline, and n samples become n·16000/rate, rounded up.
type resampler struct {
	// An output sample comes every down/up input samples.
	up, down     int
	phases, taps int
	table        []float32 // [phases+1][taps]
	// decimator is set if every output has the same phase.
	decimator *decimator

	// The next output's filter starts at held[0], and its centre is fraction/up past
	// held[taps/2-1].
	held     []float32
	fraction int

	// patient lets the output lag, so that other cores make it while more input is read.
	patient bool
	// underWay are the stretches whose output has not been given, and spare is one whose output has.
	underWay []*stretch
	spare    *stretch
}

// stretch is some input and, once done is closed, its output.
type stretch struct {
	in, out []float32
	done    chan struct{}
}

func newResampler(rate int, patient bool) *resampler {
	divisor := rate
	for rest := SampleRate; rest != 0; {
		divisor, rest = rest, divisor%rest
	}
	r := &resampler{up: SampleRate / divisor, down: rate / divisor, patient: patient}
	r.phases = min(r.up, maxPhases)

	nyquist := float64(min(rate, SampleRate)) / 2 / float64(rate) // in cycles a sample
	taps := (filterDecibels - 8) / (2.285 * 2 * math.Pi * filterTransition * nyquist)
	r.taps = int(math.Ceil(taps/vector.DotStep)) * vector.DotStep
	r.table = make([]float32, 0, (r.phases+1)*r.taps)
	half, scale := float64(r.taps/2), 1/besselI0(kaiserBeta)
	for phase := range r.phases + 1 {
		for tap := range r.taps {
			t := float64(tap) - (half - 1) - float64(phase)/float64(r.phases)
			window := besselI0(kaiserBeta*math.Sqrt(max(1-t*t/(half*half), 0))) * scale
			r.table = append(r.table, float32(window*lowPass(t, filterCutoff*nyquist)))
		}
	}
	if r.up == 1 {
		r.decimator = newDecimator(r.table[:r.taps], r.down)
	}
	r.held = make([]float32, r.taps/2-1)
	return r
}

// resample returns the next output, which lasts until the next call. Unless the resampler
// is patient, that is all that the samples so far decide. If they are the last, silence is
// taken to follow, and no output is left.
func (r *resampler) resample(samples []float32, last bool) []float32 {
	r.held = append(r.held, samples...)
	if last {
		r.held = append(r.held, make([]float32, r.taps/2)...)
	}
	hurried := last || !r.patient
	if !hurried && len(r.held) < stretchSamples {
		return nil
	}
	s, position := cmp.Or(r.spare, new(stretch)), r.fraction
	count := max((len(r.held)-r.taps+1)*r.up-position+r.down-1, 0) / r.down
	next := position + count*r.down
	s.in, r.held, r.fraction = r.held, append(s.in[:0], r.held[next/r.up:]...), next%r.up
	s.out = slices.Grow(s.out[:0], count)[:count]
	if hurried {
		r.fill(s.out, s.in, position)
		for _, earlier := range slices.Backward(r.underWay) {
			<-earlier.done
			s.out = slices.Concat(earlier.out, s.out)
		}
		r.underWay, r.spare = nil, s
		return s.out
	}
	s.done, r.underWay, r.spare = make(chan struct{}), append(r.underWay, s), nil
	go func() {
		defer close(s.done)
		r.fill(s.out, s.in, position)
	}()
	if len(r.underWay) <= min(runtime.GOMAXPROCS(0), maxStretches) {
		return nil
	}
	r.spare, r.underWay = r.underWay[0], r.underWay[1:]
	<-r.spare.done
	return r.spare.out
}

// fill makes the outputs from a position in the input, counted in 1/up of a sample.
func (r *resampler) fill(out, in []float32, position int) {
	if r.decimator != nil {
		r.decimator.fill(out, in[position:])
		return
	}
	at, fraction := position/r.up, position%r.up
	whole, part := r.down/r.up, r.down%r.up
	for i := range out {
		out[i] = r.filter(in[at:], fraction)
		at += whole
		if fraction += part; fraction >= r.up {
			fraction -= r.up
			at++
		}
	}
}

func (r *resampler) filter(samples []float32, fraction int) float32 {
	if r.phases == r.up {
		return vector.Dot(r.table[fraction*r.taps:][:r.taps], samples)
	}
	phase, past := fraction*r.phases/r.up, fraction*r.phases%r.up
	before := vector.Dot(r.table[phase*r.taps:][:r.taps], samples)
	after := vector.Dot(r.table[(phase+1)*r.taps:][:r.taps], samples)
	return before + (after-before)*float32(past)/float32(r.up)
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
