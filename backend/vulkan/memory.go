package vulkan

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/vulkan/internal/vk"
	"github.com/whisper/whisper/quant"
)

// maxSpanBytes keeps the kernels' indexes within 32 bits.
const maxSpanBytes = 1 << 31

// holding is the one block of a handle.
type holding struct {
	device *Device
	block  *vk.Block
}

// request asks for a span. One of no bytes gets Device.unused.
type request struct {
	span  *vk.Span
	bytes int
}

// allocate sets the spans to parts of a new block.
func (d *Device) allocate(requests ...request) (holding, error) {
	total := 0
	for _, r := range requests {
		if most := min(d.device.MaxSpan, maxSpanBytes); int64(r.bytes) > most {
			return holding{}, fmt.Errorf("%w: a buffer of %d MB is needed, and the device's have at most %d", backend.ErrOutOfMemory, r.bytes>>20, most>>20)
		}
		total += quant.RoundUp(r.bytes, vk.Alignment)
	}
	block, err := d.device.NewBlock(total)
	if errors.Is(err, vk.ErrOutOfMemory) {
		err = fmt.Errorf("%w (%w)", backend.ErrOutOfMemory, err)
	}
	if err != nil {
		return holding{}, err
	}
	offset := 0
	for _, r := range requests {
		if *r.span = d.unused; r.bytes > 0 {
			*r.span = vk.Span{Block: block, Offset: offset, Size: r.bytes}
		}
		offset += quant.RoundUp(r.bytes, vk.Alignment)
	}
	return holding{d, block}, nil
}

// Free gives the memory back, once the ops that use it have run.
func (h holding) Free() {
	if h.device.device != nil {
		_ = h.device.stream.Wait() // the stream keeps its error
		h.block.Free()
	}
}

// initialize sets a span that no op has used yet: in place where the device shares the host's memory.
func (d *Device) initialize(span vk.Span, fill func(part []byte, offset int)) {
	if mapped := span.Mapped(); mapped != nil {
		fill(mapped, 0)
	} else {
		d.stream.Upload(span, fill)
	}
}

type number interface {
	float32 | int32 | uint32 | uint16
}

func view[T number](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(T(0))))
}

func bytesOf[T number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

// upload sets the start of a span, in order with the ops.
func upload[T number](d *Device, to vk.Span, values []T) {
	bytes := bytesOf(values)
	d.stream.Upload(to.Part(0, len(bytes)), func(part []byte, offset int) { copy(part, bytes[offset:]) })
}

// Holds reports whether the memory that is free now is enough for the needs, and no buffer is too large.
func (d *Device) Holds(needs backend.Needs) bool {
	const driverBytes = 128 << 20
	total, largest := 2*needs.Weights+driverBytes, 0
	add := func(bytes int) { total, largest = total+int64(bytes), max(largest, bytes) }
	for _, spec := range needs.Buffers {
		b := layOut(spec)
		add(b.bytes())
		add(b.normedBytes())
	}
	for _, spec := range needs.Caches {
		add(cacheBytes(spec))
	}
	add(scoreBytes(needs.Slots))
	return total <= d.device.FreeMemory() && int64(largest) <= d.device.MaxSpan
}
