package lora

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/model"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hasCard() bool {
	cards, _ := gpu.Devices()
	return len(cards) > 0
}

// anyCard is the real one if there is one.
func anyCard() gpu.Options {
	if hasCard() {
		return gpu.Options{}
	}
	return gpu.Options{Driver: gputest.New(gputest.Card{Capability: 90, Memory: 4 << 30})}
}

func open(t testing.TB, card gpu.Options, tensors model.Tensors, options Options) (*Network, *gpu.Device) {
	t.Helper()
	device, err := gpu.Open(card)
	check(t, err)
	t.Cleanup(func() { check(t, device.Close()) })
	n, err := New(device, tensors, options)
	check(t, err)
	return n, device
}

// disturb gives the adapter's up matrices values of that size, and returns the new state.
func disturb(t testing.TB, n *Network, size float64) []float32 {
	t.Helper()
	state, err := n.State()
	check(t, err)
	random := rand.New(rand.NewPCG(3, 4))
	for i, v := range state[:n.AdapterSize()] {
		if v == 0 {
			state[i] = float32(size * random.NormFloat64())
		}
	}
	n.SetState(state)
	return state
}

// gradients returns the loss, and the gradients of a step without their loss scale. It takes no step.
func gradients(t testing.TB, n *Network, examples []Example) (float64, []float32) {
	t.Helper()
	const lossScale = 1 << 10 // examples with few tokens have large gradients
	n.stream.Upload(n.optimizer.lossScale, []float32{lossScale})
	n.stream.Zero(n.optimizer.Gradients)
	score, err := n.run(examples, true)
	check(t, err)
	values := make([]float32, n.AdapterSize())
	n.stream.Download(values, n.optimizer.Gradients)
	check(t, n.stream.Wait())
	for i := range values {
		values[i] /= lossScale
	}
	return score.Loss, values
}

// distance returns ‖got − want‖ / ‖want‖.
func distance(got, want []float32) float64 {
	var difference, size float64
	for i, w := range want {
		difference, size = difference+float64((got[i]-w)*(got[i]-w)), size+float64(w*w)
	}
	return math.Sqrt(difference / size)
}

// randomExamples returns examples of those lengths, whose tokens all have the same weights.
func randomExamples(t testing.TB, n *Network, given, kept float32, lengths ...int) (examples []Example) {
	t.Helper()
	random := rand.New(rand.NewPCG(5, 6))
	for _, length := range lengths {
		mel := make([]float32, 2*n.shape.AudioPositions*n.shape.Bands)
		for i := range mel {
			mel[i] = float32(random.NormFloat64())
		}
		e := Example{Mel: Halves(mel)}
		for range length {
			e.Tokens = append(e.Tokens, Token{ID: random.Int32N(int32(n.shape.Vocabulary)), Given: given, Kept: kept})
		}
		encoded, err := n.Encode([][]byte{e.Mel})
		check(t, err)
		e.Encoded = encoded[0]
		examples = append(examples, e)
	}
	return examples
}
