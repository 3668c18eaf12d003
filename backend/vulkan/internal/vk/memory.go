package vk

import (
	"fmt"
	"unsafe"
)

// Alignment suits the start of a Span on every device.
const Alignment = 256

// Block is a buffer with memory of its own.
type Block struct {
	device         *Device
	buffer, memory uintptr
	// counted is its part of Device.used.
	counted int64
	// mapped is nil unless the host can reach the memory.
	mapped []byte
}

// Span is a part of a Block, in bytes.
type Span struct {
	Block        *Block
	Offset, Size int
}

// Part returns some of a span.
func (s Span) Part(offset, size int) Span { return Span{s.Block, s.Offset + offset, size} }

// Mapped returns the span's own memory, or nil if the host cannot reach it. Reading it may be slow.
func (s Span) Mapped() []byte {
	if s.Block.mapped == nil {
		return nil
	}
	return s.Block.mapped[s.Offset:][:s.Size]
}

const memoryMappable = memoryVisible | memoryCoherent

// NewBlock allocates memory for kernels, which is mapped where the device shares the host's. Its error may wrap
// ErrOutOfMemory. Drivers hand out more than a heap holds and then crawl, so that is refused here.
func (d *Device) NewBlock(size int) (*Block, error) {
	if d.used+int64(size) > d.Memory {
		return nil, fmt.Errorf("%w: %d MB are taken of %d, and %d more are needed", ErrOutOfMemory, d.used>>20, d.Memory>>20, size>>20)
	}
	choices := []uint32{memoryLocal}
	if d.Shares() {
		choices = []uint32{memoryLocal | memoryMappable, memoryMappable, 0}
	}
	b, err := d.allocate(size, choices, func(heap int) bool { return heap == d.heap })
	if err == nil {
		b.counted = int64(size)
		d.used += b.counted
	}
	return b, err
}

// newStaging allocates mapped memory for copies both ways.
func (d *Device) newStaging(size int) (*Block, error) {
	return d.allocate(size, []uint32{memoryMappable | memoryCached, memoryMappable}, func(int) bool { return true })
}

// allocate takes the first type of memory that has the flags of a choice, the earlier the better, in an allowed heap.
func (d *Device) allocate(size int, choices []uint32, allowed func(heap int) bool) (*Block, error) {
	b := &Block{device: d}
	info := bufferInfo{header: header{sType: typeBuffer}, size: uint64(size), usage: usageSource | usageDestination | usageStorage}
	if err := d.call("vkCreateBuffer", d.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&b.buffer))); err != nil {
		return nil, err
	}
	d.blocks[b] = true
	var needs memoryRequirements
	d.do("vkGetBufferMemoryRequirements", d.handle, b.buffer, uintptr(unsafe.Pointer(&needs)))
	for _, flags := range choices {
		for i, t := range d.memory.memoryTypes[:d.memory.memoryTypeCount] {
			if needs.memoryTypeBits>>i&1 == 0 || t.propertyFlags&flags != flags || !allowed(int(t.heapIndex)) {
				continue
			}
			err := b.back(allocateInfo{header{sType: typeAllocate}, needs.size, uint32(i)}, flags&memoryVisible != 0)
			if err != nil {
				b.Free()
				return nil, err
			}
			return b, nil
		}
	}
	b.Free()
	return nil, fmt.Errorf("%s has no memory of the kind that is needed", d.Name)
}

func (b *Block) back(info allocateInfo, mapped bool) error {
	d := b.device
	var memory uintptr
	if err := d.call("vkAllocateMemory", d.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&memory))); err != nil {
		return err
	}
	b.memory = memory
	if err := d.call("vkBindBufferMemory", d.handle, b.buffer, memory, 0); err != nil || !mapped {
		return err
	}
	var start *byte
	if err := d.call("vkMapMemory", d.handle, memory, 0, uintptr(info.allocationSize), 0, uintptr(unsafe.Pointer(&start))); err != nil {
		return err
	}
	b.mapped = unsafe.Slice(start, info.allocationSize)
	return nil
}

// Free gives back a block that no command is still to use. It does nothing the second time.
func (b *Block) Free() {
	d := b.device
	if !d.blocks[b] {
		return
	}
	delete(d.blocks, b)
	d.used -= b.counted
	d.do("vkDestroyBuffer", d.handle, b.buffer, 0)
	d.do("vkFreeMemory", d.handle, b.memory, 0)
}
