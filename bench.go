package whisper

import (
	"context"

	"github.com/whisper/whisper/internal/engine"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models"
)

// Speed is how fast a device runs a model, as medians of several runs.
type Speed struct {
	// Device names what was measured, as Info does.
	Device string
	// EncodeMillis is the time for one window's log-mel, encoder pass, and cross-attention keys and values.
	EncodeMillis float64
	// StepMillis is the time for one decoder step of the whole batch.
	StepMillis float64
	// RealTime is the seconds of audio that one second of both gets through.
	RealTime float64
}

// BenchOptions say what Bench measures.
type BenchOptions struct {
	// Options.BatchSize defaults to 1 here.
	Options
	// Repeats is how many timed runs follow the warm-up. The default is 7.
	Repeats int
}

// Bench times a batch of 30 s windows, each encoded and decoded to 100 tokens. It runs
// random weights in the shape of the named size, so it downloads nothing.
func Bench(ctx context.Context, size string, options BenchOptions) (Speed, error) {
	entry, ok := models.Lookup(size)
	if !ok {
		return Speed{}, invalidf("unknown model size %q", size)
	}
	if options.Repeats < 0 {
		return Speed{}, invalidf("the number of repeats cannot be negative")
	}
	choice, err := choose(options.Options)
	if err != nil {
		return Speed{}, err
	}
	defer choice.release()
	tensors := entry.Shape.Random(1)
	device, err := choice.take(nil)
	if err != nil {
		return Speed{}, err
	}
	defer device.Close() //nolint:errcheck // the engine has reported the device's error
	network, err := model.New(device, tensors)
	if err != nil {
		return Speed{}, err
	}
	result, err := engine.Bench(ctx, network, engine.BenchOptions{BatchSize: options.BatchSize, Repeats: options.Repeats})
	return Speed{network.Device().Name, result.EncodeMillisPerWindow, result.StepMillis, result.RealTime}, err
}
