package audio

import (
	"slices"
	"testing"

	"github.com/whisper/whisper/audio/internal/vector"
)

func TestLanesGiveEachOutputsOwnSum(t *testing.T) {
	for _, rate := range []int{1000, 8000, 11025, 22050, 24000, 44100, 48000, 96000, 768000} {
		in, f := noise(rate*3/2), polyphaseFor(rate)
		got := newResampler(rate, false).resample(in, true)
		padded, want := slices.Concat(make([]float32, f.taps/2-1), in, make([]float32, f.taps)), make([]float32, SampleRate*3/2)
		for i := range want {
			want[i] = vector.Dot(f.weights(i*f.down%f.up, 0)[:f.taps], padded[i*f.down/f.up:])
		}
		if len(got) != len(want) || !(relativeError(got, want) < 1e-5) {
			t.Errorf("%d Hz: got %d samples, which are off by %.2g", rate, len(got), relativeError(got, want))
		}
		var pieces []float32
		r := newResampler(rate, false)
		for piece := range slices.Chunk(in, rate/37) {
			pieces = append(pieces, r.resample(piece, false)...)
		}
		if !slices.Equal(append(pieces, r.resample(nil, true)...), got) {
			t.Errorf("%d Hz: the samples depend on how the input arrives", rate)
		}
	}
}
