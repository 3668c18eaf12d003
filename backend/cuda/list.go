package cuda

import (
	"slices"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// list is a few numbers that op after op of the encoder reads. They go to the card when they change.
type list struct {
	memory   *gpu.Tensor
	uploaded []int32
}

// list returns the numbers on the card, or nil if the device has failed.
func (d *Device) list(l *list, numbers []int) *gpu.Tensor {
	wanted := make([]int32, len(numbers))
	for i, n := range numbers {
		wanted[i] = int32(n)
	}
	memory, err := d.grow(&l.memory, quant.RoundUp(len(numbers), 1024))
	if d.fail(err); d.failed() {
		return nil
	}
	view := memory.View(0, kernels.Int32, len(numbers))
	if !slices.Equal(wanted, l.uploaded) {
		d.encoder.UploadInts(view, wanted)
		l.uploaded = wanted
	}
	return view
}

// packed returns the Spans of windows that lie one after another.
func packed(lengths []int) (spans []int) {
	first := 0
	for _, length := range lengths {
		spans, first = append(spans, first, length), first+length
	}
	return spans
}

func sumOf(lengths []int) (sum int) {
	for _, length := range lengths {
		sum += length
	}
	return sum
}
