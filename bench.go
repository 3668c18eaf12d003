package whisper

import (
	"cmp"
	"context"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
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

// Bench times a batch of 30 s windows, each encoded and decoded to 100 tokens, or by Parakeet to 188. It runs
// random weights in the shape of the named size, so it downloads nothing.
func Bench(ctx context.Context, size string, options BenchOptions) (Speed, error) {
	entry, ok := models.Lookup(size)
	if !ok {
		return Speed{}, request.Invalidf("unknown model size %q", size)
	}
	if options.Repeats < 0 {
		return Speed{}, request.Invalidf("the number of repeats cannot be negative")
	}
	choice, err := choose(ctx, size, options.Options)
	if err != nil {
		return Speed{}, err
	}
	defer choice.release()
	device, err := choice.take(cmp.Or(entry.Shape.Width, entry.Parakeet.Width), nil)
	if err != nil {
		return Speed{}, err
	}
	defer device.Close() //nolint:errcheck // the queue has reported the device's error
	card, onCard := device.(profiler)
	if options.Profile && !onCard {
		return Speed{}, request.Invalidf("a profile times GPU kernels, and the device is the CPU")
	}
	batches, work, err := randomNetwork(device, entry, cmp.Or(options.BatchSize, 1))
	if err != nil {
		return Speed{}, err
	}
	encode, steps, err := decode.Bench(ctx, batches, work, cmp.Or(options.Repeats, 7))
	if err != nil {
		return Speed{}, err
	}
	speed := Speed{
		Device: batches.Name, Precision: batches.Precision,
		EncodeMillis: 1e3 * encode / float64(batches.Size), StepMillis: 1e3 * steps / float64(work.Tokens),
		RealTime: cut.Seconds(batches.Size*cut.WindowSamples) / (encode + steps),
	}
	if options.Profile {
		speed.Kernels, err = profile(ctx, card, batches, work)
	}
	return speed, err
}

func randomNetwork(device backend.Device, entry models.Entry, batchSize int) (schedule.Device, decode.Workload, error) {
	if entry.IsParakeet() {
		batches, err := parakeetOn(device, entry.Name, entry.Parakeet.Random(1), batchSize)
		return batches, decode.ParakeetWorkload(), err
	}
	network, err := model.New(device, entry.Shape.Random(1))
	special, specialErr := tokenizer.SpecialFor(entry.Shape.Vocabulary)
	if err := cmp.Or(err, specialErr); err != nil {
		return schedule.Device{}, decode.Workload{}, err
	}
	return schedule.NewDevice(network, special, nil, batchSize), decode.WhisperWorkload(special), nil
}

// profiler is a device that times its kernels.
type profiler interface {
	StartProfile()
	StopProfile() ([]gpu.KernelTime, error)
}

func profile(ctx context.Context, card profiler, batches schedule.Device, work decode.Workload) ([]KernelTime, error) {
	const runs = 2 // the warm-up and one repeat
	card.StartProfile()
	if _, _, err := decode.Bench(ctx, batches, work, runs-1); err != nil {
		return nil, err
	}
	totals, err := card.StopProfile()
	var times []KernelTime
	for _, total := range totals {
		times = append(times, KernelTime{total.Name, total.Launches / runs, 1e3 * total.Time.Seconds() / runs})
	}
	return times, err
}
