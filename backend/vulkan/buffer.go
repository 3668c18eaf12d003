package vulkan

import (
	"fmt"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/vulkan/internal/vk"
	"github.com/whisper/whisper/quant"
)

// buffer is rows of f32, or of f16 between the encoder's ops.
type buffer struct {
	holding
	backend.BufferSpec
	format quant.Type
	// pitch is the number of elements from one row to the next.
	pitch  int
	values vk.Span
	// normed is where an encoder's product puts the norm of this, its input.
	normed vk.Span
}

func layOut(spec backend.BufferSpec) *buffer {
	b := &buffer{BufferSpec: spec, format: quant.F32, pitch: quant.RoundUp(spec.Cols, 4)}
	if spec.Role == backend.Activation && !spec.Decoder {
		b.format = quant.F16
	}
	return b
}

func (b *buffer) wide() bool { return b.format == quant.F32 }

func (b *buffer) bytes() int { return b.format.Bytes(b.Rows * b.pitch) }

func (b *buffer) normedBytes() int {
	if b.Role != backend.Residual || b.Decoder {
		return 0
	}
	return b.bytes() / 2
}

// NewBuffer allocates a buffer.
func (d *Device) NewBuffer(spec backend.BufferSpec) (_ backend.Buffer, err error) {
	b := layOut(spec)
	if b.holding, err = d.allocate(request{&b.values, b.bytes()}, request{&b.normed, b.normedBytes()}); err != nil {
		return nil, err
	}
	return b, nil
}

// Upload sets the leading rows of a buffer.
func (d *Device) Upload(handle backend.Buffer, src []float32) {
	b := handle.(*buffer)
	if b.pitch != b.Cols {
		var padded []float32
		for row := range slices.Chunk(src, b.Cols) {
			padded = append(append(padded, row...), make([]float32, b.pitch-b.Cols)...)
		}
		src = padded
	}
	if b.wide() {
		upload(d, b.values, src)
		return
	}
	values := quant.Tensor{Type: quant.F32, Data: bytesOf(src)}
	d.stream.Upload(b.values.Part(0, 2*len(src)), func(part []byte, offset int) { values.ReadHalf(view[uint16](part), offset/2) })
}

// Download waits, then copies the leading rows of a buffer to dst.
func (d *Device) Download(dst []float32, handle backend.Buffer) error {
	b := handle.(*buffer)
	rows := len(dst) / b.Cols
	values := quant.Tensor{Type: b.format, Data: make([]byte, b.format.Bytes(rows*b.pitch))}
	d.stream.Download(b.values.Part(0, len(values.Data)), func(part []byte, offset int) { copy(values.Data[offset:], part) })
	for row, err := 0, d.Wait(); err == nil && row < rows; row++ {
		values.ReadFloat32(dst[row*b.Cols:][:b.Cols], row*b.pitch)
	}
	return d.stream.Err()
}

// cache is f16, laid out as cache.glsl says.
type cache struct {
	holding
	backend.CacheSpec
	values vk.Span
	// thin has each entry's Thinning. A CrossCache has them on the device too.
	thin      []backend.Thinning
	thinnings vk.Span
}

// The most that the kernel for attention to a cache takes: a word has a bit for each head, and shared memory a score for each time.
const maxHeads, maxTime = 32, 3072

func cacheBytes(spec backend.CacheSpec) int {
	const keysAndValues = 2
	return keysAndValues * spec.Entries * spec.Heads * spec.Time * quant.F16.Bytes(backend.HeadSize)
}

// NewCache allocates a cache.
func (d *Device) NewCache(spec backend.CacheSpec) (_ backend.Cache, err error) {
	if spec.Heads > maxHeads || spec.Time > maxTime {
		return nil, fmt.Errorf("the network has %d heads and %d positions, and Vulkan takes at most %d and %d", spec.Heads, spec.Time, maxHeads, maxTime)
	}
	c := &cache{CacheSpec: spec, thin: make([]backend.Thinning, spec.Entries)}
	if c.holding, err = d.allocate(request{&c.values, cacheBytes(spec)}, request{&c.thinnings, 8 * spec.Entries}); err != nil {
		return nil, err
	}
	if spec.Kind == backend.CrossCache {
		upload(d, c.thinnings, slices.Repeat([]int32{int32(spec.Time), 1}, spec.Entries))
	}
	return c, nil
}

// setThinning notes what an entry's rows stand for.
func (c *cache) setThinning(entry int, thin backend.Thinning) {
	if c.Kind == backend.CrossCache && c.thin[entry] != thin {
		whole, stride := thinningOf(thin, c.Time)
		upload(c.device, c.thinnings.Part(8*entry, 8), []int32{int32(whole), int32(stride)})
	}
	c.thin[entry] = thin
}

// thinningOf returns a Thinning as the kernels take it, for a window of so many positions.
func thinningOf(thin backend.Thinning, positions int) (whole, stride int) {
	if thin.Stride == 0 || thin.Whole >= positions {
		return positions, 1
	}
	return thin.Whole, thin.Stride
}
