package tune

import (
	"errors"
	"fmt"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/internal/tune/lora"
	"github.com/whisper/whisper/model"
)

// learner is a lora.Network that owns its card.
type learner interface {
	Encode(mels [][]byte) ([][]byte, error)
	Step(examples []lora.Example, rate float64) (lora.Score, error)
	Score(adapter []float32, examples []lora.Example) (lora.Score, error)
	State() ([]float32, error)
	SetState(state []float32)
	AdapterSize() int
	Adapter(state []float32) adapter
	Close() error
}

type onCard struct {
	*lora.Network
	device *gpu.Device
}

func (n onCard) Close() error { return n.device.Close() }

func (j Job) openOnCard() (_ learner, err error) {
	device, err := gpu.Open(j.Card)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, device.Close())
		}
	}()
	free, err := device.FreeMemory()
	if err != nil {
		return nil, err
	}
	options, err := j.fit(j.Model.Shape, free)
	if err != nil {
		return nil, err
	}
	if options.NF4 && !j.NF4 {
		j.Notice(fmt.Sprintf("%s has %.1f GB free, so the model is held in 4 bits while it learns", device.Info().Name, float64(free)/1e9))
	}
	network, err := lora.New(device, j.Model.Tensors, options)
	if err != nil {
		return nil, fmt.Errorf("loading %s on %s: %w", j.Model.Name, device.Info().Name, err)
	}
	return onCard{network, device}, nil
}

// fit returns the fastest way to train within some memory. Only NF4 changes the result, so it comes last.
func (s Settings) fit(shape model.Shape, free int64) (options lora.Options, err error) {
	for _, nf4 := range []bool{s.NF4, true} {
		for i, windows := range []int{batchSize, batchSize, batchSize / 2, batchSize / 4, 1} {
			options = lora.Options{Rank: s.Rank, FrozenEncoder: s.FrozenEncoder, NF4: nf4, Windows: windows, Roomy: i == 0 && !nf4}
			if lora.Needs(shape, options) <= free {
				return options, nil
			}
		}
	}
	advice := "choose a smaller model"
	if !s.FrozenEncoder {
		advice = "freeze the encoder, or " + advice
	}
	return options, fmt.Errorf("tuning needs %.1f GB of the card's memory, and %.1f GB are free: %s", float64(lora.Needs(shape, options))/1e9, float64(free)/1e9, advice)
}
