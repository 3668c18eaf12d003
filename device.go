package whisper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/models"
)

const auto = "auto"

// The most that Options may ask for.
const (
	maxThreads   = 1024
	maxBatchSize = 1024
)

// Device is something that a model can run on.
type Device struct {
	// ID is the value of Options.Device that picks it.
	ID   string
	Name string
	// Memory is a card's memory in bytes, and 0 for the CPU.
	Memory int64
	// Kernels are the values of Options.GPUTier or Options.CPULevel that it can run, best first.
	Kernels []string
}

// Devices lists the GPUs of CUDA and of Vulkan, and then the CPU. The error says why there is
// no GPU, or why an installed driver shows none. The list holds the others all the same.
func Devices() ([]Device, error) {
	cards, err := listCards()
	name := fmt.Sprintf("%s, %d threads", runtime.GOARCH, runtime.GOMAXPROCS(0))
	return append(cards, Device{ID: "cpu", Name: name, Kernels: cpu.Levels()}), err
}

// choice is a device while it is being chosen. A GPU takes a quarter of a second to start,
// so it does that in the background.
type choice struct {
	options Options
	// named is the back end that the options insist on, if any.
	named   backEnd
	cancel  context.CancelFunc
	settled chan struct{}

	// These are set when settled is closed. With neither gpu nor err, the CPU is chosen.
	gpu             card
	err, passedOver error
}

// choose checks the options, and starts the GPU that they ask for or allow for a model, whose name may be empty.
func choose(ctx context.Context, name string, options Options) (*choice, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	options.Precision = cmp.Or(options.Precision, auto)
	named, _, _ := parseDevice(options.Device)
	entry, _ := models.Lookup(name)
	c := &choice{options: options, named: named, settled: make(chan struct{})}
	if err := c.refusal(entry.IsParakeet()); err != nil {
		return nil, err
	}
	ctx, c.cancel = context.WithCancel(ctx)
	go func() {
		defer close(c.settled)
		switch {
		case options.Device == "cpu":
		case options.Precision == "f32":
			c.passedOver = errF32OnGPU
		default:
			c.gpu, c.passedOver = openCard(ctx, options, entry.IsParakeet())
		}
		if c.passedOver != nil && ctx.Err() != nil {
			c.err = ctx.Err()
		} else if named != nil && c.passedOver != nil {
			c.err = fmt.Errorf("cannot use the device %s: %w", options.Device, c.passedOver)
		}
		if c.err == nil && c.passedOver != nil && options.needCard() {
			c.err = request.Invalidf("the precision %s needs a GPU that has it: %w", options.Precision, c.passedOver)
		}
	}()
	return c, nil
}

// refusal returns the error of a named back end that does not suit the options or the network.
func (c *choice) refusal(transducer bool) error {
	if c.named == nil {
		return nil
	}
	return c.named.traits().refusal(c.options, transducer)
}

// Check returns the error, matching ErrInvalid, with which Load would refuse the options for any model.
func (o Options) Check() error {
	named, _, err := parseDevice(o.Device)
	switch {
	case err != nil:
		return err
	case !slices.Contains([]string{"", auto, "f32", "f16", "int8", "fp8"}, o.Precision):
		return request.Invalidf("unknown precision %q: choose from auto, f32, f16, int8, fp8", o.Precision)
	case o.Precision == "f32" && named != nil:
		return request.Invalidf("%w", errF32OnGPU)
	case o.Threads < 0 || o.Threads > maxThreads:
		return request.Invalidf("the number of threads is %d, not from 1 to %d", o.Threads, maxThreads)
	case o.BatchSize < 0 || o.BatchSize > maxBatchSize:
		return request.Invalidf("the batch size is %d, not from 1 to %d", o.BatchSize, maxBatchSize)
	case o.CPULevel != "" && !slices.Contains(cpu.Levels(), o.CPULevel):
		return request.Invalidf("this processor has no level %q: choose from %s", o.CPULevel, strings.Join(cpu.Levels(), ", "))
	}
	if err := checkTier(o.GPUTier); err != nil || named == nil {
		return err
	}
	return named.traits().refusal(o, false)
}

// namesDevice reports whether the options leave no choice of the device.
func (o Options) namesDevice() bool { return cmp.Or(o.Device, auto) != auto }

// asksForCard reports whether the options want a GPU even if the CPU is faster.
func (o Options) asksForCard() bool { return o.namesDevice() || o.GPUTier != "" || o.needCard() }

// needCard reports whether only a card has the precision.
func (o Options) needCard() bool { return o.Precision == "f16" || o.Precision == "fp8" }

var errF32OnGPU = errors.New("f32 runs only on the CPU")

// wait returns the error of a GPU that was insisted on.
func (c *choice) wait() error {
	<-c.settled
	return c.err
}

// DefaultModel returns the name of the model that suits the device that the options choose:
// small on the CPU or a slow GPU, and on others turbo, or the largest that its memory holds.
func DefaultModel(options Options) (name string, err error) {
	c, err := choose(context.Background(), "", options)
	if err != nil {
		return "", err
	}
	defer c.release()
	return c.defaultModel()
}

func (c *choice) defaultModel() (string, error) {
	if err := c.wait(); err != nil || c.gpu.Device == nil {
		return "small", err
	}
	return c.gpu.defaultModel(), nil
}

// take returns the chosen device for a network of that width, which the caller closes. The CPU keeps its packed
// weights beside the checkpoint, if there is one.
func (c *choice) take(width int, checkpoint *models.Checkpoint) (backend.Device, error) {
	if err := c.wait(); err != nil {
		return nil, err
	}
	if device := c.gpu.Device; device != nil {
		c.gpu = card{}
		if card, isCard := device.(*cuda.Device); isCard {
			card.Suit(width)
		}
		return device, nil
	}
	options := cpu.Options{Threads: c.options.Threads, Level: c.options.CPULevel}
	if c.options.Precision != auto {
		options.Precision = cpu.Precision(c.options.Precision)
	}
	if checkpoint != nil {
		options.Pack = func(layout string) cpu.Pack { return checkpoint.PackCache(layout) }
	}
	device, err := cpu.New(options)
	if err != nil {
		return nil, request.Invalidf("%w", err)
	}
	return device, nil
}

// release closes a GPU that was started and not taken.
func (c *choice) release() {
	if c.cancel(); c.wait() == nil && c.gpu.Device != nil {
		_ = c.gpu.Close() // it has done nothing
	}
}
