// Package ops is what the speaker networks ask of a processor: a few layers, on one thread.
//
// A Device packs weights, which any number of Workers then share. Shapes are checked at
// load, so ops return no errors.
package ops

import (
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

// Device packs weights for one set of kernels.
type Device struct {
	kernels *vector.Kernels
	exact   bool
	// free is where the next matrix goes.
	free    []byte
	scratch []float32
}

// NewDevice takes the name of a CPU level, or "" for the best. If exact, all products are in f32.
func NewDevice(level string, exact bool) (*Device, error) {
	kernels, err := vector.Select(level)
	if err != nil {
		return nil, err
	}
	return &Device{kernels: kernels, exact: exact}, nil
}

// Worker runs ops, one at a time.
type Worker struct {
	kernels *vector.Kernels
	// Each op uses these as it likes.
	encoded, sequence []byte
	row, wide, tall   []float32
}

// NewWorker returns a worker, whose scratch memory grows as it needs.
func (d *Device) NewWorker() *Worker { return &Worker{kernels: d.kernels} }

// grow returns count elements of a buffer, with any values. Go aligns such sizes to a cache line.
func grow[T byte | float32](buffer *[]T, count int) []T {
	if count > len(*buffer) {
		*buffer = make([]T, quant.RoundUp(count+count/4, 1024))
	}
	return (*buffer)[:count]
}
