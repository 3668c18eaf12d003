package audio

import (
	"slices"

	"github.com/whisper/whisper/audio/internal/vector"
)

const (
	// mixSpansPerSecond sets the span over which the mixer's signs are constant.
	mixSpansPerSecond = 50
	// mixMemory is how much of the measured energy is carried to the next span.
	mixMemory = 0.96
	// cancellingShare is the share of the channels' energy below which their sum is
	// taken to cancel. Unrelated channels keep all of it, and equal ones gain.
	cancellingShare = 0.4
)

// mixer averages channels, or selects one. When channels cancel in the average, as
// those of a miswired cable do, it inverts the ones that oppose the loudest, for as long as that helps.
type mixer struct {
	channels int
	selected int // from 1, or 0 to mix
	span     int // in samples of all channels
	gains    []float32
	// The recent energy of the channels' sum, and the sum of their own energies.
	mixedEnergy, separateEnergy float64

	held, mono []float32
}

func newMixer(from layout, channel int) *mixer {
	return &mixer{
		channels: from.channels,
		// A stream that turns to fewer channels is still heard.
		selected: min(channel, from.channels),
		span:     from.rate / mixSpansPerSecond * from.channels,
		gains:    slices.Repeat([]float32{1 / float32(from.channels)}, from.channels),
	}
}

// mix returns the mono samples of all whole spans so far.
func (m *mixer) mix(frames []float32) []float32 {
	if m.channels == 1 {
		return frames
	}
	m.mono = m.mono[:0]
	if m.selected > 0 {
		for i := m.selected - 1; i < len(frames); i += m.channels {
			m.mono = append(m.mono, frames[i])
		}
		return m.mono
	}
	if len(m.held) > 0 {
		missing := min(m.span-len(m.held), len(frames))
		if m.held, frames = append(m.held, frames[:missing]...), frames[missing:]; len(m.held) < m.span {
			return m.mono
		}
		m.mixSpan(m.held)
	}
	for ; len(frames) >= m.span; frames = frames[m.span:] {
		m.mixSpan(frames[:m.span])
	}
	m.held = append(m.held[:0], frames...)
	return m.mono
}

func (m *mixer) finish() []float32 {
	// A few frames say nothing of phase.
	m.mono = slices.Grow(m.mono[:0], len(m.held))[:len(m.held)/m.channels]
	m.weigh(m.mono, m.held)
	m.held = m.held[:0]
	return m.mono
}

func (m *mixer) mixSpan(frames []float32) {
	from, count := len(m.mono), len(frames)/m.channels
	m.mono = slices.Grow(m.mono, count)[:from+count]
	mono := m.mono[from:]
	m.measure(mono, frames)
	if m.mixedEnergy < m.separateEnergy && slices.Min(m.gains) < 0 {
		for channel, gain := range m.gains {
			m.gains[channel] = max(gain, -gain)
		}
		m.mixedEnergy = m.separateEnergy
		m.measure(mono, frames)
	}
	if m.mixedEnergy < cancellingShare*m.separateEnergy {
		m.alignSigns(frames)
		m.weigh(mono, frames)
		m.mixedEnergy = m.separateEnergy
	}
}

// measure mixes a span, and adds it to the recent energies.
func (m *mixer) measure(mono, frames []float32) {
	m.weigh(mono, frames)
	m.mixedEnergy = mixMemory*m.mixedEnergy + sumOfSquares(mono)*float64(m.channels*m.channels)
	m.separateEnergy = mixMemory*m.separateEnergy + sumOfSquares(frames)
}

func (m *mixer) weigh(mono, frames []float32) {
	if m.channels == 2 {
		vector.MixPairs(mono, frames, m.gains[0], m.gains[1])
		return
	}
	clear(mono)
	for channel, gain := range m.gains {
		for i := range mono {
			mono[i] += gain * frames[i*len(m.gains)+channel]
		}
	}
}

// alignSigns gives each channel the sign with which it adds to the loudest one.
func (m *mixer) alignSigns(frames []float32) {
	correlation := func(a, b int) (sum float32) {
		for i := 0; i < len(frames); i += m.channels {
			sum += frames[i+a] * frames[i+b]
		}
		return sum
	}
	loudest := 0
	for channel := range m.gains {
		if correlation(channel, channel) > correlation(loudest, loudest) {
			loudest = channel
		}
	}
	for channel, gain := range m.gains {
		if correlation(channel, loudest)*gain*m.gains[loudest] < 0 {
			m.gains[channel] = -gain
		}
	}
}

func sumOfSquares(samples []float32) float64 { return float64(vector.Dot(samples, samples)) }
