package gpu_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

func (r *rig) ints(values ...int32) *gpu.Tensor {
	tensor := r.tensor(kernels.Int32, len(values))
	r.UploadInts(tensor, values)
	return tensor
}

func (r *rig) given(values ...float64) array {
	return r.filled(f32, func(i int) float64 { return values[i] }, len(values))
}

// crossEntropy returns a row's loss, and its gradient with zeros for the padding.
func crossEntropy(logits []float64, classes, target int, scale float64) (loss float64, gradient []float64) {
	gradient = make([]float64, len(logits))
	if target < 0 {
		return 0, gradient
	}
	copy(gradient, softmax(logits[:classes], 1))
	gradient[target]--
	floats.Scale(scale, gradient)
	return floats.LogSumExp(logits[:classes]) - logits[target], gradient
}

func TestCrossEntropy(t *testing.T) {
	onTiers(t, func(r *rig) {
		for i, c := range []struct{ width, classes int }{{2, 2}, {8, 5}, {333, 333}, {1280, 1000}, {51866, 51866}, {51904, 51865}} {
			format, targets := []kernels.Type{f16, f32}[i%2], []int32{int32(c.classes - 1), -100, 0}
			// The padding and the ignored row hold what must not reach a result.
			logits := r.filled(format, func(j int) float64 {
				if j%c.width >= c.classes || j/c.width == 1 {
					return math.NaN()
				}
				return 3*r.random.NormFloat64() + float64(j/c.width*100-100)
			}, len(targets), c.width)
			factors := r.given([]float64{0.5, 2, 3}[:1+i%2*2]...)
			var losses, gradient []float64
			for row, target := range targets {
				loss, slopes := crossEntropy(logits.row(row), c.classes, int(target), 0.25*8*factors.values[row%len(factors.values)])
				losses, gradient = append(losses, loss), append(gradient, slopes...)
			}
			op := gpu.CrossEntropy{Logits: logits.Tensor, Classes: c.classes, Targets: r.ints(targets...)}
			if c.width < 1000 {
				r.check("the losses alone", r.CrossEntropy(op), losses, single)
			}
			op.Gradient, op.Scale, op.Factor, op.LossScale = logits.Tensor, 0.25, factors.Tensor, r.given(8).Tensor
			r.check(fmt.Sprint("the losses of ", c), r.CrossEntropy(op), losses, single)
			r.check(fmt.Sprint("the gradient of ", c), op.Gradient, gradient, rounding(format))
		}
		op := gpu.CrossEntropy{Logits: r.normal(f16, 1, 8).Tensor, Classes: 5, Targets: r.ints(5), Gradient: r.tensor(f32, 1, 8)}
		if loss, gradient := r.read(r.CrossEntropy(op)), r.read(op.Gradient); !math.IsNaN(float64(loss[0])) || !math.IsNaN(float64(gradient[0])) {
			r.t.Errorf("a target that is no class gives the loss %v and the gradient %v", loss, gradient)
		}
	}, kernels.WGMMA)
}

func TestSoftmaxBackward(t *testing.T) {
	onTiers(t, func(r *rig) {
		for i, width := range append(widths[1:], 20002) {
			const rows, scale = 3, 0.7
			format := []kernels.Type{f16, f32}[i%2]
			y, gradient := r.filled(f32, func(int) float64 { return 2 * r.random.Float64() / float64(width) }, rows, width), r.normal(format, rows, width)
			var want []float64
			for row := range rows {
				expected := dot(y.row(row), gradient.row(row))
				for j, share := range y.row(row) {
					want = append(want, scale*share*(gradient.row(row)[j]-expected))
				}
			}
			r.check("softmax backward, in place", r.SoftmaxBackward(y.Tensor, y.Tensor, gradient.Tensor, scale), want, single)
		}
	}, kernels.WMMA)
}

