// Package flac decodes the body of a FLAC frame (RFC 9639, section 9.2). Each
// channel is a linear prediction, and what that misses in a Rice code.
package flac

import (
	"errors"
	"slices"

	"github.com/whisper/whisper/audio/internal/vector"
)

// The codes of the stereo forms in which one channel is the difference of the two.
const leftSide, sideRight, midSide = 8, 9, 10

var errDamaged = errors.New("the frame is impossible")

// Frame is a frame with its header read.
type Frame struct {
	Channels, Depth int
	// ChannelCode is the header's.
	ChannelCode int
	// Body is what follows the header. It may go on past the frame.
	Body []byte
}

// Decoder holds the memory for decoding. Frames do not depend on each other.
type Decoder struct {
	narrow decoder[int32]
	// wide is for the difference of two channels of 32 bits, which has 33.
	wide decoder[int64]
}

type sample interface{ int32 | int64 }

type decoder[T sample] struct {
	bits    bitReader
	samples []T
}

// Decode fills dst, which has the frame's length, with interleaved samples within -1..1. It returns
// how many bytes of the body they took, which the frame's checksum follows.
func (d *Decoder) Decode(dst []float32, frame Frame) (size int, err error) {
	switch {
	case frame.ChannelCode > midSide:
		return 0, errDamaged
	case frame.ChannelCode >= leftSide && frame.Depth == 32:
		return d.wide.decode(dst, frame)
	}
	return d.narrow.decode(dst, frame)
}

func (d *decoder[T]) decode(dst []float32, frame Frame) (size int, err error) {
	d.bits.reset(frame.Body)
	d.samples = slices.Grow(d.samples[:0], len(dst))[:len(dst)]
	length := len(dst) / frame.Channels
	for channel := range frame.Channels {
		depth := uint(frame.Depth)
		if frame.ChannelCode >= leftSide && (channel == 0) == (frame.ChannelCode == sideRight) {
			depth++
		}
		if !d.readChannel(d.samples[channel*length:][:length], depth) || d.bits.overrun() {
			return 0, errDamaged
		}
	}
	if frame.ChannelCode >= leftSide {
		separate(d.samples[:length], d.samples[length:], frame.ChannelCode)
	}
	scale := 1 / float32(int64(1)<<(frame.Depth-1))
	for channel := range frame.Channels {
		interleave(dst[channel:], d.samples[channel*length:][:length], frame.Channels, scale)
	}
	return int(d.bits.position+7) / 8, nil
}

func interleave[T sample](dst []float32, samples []T, stride int, scale float32) {
	if narrow, ok := any(samples).([]int32); ok && stride == 1 {
		vector.FromInt32(dst, narrow, scale)
		return
	}
	for i, sample := range samples {
		dst[i*stride] = float32(sample) * scale
	}
}

// separate turns two channels into left and right.
func separate[T sample](first, second []T, code int) {
	for i, b := range second {
		switch a := first[i]; code {
		case leftSide:
			second[i] = a - b
		case sideRight:
			first[i] = a + b
		default:
			sum := a<<1 | b&1
			first[i], second[i] = (sum+b)>>1, (sum-b)>>1
		}
	}
}

func (d *decoder[T]) readChannel(samples []T, depth uint) (ok bool) {
	const constant, verbatim, firstFixed, firstLinear, end = 0, 1, 8, 32, 64
	b := &d.bits
	kind, wasted := int(b.read(7)), uint(0)
	if b.read(1) == 1 {
		wasted = b.unary() + 1
	}
	if wasted > depth {
		return false
	}
	switch depth -= wasted; {
	case kind == constant:
		value := T(b.signed(depth))
		for i := range samples {
			samples[i] = value
		}
		ok = true
	case kind == verbatim:
		ok = d.readPlain(samples, len(samples), depth)
	case kind >= firstFixed && kind-firstFixed < len(fixedPredictors):
		p := &fixedPredictors[kind-firstFixed]
		if ok = d.readPlain(samples, p.order, depth) && d.readResidual(samples, p.order); ok {
			restore(p, samples)
		}
	case kind >= firstLinear && kind < end:
		p := predictor{order: kind - firstLinear + 1}
		if ok = d.readPlain(samples, p.order, depth) && p.read(b) && d.readResidual(samples, p.order); ok {
			restore(&p, samples)
		}
	}
	for i := 0; wasted > 0 && i < len(samples); i++ {
		samples[i] <<= wasted
	}
	return ok
}

func (d *decoder[T]) readPlain(samples []T, count int, depth uint) (ok bool) {
	for i := range min(count, len(samples)) {
		samples[i] = T(d.bits.signed(depth))
	}
	return count <= len(samples)
}

// readResidual fills the samples from one on, in equal parts that each have their own code.
func (d *decoder[T]) readResidual(samples []T, from int) (ok bool) {
	b := &d.bits
	method, parts := b.read(2), 1<<b.read(4)
	size := len(samples) / parts
	if method > 1 || size*parts != len(samples) || size < from {
		return false
	}
	for end := size; end <= len(samples); from, end = end, end+size {
		if low := b.read(4 + method); low < 16<<method-1 {
			rice(b, samples[from:end], low)
		} else {
			d.readPlain(samples[from:end], end-from, b.read(5))
		}
	}
	return true
}
