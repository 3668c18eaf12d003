package whisper

import (
	"fmt"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/model/parakeet"
)

// loadParakeet is loadWhisper for that network.
func (p *placement) loadParakeet(batchSize int) (err error) {
	c := p.checkpoint
	p.spec = request.Model{Name: c.Name, Tokenizer: c.Tokenizer, Transducer: true}
	p.batches, err = parakeetOn(p.device, c.Name, parakeet.Tensors(c.Tensors), batchSize)
	return err
}

func parakeetOn(device backend.Device, name string, tensors parakeet.Tensors, batchSize int) (schedule.Device, error) {
	transducer, able := device.(backend.Transducer)
	if !able {
		return schedule.Device{}, request.Invalidf("%s cannot run on %s: use the device cpu, or turbo or small", name, device.Info().Name)
	}
	network, err := parakeet.New(transducer, tensors)
	if err != nil {
		return schedule.Device{}, fmt.Errorf("loading %s on %s: %w", name, device.Info().Name, err)
	}
	return schedule.NewTransducer(network, batchSize), nil
}
