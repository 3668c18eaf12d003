package tune

import (
	"math"
	"math/rand/v2"
)

// spectrogram is a window's input, as [frames][bands]. Its first frames are sound, and the rest padding.
type spectrogram struct {
	values        []float32
	bands, frames int
}

// varied returns the speech as it might have been said another time. That keeps a few hours from being learned by heart.
func (s spectrogram) varied(random *rand.Rand, keepTimes bool) spectrogram {
	const mostTempo, mostPitch = 0.15, 0.05 // as logarithms
	tempo, pitch := math.Exp(mostTempo*(2*random.Float64()-1)), mostPitch*(2*random.Float64()-1)
	if keepTimes {
		tempo = 1
	}
	s = s.warped(tempo, pitch)
	s.mask(random)
	return s
}

// warped returns it tempo times as fast, as far as it then fits, and with each frequency e^pitch times as high.
func (s spectrogram) warped(tempo, pitch float64) spectrogram {
	room := len(s.values) / s.bands
	tempo = max(tempo, min(float64(s.frames)/float64(room), 1))
	warped := spectrogram{make([]float32, len(s.values)), s.bands, min(int(float64(s.frames)/tempo), room)}
	below, shares := make([]int, s.bands), make([]float32, s.bands)
	for band := range below {
		// The mel scale is linear in its first third, and logarithmic above.
		source := max(float64(band)-pitch*min(float64(band+1), float64(s.bands)/3), 0)
		below[band] = min(int(source), s.bands-2)
		shares[band] = min(float32(source)-float32(below[band]), 1)
	}
	for frame := range room {
		from := s.values[s.bands*min(int(math.Round(float64(frame)*tempo)), room-1):]
		for band, low := range below {
			warped.values[frame*s.bands+band] = from[low] + shares[band]*(from[low+1]-from[low])
		}
	}
	return warped
}

// mask zeroes some bands and some moments, as SpecAugment does. No moment is long enough to hide a word, which the model would learn to invent.
func (s spectrogram) mask(random *rand.Rand) {
	const framesPerMask, longestMask = 60, 10
	width := random.IntN(s.bands/6 + 1)
	first := random.IntN(s.bands - width + 1)
	for frame := range s.frames {
		clear(s.values[frame*s.bands+first:][:width])
	}
	for range s.frames / framesPerMask {
		first := random.IntN(s.frames)
		clear(s.values[s.bands*first : s.bands*min(first+random.IntN(longestMask+1), s.frames)])
	}
}
