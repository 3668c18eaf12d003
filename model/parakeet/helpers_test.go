package parakeet_test

import (
	"encoding/binary"
	"math"
	"os"
	"testing"

	"github.com/edsrzf/mmap-go"
	"github.com/nlpodyssey/safetensors"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/quant"
)

var little = parakeet.Shape{Channels: 64, Width: 256, Hidden: 192, Layers: 2, SearchWidth: 64, SearchLayers: 2, Tokens: 70, Durations: 5}

// littleTensors are random, down to the blank and the durations.
func littleTensors() parakeet.Tensors {
	tensors, larger := little.Random(1), little
	larger.Tokens *= 2
	weights := larger.Random(2)["joint.head.weight"].Float32s()[:(little.Tokens+little.Durations)*little.SearchWidth]
	bias := make([]float32, little.Tokens+little.Durations)
	bias[little.Tokens-1], bias[little.Tokens] = 2.5, -1 // transformers sets no limit to the tokens of one frame
	tensors["joint.head.weight"] = quant.FromFloat32(weights, len(bias), little.SearchWidth)
	tensors["joint.head.bias"] = quant.FromFloat32(bias, len(bias))
	return tensors
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onCPU(t testing.TB, options cpu.Options) backend.Transducer {
	t.Helper()
	device, err := cpu.New(options)
	check(t, err)
	t.Cleanup(func() { check(t, device.Close()) })
	return device
}

// runner is a batch, with its device.
type runner struct {
	*parakeet.Batch
	t      testing.TB
	device backend.Device
}

func newRunner(t testing.TB, device backend.Transducer, tensors parakeet.Tensors, options parakeet.BatchOptions) runner {
	t.Helper()
	network, err := parakeet.New(device, tensors)
	check(t, err)
	batch, err := network.NewBatch(options)
	check(t, err)
	return runner{batch, t, device}
}

// hear returns each clip's tokens.
func (r runner) hear(clips ...[]float32) [][]backend.Token {
	r.t.Helper()
	windows, searches := make([]int, len(clips)), make([]backend.Search, len(clips))
	for i := range windows {
		windows[i] = len(clips) - 1 - i
	}
	check(r.t, r.Encode(clips, windows))
	for i, window := range windows {
		searches[i] = r.Whole(window)
	}
	tokens, err := r.Search(searches)
	check(r.t, err)
	return tokens
}

// result is what a network makes of a clip.
type result struct {
	frames []float32
	tokens []backend.Token
}

func (r runner) result(clip []float32) result {
	r.t.Helper()
	frames := make([]float32, parakeet.Frames(len(clip))*r.Shape().Width)
	r.Observe(func(name string, buffer backend.Buffer) {
		if name == "encoder.out" {
			check(r.t, r.device.Download(frames, buffer))
		}
	})
	defer r.Observe(nil)
	return result{frames, r.hear(clip)[0]}
}

func openTensors(t testing.TB, path string) safetensors.SafeTensors {
	t.Helper()
	file, err := os.Open(path)
	check(t, err)
	defer func() { check(t, file.Close()) }()
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	check(t, err)
	t.Cleanup(func() { check(t, data.Unmap()) })
	tensors, err := safetensors.Deserialize(data)
	check(t, err)
	return tensors
}

// recorded returns what tools/parakeet_reference.py saved of a clip.
func recorded(t testing.TB, file safetensors.SafeTensors, clip string) result {
	t.Helper()
	r, numbers := result{frames: values[float32](t, file, clip+".frames")}, values[int32](t, file, clip+".tokens")
	for i, logProb := range values[float32](t, file, clip+".logprobs") {
		r.tokens = append(r.tokens, backend.Token{ID: numbers[3*i], Frame: numbers[3*i+1], Duration: numbers[3*i+2], LogProb: logProb})
	}
	return r
}

func values[T float32 | int32](t testing.TB, file safetensors.SafeTensors, name string) []T {
	t.Helper()
	view, ok := file.Tensor(name)
	if !ok {
		t.Fatalf("there is no reference for %s", name)
	}
	all := make([]T, len(view.Data())/4)
	_, err := binary.Decode(view.Data(), binary.LittleEndian, all)
	check(t, err)
	return all
}

// distance returns ‖got − want‖ / ‖want‖, and the greatest difference.
func distance(t testing.TB, got, want []float32) (relative, greatest float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("there are %d values, want %d", len(got), len(want))
	}
	var difference, size float64
	for i := range want {
		off := float64(got[i]) - float64(want[i])
		difference, size, greatest = difference+off*off, size+float64(want[i])*float64(want[i]), max(greatest, math.Abs(off))
	}
	return math.Sqrt(difference / size), greatest
}