// normGradients is normalize's backward pass.
func normGradients(values, gradient, gain []float64, centred bool) (in, ofGain, ofShift []float64) {
	width := float64(len(gain))
	ofGain, ofShift = make([]float64, len(gain)), make([]float64, len(gain))
	for first := 0; first < len(values); first += len(gain) {
		x, slopes := slices.Clone(values[first:][:len(gain)]), slices.Clone(gradient[first:][:len(gain)])
		if centred {
			floats.AddConst(-floats.Sum(x)/width, x)
		}
		scale := 1 / math.Sqrt(dot(x, x)/width+epsilon)
		floats.Scale(scale, x)
		floats.Add(ofGain, floats.MulTo(make([]float64, len(x)), x, slopes))
		floats.Add(ofShift, slopes)
		if floats.Mul(slopes, gain); centred {
			floats.AddConst(-floats.Sum(slopes)/width, slopes)
		}
		floats.AddScaled(slopes, -dot(slopes, x)/width, x)
		in = append(in, floats.ScaleTo(slopes, scale, slopes)...)
	}
	return in, ofGain, ofShift
}

func TestNormBackward(t *testing.T) {
	onTiers(t, func(r *rig) {
		for i, c := range []struct{ rows, width, heads int }{{300, 6, 1}, {7, 64, 3}, {11, 333, 1}, {5, 1280, 1}, {3, 4100, 1}, {2, kernels.MaxBackwardWidth, 1}} {
			for _, kind := range []kernels.NormKind{kernels.LayerNorm, kernels.RMSNorm} {
				format, shape := []kernels.Type{f16, f32}[(i+int(kind))%2], []int{c.rows, c.heads * c.width}
				x, gradient, old := r.normal(format, shape...), r.normal(format, shape...), r.normal(f32, shape...)
				gain, gains, shifts := r.normal(f32, c.width), r.normal(f32, c.width), array{}
				norm := gpu.Norm{Kind: kind, Gain: gain.Tensor, Epsilon: epsilon, PerHead: c.heads > 1, Precise: i == 2}
				want, ofGain, ofShift := normGradients(x.values, gradient.values, gain.values, kind == kernels.LayerNorm)
				if kind == kernels.LayerNorm {
					norm.Shift, shifts = r.poisoned(f32, c.width), r.normal(f32, c.width)
				}
				what := fmt.Sprintf("norm %d of %v", kind, c)
				op := gpu.NormBackward{
					In: x.Tensor, Norm: norm, OutGradient: gradient.Tensor, InGradient: old.Tensor, Accumulate: true,
					Rounded: r.poisoned(f16, shape...), GainGradient: gains.Tensor, ShiftGradient: shifts.Tensor,
				}
				r.check(what+", accumulated", r.NormBackward(op), floats.AddTo(old.values, old.values, want), single)
				r.check(what+", rounded", op.Rounded, old.values, half)
				r.check(what+", the gain", gains.Tensor, floats.AddTo(ofGain, ofGain, gains.values), single)
				if kind == kernels.LayerNorm {
					r.check(what+", the shift", shifts.Tensor, floats.AddTo(ofShift, ofShift, shifts.values), single)
				}
				op = gpu.NormBackward{In: x.Tensor, Norm: norm, OutGradient: gradient.Tensor, InGradient: gradient.Tensor}
				r.check(what+", in place", r.NormBackward(op), want, rounding(format))
			}
		}
	}, kernels.MMA)
}

func TestActivationBackward(t *testing.T) {
	onTiers(t, func(r *rig) {
		for i, width := range []int{1, 6, 320} {
			format := []kernels.Type{f16, f32, f16}[i]
			for activation, f := range activations {
				slope := func(x float64) float64 { return fd.Derivative(f, x, &fd.Settings{Formula: fd.Central}) }
				x := r.filled(format, func(j int) float64 { return r.random.NormFloat64() * []float64{1, 3, 50}[j%3] }, 3, 2*width)
				gradient, gatedGradient := r.normal(format, 3, 2*width), r.normal(f32, 3, width)
				plain, gated := make([]float64, len(x.values)), make([]float64, len(x.values))
				for j, v := range x.values {
					plain[j] = gradient.values[j] * slope(v)
					if own := gatedGradient.row(j / width / 2)[j%width]; j/width%2 == 0 {
						gated[j], gated[j+width] = own*slope(v)*x.values[j+width], own*f(v)
					}
				}
				op := gpu.ActivationBackward{In: x.Tensor, Activation: activation, OutGradient: gradient.Tensor, InGradient: gradient.Tensor}
				r.check(fmt.Sprint("activation ", activation), r.ActivationBackward(op), plain, max(rounding(format), 2*single))
				op.Gated, op.OutGradient, op.InGradient = true, gatedGradient.Tensor, nil
				r.check(fmt.Sprint("gated activation ", activation), r.ActivationBackward(op), gated, 10*single)
			}
		}
	}, kernels.WMMA)
}

