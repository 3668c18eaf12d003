package whisper

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models"
)

// placement is a model's weights on one device.
type placement struct {
	Info
	// name is what the model was opened by, and weights its files' fingerprint.
	name, weights string
	onCard        bool
	spec          request.Model
	batches       schedule.Device
	// card opens the same NVIDIA card again, if it is on one.
	card *gpu.Options

	checkpoint *models.Checkpoint
	releasing  errgroup.Group
	device     backend.Device
}

// place loads a model on the device that the options choose. If "auto" chose a card that then
// cannot take the model, it goes to the CPU.
func place(ctx context.Context, name string, options Options) (*placement, error) {
	choice, err := choose(ctx, name, options)
	if err != nil {
		return nil, err
	}
	defer choice.release()
	p := &placement{name: name}
	if name == "" && options.Adapter == "" {
		if p.name, err = choice.defaultModel(); err != nil {
			return nil, err
		}
	}
	if err = p.load(ctx, choice, options); err == nil {
		return p, nil
	}
	_ = p.close() // the first error is the cause
	if p.onCard && ctx.Err() == nil {
		return leaveCard(ctx, name, options, err)
	}
	return nil, err
}

// leaveCard places a model on the CPU after a card has failed, unless the options insist on a card.
func leaveCard(ctx context.Context, name string, options Options, cause error) (*placement, error) {
	if options.namesDevice() || options.needCard() {
		return nil, cause
	}
	options.Device = "cpu"
	p, err := place(ctx, name, options)
	if err == nil {
		p.PassedOver = cause
	}
	return p, err
}

func (p *placement) load(ctx context.Context, choice *choice, options Options) (err error) {
	if p.checkpoint, err = openCheckpoint(ctx, p.name, choice, options); err != nil {
		return err
	}
	c := p.checkpoint
	if err := choice.refusal(c.IsParakeet()); err != nil {
		return err
	}
	c.Preload(choice.settled)
	p.onCard = choice.wait() == nil && choice.gpu.Device != nil
	if p.device, err = choice.take(cmp.Or(c.Shape.Width, c.Parakeet.Width), c); err != nil {
		return err
	}
	if card, isCard := p.device.(*cuda.Device); isCard {
		p.card = card.Opened()
	}
	loadNetwork := p.loadWhisper
	if c.IsParakeet() {
		loadNetwork = p.loadParakeet
	}
	if err := loadNetwork(options.BatchSize); err != nil {
		return err
	}
	p.Info = Info{Name: c.Name, Device: p.batches.Name, PassedOver: choice.passedOver, BatchSize: p.batches.Size}
	p.weights = c.Fingerprint
	p.releasing.Go(c.ReleaseTensors) // which takes as long as a GPU does over the first window
	return nil
}

// loadWhisper puts the checkpoint on the device, and sets spec and batches.
func (p *placement) loadWhisper(batchSize int) error {
	c := p.checkpoint
	network, err := model.New(p.device, c.Tensors)
	if err != nil {
		return fmt.Errorf("loading %s on %s: %w", c.Name, p.device.Info().Name, err)
	}
	p.spec = request.Model{
		Name: c.Name, Shape: network.Shape(), Tokenizer: c.Tokenizer, AlignmentHeads: len(c.AlignmentHeads),
		OwnLanguage: c.Language, OwnTranslate: c.Translate, Padding: c.Padding,
	}
	p.batches = schedule.NewDevice(network, c.Tokenizer.Special(), c.AlignmentHeads, batchSize)
	return p.spec.Validate()
}

// openCheckpoint opens the model while the GPU starts, and gives up as soon as that has failed.
func openCheckpoint(ctx context.Context, name string, choice *choice, options Options) (*models.Checkpoint, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		if err := choice.wait(); err != nil {
			cancel(err)
		}
	}()
	checkpoint, err := models.Open(ctx, name, options.forModels())
	switch {
	case err == nil:
		return checkpoint, nil
	case errors.Is(err, models.ErrUnknown):
		return nil, request.Invalidf("%w", err)
	}
	return nil, cmp.Or(choice.wait(), err)
}

// close does nothing the second time.
func (p *placement) close() (err error) {
	if p.device != nil {
		err = p.device.Close()
	}
	if p.checkpoint != nil {
		err = errors.Join(err, p.releasing.Wait(), p.checkpoint.Close())
	}
	p.device, p.checkpoint = nil, nil
	return err
}

// reopen loads the model again after its device has failed: the first time on the same
// device, and then on the CPU if the options allow it.
func (m *Model) reopen(cause error, faults int) (schedule.Device, error) {
	old, options := m.placed.Load(), m.options
	// The driver resets a failed card only when its last user lets go.
	_, _ = m.speakers.Swap(nil).LeaveCard(), old.close()
	if !old.onCard {
		options.Device = "cpu"
	}
	var next *placement
	err := fmt.Errorf("%s: %w", old.Device, cause)
	if faults == 1 {
		if next, err = place(context.Background(), old.name, options); err != nil {
			err = fmt.Errorf("%s: %w; and then: %w", old.Device, cause, err)
		}
	} else {
		next, err = leaveCard(context.Background(), old.name, options, err)
	}
	if err != nil {
		return schedule.Device{}, err
	}
	if m.placed.Store(next); next.weights != old.weights {
		return schedule.Device{}, fmt.Errorf("%s: %w; and the files of %s have changed since they were loaded", old.Device, cause, old.Name)
	}
	m.notify("%s failed (%v): carrying on with %s", old.Device, cause, next.Device)
	return next.batches, nil
}
