package lora

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models"
)

var small = model.Shape{
	Bands: 80, Width: 64, Vocabulary: 70, EncoderLayers: 1, DecoderLayers: 1, EncoderHidden: 128, DecoderHidden: 64, AudioPositions: 12, TextPositions: 8,
}

// Along each layer's own gradient, the loss must change by that gradient's length.
func TestGradientsAreTheSlopeOfTheLoss(t *testing.T) {
	t.Parallel()
	n, _ := open(t, anyCard(), small.Random(1), Options{Rank: 8, Windows: 1})
	state, examples := disturb(t, n, 0.1), randomExamples(t, n, 1, 0, 9)
	_, gradient := gradients(t, n, examples)
	first := 0
	for _, d := range n.adapted {
		own := gradient[first:][:n.Rank*(d.rows+d.columns)]
		length := 0.0
		for _, g := range own {
			length = math.Hypot(length, float64(g))
		}
		lossAt := func(step float64) float64 {
			moved := slices.Clone(state[:n.AdapterSize()])
			for i, g := range own {
				moved[first+i] += float32(step/length) * g
			}
			score, err := n.Score(moved, examples)
			check(t, err)
			return score.Loss
		}
		const step = 0.05
		if slope := (lossAt(step) - lossAt(-step)) / (2 * step); !(math.Abs(slope/length-1) < 0.03) {
			t.Errorf("%s: the gradient's length is %g, and the slope %g", d.name, length, slope)
		}
		first += len(own)
	}
}

func TestMoreMemoryChangesNoResult(t *testing.T) {
	t.Parallel()
	var losses [2]float64
	var results [2][]float32
	for i := range results {
		n, _ := open(t, anyCard(), small.Random(1), Options{Rank: 8, Windows: 1 + i, Roomy: i > 0})
		disturb(t, n, 0.1)
		losses[i], results[i] = gradients(t, n, randomExamples(t, n, 1, 0.5, 9, 3, 6))
	}
	if off := distance(results[1], results[0]); !(off < 1e-3 && math.Abs(losses[1]-losses[0]) < 1e-4) {
		t.Errorf("the gradients differ by %g, and the losses are %v", off, losses)
	}
}

func TestKeptTokensPullTowardsTheModel(t *testing.T) {
	t.Parallel()
	n, _ := open(t, anyCard(), small.Random(1), Options{Rank: 8, Windows: 1})
	kept := randomExamples(t, n, 0, 1, 9)
	if _, gradient := gradients(t, n, kept); slices.Max(gradient) != 0 {
		t.Errorf("an adapter that changes nothing has a gradient of %g", slices.Max(gradient))
	}
	step := func() float64 {
		_, err := n.Step(kept, 0.005)
		check(t, err)
		own, taught := make([]float32, small.TextPositions*small.Width), make([]float32, small.TextPositions*small.Width)
		n.stream.Download(own, n.decoder.out)
		n.stream.Download(taught, n.decoder.taught)
		check(t, n.stream.Wait())
		return distance(own, taught)
	}
	disturb(t, n, 0.05)
	before, after := step(), 0.0
	for range 4 {
		after = step()
	}
	if !(after < 0.85*before) {
		t.Errorf("the decoder's output was %g from the model's own, and is %g from it", before, after)
	}
}

func TestStepsLearnAndResume(t *testing.T) {
	for _, options := range []Options{{Rank: 8, Windows: 1, NF4: true}, {Rank: 16, Windows: 2, FrozenEncoder: true}} {
		t.Run(fmt.Sprintf("%+v", options), func(t *testing.T) {
			t.Parallel()
			n, _ := open(t, anyCard(), small.Random(1), options)
			examples := randomExamples(t, n, 1, 0, 9)
			steps := func(count int) (last float64, state []float32) {
				for range count {
					score, err := n.Step(examples, 0.02)
					check(t, err)
					last = score.Loss
				}
				state, err := n.State()
				check(t, err)
				return last, state
			}
			first, _ := steps(1)
			_, saved := steps(6)
			_, err := n.Score(make([]float32, n.AdapterSize()), examples) // which must leave no trace
			check(t, err)
			last, end := steps(2)
			n.SetState(saved)
			if _, again := steps(2); !(last < first/2) || !slices.Equal(again, end) {
				t.Errorf("the loss went from %g to %g, and the steps from a saved state are the same: %t", first, last, slices.Equal(again, end))
			}
			if _, tuned := n.Adapter(end)["encoder.blocks.0.mlp.0"]; tuned == options.FrozenEncoder {
				t.Errorf("the adapter has the encoder: %t", tuned)
			}
		})
	}
}

func TestTurboTunesInFourGigabytes(t *testing.T) {
	t.Parallel()
	const context = 500e6 // what a driver takes for itself
	turbo, _ := models.Lookup("turbo")
	options := Options{Rank: 32, Windows: 1, NF4: true}
	if needs := Needs(turbo.Shape, options); needs+context > 4e9 {
		t.Errorf("it needs %d bytes", needs)
	}
	// On a card of just the size that it asks for, a step finds all its memory.
	turbo.Shape.EncoderLayers, turbo.Shape.DecoderLayers, turbo.Shape.Vocabulary = 1, 1, 4000
	n, _ := open(t, gpu.Options{Driver: gputest.New(gputest.Card{Idle: true, Memory: Needs(turbo.Shape, options) - spare*3/4})}, turbo.Shape.Random(1), options)
	_, err := n.Step(randomExamples(t, n, 1, 1, 20, turbo.Shape.TextPositions+1), 1e-3)
	check(t, err)
}

// BenchmarkStep is a step on 8 windows of 128 tokens. With keeps, the decoder also runs without the adapter, as it does in a tuning.
func BenchmarkStep(b *testing.B) {
	if !hasCard() {
		b.Skip("needs an NVIDIA GPU")
	}
	for _, size := range []string{"base", "small", "turbo"} {
		entry, _ := models.Lookup(size)
		for _, c := range []struct {
			name    string
			options Options
			kept    float32
		}{
			{"plain", Options{Windows: 8, Roomy: true}, 0}, {"keeps", Options{Windows: 8, Roomy: true}, 1},
			{"frozen", Options{Windows: 8, Roomy: true, FrozenEncoder: true}, 1}, {"nf4", Options{Windows: 1, NF4: true}, 1},
		} {
			b.Run(size+"/"+c.name, func(b *testing.B) {
				c.options.Rank = 32
				n, device := open(b, gpu.Options{}, entry.Shape.Random(1), c.options)
				examples := slices.Repeat(randomExamples(b, n, 1, c.kept, 129), 8)
				step := func() {
					_, err := n.Step(examples, 1e-4)
					check(b, err)
				}
				for step(); b.Loop(); {
					step()
				}
				free, err := device.FreeMemory()
				check(b, err)
				b.ReportMetric(float64(device.Info().Memory-free)/1e9, "GB")
			})
		}
	}
}
