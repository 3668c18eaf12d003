package gpu_test

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
)

const (
	llamaHeads, llamaHidden, llamaTimes = 2, 320, 16
	llamaWidth                          = llamaHeads * kernels.HeadSize
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A Llama-style block is recorded once, and then replayed for position after position
// with no transfer. Each step's output is the next one's input.
func Example_llamaBlock() {
	device := must(gpu.Open(exampleOptions())) // gpu.Options{} takes the first card
	defer func() { _ = device.Close() }()
	stream := must(device.NewStream())
	upload := func(t kernels.Type, values []float32, columns int) *gpu.Tensor {
		tensor := must(device.NewTensor(t, len(values)/columns, columns))
		stream.Upload(tensor, values)
		return tensor
	}
	rms := func(gain []float32) gpu.Norm {
		return gpu.Norm{Kind: kernels.RMSNorm, Gain: upload(kernels.F32, gain, llamaWidth), Epsilon: epsilon}
	}

	host := newLlama()
	attentionNorm, mlpNorm := rms(host.attentionGain), rms(host.mlpGain)
	qkv, out := upload(kernels.F16, host.qkv, llamaWidth), upload(kernels.F16, host.out, llamaWidth)
	gateUp, down := upload(kernels.F16, host.gateUp, llamaWidth), upload(kernels.F16, host.down, llamaHidden)
	angles := upload(kernels.F32, gpu.RotaryTable(llamaTimes, kernels.HeadSize, rotaryBase), kernels.HeadSize)
	x := upload(kernels.F32, host.input, llamaWidth)
	cache := must(device.NewCache(kernels.F16, 1, llamaHeads, llamaTimes))
	cursor := must(device.NewTensor(kernels.Int32, 1, kernels.CursorWords))
	stream.UploadInts(cursor, []int32{0, 0}) // entry 0, time 0

	step := stream.Capture(func() {
		fused := stream.Linear(gpu.Linear{In: x, Norm: attentionNorm, Weights: qkv})
		stream.Rotate(gpu.Rotate{Values: fused, Heads: 2 * llamaHeads, Table: angles, Halves: true, Cursors: cursor})
		queries := stream.Scatter(gpu.Scatter{In: fused, Cache: cache, Cursors: cursor})
		mixed := stream.CachedAttention(gpu.CachedAttention{Queries: queries, Cache: cache, Cursors: cursor, Causal: true})
		stream.Linear(gpu.Linear{In: mixed, Weights: out, Out: x, Accumulate: true})
		hidden := stream.Linear(gpu.Linear{In: x, Norm: mlpNorm, Weights: gateUp, Activation: kernels.SiLU, Gated: true})
		stream.Linear(gpu.Linear{In: hidden, Weights: down, Out: x, Accumulate: true})
		stream.Advance(cursor, llamaTimes)
	})

	const steps = 8
	before := device.Counters()
	for range steps {
		stream.Replay(step)
	}
	fmt.Println("replayed with no transfer or compilation:", device.Counters() == before)

	result := make([]float32, llamaWidth)
	stream.Download(result, x)
	if err := stream.Wait(); err != nil {
		panic(err)
	}
	fmt.Println("within 0.2% of float64:", host.relativeError(result, steps) < 2e-3)
	// Output:
	// replayed with no transfer or compilation: true
	// within 0.2% of float64: true
}

// cube is a kernel that cubes F32 values in place. Its parameters are their address and their number.
type cube struct{ threads int }

func (c cube) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k := ptx.New("cube", ptx.Options{Target: tier.Target(), Threads: c.threads})
	values, count := k.Pointer(), k.Parameter(ptx.U32)
	index := k.Block(ptx.X).MulAdd(c.threads, k.Thread())
	k.If(index.Lt(count), func() {
		at := values.At(index, 4)
		v := at.Load(ptx.F32)
		at.Store(v.Mul(v).Mul(v))
	})
	return k.Build()
}

// A program can write a kernel of its own with package ptx.
func ExampleStream_Launch() {
	device := must(gpu.Open(exampleOptions())) // gpu.Options{} takes the first card
	defer func() { _ = device.Close() }()
	stream := must(device.NewStream())

	values := []float32{1, 2, 3, math.Pi}
	tensor := must(device.NewTensor(kernels.F32, len(values)))
	stream.Upload(tensor, values)
	stream.Launch(cube{threads: 128}, kernels.Grid{1, 1, 1}, tensor, len(values))
	stream.Download(values, tensor)
	err := stream.Wait()
	fmt.Printf("%.2f %v\n", values, err)
	// Output: [1.00 8.00 27.00 31.01] <nil>
}
