// Package cut cuts audio at its pauses, into the windows that a model hears.
package cut

import (
	"slices"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/audio/speech"
)

// The most that a window holds. A frame is 10 ms.
const (
	FramesPerSecond = 100
	WindowFrames    = 30 * FramesPerSecond
	WindowSamples   = 30 * audio.SampleRate
)

// Seconds returns how long some samples last.
func Seconds[N int | int64](samples N) float64 { return float64(samples) / audio.SampleRate }

// Piece is a window, or a part of one that is decoded again.
type Piece struct {
	Samples []float32
	// Start is the place of its first sample in its window's time, at a whole step.
	Start int64
	// Depth counts the tries that its audio has had in larger pieces.
	Depth int
	// splices are all those of its window, in order.
	splices []splice
}

// Extent is a Piece without its samples.
type Extent struct {
	Start   int64 `json:"start"`
	Samples int   `json:"samples"`
	Depth   int   `json:"depth"`
	// Omitted counts the samples that its window leaves out. It tells the piece from one at the same place in a window that has them.
	Omitted int64 `json:"omitted,omitzero"`
}

// Extent returns where the piece lies.
func (p Piece) Extent() Extent {
	e := Extent{Start: p.Start, Samples: len(p.Samples), Depth: p.Depth}
	for _, s := range p.splices {
		e.Omitted += s.omitted
	}
	return e
}

// Spliced reports whether samples are omitted within the piece, or at an end of it.
func (p Piece) Spliced() bool {
	return slices.ContainsFunc(p.splices, func(s splice) bool { return s.at >= p.Start && s.at <= p.Start+int64(len(p.Samples)) })
}

// At returns the piece that lies at an extent within this one.
func (p Piece) At(e Extent) Piece {
	return Piece{p.Samples[e.Start-p.Start:][:e.Samples], e.Start, e.Depth, p.splices}
}

// Part returns the steps from first up to end as a piece of their own, one try deeper.
func (p Piece) Part(first, end int) Piece {
	return p.At(Extent{Start: p.Start + int64(first*speech.Step), Samples: (end - first) * speech.Step, Depth: p.Depth + 1})
}

// Halves cuts the piece at a pause in its middle third.
func (p Piece) Halves() []Extent {
	n := len(p.Samples)
	at := speech.Pause(p.Samples[:n*2/3], n/3) / speech.Step
	return []Extent{p.Part(0, at).Extent(), p.Part(at, p.Steps()).Extent()}
}

// Steps returns its length in the steps of package speech.
func (p Piece) Steps() int { return len(p.Samples) / speech.Step }

// Time returns the time of one of its steps, in its window's time.
func (p Piece) Time(step int) float64 { return Seconds(p.Start + int64(step*speech.Step)) }

// Frame returns the frame of its window's time at which it starts.
func (p Piece) Frame() int { return int(p.Start / (audio.SampleRate / FramesPerSecond)) }
