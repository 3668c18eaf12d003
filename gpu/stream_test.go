package gpu_test

import (
	"strings"
	"testing"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// mistake gives an op a, which is f16[4 64], and something that does not go with it.
type mistake struct {
	want string
	op   func(r *rig, a *gpu.Tensor)
}

func TestMistakesAreNamed(t *testing.T) {
	checkMistakes(t, []mistake{
		{"input f16[4 64] does not fit the weights f16[64 128]", func(r *rig, a *gpu.Tensor) { r.Linear(gpu.Linear{In: a, Weights: r.tensor(f16, 64, 128)}) }},
		{"does not fit the weights no tensor", func(r *rig, a *gpu.Tensor) { r.Linear(gpu.Linear{In: a}) }},
		{"int8[3 64] must be multiples of 64", func(r *rig, a *gpu.Tensor) { r.Linear(gpu.Linear{In: a, Weights: r.tensor(kernels.Int8, 3, 64)}) }},
		{"Plain takes no 8-bit", func(r *rig, a *gpu.Tensor) {
			r.Linear(gpu.Linear{In: a, Weights: r.tensor(kernels.Int8, 64, 64), Method: gpu.Plain})
		}},
		{"fp8 needs the wgmma tier", func(r *rig, a *gpu.Tensor) { r.Normalize(r.tensor(kernels.FP8, 4, 64), a, gpu.Norm{}) }},
		{"bound: the op has a gate, an addend", func(r *rig, a *gpu.Tensor) { r.Bound(r.tensor(f32, 1), gpu.Linear{Weights: a, Addend: a}) }},
		{"fold: the op has no layer norm", func(r *rig, a *gpu.Tensor) { r.Fold(gpu.Linear{Weights: a}) }},
		{"no event to mark", func(r *rig, _ *gpu.Tensor) { r.Mark(nil) }},
		{"no event to wait for", func(r *rig, _ *gpu.Tensor) { r.After(nil) }},
		{"a gate needs pairs", func(r *rig, a *gpu.Tensor) { r.Linear(gpu.Linear{In: a, Weights: a.Slice(0, 3), Gated: true}) }},
		{"f16[4 64] does not fit the right f16[4 64]", func(r *rig, a *gpu.Tensor) { r.MatMul(gpu.MatMul{Left: a, Right: a}) }},
		{"f16[2 2 64] does not fit the right f16[1 64 4]", func(r *rig, a *gpu.Tensor) {
			r.MatMul(gpu.MatMul{Left: a.View(0, f16, 2, 2, 64), Right: a.View(0, f16, 1, 64, 4)})
		}},
		{"addend f16[2 64] does not fit the input f16[4 64]", func(r *rig, a *gpu.Tensor) { r.Elementwise(gpu.Elementwise{In: a, Addend: a.Slice(0, 2)}) }},
		{"gain f32[48] and shift no tensor do not fit the input f16[4 64]", func(r *rig, a *gpu.Tensor) {
			r.Normalize(nil, a, gpu.Norm{Kind: kernels.RMSNorm, Gain: r.tensor(f32, 48), PerHead: true})
		}},
		{"not within the limit", func(r *rig, _ *gpu.Tensor) { r.Normalize(nil, r.tensor(f16, kernels.MaxNormWidth+4), gpu.Norm{}) }},
		{"output f32[4] does not fit the input f16[4 64]", func(r *rig, a *gpu.Tensor) { r.Softmax(r.tensor(f32, 4), a, 1) }},
		{"output f32[4] does not fit the input f16[4 64]", func(r *rig, a *gpu.Tensor) { r.Argmax(r.tensor(f32, 4), a) }},
		{"output f32[4 64] does not fit the input f16[4 64]", func(r *rig, a *gpu.Tensor) { r.Copy(r.tensor(f32, 4, 64), a) }},
		{"axes 1 and 2 of f16[4 64]", func(r *rig, a *gpu.Tensor) { r.Transpose(nil, a, 1) }},
		{"table f32[3 64] does not fit 1 heads of f16[4 64]", func(r *rig, a *gpu.Tensor) { r.Rotate(gpu.Rotate{Values: a, Table: r.tensor(f32, 3, 64)}) }},
		{"f16[4 64] has too few columns for an output and the cache f16[1 2 1 9 64]", func(r *rig, a *gpu.Tensor) {
			r.Scatter(gpu.Scatter{In: a, Cache: r.tensor(f16, 1, 2, 1, 9, 64), Cursors: r.tensor(kernels.Int32, 4, 2)})
		}},
		{"queries f16[4 64] are not whole sequences of the cache f16[1 2 1 3 64]", func(r *rig, a *gpu.Tensor) {
			r.Attention(gpu.Attention{Queries: a, Cache: r.tensor(f16, 1, 2, 1, 3, 64), Causal: 4})
		}},
		{"144 bytes are not rows of whole blocks that fit q4_K[8 64]", func(r *rig, _ *gpu.Tensor) { r.UploadBlocks(r.tensor(kernels.Q4K, 8, 64), make([]byte, 144)) }},
		{"cannot transfer f16[4 64] as 3 values", func(r *rig, a *gpu.Tensor) { r.Upload(a, make([]float32, 3)) }},
		{"a transfer cannot be part of a graph", func(r *rig, a *gpu.Tensor) { r.Capture(func() { r.Upload(a, make([]float32, 256)) }) }},
		{"it takes 2 arguments, not 1", func(r *rig, a *gpu.Tensor) { r.Launch(cube{32}, kernels.Grid{1, 1, 1}, a) }},
		{"argument 2, -1, is no u32", func(r *rig, a *gpu.Tensor) { r.Launch(cube{32}, kernels.Grid{1, 1, 1}, a, -1) }},
	})
}

func checkMistakes(t *testing.T, mistakes []mistake) {
	for _, c := range mistakes {
		r := open(t, simulator(kernels.MMA, nil))
		a := r.tensor(f16, 4, 64)
		c.op(r, a)
		// A stream that has failed takes further ops, and keeps its first error.
		r.Softmax(nil, r.Linear(gpu.Linear{In: r.Elementwise(gpu.Elementwise{In: a}), Weights: a}), 1)
		if err := r.Wait(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCounters(t *testing.T) {
	r := open(t, simulator(kernels.MMA, nil))
	x := r.normal(f32, 2, 8)
	r.Softmax(nil, r.Softmax(nil, x.Tensor, 1), 2)
	r.check("the input", x.Tensor, x.values, exact)
	if got, want := r.device.Counters(), (gpu.Counters{UploadedBytes: 64, DownloadedBytes: 64, Compiles: 1, CacheHits: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// More goes up and down than the ring of page-locked memory holds, with no wait between.
func TestLargeTransfers(t *testing.T) {
	onTiers(t, func(r *rig) {
		sent := make([]int32, 5<<20+3)
		for i := range sent {
			sent[i] = int32(i)
		}
		tensor, got := r.tensor(kernels.Int32, len(sent)), make([]int32, len(sent))
		r.UploadInts(tensor, sent)
		r.DownloadInts(got, tensor)
		r.wait("transfers")
		for i, v := range got {
			if v != sent[i] {
				r.t.Fatalf("element %d came back as %d", i, v)
			}
		}
	}, kernels.MMA)
}
