package audio

import (
	"io"
	"math"
	"slices"
	"time"
)

// pcmDecoder reads uncompressed frames, up to a number of bytes or the input's end.
type pcmDecoder struct {
	in       *input
	warn     *warner
	shape    layout
	encoding encoding
	left     int64 // bytes
	frames   int64 // so far
	expected time.Duration
	known    bool
	// seams is nil unless the samples may end at any place, where another file starts.
	seams *seams

	warnedOfRange bool
	samples       []float32
}

func openRaw(in *input, options Options, warn *warner) *pcmDecoder {
	in.commit()
	d := &pcmDecoder{in: in, warn: warn, shape: options.rawLayout(), encoding: rawEncodings[options.Raw], left: math.MaxInt64}
	d.expect(in.remaining())
	return d
}

// expect sets the duration from a count of bytes, which is negative if unknown.
func (d *pcmDecoder) expect(bytes int64) {
	if d.known = bytes >= 0; d.known {
		d.expected = d.shape.duration(bytes / d.frameBytes())
	}
}

func (d *pcmDecoder) frameBytes() int64               { return int64(d.shape.channels * d.encoding.bytes) }
func (d *pcmDecoder) layout() layout                  { return d.shape }
func (d *pcmDecoder) duration() (time.Duration, bool) { return d.expected, d.known }
func (d *pcmDecoder) now() time.Duration              { return clock(d.shape.duration(d.frames)) }

func (d *pcmDecoder) next() ([]float32, error) {
	size := d.frameBytes()
	if d.left < size {
		return nil, io.EOF
	}
	available := d.in.available
	if d.seams != nil {
		available = d.seams.available
	}
	data := available(int(size))
	frames := min(int64(len(data)), d.left) / size
	if frames == 0 {
		return nil, io.EOF
	}
	count := int(frames) * d.shape.channels
	d.samples = slices.Grow(d.samples[:0], count)[:count]
	if err := d.encoding.decode(d.samples, data[:frames*size]); err != nil {
		return nil, err
	}
	if d.encoding.kind == floatSamples && limitFloats(d.samples) && !d.warnedOfRange {
		d.warnedOfRange = true
		d.warn.warnf("some samples are not numbers, or are far beyond full scale: the data is damaged or not of this encoding")
	}
	d.left -= d.in.skip(frames * size)
	d.frames += frames
	return d.samples, nil
}

func (d *pcmDecoder) skip(seconds int64) int64 {
	if d.seams != nil {
		return 0
	}
	perSecond := d.frameBytes() * int64(d.shape.rate)
	// A pipe may end before the seconds do, so it is decoded.
	seconds = min(seconds, d.left/perSecond, max(d.in.remaining(), 0)/perSecond)
	d.left -= d.in.skip(seconds * perSecond)
	d.frames += seconds * int64(d.shape.rate)
	return seconds
}
