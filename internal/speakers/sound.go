package speakers

import (
	"math"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/model/voice"
)

const (
	spectrumBands = 20
	// printLevel is the root mean square that a clip is brought to, far above the floor of the bands.
	printLevel = 0.05
)

// sound is what is kept of a clip. It stays zero for one that is too short or silent.
type sound struct {
	taken bool
	print [voice.PrintSize]float32
	// spectrum is the shape of the mean log spectrum, which a print leaves out. It tells microphones and places apart.
	spectrum [spectrumBands]float32
}

// trust returns the cosine that is expected between a voice and its print from so many frames.
func trust(frames int) float64 { return float64(frames) / (float64(frames) + halfTrust) }

func (s *sound) take(samples []float32, printOf func([]float32) [voice.PrintSize]float32) {
	var energy float64 // dot would round by where the samples lie in memory
	for _, sample := range samples {
		energy += float64(sample * sample)
	}
	gain := printLevel / math.Sqrt(energy/float64(len(samples)))
	if !(gain > 0 && gain < 1e9) {
		return
	}
	levelled := make([]float32, len(samples))
	for i, sample := range samples {
		levelled[i] = sample * float32(gain)
	}
	bands := audio.Fbank(levelled)
	s.taken, s.print, s.spectrum = true, printOf(bands), spectrumOf(bands)
}

// spectrumOf takes the louder frames, so that pauses do not count.
func spectrumOf(bands []float32) (spectrum [spectrumBands]float32) {
	const pooled = audio.FbankBands / spectrumBands
	var frames float32
	for least := mean(bands) - 1; len(bands) > 0; bands = bands[audio.FbankBands:] {
		if level := mean(bands[:audio.FbankBands]); level >= least {
			frames++
			for band, value := range bands[:audio.FbankBands] {
				spectrum[band/pooled] += value - level
			}
		}
	}
	for band := range spectrum {
		spectrum[band] /= frames * pooled
	}
	return spectrum
}

// narrow is 0 for a sound of the full band, and rises to 1 for one that has next to nothing above 5 kHz.
func (s *sound) narrow() float64 {
	fall := float64(mean(s.spectrum[3:14]) - mean(s.spectrum[17:]))
	return min(max((fall-wideFall)/(narrowFall-wideFall), 0), 1)
}

func mean(values []float32) (sum float32) {
	for _, value := range values {
		sum += value
	}
	return sum / float32(len(values))
}

func vectorOf(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Inc: 1, Data: values}
}

func dot(a, b []float32) float64 { return float64(blas32.Dot(vectorOf(a), vectorOf(b))) }

// addTo adds x, times a factor, to a sum.
func addTo(sum, x []float32, factor float64) {
	blas32.Axpy(float32(factor), vectorOf(x), vectorOf(sum))
}
