package celt

import (
	"cmp"
	"math"
	"sync"

	"github.com/whisper/whisper/audio/internal/vector"
)

const (
	// overlap is how many samples two blocks share.
	overlap = shortBlock
	// history is how far back the pitch filter reaches.
	history = 1024
)

// tables are the constants that are worked out once.
type tables struct {
	books [maxBandLines + 1]*codebook
	// whole and short transform a frame as one block, and as short ones.
	whole, short [maxScale + 1]*transform
	window       [overlap]float32
	// rising and falling are the weights of a new pitch filter and of the old one.
	rising, falling [overlap]float32
	steady          [maxFrame]float32
}

var constants = sync.OnceValue(func() *tables {
	t := &tables{books: newCodebooks()}
	for scale := range t.whole {
		t.whole[scale], t.short[scale] = newTransform(shortBlock<<scale, 1), newTransform(shortBlock<<scale, 1<<scale)
	}
	for i := range overlap {
		sin := math.Sin(math.Pi / 2 * (float64(i) + 0.5) / overlap)
		t.window[i] = float32(math.Sin(math.Pi / 2 * sin * sin))
		t.rising[i] = t.window[i] * t.window[i]
		t.falling[i] = 1 - t.rising[i]
	}
	for i := range t.steady {
		t.steady[i] = 1
	}
	return t
})

// pitchFilter adds the output of one period ago. The zero value does nothing.
type pitchFilter struct {
	period int
	taps   [3]float32
}

// synthesis is what one frame's samples leave for the next.
type synthesis struct {
	// signal has the history at 48 kHz, then the frame, and then half an overlap that is still folded.
	signal [history + maxFrame + overlap/2]float32
	// A frame starts by moving from the pitch filter before to that of the last frame.
	before, last pitchFilter
	sample       float32
}

func (d *Decoder) synthesize(dst, lines []float32) {
	s, size := &d.synthesis, shortBlock<<d.scale
	t := d.whole[d.scale]
	if d.transient {
		t = d.short[d.scale]
	}
	t.apply(s.signal[history+overlap/2:], lines, d.work)
	for block := range t.blocks {
		d.unfold((*[overlap]float32)(s.signal[history+block*shortBlock:]))
	}
	d.filter(history, history+shortBlock, s.before, s.last)
	if s.before = s.last; d.scale > 0 {
		d.filter(history+shortBlock, history+size, s.last, d.pitch)
		s.before = d.pitch
	}
	s.last = d.pitch
	s.decimate(dst[:size/decimation])
	copy(s.signal[:], s.signal[size:][:history+overlap/2])
}

// unfold turns the end of one block and the start of the next into the samples that they share.
func (t *tables) unfold(x *[overlap]float32) {
	for i := range overlap / 2 {
		k := overlap - 1 - i
		x[i], x[k] = t.window[k]*x[i]-t.window[i]*x[k], t.window[i]*x[i]+t.window[k]*x[k]
	}
}

// filter applies a pitch filter to part of the signal, fading from an old one at first.
func (d *Decoder) filter(from, to int, old, now pitchFilter) {
	signal := d.synthesis.signal[:]
	add := func(f pitchFilter, from, to int, fade []float32) {
		if f.period > 0 {
			vector.AddEcho(signal[from:to], signal[from-f.period-2:], fade, f.taps[0], f.taps[1], f.taps[2])
		}
	}
	if old != now {
		// Each filter reads what both have written, so they take turns within a period.
		turn := (min(cmp.Or(old.period, history), cmp.Or(now.period, history)) - 2) &^ 7
		for at := 0; at < overlap; at += turn {
			end := from + min(at+turn, overlap)
			add(old, from+at, end, d.falling[at:])
			add(now, from+at, end, d.rising[at:])
		}
		from += overlap
	}
	add(now, from, to, d.steady[:])
}

// decimate undoes the encoder's emphasis, only for the samples that are kept.
func (s *synthesis) decimate(dst []float32) {
	const pole = 0.85000610
	const bias = 1e-20 // keeps silence out of the slow subnormal range
	sample := s.sample
	for i := range dst {
		x := (*[decimation]float32)(s.signal[history+decimation*i-2:])
		sample = pole*pole*pole*sample + (x[2] + bias + pole*(x[1]+pole*x[0]))
		dst[i] = sample * (1.0 / (1 << 15))
	}
	s.sample = sample
}
