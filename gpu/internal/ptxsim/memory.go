package ptxsim

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/whisper/whisper/gpu/internal/driver"
)

// Allocation i of the card's memory is in the middle of the i-th span after
// deviceBase, so that an address which strays from one never lands in another.
const (
	deviceBase = 1 << 60
	spanBits   = 36
	// unwritten is what a download or TMA gives for a byte that was never written: NaN as f16 or f32.
	unwritten = 0xff
)

// memory is the global address space: the card's allocations and the host's.
type memory struct {
	free   int64
	device []*allocation // nil once freed
	host   []*allocation
}

type allocation struct {
	base uint64
	data []byte
	// written is 1 for each byte of data that has been. It is nil for host memory.
	written []byte
}

func (m *memory) hostAllocation(address uint64) *allocation {
	for _, a := range m.host {
		if address-a.base < uint64(len(a.data)) {
			return a
		}
	}
	return nil
}

// locate returns the allocation that holds a range, and the range's offset there.
func (m *memory) locate(verb string, address uint64, size int) (*allocation, int) {
	var a *allocation
	if index := (address - deviceBase) >> spanBits; index < uint64(len(m.device)) {
		a = m.device[index]
	} else {
		a = m.hostAllocation(address)
	}
	if a == nil {
		failf("out of bounds: %s of %d bytes at %#x, which is not allocated", verb, size, address)
	}
	offset := int(address - a.base)
	if offset < 0 || offset+size > len(a.data) {
		failf("out of bounds: %s of %d bytes at offset %d of an allocation of %d", verb, size, offset, len(a.data))
	}
	return a, offset
}

func (m *memory) read(address uint64, size int) []byte {
	a, offset := m.locate("read", address, size)
	if a.written != nil {
		if i := bytes.IndexByte(a.written[offset:offset+size], 0); i >= 0 {
			failf("read of unwritten global memory at offset %d of an allocation of %d", offset+i, len(a.data))
		}
	}
	return a.data[offset : offset+size]
}

func (m *memory) write(address uint64, data []byte) {
	a, offset := m.locate("write", address, len(data))
	copy(a.data[offset:], data)
	if a.written != nil {
		for i := range data {
			a.written[offset+i] = 1
		}
	}
}

// peek copies bytes that need not have been written.
func (m *memory) peek(to []byte, address uint64) {
	a, offset := m.locate("read", address, len(to))
	copy(to, a.data[offset:])
	if a.written == nil || bytes.IndexByte(a.written[offset:][:len(to)], 0) < 0 {
		return
	}
	for i := range to {
		if a.written[offset+i] == 0 {
			to[i] = unwritten
		}
	}
}

func (c *context) FreeMemory() (free int64, err error) {
	err = c.do(func() { free = c.memory.free })
	return free, err
}

func checkSize(size int) {
	if size <= 0 {
		failf("an allocation of %d bytes", size)
	}
}

func (c *context) Alloc(size int) (p driver.Pointer, err error) {
	err = c.do(func() {
		checkSize(size)
		if m := &c.memory; int64(size) <= m.free {
			m.free -= int64(size)
			p = driver.Pointer(deviceBase + uint64(len(m.device))<<spanBits + 1<<(spanBits-1))
			m.device = append(m.device, &allocation{uint64(p), make([]byte, size), make([]byte, size)})
		}
	})
	if err == nil && p == 0 {
		return 0, driver.ErrOutOfMemory
	}
	return p, err
}

// Free first runs all queued work, as the driver's does.
func (c *context) Free(p driver.Pointer) error {
	return c.do(func() {
		c.drain()
		a, offset := c.memory.locate("free", uint64(p), 0)
		if offset != 0 || a.written == nil {
			failf("free of %#x, which did not come from Alloc", p)
		}
		c.memory.device[(a.base-deviceBase)>>spanBits] = nil
		c.memory.free += int64(len(a.data))
	})
}

func (c *context) AllocHost(size int) (data []byte, err error) {
	err = c.do(func() {
		const alignment = 256
		checkSize(size)
		room := bytes.Repeat([]byte{unwritten}, size+alignment)
		data = room[-driver.HostPointer(room)%alignment:][:size:size]
		c.memory.host = append(c.memory.host, &allocation{base: uint64(driver.HostPointer(data)), data: data})
	})
	return data, err
}

func (c *context) FreeHost(data []byte) error {
	return c.do(func() {
		c.drain()
		i := slices.IndexFunc(c.memory.host, func(a *allocation) bool { return a.base == uint64(driver.HostPointer(data)) })
		if i < 0 {
			failf("free of memory that did not come from AllocHost")
		}
		c.memory.host = slices.Delete(c.memory.host, i, i+1)
	})
}

// transfer queues a copy, and waits for it unless the host's side is page-locked.
func (c *context) transfer(handle driver.Stream, host []byte, device driver.Pointer, work func()) error {
	if len(host) == 0 {
		return nil
	}
	return c.do(func() {
		c.memory.locate("copy", uint64(device), len(host))
		c.queue(handle, work)
		if c.memory.hostAllocation(uint64(driver.HostPointer(host))) == nil {
			c.synchronize(find[stream](c, handle))
		}
	})
}

func (c *context) Upload(s driver.Stream, dst driver.Pointer, src []byte) error {
	return c.transfer(s, src, dst, func() { c.memory.write(uint64(dst), src) })
}

func (c *context) Download(s driver.Stream, dst []byte, src driver.Pointer) error {
	if c.options.Idle {
		clear(dst)
	}
	return c.transfer(s, dst, src, func() { c.memory.peek(dst, uint64(src)) })
}

func (c *context) Copy(s driver.Stream, dst, src driver.Pointer, size int) error {
	return c.do(func() {
		c.queue(s, func() { c.memory.write(uint64(dst), c.memory.read(uint64(src), size)) })
	})
}

func (c *context) Fill(s driver.Stream, dst driver.Pointer, value uint32, words int) error {
	return c.do(func() {
		checkAlignment(uint64(dst), 4)
		c.memory.locate("fill", uint64(dst), 4*words)
		c.queue(s, func() {
			c.memory.write(uint64(dst), bytes.Repeat(binary.LittleEndian.AppendUint32(nil, value), words))
		})
	})
}

func checkAlignment(address uint64, size int) {
	if address&uint64(size-1) != 0 {
		failf("misaligned: %#x is not a multiple of %d", address, size)
	}
}
