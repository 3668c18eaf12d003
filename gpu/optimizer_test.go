package gpu_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// adam is the optimizer in float64.
type adam struct {
	weights, means, squares []float64
	steps                   float64
}

func (a *adam) step(gradients []float64, limit, rate, decay float64, decoupled bool) {
	const beta1, beta2 = 0.9, 0.999
	a.steps++
	factor := min(limit/(floats.Norm(gradients, 2)+1e-6), 1)
	for i, slope := range gradients {
		if slope *= factor; decoupled {
			a.weights[i] *= 1 - rate*decay
		} else {
			slope += decay * a.weights[i]
		}
		a.means[i], a.squares[i] = beta1*a.means[i]+(1-beta1)*slope, beta2*a.squares[i]+(1-beta2)*slope*slope
		a.weights[i] -= rate * a.means[i] / (1 - math.Pow(beta1, a.steps)) / (math.Sqrt(a.squares[i]/(1-math.Pow(beta2, a.steps))) + 1e-8)
	}
}

func (r *rig) zeros(shape ...int) *gpu.Tensor {
	tensor := r.tensor(f32, shape...)
	r.Zero(tensor)
	return tensor
}

func TestAdamInAGraph(t *testing.T) {
	onTiers(t, func(r *rig) {
		// The parts are read 4, 1, 1 and 2 elements at a time.
		const elements, limit, decay = 5006, 50, 0.125
		cuts := []int{0, 4200, 4203, 4206, elements}
		for _, decoupled := range []bool{false, true} {
			weights, gradients, rounded := r.normal(f32, elements, 1), r.tensor(f32, elements, 1), r.tensor(f16, elements, 1)
			means, squares, rate := r.zeros(elements, 1), r.zeros(elements, 1), r.tensor(f32, 1)
			clip := gpu.Clip{Limit: limit, State: r.zeros(kernels.StepWords), LossScale: r.given(1024).Tensor, Growth: 2}
			var steps []gpu.Adam
			for i, past := range cuts[1:] {
				part := func(t *gpu.Tensor) *gpu.Tensor { return t.Slice(cuts[i], past) }
				clip.Gradients = append(clip.Gradients, part(gradients))
				steps = append(steps, gpu.Adam{
					Weights: part(weights.Tensor), Gradients: part(gradients), Means: part(means), Squares: part(squares), Rounded: part(rounded),
					State: clip.State, Rate: rate, Decay: decay, Decoupled: decoupled, Clear: true,
				})
			}
			graph := r.Capture(func() {
				r.Clip(clip)
				for _, step := range steps {
					r.Adam(step)
				}
			})
			twin, scale := adam{weights: weights.values, means: make([]float64, elements), squares: make([]float64, elements)}, 1024.0
			for i, c := range []struct{ size, flaw, nextScale float64 }{
				{1, math.Inf(-1), 512}, {0.1, 0, 512}, {3, math.NaN(), 256}, {3, 0, 256}, {0, 0, 512}, {1, 0, 512},
			} {
				given := r.filled(f32, func(j int) float64 { return scale*c.size*r.random.NormFloat64() + map[int]float64{4204: c.flaw}[j] }, elements, 1)
				r.Copy(gradients, given.Tensor)
				r.Upload(rate, []float32{1 / float32(i+8)})
				r.Replay(graph)
				what := fmt.Sprint("step ", i)
				if floats.Scale(1/scale, given.values); c.flaw == 0 {
					twin.step(given.values, limit, 1/float64(i+8), decay, decoupled)
					r.check(what+", the norm", clip.State.View(4*kernels.StepNorm, f32, 1), []float64{floats.Norm(given.values, 2)}, single)
				}
				r.check(what+", the weights", weights.Tensor, twin.weights, 2*single)
				r.check(what+", their copy", rounded, twin.weights, half)
				r.check(what+", the means", means, twin.means, single)
				r.check(what+", the squares", squares, twin.squares, single)
				r.check(what+", the gradients", gradients, make([]float64, elements), exact)
				r.check(what+", the loss scale", clip.LossScale, []float64{c.nextScale}, exact)
				scale = c.nextScale
			}
			if counts := r.read(clip.State)[kernels.StepCount:][:2]; !slices.Equal(counts, []float32{4, 2}) {
				r.t.Errorf("%v steps were taken and skipped", counts)
			}
		}
	}, kernels.WMMA, kernels.WGMMA)
}
