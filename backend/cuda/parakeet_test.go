package cuda_test

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/quant"
)

var smallParakeet = parakeet.Shape{Channels: 64, Width: 128, Hidden: 128, Layers: 1, SearchWidth: 64, SearchLayers: 1, Tokens: 70, Durations: 5}

func shallowParakeet(layers int) parakeet.Shape {
	shape := parakeet.V3
	shape.Layers = layers
	return shape
}

func noiseOf(samples int) []float32 { return noise(samples/backend.FrameHop + 1).Samples[:samples] }

// encodeNoise returns a batch that holds clips of so many samples each, the longest first, and their searches.
func encodeNoise(t *testing.T, device backend.Device, tensors parakeet.Tensors, samples ...int) (batch *parakeet.Batch, searches []backend.Search) {
	t.Helper()
	t.Cleanup(func() {
		if err := device.Close(); err != nil {
			t.Error(err)
		}
	})
	batch = must(must(parakeet.New(device.(backend.Transducer), tensors)).NewBatch(parakeet.BatchOptions{Windows: len(samples), Samples: samples[0]}))
	var clips [][]float32
	var windows []int
	for i, length := range samples {
		clips, windows = append(clips, noiseOf(length)), append(windows, i)
	}
	if err := batch.Encode(clips, windows); err != nil {
		t.Fatal(err)
	}
	for _, window := range windows {
		searches = append(searches, batch.Whole(window))
	}
	return batch, searches
}

// matchParakeet has the back end search, and the CPU rate the tokens that it found. So
// a near tie cannot send the two down different paths.
func matchParakeet(t *testing.T, v variant, shape parakeet.Shape, samples ...int) {
	tensors := shape.Random(1)
	batch, searches := encodeNoise(t, must(v.open()), tensors, samples...)
	reference, _ := encodeNoise(t, must(cpu.New(cpu.Options{Precision: cpu.F32})), tensors, samples...)
	var got, want []float32
	for i, tokens := range must(batch.Search(searches)) {
		if len(tokens) != (searches[i].To+1)/2 {
			t.Fatalf("%d frames gave %d tokens, not one for every two", searches[i].To, len(tokens))
		}
		search := searches[i]
		for _, token := range tokens {
			search.From, search.To, search.Given = int(token.Frame), int(token.Frame)+1, append(search.Given, token.ID)
			if n := len(search.Given); n < 4 || n == len(tokens) {
				got, want = append(got, token.LogProb), append(want, must(reference.Rate(search, n-1))[0][0].Token)
			}
		}
	}
	checkNear(t, "log-probabilities", got, want, v.tolerance()/5)
}

// rehearse makes every kind of call. Its search has no frames, so it also ends on a card that runs nothing.
func rehearse(device backend.Device, tensors parakeet.Tensors) error {
	network, err := parakeet.New(device.(backend.Transducer), tensors)
	if err != nil {
		return err
	}
	batch, err := network.NewBatch(parakeet.BatchOptions{Windows: 2, Samples: 480000})
	if err != nil {
		return err
	}
	if err := batch.Encode([][]float32{make([]float32, 480000), make([]float32, 1000)}, []int{0, 1}); err != nil {
		return err
	}
	_, err = batch.Search([]backend.Search{{}})
	return cmp.Or(err, batch.Wait())
}

// The simulator runs a stream's work only when something waits for it.
func TestASearchWaitsForItsWindow(t *testing.T) {
	device := must(variant{Precision: cuda.F16, Driver: gputest.New(gputest.Card{Capability: 90})}.open())
	batch, searches := encodeNoise(t, device, smallParakeet.Random(1), 2700, 2400)
	if err := batch.Wait(); err != nil {
		t.Fatal(err)
	}
	want := must(batch.Search(searches))
	if slices.Equal(want[0], want[1]) {
		t.Fatalf("both clips give %v", want[0])
	}
	// The clips trade entries, in a pass each.
	for entry, length := range []int{2400, 2700} {
		if err := batch.Encode([][]float32{noiseOf(length)}, []int{entry}); err != nil {
			t.Fatal(err)
		}
	}
	for entry := range 2 {
		if got := must(batch.Search([]backend.Search{batch.Whole(entry)}))[0]; !slices.Equal(got, want[1-entry]) {
			t.Errorf("entry %d gives %v, want %v", entry, got, want[1-entry])
		}
	}
}

// ReLU, a softmax and a saturating gate could each make a number of a NaN.
func TestDamageToParakeetIsReported(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"encoder.subsampling.layers.0.weight", "encoder.subsampling.layers.3.weight", "encoder.layers.0.self_attn.relative_k_proj.weight",
		"encoder.layers.0.conv.pointwise_conv1.weight", "encoder.layers.0.feed_forward1.linear1.weight",
		"encoder_projector.weight", "decoder.lstm.weight_hh_l0", "joint.head.weight",
	} {
		tensors := smallParakeet.Random(1)
		values := tensors[name].Float32s()
		values[4] = float32(math.NaN())
		tensors[name] = quant.FromFloat32(values, tensors[name].Shape...)
		for _, capability := range []int{80, 90} {
			device := must(variant{Driver: gputest.New(gputest.Card{Capability: capability})}.open())
			batch, searches := encodeNoise(t, device, tensors, 2700)
			if _, err := batch.Search(searches); !errors.Is(err, backend.ErrNotFinite) {
				t.Errorf("a NaN in %s gives %v on %s", name, err, device.Info().Name)
			}
		}
	}
}

func TestParakeetAssemblesWithoutSpills(t *testing.T) {
	tensors := shallowParakeet(1).Random(1)
	defaults := map[kernels.Tier]cuda.Precision{kernels.WMMA: cuda.F16, kernels.MMA: cuda.Int8, kernels.WGMMA: cuda.FP8}
	for _, v := range variants(kernels.WGMMA) {
		if v.Precision != defaults[v.Tier] && !*allWidths {
			continue
		}
		t.Run(v.String(), func(t *testing.T) {
			device := v.assembling(t)
			if err := errors.Join(rehearse(device, tensors), device.Close()); err != nil {
				t.Error(err)
			}
		})
	}
}
