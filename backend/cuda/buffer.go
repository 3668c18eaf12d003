package cuda

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// buffer is a backend.Buffer. Logits have more columns than they were asked to,
// to match the padded embedding.
type buffer struct {
	holding
	*gpu.Tensor
	columns int
	decoder bool
	// narrow says that its memory holds FP8 at present.
	narrow bool
	// graphs has an encoder's pass for each number of windows, from the second time that it runs.
	graphs map[int]*gpu.Graph
}

// Free gives the memory back, and that of the graphs.
func (b *buffer) Free() {
	b.holding.Free()
	b.device.freeGraphs(b.graphs)
}

// NewBuffer allocates rows of zeros.
func (d *Device) NewBuffer(spec backend.BufferSpec) (backend.Buffer, error) {
	b := &buffer{holding: holding{device: d}, columns: spec.Cols, decoder: spec.Decoder, graphs: map[int]*gpu.Graph{}}
	t, columns := bufferLayout(spec)
	if b.Tensor = b.zeros(t, spec.Rows, columns); needsScratch(spec) {
		b.count(&d.encoderBytes, b.Tensor)
	}
	return b, b.finish()
}

func bufferLayout(spec backend.BufferSpec) (t kernels.Type, columns int) {
	switch {
	case spec.Role == backend.Exact:
		return kernels.F32, quant.RoundUp(spec.Cols, backend.HeadSize)
	case spec.Role == backend.Residual && spec.Decoder:
		return kernels.F32, spec.Cols
	}
	return kernels.F16, spec.Cols
}

// The ops' scratch memory is at most scratchFactor times the buffers for which needsScratch holds.
const scratchFactor = 2

func needsScratch(spec backend.BufferSpec) bool {
	return spec.Role == backend.Activation && !spec.Decoder
}

// leading returns a buffer's first rows, and nil for no buffer.
func leading(handle backend.Buffer, rows int) *gpu.Tensor {
	if handle == nil {
		return nil
	}
	b := handle.(*buffer)
	if b.narrow {
		return b.View(0, kernels.FP8, rows, b.columns)
	}
	return b.Slice(0, rows)
}

// written returns the first rows for an op to write: as FP8 if it has a bound for its results.
func (b *buffer) written(rows int, bound *gpu.Tensor) *gpu.Tensor {
	b.narrow = bound != nil
	return leading(b, rows)
}

// Upload sets the leading rows of a buffer.
func (d *Device) Upload(dst backend.Buffer, src []float32) {
	b := dst.(*buffer)
	rows := len(src) / b.columns
	if b.columns != b.Columns() {
		padded := make([]float32, rows*b.Columns())
		for row := range rows {
			copy(padded[row*b.Columns():], src[row*b.columns:][:b.columns])
		}
		src = padded
	}
	d.cross.source = nil
	d.loader().Upload(b.written(rows, nil), src)
}

// Download waits, then copies the leading rows of a buffer to dst.
func (d *Device) Download(dst []float32, src backend.Buffer) error {
	b := src.(*buffer)
	rows := len(dst) / b.columns
	padded := make([]float32, rows*b.Columns())
	d.follow(d.stream, d.encoder)
	d.stream.Download(padded, leading(b, rows))
	if err := d.Wait(); err != nil {
		return err
	}
	for row := range rows {
		copy(dst[row*b.columns:][:b.columns], padded[row*b.Columns():])
	}
	return nil
}

// cache is a backend.Cache.
type cache struct {
	holding
	spec   backend.CacheSpec
	tensor *gpu.Tensor
	// bound, if not nil, is that of the values that it holds.
	bound *gpu.Tensor
}

// NewCache allocates keys and values.
func (d *Device) NewCache(spec backend.CacheSpec) (backend.Cache, error) {
	c := &cache{holding: holding{device: d}, spec: spec}
	c.tensor, c.err = d.card.NewCache(d.cacheType(spec), spec.Entries, spec.Heads, spec.Time)
	c.releases = append(c.releases, c.tensor.Free)
	return c, c.finish()
}

func (d *Device) cacheType(spec backend.CacheSpec) kernels.Type {
	if spec.Kind == backend.CrossCache {
		return d.compact
	}
	return kernels.F16
}