func TestMistakesInTrainingAreNamed(t *testing.T) {
	rms := func(r *rig, width int) gpu.Norm { return gpu.Norm{Kind: kernels.RMSNorm, Gain: r.tensor(f32, width)} }
	adam := func(r *rig, change func(op *gpu.Adam)) {
		op := gpu.Adam{Weights: r.zeros(8), Gradients: r.zeros(8), Means: r.zeros(8), Squares: r.zeros(8), State: r.zeros(kernels.StepWords), Rate: r.zeros(1)}
		change(&op)
		r.Adam(op)
	}
	checkMistakes(t, []mistake{
		{"the logits are no tensor", func(r *rig, _ *gpu.Tensor) { r.CrossEntropy(gpu.CrossEntropy{}) }},
		{"f16[4 64] do not have 65 classes", func(r *rig, a *gpu.Tensor) { r.CrossEntropy(gpu.CrossEntropy{Logits: a, Classes: 65}) }},
		{"targets int32[1] do not fit", func(r *rig, a *gpu.Tensor) { r.CrossEntropy(gpu.CrossEntropy{Logits: a, Targets: r.ints(1)}) }},
		{"factor f32[2] does not fit", func(r *rig, a *gpu.Tensor) {
			r.CrossEntropy(gpu.CrossEntropy{Logits: a, Targets: r.ints(1, 2, 3, 4), Factor: r.zeros(2)})
		}},
		{"gradient f16[1 64] does not fit the result", func(r *rig, a *gpu.Tensor) { r.SoftmaxBackward(a.Slice(0, 1), a, a, 1) }},
		{"no plain layer or RMS norm", func(r *rig, a *gpu.Tensor) { r.NormBackward(gpu.NormBackward{In: a, OutGradient: a}) }},
		{"no gradient to add to", func(r *rig, a *gpu.Tensor) {
			r.NormBackward(gpu.NormBackward{In: a, OutGradient: a, Norm: rms(r, 64), Accumulate: true})
		}},
		{"gradient f32[64] does not fit no tensor", func(r *rig, a *gpu.Tensor) {
			r.NormBackward(gpu.NormBackward{In: a, OutGradient: a, Norm: rms(r, 64), ShiftGradient: r.zeros(64)})
		}},
		{"row of 8196 is not within the limit", func(r *rig, _ *gpu.Tensor) {
			r.NormBackward(gpu.NormBackward{In: r.zeros(8196), OutGradient: r.zeros(8196), Norm: rms(r, 8196)})
		}},
		{"gradient f16[4 64] does not fit the input f16[4 64]", func(r *rig, a *gpu.Tensor) {
			r.ActivationBackward(gpu.ActivationBackward{In: a, OutGradient: a, Gated: true})
		}},
		{"a gradient is f16[4 64]", func(r *rig, a *gpu.Tensor) {
			r.Clip(gpu.Clip{Gradients: []*gpu.Tensor{a}, State: r.zeros(kernels.StepWords)})
		}},
		{"limit -1", func(r *rig, a *gpu.Tensor) { r.Clip(gpu.Clip{Gradients: []*gpu.Tensor{a}, Limit: -1}) }},
		{"squares f32[8] do not fit the weights f32[8], or share memory", func(r *rig, _ *gpu.Tensor) { adam(r, func(op *gpu.Adam) { op.Squares = op.Means }) }},
		{"the rate no tensor", func(r *rig, _ *gpu.Tensor) { adam(r, func(op *gpu.Adam) { op.Rate = nil }) }},
		{"betas 0 and 1 must lie", func(r *rig, _ *gpu.Tensor) { adam(r, func(op *gpu.Adam) { op.Beta2 = 1 }) }},
	})
}
