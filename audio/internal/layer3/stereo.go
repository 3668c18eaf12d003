package layer3

import (
	"math"
	"slices"
)

// separate turns the spectra of a joint stereo granule into left and right.
func separate(left, right *channel, frame *Frame) {
	if !frame.MidSide && !frame.Intensity {
		return
	}
	used := max(left.used, right.used)
	left.used, right.used = used, used
	if !frame.Intensity {
		fromMidSide(left.spectrum[:used], right.spectrum[:used])
		return
	}
	// Intensity stereo holds above the right channel's last line, in each window by itself.
	var sounding [longWindow + 1]bool
	for i, band := range slices.Backward(right.layout.bands) {
		l, r := left.spectrum[band.start:band.end], right.spectrum[band.start:band.end]
		if right.sounds(i) {
			sounding[band.window], sounding[longWindow] = true, true
		}
		if toLeft, toRight, ok := right.panning(i, frame); ok && !sounding[band.window] {
			copy(r, l)
			scale(l, toLeft)
			scale(r, toRight)
		} else if frame.MidSide {
			fromMidSide(l, r)
		}
	}
}

func (c *channel) sounds(i int) bool {
	band := c.layout.bands[i]
	return slices.ContainsFunc(c.spectrum[band.start:band.end], func(value float32) bool { return value != 0 })
}

func fromMidSide(mid, side []float32) {
	for i, s := range side[:len(mid)] {
		mid[i], side[i] = (mid[i]+s)*(1/math.Sqrt2), (mid[i]-s)*(1/math.Sqrt2)
	}
}

// panning returns the gains that a band's scale factor stands for, unless it opts out of intensity stereo.
func (c *channel) panning(band int, frame *Frame) (left, right float32, ok bool) {
	windows := 3
	if c.layout.kind == longLayout {
		windows = 1
	}
	centred := false
	if band >= len(c.layout.bands)-windows { // the top band follows the one below, if that has a position
		band -= windows
		centred = c.sounds(band)
	}
	position := c.factors[band]
	switch {
	case centred && frame.isMPEG1():
		return 0.5, 0.5, true
	case centred:
		return 1, 1, true
	case frame.isMPEG1():
		sin, cos := math.Sincos(float64(position) * math.Pi / 12)
		return float32(sin / (sin + cos)), float32(cos / (sin + cos)), position < 7
	}
	left, right = 1, quarterPower(-(position+1)/2<<(c.factorCode&1))
	if position%2 == 1 {
		left, right = right, left
	}
	return left, right, position == 0 || position != 1<<c.factorBits[band]-1
}
