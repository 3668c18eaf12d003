package gpu_test

import (
	"encoding/binary"
	"os"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/kernels"
)

// record is what tools/make_op_reference.py has recorded.
type record struct {
	*rig
	tensors safetensors.SafeTensors
}

func (r *rig) record() record {
	data, err := os.ReadFile(testenv.Reference(r.t, "ops.safetensors"))
	if err != nil {
		r.t.Fatal(err)
	}
	tensors, err := safetensors.Deserialize(data)
	if err != nil {
		r.t.Fatal(err)
	}
	return record{r, tensors}
}

func (r record) values(name string) (values []float64, shape []int) {
	view, ok := r.tensors.Tensor(name)
	narrow := make([]float32, len(view.Data())/4)
	if _, err := binary.Decode(view.Data(), binary.LittleEndian, narrow); !ok || err != nil {
		r.t.Fatalf("there is no reference for %s: %v", name, err)
	}
	for _, size := range view.Shape() {
		shape = append(shape, int(size))
	}
	return widen(narrow), shape
}

func (r record) input(name string, t kernels.Type) *gpu.Tensor {
	values, shape := r.values(name)
	return r.filled(t, func(i int) float64 { return values[i] }, shape...).Tensor
}

// agree holds the difference to a share of the reference's norm: 1e-3 where f16 has been used, and else 1e-5.
func (r record) agree(name string, got []float64, t kernels.Type) {
	r.t.Helper()
	want, _ := r.values(name)
	share := floats.Distance(got, want, 2) / floats.Norm(want, 2)
	if r.t.Logf("%s, %v: %.1e", name, t, share); !(share <= map[kernels.Type]float64{f16: 1e-3, f32: 1e-5}[t]) {
		r.t.Errorf("%s in %v is off by %.2g of its norm", name, t, share)
	}
}

func (r record) matches(name string, got *gpu.Tensor) {
	r.t.Helper()
	r.agree(name, widen(r.read(got)), got.Type())
}

func (r record) checkRowOps(t kernels.Type) {
	x, gradient := r.input("x", t), r.input("gradient", t)
	for name, activation := range map[string]kernels.Activation{"gelu": kernels.GELU, "relu": kernels.ReLU, "silu": kernels.SiLU} {
		r.matches(name, r.ActivationBackward(gpu.ActivationBackward{In: x, Activation: activation, OutGradient: gradient}))
	}
	r.matches("swiglu", r.ActivationBackward(gpu.ActivationBackward{In: x, Activation: kernels.SiLU, Gated: true, OutGradient: r.input("swiglu.gradient", t)}))
	r.matches("softmax", r.SoftmaxBackward(nil, r.Softmax(nil, x, 0.5), gradient, 0.5))
	for name, kind := range map[string]kernels.NormKind{"layer_norm": kernels.LayerNorm, "rms_norm": kernels.RMSNorm} {
		op := gpu.NormBackward{
			In: x, Norm: gpu.Norm{Kind: kind, Gain: r.input("gain", f32), Epsilon: epsilon},
			OutGradient: gradient, InGradient: r.poisoned(t, x.Shape()...), GainGradient: r.zeros(x.Columns()),
		}
		if kind == kernels.LayerNorm {
			op.Norm.Shift, op.ShiftGradient = r.input("shift", f32), r.zeros(x.Columns())
		}
		r.matches(name, r.NormBackward(op))
		if r.matches(name+".gain", op.GainGradient); kind == kernels.LayerNorm {
			r.matches(name+".shift", op.ShiftGradient)
		}
	}
}

func (r record) checkCrossEntropy(t kernels.Type) {
	const classes, stride = 51866, 115
	levels, _ := r.values("cross_entropy.levels")
	recorded, _ := r.values("cross_entropy.targets")
	var targets []int32
	for _, target := range recorded {
		targets = append(targets, int32(target))
	}
	logits := r.filled(t, func(i int) float64 { return levels[i%len(levels)] }, len(targets), classes)
	// The loss is the mean over the three rows that count.
	r.matches("cross_entropy.losses", r.CrossEntropy(gpu.CrossEntropy{Logits: logits.Tensor, Targets: r.ints(targets...), Gradient: logits.Tensor, Scale: 1.0 / 3}))
	var kept []float64
	for i, slope := range r.read(logits.Tensor) {
		if i%classes%stride == 0 {
			kept = append(kept, float64(slope))
		}
	}
	r.agree("cross_entropy", kept, t)
}

// checkSteps compares how far each step moves the weights, which is a stricter test than where they end.
func (r record) checkSteps(name string, decoupled bool) {
	gradients, weights := r.input("optimizer.gradients", f32), r.input("optimizer.start", f32)
	op := gpu.Adam{
		Weights: weights, Means: r.zeros(weights.Columns()), Squares: r.zeros(weights.Columns()),
		State: r.zeros(kernels.StepWords), Rate: r.given(0.02).Tensor, Decay: 0.1, Decoupled: decoupled,
	}
	var moves, norms []float64
	for step := range gradients.Rows() {
		before := widen(r.read(weights))
		op.Gradients = gradients.Slice(step, step+1)
		r.Clip(gpu.Clip{Gradients: []*gpu.Tensor{op.Gradients}, Limit: 10, State: op.State})
		r.Adam(op)
		moves = append(moves, floats.SubTo(before, widen(r.read(weights)), before)...)
		norms = append(norms, float64(r.read(op.State)[kernels.StepNorm]))
	}
	r.agree(name, moves, f32)
	r.agree("optimizer.norms", norms, f32)
}

func (r record) checkProduct() {
	in, weights := r.input("linear.in", f16), r.input("linear.weights", f16)
	op := gpu.MatMulBackward{
		MatMul: gpu.MatMul{Left: in, Right: weights, Transposed: true}, OutGradient: r.input("linear.gradient", f16),
		LeftGradient: r.zeros(in.Shape()...), RightGradient: r.zeros(weights.Shape()...), BiasGradient: r.zeros(weights.Rows()),
	}
	r.MatMulBackward(op)
	r.matches("linear.in.backward", op.LeftGradient)
	r.matches("linear.weights.backward", op.RightGradient)
	r.matches("linear.bias.backward", op.BiasGradient)
}

func (r record) checkAttention(kind string, causal bool) {
	input := func(name string) *gpu.Tensor { return r.input("attention."+name, f16) }
	op := r.Attend(gpu.Attend{Queries: input("queries"), Keys: input("keys"), Values: input("values"), Sequences: 1, Causal: causal})
	queries, keys, values := r.AttendBackward(gpu.AttendBackward{Attend: op, OutGradient: input("gradient")})
	r.matches("attention.queries."+kind, queries)
	r.matches("attention.keys."+kind, keys)
	r.matches("attention.values."+kind, values)
}

func TestOpsAgreeWithPyTorch(t *testing.T) {
	onTiers(t, func(rig *rig) {
		r := rig.record()
		for _, format := range []kernels.Type{f16, f32} {
			r.checkRowOps(format)
			r.checkCrossEntropy(format)
		}
		r.checkProduct()
		r.checkAttention("full", false)
		r.checkAttention("causal", true)
		r.checkSteps("adam", false)
		r.checkSteps("adamw", true)
		weights := r.Quantize(nil, r.input("nf4.weights", f16))
		r.matches("nf4", r.Dequantize(nil, weights))
		r.matches("nf4.backward", r.LinearTransposed(gpu.Linear{In: r.input("nf4.gradient", f16), Weights: weights}))
	}, kernels.MMA)
}
