package decode

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/tokenizer"
)

// Workload is what Bench does with each window.
type Workload struct {
	// Tokens is how many steps a search takes.
	Tokens int
	clip   func(samples []float32) backend.Clip
	search func() schedule.Search
}

// WhisperWorkload decodes 100 greedy tokens.
func WhisperWorkload(special tokenizer.Special) Workload {
	const tokens = 100
	greedy := Plan{end: special.End, Sequence: backend.Sequence{
		Tokens: []int32{special.Start}, Begin: 1, Limit: 1 + tokens,
		Suppress: backend.NewTokenSet(int(special.Size), int(special.End)),
	}}
	return Workload{
		Tokens: tokens,
		clip:   func(samples []float32) backend.Clip { return Clip(samples, speech.Analyze(samples)) },
		search: func() schedule.Search { return &single{Plan: greedy} },
	}
}

// ParakeetWorkload searches a whole window. With random weights, that gives a token for every second frame.
func ParakeetWorkload() Workload {
	frames := parakeet.Frames(cut.WindowSamples)
	return Workload{
		Tokens: (frames + 1) / 2,
		clip:   func(samples []float32) backend.Clip { return backend.Clip{Samples: samples} },
		search: func() schedule.Search { return &schedule.Transduction{Search: backend.Search{To: frames}} },
	}
}

// Bench times a batch of full windows through a queue: each is encoded, and then searched.
// It returns the median seconds of so many runs after a warm-up.
func Bench(ctx context.Context, device schedule.Device, work Workload, repeats int) (encode, decode float64, err error) {
	allocate := device.Allocate
	device.Allocate = func(windows, slots int) (schedule.Batch, error) {
		if windows < device.Size { // The figures would be those of another batch size.
			return nil, fmt.Errorf("a batch of %d does not fit", device.Size)
		}
		return allocate(windows, slots)
	}
	queue := schedule.New(device, schedule.Options{})
	defer queue.Close()

	noise, samples := rand.New(rand.NewPCG(1, 1)), make([]float32, cut.WindowSamples)
	for i := range samples {
		samples[i] = 0.1 * float32(noise.NormFloat64())
	}
	clip := work.clip(samples)
	var seconds [2][]float64
	for range 1 + repeats {
		var phases [2][]*schedule.Task
		for range device.Size {
			w := &schedule.Window{Clip: clip}
			phases[0] = append(phases[0], &schedule.Task{Window: w, Search: encodeOnly{}})
			phases[1] = append(phases[1], &schedule.Task{Window: w, Search: work.search()})
		}
		for i, tasks := range phases {
			start := time.Now()
			if err := queue.Run(ctx, tasks...); err != nil {
				return 0, 0, err
			}
			seconds[i] = append(seconds[i], time.Since(start).Seconds())
		}
		for _, task := range phases[0] {
			queue.Release(task.Window)
		}
	}
	return align.Median(seconds[0][1:]), align.Median(seconds[1][1:]), nil
}

// encodeOnly is the search that decodes nothing.
type encodeOnly struct{}

func (encodeOnly) Width() int                                    { return 0 }
func (encodeOnly) Steered() bool                                 { return false }
func (encodeOnly) Start(backend.Slots, int, []int) []model.Input { return nil }
func (encodeOnly) Next(rows []backend.Row) ([]backend.Row, int)  { return rows, 0 }
func (encodeOnly) Advance(backend.Slots) bool                    { return true }
