package trial

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/model"
)

// ErrWrong is wrapped where a device's results are not the known ones.
var ErrWrong = errors.New("it computes wrong numbers")

// checked is a network that takes every op, and fills no tile evenly.
var checked = model.Shape{
	Bands: 80, Width: 128, Vocabulary: vocabulary.Size, EncoderLayers: 1, DecoderLayers: 1,
	EncoderHidden: 512, DecoderHidden: 512, AudioPositions: 150, TextPositions: 37,
}

var vocabulary = backend.Vocabulary{
	Size: 2409, Blank: 220, End: 2200, FirstLanguage: 2202, Languages: 100, NoSpeech: 2306, NoTimes: 2307, FirstTime: 2308,
}

// tolerance is far above what f16 makes of a logit or a score, and far below their spread of about 2.
const tolerance = 0.1

// check compares a device's results for a small network with the CPU's in f32.
func check(device backend.Device) error {
	reference, err := cpu.New(cpu.Options{Precision: cpu.F32, Threads: 1})
	if err != nil {
		return err
	}
	defer reference.Close() //nolint:errcheck // its errors come from Wait
	known, err := results(reference)
	if err != nil {
		return err
	}
	got, err := results(device)
	switch {
	case errors.Is(err, backend.ErrNotFinite):
		return fmt.Errorf("%w, which are not finite", ErrWrong)
	case err != nil:
		return err
	case len(got) != len(known):
		return fmt.Errorf("%w: %d in place of %d", ErrWrong, len(got), len(known))
	}
	for i, value := range got {
		if near := math.Abs(float64(value-known[i])) <= tolerance; !near {
			return fmt.Errorf("%w, such as %.3g for %.3g", ErrWrong, value, known[i])
		}
	}
	return nil
}

// results runs a text as a prompt and then step by step. They are its attention to each position
// of a window, its log-probabilities and those of the likeliest next tokens. None turns on a near tie.
func results(device backend.Device) ([]float32, error) {
	const prompt, steps = 13, 6
	heads := []model.Head{{Index: 0}, {Index: 1}}
	batch, err := newBatch(device, checked, heads)
	if err != nil {
		return nil, err
	}
	batch.Encode([]backend.Clip{chirp(2 * checked.AudioPositions)}, []int{0})
	text := backend.Sequence{Begin: prompt + steps, Limit: checked.TextPositions, Candidates: 5, KeepScores: true}
	var rows []backend.Row
	var inputs []model.Input
	for position := range prompt + steps {
		text.Tokens = append(text.Tokens, int32(101*position))
		rows = append(rows, backend.Row{Position: position})
		inputs = append(inputs, model.Input{Row: rows[position], Pick: true})
	}
	batch.Slots.Set(0, text)
	batch.Feed(inputs[:prompt])
	batch.Step(rows[prompt:][:1], steps)
	scores := make([]float32, len(rows)*len(heads)*checked.AudioPositions)
	batch.Slots.Scores(scores, rows, checked.AudioPositions)
	if err := batch.Wait(); err != nil {
		return nil, err
	}
	state := batch.Slots.State(0)
	all := slices.Concat(scores, state.LogProbs, state.Languages)
	for _, candidate := range state.Candidates {
		all = append(all, candidate.LogProb)
	}
	return all, nil
}

// newBatch puts random weights on a device, with room for one sequence. The device frees them when it closes.
func newBatch(device backend.Device, shape model.Shape, heads []model.Head) (*model.Batch, error) {
	network, err := model.New(device, shape.Random(1))
	if err != nil {
		return nil, err
	}
	return network.NewBatch(model.BatchOptions{Windows: 1, Slots: 1, AlignmentHeads: heads, Vocabulary: vocabulary})
}

// chirp returns so many frames of a rising tone.
func chirp(frames int) backend.Clip {
	samples := make([]float32, frames*backend.FrameHop+backend.FrameSize)
	for i := range samples {
		samples[i] = float32(math.Sin(float64(i) * float64(i) / float64(len(samples))))
	}
	return backend.Clip{Samples: samples, Frames: frames, Peak: backend.OwnPeak}
}
