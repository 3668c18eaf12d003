package cpu

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

// buffer is rows of f32. Each has room for a whole number of vector.Steps.
type buffer struct {
	*block
	values             []float32
	rows, cols, stride int
}

// NewBuffer allocates a buffer.
func (d *Device) NewBuffer(spec backend.BufferSpec) (backend.Buffer, error) {
	// One more cache line keeps a column's elements out of each other's cache sets.
	stride := quant.RoundUp(spec.Cols, vector.Step) + cacheLine/4
	allocate := d.memory.allocate
	if spec.Decoder { // most passes use a few of the rows
		allocate = d.memory.allocateSparse
	}
	b, err := allocate(4 * spec.Rows * stride)
	if err != nil {
		return nil, err
	}
	return &buffer{block: b, values: b.floats(), rows: spec.Rows, cols: spec.Cols, stride: stride}, nil
}

func (b *buffer) row(i int) []float32 { return b.values[i*b.stride:][:b.cols] }

func (b *buffer) head(row, head int) []float32 {
	return b.row(row)[head*backend.HeadSize:][:backend.HeadSize]
}

// Upload sets the leading rows of a buffer.
func (d *Device) Upload(dst backend.Buffer, src []float32) {
	for row := 0; len(src) > 0 && d.err == nil; row++ {
		src = src[copy(dst.(*buffer).row(row), src):]
	}
}

// Download copies the leading rows of a buffer.
func (d *Device) Download(dst []float32, src backend.Buffer) error {
	for row := 0; len(dst) > 0 && d.err == nil; row++ {
		dst = dst[copy(dst, src.(*buffer).row(row)):]
	}
	return d.Wait()
}
