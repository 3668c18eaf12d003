package gpu_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

func openCard(b *testing.B) *rig {
	if cardTier(b) == 0 {
		b.Skip("needs an NVIDIA GPU")
	}
	return open(b, gpu.Options{})
}

// time returns the nanoseconds that an op takes, in a graph of several.
func (r *rig) time(b *testing.B, op func()) float64 {
	return r.timeEach(b, 10, func(int) { op() })
}

// timeEach is time for that many ops that differ.
func (r *rig) timeEach(b *testing.B, together int, op func(i int)) float64 {
	graph := r.Capture(func() {
		for i := range together {
			op(i)
		}
	})
	r.Replay(graph)
	r.wait(b.Name())
	start, runs := time.Now(), 0
	for ; b.Loop(); runs += together {
		r.Replay(graph)
		r.wait(b.Name())
	}
	nanoseconds := float64(time.Since(start)) / float64(runs)
	b.ReportMetric(nanoseconds, "ns/op")
	return nanoseconds
}

// noise returns a large tensor that repeats some random values.
func (r *rig) noise(t kernels.Type, shape ...int) *gpu.Tensor {
	const period = 1 << 12
	tensor, row := r.tensor(t, shape...), r.normal(t, period)
	rows := tensor.View(0, t, tensor.Bytes()/row.Bytes(), period)
	r.Zero(tensor)
	r.Elementwise(gpu.Elementwise{In: rows, Addend: row.Tensor, Out: rows})
	return tensor
}

// copyRate returns the bytes that a copy kernel reads and writes in a nanosecond.
func (r *rig) copyRate() float64 {
	const elements, runs = 1 << 28, 20
	op := gpu.Elementwise{In: r.noise(f16, elements), Out: r.tensor(f16, elements)}
	r.Elementwise(op)
	r.wait("copy")
	start := time.Now()
	for range runs {
		r.Elementwise(op)
	}
	r.wait("copy")
	rate := float64(runs*2*op.In.Bytes()) / float64(time.Since(start))
	if err := errors.Join(op.In.Free(), op.Out.Free()); err != nil {
		r.t.Fatal(err)
	}
	return rate
}

func reportBandwidth(b *testing.B, rate, copying float64) {
	b.ReportMetric(rate, "GB/s")
	b.ReportMetric(100*rate/copying, "%copy")
}

// BenchmarkBandwidth gives the bytes that each op must read and write in a second, as
// a share of those of the faster copy: the driver's, or a kernel's.
func BenchmarkBandwidth(b *testing.B) {
	const elements = 1 << 28
	r := openCard(b)
	for _, t := range []kernels.Type{f16, f32} {
		in, other, out := r.noise(t, elements), r.noise(t, elements), r.tensor(t, elements)
		var copying float64
		run := func(name string, bytes int, op func()) {
			b.Run(fmt.Sprintf("%v/%s", t, name), func(b *testing.B) {
				rate := float64(bytes) / r.time(b, op)
				if strings.HasPrefix(name, "copy") {
					copying = max(copying, rate)
				}
				if b.ReportMetric(rate, "GB/s"); copying > 0 {
					b.ReportMetric(100*rate/copying, "%copy")
				}
			})
		}
		run("copy-kernel", 2*in.Bytes(), func() { r.Elementwise(gpu.Elementwise{In: in, Out: out}) })
		run("copy-driver", 2*in.Bytes(), func() { r.Copy(out, in) })
		for _, width := range []int{128, 1280, 4096, 16384, 51866} {
			view := func(tensor *gpu.Tensor) *gpu.Tensor { return tensor.View(0, t, elements/width, width) }
			in, other, out := view(in), view(other), view(out)
			row := func(name string, tensors int, op func()) {
				run(fmt.Sprintf("%s/%d", name, width), tensors*in.Bytes(), op)
			}
			indexes := r.tensor(kernels.Int32, in.Rows())
			row("softmax", 2, func() { r.Softmax(out, in, 1) })
			row("argmax", 1, func() { r.Argmax(indexes, in) })
			if width > kernels.MaxNormWidth {
				continue
			}
			layer, _ := r.norm(kernels.LayerNorm, width)
			rms, _ := r.norm(kernels.RMSNorm, width)
			precise := layer
			precise.Precise = true
			row("layer-norm", 2, func() { r.Normalize(out, in, layer) })
			row("precise-norm", 2, func() { r.Normalize(out, in, precise) })
			row("rms-norm", 2, func() { r.Normalize(out, in, rms) })
			row("add-rms-norm", 4, func() { r.AddNormalize(out, other, in, rms) })
			if width == 4096 {
				transposed := out.View(0, t, width, in.Rows())
				row("add", 3, func() { r.Elementwise(gpu.Elementwise{In: in, Addend: other, Out: out}) })
				row("bias", 2, func() { r.Elementwise(gpu.Elementwise{In: in, Addend: other.Slice(0, 1), Out: out}) })
				row("gelu", 2, func() { r.Elementwise(gpu.Elementwise{In: in, Activation: kernels.GELU, Out: out}) })
				row("swiglu", 3, func() { r.Elementwise(gpu.Elementwise{In: in, Activation: kernels.SiLU, Factor: other, Out: out}) })
				row("transpose", 2, func() { r.Transpose(transposed, in, 0) })
			}
		}
	}
}

