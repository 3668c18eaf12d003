package model_test

import (
	"iter"
	"slices"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/sound"
)

func TestAPauseChangesNoResult(t *testing.T) {
	device, err := cpu.New(cpu.Options{})
	check(t, err)
	r := newRunner(t, device, testenv.Model(t, "tiny"))
	samples, tokens := sound.Read(t, testenv.Sample(t, "hello.wav")), []int32{50258, 50259, 50359}
	pass := func(samples []float32) iter.Seq[float64] {
		clip := backend.Clip{Samples: samples, Frames: len(samples) / backend.FrameHop, Peak: backend.OwnPeak}
		return func(pause func(float64) bool) { r.EncodePausing(clip, 0, pause) }
	}
	r.Encode([]backend.Clip{{Samples: samples, Frames: len(samples) / backend.FrameHop, Peak: backend.OwnPeak}}, []int{0})
	want := r.logits(tokens, 1)

	// Another pass takes a layer in each pause, and is given up in the last. The decoder runs too.
	other, giveUp := iter.Pull(pass(samples[len(samples)/2:]))
	var shares []float64
	for done := range pass(samples) {
		other()
		r.logits(tokens, 1)
		if shares = append(shares, done); len(shares) == r.Shape().EncoderLayers {
			giveUp()
		}
	}
	if !slices.Equal(r.logits(tokens, 1), want) || !slices.Equal(shares, []float64{0.2, 0.4, 0.6, 0.8}) {
		t.Errorf("the logits differ after pauses at %v", shares)
	}
}
