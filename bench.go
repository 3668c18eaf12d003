package whisper

import (
	"cmp"
	"context"

	"github.com/whisper/whisper/backend/cuda"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/tokenizer"
)

// Speed is how fast a device runs a model, as medians of several runs.
type Speed struct {
	// Device names what was measured, as Info does.
	Device string
	// Precision is the one that the size ran in. Under "auto" it may differ from size to size.
	Precision string
	// EncodeMillis is the time for one window's log-mel, encoder pass, and cross-attention keys and values.
	EncodeMillis float64
	// StepMillis is the time for one decoder step of the whole batch.
	StepMillis float64
	// RealTime is the seconds of audio that one second of both gets through.
	RealTime float64
	// Kernels is the profile, if one was asked for, with the longest time first.
	Kernels []KernelTime
}

// KernelTime is the time that a GPU spends in the kernels of one name, for one batch.
// Each launch is timed alone, which adds a few microseconds to it.
type KernelTime struct {
	Name     string
	Launches int
	Millis   float64
}

// BenchOptions say what Bench measures.
type BenchOptions struct {
	// Options.BatchSize defaults to 1 here.
	Options
	// Repeats is how many timed runs follow the warm-up. The default is 7.
	Repeats int
	// Profile also times each kernel, in runs of their own. It needs a GPU.
	Profile bool
}

// Bench times a batch of 30 s windows, each encoded and decoded to 100 tokens. It runs
// random weights in the shape of the named size, so it downloads nothing.
func Bench(ctx context.Context, size string, options BenchOptions) (Speed, error) {
	entry, ok := models.Lookup(size)
	if !ok {
		return Speed{}, request.Invalidf("unknown model size %q", size)
	}
	if options.Repeats < 0 {
		return Speed{}, request.Invalidf("the number of repeats cannot be negative")
	}
	choice, err := choose(options.Options)
	if err != nil {
		return Speed{}, err
	}
	defer choice.release()
	tensors := entry.Shape.Random(1)
	device, err := choice.take(entry.Shape, nil)
	if err != nil {
		return Speed{}, err
	}
	defer device.Close() //nolint:errcheck // the queue has reported the device's error
	card, onCard := device.(*cuda.Device)
	if options.Profile && !onCard {
		return Speed{}, request.Invalidf("a profile times GPU kernels, and the device is the CPU")
	}
	network, err := model.New(device, tensors)
	if err != nil {
		return Speed{}, err
	}
	special, err := tokenizer.SpecialFor(entry.Shape.Vocabulary)
	if err != nil {
		return Speed{}, err
	}
	batches := schedule.NewDevice(network, special, nil, cmp.Or(options.BatchSize, 1))
	encode, steps, err := decode.Bench(ctx, batches, special, cmp.Or(options.Repeats, 7))
	if err != nil {
		return Speed{}, err
	}
	speed := Speed{
		Device: batches.Name, Precision: batches.Precision,
		EncodeMillis: 1e3 * encode / float64(batches.Size), StepMillis: 1e3 * steps / decode.BenchTokens,
		RealTime: cut.Seconds(batches.Size*cut.WindowSamples) / (encode + steps),
	}
	if options.Profile {
		speed.Kernels, err = profile(ctx, card, batches, special)
	}
	return speed, err
}

func profile(ctx context.Context, card *cuda.Device, batches schedule.Device, special tokenizer.Special) ([]KernelTime, error) {
	const runs = 2 // the warm-up and one repeat
	card.StartProfile()
	if _, _, err := decode.Bench(ctx, batches, special, runs-1); err != nil {
		return nil, err
	}
	totals, err := card.StopProfile()
	var times []KernelTime
	for _, total := range totals {
		times = append(times, KernelTime{total.Name, total.Launches / runs, 1e3 * total.Time.Seconds() / runs})
	}
	return times, err
}