// BenchmarkTraining is BenchmarkBandwidth for the ops of training, with f16 activations.
func BenchmarkTraining(b *testing.B) {
	const elements, width, classes = 1 << 27, 1280, 51866
	r := openCard(b)
	copying, halves := r.copyRate(), []*gpu.Tensor{r.noise(f16, elements), r.noise(f16, elements), r.tensor(f16, elements)}
	rows := func(i, width int) *gpu.Tensor { return halves[i].View(0, f16, elements/width, width) }
	entropy := gpu.CrossEntropy{Logits: rows(0, classes), Gradient: rows(2, classes), Targets: r.ints(make([]int32, elements/classes)...), Losses: r.tensor(f32, elements/classes)}
	norm := gpu.NormBackward{In: rows(0, width), OutGradient: rows(1, width), InGradient: rows(2, width)}
	norm.Norm, _ = r.norm(kernels.LayerNorm, width)
	gained := norm
	gained.GainGradient, gained.ShiftGradient = r.zeros(width), r.zeros(width)
	adam := gpu.Adam{
		Weights: r.noise(f32, elements), Gradients: r.noise(f32, elements), Means: r.noise(f32, elements), Squares: r.tensor(f32, elements),
		State: r.zeros(kernels.StepWords), Rate: r.given(1e-3).Tensor,
	}
	clip := gpu.Clip{Gradients: []*gpu.Tensor{adam.Gradients}, Limit: 1, State: adam.State}
	r.Zero(adam.Squares)
	r.Clip(clip)
	nf4 := r.Quantize(nil, rows(0, 4096))
	for _, c := range []struct {
		name  string
		bytes float64 // for each element
		op    func()
	}{
		{"cross-entropy", 4, func() { r.CrossEntropy(entropy) }},
		{"softmax", 6, func() { r.SoftmaxBackward(norm.InGradient, norm.In, norm.OutGradient, 1) }},
		{"norm", 6, func() { r.NormBackward(norm) }},
		{"norm-and-gain", 6, func() { r.NormBackward(gained) }},
		{"gelu", 6, func() {
			r.ActivationBackward(gpu.ActivationBackward{In: norm.In, Activation: kernels.GELU, OutGradient: norm.OutGradient, InGradient: norm.InGradient})
		}},
		{"clip", 4, func() { r.Clip(clip) }},
		{"adam", 28, func() { r.Adam(adam) }},
		{"quantize", 2 + 4.5/8, func() { r.Quantize(nf4, rows(0, 4096)) }},
		{"dequantize", 2 + 4.5/8, func() { r.Dequantize(rows(2, 4096), nf4) }},
		{"nf4-linear", 4.5 / 8, func() {
			r.Linear(gpu.Linear{In: rows(1, 4096).Slice(0, 1), Weights: nf4, Out: rows(2, nf4.Rows()).Slice(0, 1)})
		}},
		{"nf4-transposed", 4.5 / 8, func() {
			r.LinearTransposed(gpu.Linear{In: rows(1, nf4.Rows()).Slice(0, 1), Weights: nf4, Out: rows(2, 4096).Slice(0, 1)})
		}},
	} {
		b.Run(c.name, func(b *testing.B) { reportBandwidth(b, c.bytes*elements/r.time(b, c.op), copying) })
	}
}

func BenchmarkMatMul(b *testing.B) {
	const batch, side = 4, 2048
	r := openCard(b)
	for _, t := range []kernels.Type{f16, f32} {
		op := gpu.MatMul{Left: r.noise(t, batch, side, side), Right: r.noise(t, batch, side, side), Out: r.tensor(t, batch, side, side)}
		for _, op.Transposed = range []bool{false, true} {
			b.Run(fmt.Sprintf("%v/transposed=%v", t, op.Transposed), func(b *testing.B) {
				b.ReportMetric(2*batch*side*side*side/r.time(b, func() { r.MatMul(op) })/1000, "TFLOP/s")
			})
		}
	}
}

// BenchmarkMatMulShapes has what training multiplies: heads, and the two sides of a weight's gradient of low rank.
func BenchmarkMatMulShapes(b *testing.B) {
	r := openCard(b)
	for _, c := range []struct {
		batch, rows, columns, depth int
		leftTransposed              bool
	}{{64, 512, 512, 512, false}, {1, 1280, 1280, 12000, true}, {1, 12000, 32, 1280, false}, {1, 1280, 32, 12000, true}} {
		op := gpu.MatMul{Left: r.noise(f16, c.batch, c.rows, c.depth), Right: r.noise(f16, c.batch, c.depth, c.columns), Out: r.tensor(f16, c.batch, c.rows, c.columns)}
		if op.LeftTransposed = c.leftTransposed; c.leftTransposed {
			op.Left = op.Left.View(0, f16, c.batch, c.depth, c.rows)
		}
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			b.ReportMetric(2*float64(c.batch*c.rows*c.columns*c.depth)/r.time(b, func() { r.MatMul(op) })/1000, "TFLOP/s")
		})
	}
}

// BenchmarkQuantizedLinear shows up to how many rows it pays to dequantize in registers.
func BenchmarkQuantizedLinear(b *testing.B) {
	const columns, depth = 5120, 1280
	r := openCard(b)
	weights := r.tensor(kernels.Q50, columns, depth)
	r.UploadBlocks(weights, r.blocks(kernels.Q50, columns, depth).Data)
	for _, rows := range []int{64, 128, 256, 512, 1536} {
		op := gpu.Linear{In: r.noise(f16, rows, depth), Weights: weights, Out: r.tensor(f16, rows, columns)}
		for name, method := range map[string]gpu.Method{"skinny": gpu.Skinny, "tiled": gpu.Tiled} {
			op.Method = method
			b.Run(fmt.Sprintf("%d/%s", rows, name), func(b *testing.B) { r.time(b, func() { r.Linear(op) }) })
		}
	}
}
