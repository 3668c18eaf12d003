package trial

import (
	"slices"
	"time"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/model"
)

// raced is two layers of small's encoder.
var raced = model.Shape{
	Bands: 80, Width: 768, Vocabulary: vocabulary.Size, EncoderLayers: 2, DecoderLayers: 1,
	EncoderHidden: 3072, DecoderHidden: 64, AudioPositions: 1500, TextPositions: 8,
}

// race times a device, and then all of the CPU at its default precision.
func race(device backend.Device) (v Verdict, err error) {
	const clockRise = 500 * time.Millisecond // a GPU slows down while its kernels are compiled
	if v.GPU, err = pace(device, clockRise); err != nil {
		return v, err
	}
	rival, err := cpu.New(cpu.Options{})
	if err != nil {
		return v, err
	}
	defer rival.Close() //nolint:errcheck // its errors come from Wait
	v.CPU, err = pace(rival, 0)
	return v, err
}

// pace returns the best rate of three windows or more, which take at least so long after the first.
func pace(device backend.Device, atLeast time.Duration) (Pace, error) {
	batch, err := newBatch(device, raced, nil)
	if err != nil {
		return 0, err
	}
	var times []time.Duration
	for total := time.Duration(0); len(times) < 3 || total-times[0] < atLeast; total += times[len(times)-1] {
		start := time.Now()
		batch.Encode([]backend.Clip{chirp(1)}, []int{0})
		if err := batch.Wait(); err != nil {
			return 0, err
		}
		times = append(times, max(time.Since(start), time.Microsecond))
	}
	return Pace(operations(raced) / slices.Min(times).Seconds()), nil
}

// Pace is a rate of operations a second.
type Pace float64

// Seconds returns about how long a window takes in an encoder.
func (p Pace) Seconds(shape model.Shape) float64 { return operations(shape) / float64(p) }

// operations counts those of a window's layers, its second convolution and its keys and values.
func operations(s model.Shape) float64 {
	layer := 4*s.Width + 2*s.EncoderHidden + 2*s.AudioPositions
	return 2 * float64(s.AudioPositions*s.Width) * float64(s.EncoderLayers*layer+(3+2*s.DecoderLayers)*s.Width)
}
