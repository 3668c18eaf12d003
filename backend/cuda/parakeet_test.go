package cuda_test

import (
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/model/parakeet"
)

var smallParakeet = parakeet.Shape{Channels: 64, Width: 128, Hidden: 128, Layers: 1, SearchWidth: 64, SearchLayers: 1, Tokens: 70, Durations: 5}

func shallowParakeet(layers int) parakeet.Shape {
	shape := parakeet.V3
	shape.Layers = layers
	return shape
}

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
		clips, windows = append(clips, noise(length/backend.FrameHop + 1).Samples[:length]), append(windows, i)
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

func TestParakeetAssemblesWithoutSpills(t *testing.T) {
	tensors := shallowParakeet(1).Random(1)
	for _, v := range variants(kernels.WGMMA) {
		if v.Precision != cuda.F16 && !*allWidths {
			continue
		}
		t.Run(v.String(), func(t *testing.T) {
			// A search whose frames have run out still makes its graph, and does not wait for a card that runs nothing.
			batch, _ := encodeNoise(t, v.assembling(t), tensors, 480000, 1000)
			must(batch.Search([]backend.Search{{}}))
		})
	}
}

func TestParakeetIsF16UnlessAPrecisionIsNamed(t *testing.T) {
	for named, want := range map[cuda.Precision]cuda.Precision{"": cuda.F16, cuda.Int8: cuda.Int8} {
		device := must(cuda.New(cuda.Options{Precision: named, Driver: gputest.New(gputest.Card{Capability: 90, Idle: true})}))
		if device.SuitParakeet(); device.Info().Precision != string(want) {
			t.Errorf("the precision %q gives %s", named, device.Info().Precision)
		}
		if err := device.Close(); err != nil {
			t.Error(err)
		}
	}
}
