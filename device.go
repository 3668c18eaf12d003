package whisper

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/model"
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

// Devices lists the NVIDIA cards, and then the CPU. If it finds no card, the error
// says why, and the list holds the CPU all the same.
func Devices() ([]Device, error) {
	cards, err := listCards()
	name := fmt.Sprintf("%s, %d threads", runtime.GOARCH, runtime.GOMAXPROCS(0))
	return append(cards, Device{ID: "cpu", Name: name, Kernels: cpu.Levels()}), err
}

// choice is a device while it is being chosen. A GPU takes a quarter of a second to start,
// so it does that in the background.
type choice struct {
	options Options
	settled chan struct{}

	// These are set when settled is closed. With neither gpu nor err, the CPU is chosen.
	gpu             backend.Device
	err, passedOver error
}

// choose checks the options, and starts the GPU that they ask for or allow.
func choose(options Options) (*choice, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	options.Precision = cmp.Or(options.Precision, auto)
	ordinal, named, _ := parseDevice(options.Device)
	c := &choice{options: options, settled: make(chan struct{})}
	go func() {
		defer close(c.settled)
		switch {
		case options.Device == "cpu":
		case options.Precision == "f32":
			c.passedOver = errF32OnGPU
		default:
			c.gpu, c.passedOver = openCard(ordinal, options)
		}
		if named && c.passedOver != nil {
			c.err = fmt.Errorf("cannot use the device %s: %w", options.Device, c.passedOver)
		}
		if errors.Is(c.passedOver, gpu.ErrNoDriver) { // the usual case needs no details
			c.passedOver = gpu.ErrNoDriver
		}
		if c.err == nil && c.passedOver != nil && options.needCard() {
			c.err = request.Invalidf("the precision %s needs a GPU that has it: %w", options.Precision, c.passedOver)
		}
	}()
	return c, nil
}

// parseDevice returns the card that a device's name stands for, and whether it insists on one.
func parseDevice(name string) (ordinal int, named bool, err error) {
	switch name {
	case "", auto, "cpu":
		return 0, false, nil
	case "cuda":
		return 0, true, nil
	}
	number, isCard := strings.CutPrefix(name, "cuda:")
	parsed, err := strconv.ParseUint(number, 10, 16)
	if !isCard || err != nil {
		return 0, false, request.Invalidf("unknown device %q: choose from auto, cpu, cuda, cuda:N", name)
	}
	return int(parsed), true, nil
}

// Check returns the error, matching ErrInvalid, with which Load would refuse the options for any model.
func (o Options) Check() error {
	_, cardNamed, err := parseDevice(o.Device)
	switch {
	case err != nil:
		return err
	case !slices.Contains([]string{"", auto, "f32", "f16", "int8", "fp8"}, o.Precision):
		return request.Invalidf("unknown precision %q: choose from auto, f32, f16, int8, fp8", o.Precision)
	case o.Precision == "f32" && cardNamed:
		return request.Invalidf("%w", errF32OnGPU)
	case o.Threads < 0 || o.Threads > maxThreads:
		return request.Invalidf("the number of threads is %d, not from 1 to %d", o.Threads, maxThreads)
	case o.BatchSize < 0 || o.BatchSize > maxBatchSize:
		return request.Invalidf("the batch size is %d, not from 1 to %d", o.BatchSize, maxBatchSize)
	case o.GPUTier != "" && tiers[o.GPUTier] == 0:
		return request.Invalidf("unknown GPU tier %q: choose from wgmma, mma, wmma", o.GPUTier)
	case o.CPULevel != "" && !slices.Contains(cpu.Levels(), o.CPULevel):
		return request.Invalidf("this processor has no level %q: choose from %s", o.CPULevel, strings.Join(cpu.Levels(), ", "))
	}
	return nil
}

// needCard reports whether only a card has the precision.
func (o Options) needCard() bool { return o.Precision == "f16" || o.Precision == "fp8" }

var errF32OnGPU = errors.New("f32 runs only on the CPU")

// wait returns the error of a GPU that was insisted on.
func (c *choice) wait() error {
	<-c.settled
	return c.err
}

// DefaultModel returns the name of the model that suits the device that the options choose:
// small on the CPU, and on a card turbo, or the largest that its memory holds.
func DefaultModel(options Options) (name string, err error) {
	c, err := choose(options)
	if err != nil {
		return "", err
	}
	defer c.release()
	return c.defaultModel()
}

func (c *choice) defaultModel() (string, error) {
	if err := c.wait(); err != nil || c.gpu == nil {
		return "small", err
	}
	return cardModel(c.gpu), nil
}

// take returns the chosen device for a network, which the caller closes. The CPU keeps its packed
// weights beside the checkpoint, if there is one.
func (c *choice) take(shape model.Shape, checkpoint *models.Checkpoint) (backend.Device, error) {
	if err := c.wait(); err != nil {
		return nil, err
	}
	if device := c.gpu; device != nil {
		c.gpu = nil
		if card, isCard := device.(*cuda.Device); isCard {
			card.Suit(shape.Width)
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
	if c.wait() == nil && c.gpu != nil {
		_ = c.gpu.Close() // it has done nothing
	}
}
