package audio

import (
	"runtime"
	"slices"
	"sync"

	"github.com/whisper/whisper/audio/internal/vector"
)

// stretchSamples is the input that is worth a goroutine, and maxStretches how many may be under way.
const stretchSamples, maxStretches = 1 << 17, 8

// resampler converts mono samples to 16 kHz with a polyphase filter. It adds no delay
// to the timeline, and n samples become n·16000/rate, rounded up.
type resampler struct {
	*polyphase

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
	scratch []vector.Row
	done    chan struct{}
}

// stretches passes memory on from one file to the next.
var stretches = sync.Pool{New: func() any { return new(stretch) }}

func newResampler(rate int, patient bool) *resampler {
	filter := polyphaseFor(rate)
	return &resampler{polyphase: filter, held: make([]float32, filter.taps/2-1), patient: patient}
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
	if r.spare == nil {
		r.spare = stretches.Get().(*stretch)
	}
	s, position := r.spare, r.fraction
	count := max((len(r.held)-r.taps+1)*r.up-position+r.down-1, 0) / r.down
	next := position + count*r.down
	s.in, r.held, r.fraction = r.held, append(s.in[:0], r.held[next/r.up:]...), next%r.up
	s.out = slices.Grow(s.out[:0], count)[:count]
	if hurried {
		r.fill(s.out, s.in, position, &s.scratch)
		if len(r.underWay) > 0 {
			return r.drain(s)
		}
		return s.out
	}
	s.done, r.underWay, r.spare = make(chan struct{}), append(r.underWay, s), nil
	go func() {
		defer close(s.done)
		r.fill(s.out, s.in, position, &s.scratch)
	}()
	if len(r.underWay) <= min(runtime.GOMAXPROCS(0), maxStretches) {
		return nil
	}
	r.spare, r.underWay = r.underWay[0], r.underWay[1:]
	<-r.spare.done
	return r.spare.out
}

// drain returns the output of the stretches that are under way, and then that of the last.
func (r *resampler) drain(last *stretch) []float32 {
	var outputs [][]float32
	for _, s := range r.underWay {
		<-s.done
		outputs = append(outputs, s.out)
	}
	all := slices.Concat(append(outputs, last.out)...)
	for _, s := range append(r.underWay, last) {
		stretches.Put(s)
	}
	r.underWay, r.spare = nil, nil
	return all
}
