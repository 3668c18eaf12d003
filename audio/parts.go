package audio

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/whisper/whisper/audio/internal/vector"
)

// parts gives the tracks of one recording as channels, each mixed to 16 kHz mono.
type parts struct {
	tracks []*partTrack
	frames []float32
}

type partTrack struct {
	source    frameSource
	converter *converter
	ready     []float32
	ended     bool
}

func newParts(tracks []frameSource) *parts {
	p := &parts{}
	for _, t := range tracks {
		p.tracks = append(p.tracks, &partTrack{source: t, converter: newConverter(t.layout(), 0, false)})
	}
	return p
}

func (p *parts) layout() layout {
	return layout{rate: SampleRate, channels: len(p.tracks), parts: true}
}

func (p *parts) next() ([]float32, error) {
	count := math.MaxInt
	for _, t := range p.tracks {
		if err := t.fill(); err != nil {
			return nil, err
		}
		if len(t.ready) > 0 {
			count = min(count, len(t.ready))
		}
	}
	if count == math.MaxInt {
		return nil, io.EOF
	}
	p.frames = slices.Grow(p.frames[:0], count*len(p.tracks))[:count*len(p.tracks)]
	clear(p.frames)
	for channel, t := range p.tracks {
		taken := min(count, len(t.ready))
		for i, sample := range t.ready[:taken] {
			p.frames[i*len(p.tracks)+channel] = sample
		}
		t.ready = t.ready[taken:]
	}
	return p.frames, nil
}

func (t *partTrack) fill() error {
	for len(t.ready) == 0 && !t.ended {
		switch frames, err := t.source.next(); {
		case errors.Is(err, io.EOF):
			t.ready, t.ended = t.converter.finish(), true
		case err != nil:
			return err
		default:
			t.ready = slices.Clone(t.converter.convert(frames))
		}
	}
	return nil
}

// gainsOfParts leaves out each track that repeats an earlier one. A recorder may write the same
// mix several times, and encoders delay it unequally, so the sum would have an echo.
func gainsOfParts(tracks [][]float32) []float32 {
	var heard [][]float32
	var places []int
	for i, samples := range tracks {
		if !slices.ContainsFunc(heard, func(earlier []float32) bool { return repeats(samples, earlier) }) {
			heard, places = append(heard, samples), append(places, i)
		}
	}
	gains := make([]float32, len(tracks))
	for i, gain := range gainsForVoice(heard, 0) {
		gains[places[i]] = gain * float32(len(tracks)) // the mixer averages
	}
	return gains
}

// repeats reports whether a clip has the sound of the original, at most a little earlier or later, and no other.
func repeats(clip, original []float32) bool {
	const step, reach = SampleRate / 10, SampleRate / 5
	from, end := reach, len(clip)-reach-step
	loudest, peak := 0, 0.0
	for at := from; at <= end; at += step {
		if energy := sumOfSquares(clip[at:][:step]); energy > peak {
			loudest, peak = at, energy
		}
	}
	if peak == 0 {
		return false
	}
	lag, match, energy := 0, 0.0, sumOfSquares(original[loudest-reach:][:step])
	for at := loudest - reach; at < loudest+reach; at++ {
		product := float64(vector.Dot(clip[loudest:][:step], original[at:][:step]))
		if score := product * product / (peak * (energy + peak/100)); score > match {
			lag, match = at-loudest, score
		}
		energy += float64(original[at+step]*original[at+step]) - float64(original[at]*original[at])
	}
	gain := peak / sumOfSquares(original[loudest+lag:][:step])
	if match < 0.7 || gain > 16 {
		return false
	}
	// What is 4 dB louder than in the original, and not 40 dB below the peak, is sound of its own.
	for at := from; at <= end; at += step {
		if sumOfSquares(clip[at:][:step]) > 2.5*gain*sumOfSquares(original[at+lag:][:step])+peak/1e4 {
			return false
		}
	}
	return true
}
