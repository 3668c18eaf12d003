package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/cut"
)

// toneOf is a window that starts with so many frames of a tone.
func toneOf(hertz float64, frames, bands int) spectrogram {
	samples := make([]float32, frames*audio.SampleRate/cut.FramesPerSecond)
	for i := range samples {
		samples[i] = float32(math.Sin(2 * math.Pi * hertz * cut.Seconds(i)))
	}
	s := spectrogram{make([]float32, cut.WindowFrames*bands), bands, frames}
	audio.NormalizeMel(s.values[:frames*bands], audio.LogMel(s.values[:frames*bands], samples, bands))
	return s
}

func (s spectrogram) loudestBand() int {
	frame := s.values[10*s.bands:][:s.bands]
	return slices.Index(frame, slices.Max(frame))
}

// sounding counts the frames before the padding.
func (s spectrogram) sounding() int {
	last := len(s.values) - 1
	for s.values[last] == 0 {
		last--
	}
	return last/s.bands + 1
}

func TestWarpingMovesATone(t *testing.T) {
	for _, bands := range []int{80, 128} {
		for _, hertz := range []float64{700, 2000, 5000} {
			for _, pitch := range []float64{-0.2, 0.2} {
				got, want := toneOf(hertz, 100, bands).warped(1, pitch).loudestBand(), toneOf(hertz*math.Exp(pitch), 100, bands).loudestBand()
				if got < want-1 || got > want+1 {
					t.Errorf("%g Hz, moved by %g, is in band %d of %d, not in %d", hertz, pitch, got, bands, want)
				}
			}
		}
	}
}

func TestWarpingLosesNoSpeech(t *testing.T) {
	for _, c := range []struct {
		frames, want int
		tempo        float64
	}{{1000, 800, 1.25}, {1000, 1250, 0.8}, {2900, 3000, 0.8}, {3000, 3000, 0.8}} {
		s := toneOf(440, c.frames, 80)
		s.values[(c.frames-2)*s.bands], s.values[(c.frames-1)*s.bands] = 9, 9
		if s = s.warped(c.tempo, 0); s.frames < c.want-1 || s.frames > c.want || s.sounding() != c.want || !slices.Contains(s.values, 9) {
			t.Errorf("%+v gives %d frames, of which %d sound, and keeps its end: %t", c, s.frames, s.sounding(), slices.Contains(s.values, 9))
		}
	}
}

func TestTimedTextKeepsItsTempo(t *testing.T) {
	s := toneOf(440, 1000, 80)
	for _, keepTimes := range []bool{true, false} {
		if varied := s.varied(rand.New(rand.NewPCG(1, 2)), keepTimes); (varied.frames == s.frames) != keepTimes {
			t.Errorf("keeping the times (%t) gives %d frames", keepTimes, varied.frames)
		}
	}
}
