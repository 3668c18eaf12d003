package cpu

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
)

// memory hands out anonymous mappings. Unlike Go's heap they are aligned, cost
// nothing until they are touched, and do not raise the collector's target.
type memory struct{ blocks map[*block]struct{} }

// block is one mapping, and the part of a handle that frees it.
type block struct {
	owner *memory
	bytes mmap.MMap
}

func (m *memory) allocate(size int) (*block, error) {
	access := mmap.COPY // private to the process, as huge pages need
	if runtime.GOOS == "windows" {
		access = mmap.RDWR // private already, and a copy would be counted twice
	}
	bytes, err := mmap.MapRegion(nil, max(size, 1), access, mmap.ANON, 0)
	if err != nil {
		return nil, fmt.Errorf("%w: %d MB: %w", backend.ErrOutOfMemory, size>>20, err)
	}
	preferHugePages(bytes)
	if m.blocks == nil {
		m.blocks = map[*block]struct{}{}
	}
	b := &block{m, bytes}
	m.blocks[b] = struct{}{}
	return b, nil
}

// allocateSparse returns a block of which little may ever be touched.
func (m *memory) allocateSparse(size int) (*block, error) {
	b, err := m.allocate(size)
	if err == nil {
		avoidHugePages(b.bytes)
	}
	return b, err
}

func (m *memory) freeAll() (err error) {
	for b := range m.blocks {
		err = errors.Join(err, b.bytes.Unmap())
	}
	clear(m.blocks)
	return err
}

// Free unmaps the block, which may be nil. If that fails, Close tries again and reports it.
func (b *block) Free() {
	if b == nil {
		return
	}
	if _, held := b.owner.blocks[b]; held && b.bytes.Unmap() == nil {
		delete(b.owner.blocks, b)
	}
}

func (b *block) floats() []float32 { return vector.Floats(b.bytes) }

// worker is one thread's scratch space.
type worker struct {
	rows, values, scores, weights scratch
	// matrices are packed for the length of one task.
	matrices scratch
	starts   []int
}

// scratch is aligned space that grows to the largest size asked of it.
type scratch []byte

const cacheLine = 64

func (s *scratch) bytes(size int) []byte {
	if len(*s) < size {
		space := make([]byte, size+cacheLine)
		*s = space[-uintptr(unsafe.Pointer(&space[0]))%cacheLine:]
	}
	return (*s)[:size]
}

func (s *scratch) floats(count int) []float32 { return vector.Floats(s.bytes(4 * count)) }
