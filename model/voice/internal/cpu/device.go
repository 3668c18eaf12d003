// Package cpu runs the speaker networks' ops on the vector kernels, on the caller's thread and for one clip at a time.
package cpu

import (
	"slices"
	"sync"

	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/model/voice/internal/ops"
	"github.com/whisper/whisper/quant"
)

// Device packs weights for one set of kernels.
type Device struct {
	kernels *vector.Kernels
	exact   bool
	// free is where the next matrix goes.
	free    []byte
	scratch []float32
	workers sync.Pool
}

// New takes the name of a CPU level, or "" for the best. If exact, all products are in f32.
func New(level string, exact bool) (*Device, error) {
	kernels, err := vector.Select(level)
	if err != nil {
		return nil, err
	}
	return &Device{kernels: kernels, exact: exact, workers: sync.Pool{New: func() any { return &worker{kernels: kernels} }}}, nil
}

// Run never fails.
func (d *Device) Run(pass *ops.Pass, clips [][]float32) (results [][]float32, _ error) {
	w := d.workers.Get().(*worker)
	defer d.workers.Put(w)
	for clips := range slices.Chunk(clips, pass.Together) {
		groups := make([]ops.Group, len(clips))
		for i := range groups {
			groups[i] = clips[i : i+1]
		}
		for _, result := range pass.Func(w, groups) {
			x, values := w.view(result), make([]float32, 0, result.Frames*result.Width())
			for i := range x.Frames {
				values = append(values, x.frame(i)...)
			}
			results = append(results, values)
		}
	}
	return results, nil
}

// worker has scratch memory, which grows as it needs.
type worker struct {
	kernels *vector.Kernels
	buffers [buffers][]float32
	// Each op uses these as it likes.
	encoded, sequence []byte
	row, wide, tall   []float32
}

// A mask has buffers of its own.
const (
	contextBuffer = ops.Buffers + iota
	hiddenBuffer
	buffers
)

// grow returns count elements of a buffer, with any values. Go aligns such sizes to a cache line.
func grow[T byte | float32](buffer *[]T, count int) []T {
	if count > len(*buffer) {
		*buffer = make([]T, quant.RoundUp(count+count/4, 1024))
	}
	return (*buffer)[:count]
}
