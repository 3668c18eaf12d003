package cuda_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/conformance"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

// network is a shape with the vocabulary that goes with it.
type network struct {
	model.Shape
	vocabulary backend.Vocabulary
	// format is that of the matrices.
	format quant.Type
	// damaged names a tensor that has a NaN.
	damaged string
}

// tensors returns random weights. In a large network, quantized matrices of one shape are
// alike, so that they are quick to make.
func (n network) tensors() model.Tensors {
	tensors, converted := n.Random(1), map[[2]int]quant.Tensor{}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		tensor := tensors[name]
		if n.format == quant.F16 || len(tensor.Shape) != 2 || !strings.HasSuffix(name, ".weight") {
			continue
		}
		shape := [2]int(tensor.Shape)
		if _, ok := converted[shape]; !ok || n.Width < 1024 {
			converted[shape] = tensor.Convert(n.format)
		}
		tensors[name] = converted[shape]
	}
	if tensor, ok := tensors[n.damaged]; ok {
		values := tensor.Float32s()
		values[5] = float32(math.NaN())
		tensors[n.damaged] = quant.FromFloat32(values, tensor.Shape...)
	}
	return tensors
}

func (n network) quantized(format quant.Type) network {
	n.format = format
	return n
}

func networkOf(size conformance.Size, bands, layers int) network {
	return network{model.Shape{
		Bands: bands, Width: size.Width, Vocabulary: size.Vocabulary.Size, EncoderLayers: layers, DecoderLayers: layers,
		EncoderHidden: 4 * size.Width, DecoderHidden: 4 * size.Width, AudioPositions: size.Frames, TextPositions: size.Positions,
	}, size.Vocabulary, quant.F16, ""}
}

var smallShape, tinyShape = networkOf(conformance.Small()[0], 128, 2), networkOf(conformance.Full()[0], 80, 4)

const promptLength, steps = 4, 6

// outcome is what a device makes of some sequences.
type outcome struct {
	states []backend.State
	scores []float32
}

// decode encodes two windows of noise, feeds each slot its tokens, and lets it pick
// text until it has promptLength+steps.
func (n network) decode(device backend.Device, given [][]int32) (outcome, error) {
	const windows = 2
	loaded, err := model.New(device, n.tensors())
	if err != nil {
		return outcome{}, err
	}
	heads := []model.Head{{Layer: 0, Index: 0}, {Layer: n.DecoderLayers - 1, Index: n.Heads() - 1}, {Layer: n.DecoderLayers - 1, Index: 0}}
	batch, err := loaded.NewBatch(model.BatchOptions{Windows: windows, Slots: len(given), AlignmentHeads: heads, Vocabulary: n.vocabulary})
	if err != nil {
		return outcome{}, err
	}
	defer batch.Free()
	batch.Encode([]backend.Clip{noise(2 * n.AudioPositions), noise(n.AudioPositions + 5)}, []int{1, 0})

	// With only text allowed, a picked token has the log-probability of a given one.
	var special []int
	for id := n.vocabulary.End; id < n.Vocabulary; id++ {
		special = append(special, id)
	}
	suppress := backend.NewTokenSet(n.Vocabulary, special...)
	var inputs []model.Input
	var next, all []backend.Row
	for slot, tokens := range given {
		batch.Slots.Set(slot, backend.Sequence{Window: slot % windows, Tokens: tokens, Limit: promptLength + steps, Suppress: suppress, KeepScores: true})
		for position := range promptLength + steps - 1 {
			row := backend.Row{Slot: slot, Position: position}
			if all = append(all, row); position < len(tokens)-1 {
				inputs = append(inputs, model.Input{Row: row, Pick: position > 0})
			}
		}
		next = append(next, backend.Row{Slot: slot, Position: len(tokens) - 1})
	}
	batch.Feed(inputs)
	batch.Step(next, steps)
	if err := batch.Wait(); err != nil {
		return outcome{}, err
	}
	result := outcome{scores: make([]float32, len(all)*len(heads)*n.AudioPositions)}
	for slot := range given {
		state := batch.Slots.State(slot)
		result.states = append(result.states, backend.State{Tokens: slices.Clone(state.Tokens), LogProbs: slices.Clone(state.LogProbs)})
	}
	batch.Slots.Scores(result.scores, all, n.AudioPositions)
	return result, batch.Slots.Fetch()
}

// noise returns a clip whose loudness changes from frame to frame.
func noise(frames int) backend.Clip {
	random := rand.New(rand.NewPCG(uint64(frames), 0))
	samples := make([]float32, frames*backend.FrameHop)
	for i := range samples {
		samples[i] = float32((random.Float64() - 0.5) * math.Exp(2*math.Sin(float64(i)/700)-2))
	}
	return backend.Clip{Samples: samples, Frames: frames, Peak: backend.OwnPeak}
}

var prompts = [][]int32{{1, 2, 3, 4}, {500, 600, 700, 800}, {9, 9, 9, 9}}

func decodeOn(t *testing.T, open func() (backend.Device, error), n network, given [][]int32) outcome {
	t.Helper()
	device, err := open()
	if err != nil {
		t.Fatal(err)
	}
	result, err := n.decode(device, given)
	if closeErr := device.Close(); err != nil || closeErr != nil {
		t.Fatalf("decoding gave %v, and closing %v", err, closeErr)
	}
	return result
}

// matchCPU has the back end pick tokens in a graph, and the CPU score the same
// tokens. So a near tie cannot send the two down different paths.
func matchCPU(t *testing.T, v variant, n network) {
	got := decodeOn(t, v.open, n, prompts)
	var picked [][]int32
	for _, state := range got.states {
		if len(state.Tokens) != promptLength+steps {
			t.Fatalf("%d steps gave the tokens %v", steps, state.Tokens)
		}
		picked = append(picked, state.Tokens)
	}
	want := decodeOn(t, func() (backend.Device, error) { return cpu.New(cpu.Options{Precision: cpu.F32}) }, n, picked)

	logProbs := func(o outcome) (all []float32) {
		for _, state := range o.states {
			all = append(all, state.LogProbs...)
		}
		return all
	}
	checkNear(t, "log-probabilities", logProbs(got), logProbs(want), v.tolerance()/5)
	checkNear(t, "cross-attention scores", got.scores, want.scores, v.tolerance())
}

// tolerance is the relative error of a whole network.
func (v variant) tolerance() float64 {
	return map[cuda.Precision]float64{cuda.F16: 5e-3, cuda.Int8: 6e-2, cuda.FP8: 8e-2}[v.Precision]
}

func checkNear(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	var off, size float64
	for i, w := range want {
		off, size = math.Hypot(off, float64(got[i]-w)), math.Hypot(size, float64(w))
	}
	if t.Logf("%s: relative error %.2g", what, off/size); !(off <= tolerance*size) {
		t.Errorf("the %s are off by more than %g", what, tolerance)
	}
}
