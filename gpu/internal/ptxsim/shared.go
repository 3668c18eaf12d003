package ptxsim

import (
	"bytes"
	"math/bits"
)

// sharedBase is the address of the shared array. A card's is not 0 either.
const sharedBase = 1024

// Reads are recorded in slots: one for each warp, then one for each warpgroup's wgmma.
const (
	productSlots = 32
	slots        = productSlots + productSlots/groupWarps
)

// sharedMemory is a block's shared memory, with a record of who last used each part.
type sharedMemory struct {
	data []byte
	// A cell covers 1<<shift bytes. No store is smaller.
	cells []cell
	shift int
	// reads has each slot's last read of each cell.
	reads [slots][]visit
}

type cell struct {
	write visit
	// readers has a bit for each slot that has read since.
	readers uint64
}

func newSharedMemory(size, granule int) sharedMemory {
	return sharedMemory{data: make([]byte, size), cells: make([]cell, size/granule+1), shift: bits.TrailingZeros(uint(granule))}
}

func sharedOffset(address uint64) int { return int(uint32(address)) - sharedBase }

// locate returns a range's bytes, its cells, and the index of the first of those.
func (s *sharedMemory) locate(address uint64, size int) (data []byte, cells []cell, first int) {
	offset := sharedOffset(address)
	if offset < 0 || offset+size > len(s.data) {
		failf("out of bounds: %d bytes at offset %d of %d bytes of shared memory", size, offset, len(s.data))
	}
	return s.data[offset : offset+size], s.cells[offset>>s.shift : (offset+size-1)>>s.shift+1], offset >> s.shift
}

func (s *sharedMemory) slot(i int) []visit {
	if s.reads[i] == nil {
		s.reads[i] = make([]visit, len(s.cells))
	}
	return s.reads[i]
}

func (b *block) race(cell int, v visit, verb, earlierVerb string, earlier visit) {
	failf("shared-memory race at offset %d%s: %s %s what was %s by %s, with no barrier or wait between",
		cell<<b.shared.shift, b.suffix(), b.describe(v), verb, earlierVerb, b.describe(earlier))
}

// checkWritten fails unless a cell's last write is over before a lane makes the read v.
func (w *warp) checkWritten(cell, lane int, v visit) {
	write := w.shared.cells[cell].write
	if write.time == 0 {
		failf("read of unwritten shared memory at offset %d", cell<<w.shared.shift)
	}
	if !w.ordered(write, lane) {
		w.race(cell, v, "reads", "written", write)
	}
}

// readShared is a read by a lane or by the wholeWarp.
func (w *warp) readShared(address uint64, size, lane int) []byte {
	data, cells, first := w.shared.locate(address, size)
	v, slot := w.visit(lane), uint(w.first)/warpSize%productSlots
	reads := w.shared.slot(int(slot))[first:]
	for i := range cells {
		c := &cells[i]
		if c.write.time == 0 || !w.known.covers(c.write) {
			w.checkWritten(first+i, lane, v)
		}
		read := v
		if c.readers>>slot&1 != 0 && reads[i].agent != v.agent && !w.known.covers(reads[i]) {
			read.agent = w.agent + wholeWarp
		}
		reads[i], c.readers = read, c.readers|1<<slot
	}
	return data
}

func (w *warp) writeShared(address uint64, source []byte, lane int) {
	w.overwrite(w, lane, address, source, w.visit(lane))
}

// overwrite makes the write v, which a lane of any warp of the cluster has asked for, and
// returns the bytes written. Threads may store the same value at once, which has but one outcome.
func (b *block) overwrite(w *warp, lane int, address uint64, source []byte, v visit) []byte {
	data, cells, first := b.shared.locate(address, len(source))
	for i := range cells {
		c := &cells[i]
		for rest := c.readers; rest != 0; rest &= rest - 1 {
			if read := b.shared.reads[bits.TrailingZeros64(rest)][first+i]; !w.ordered(read, lane) {
				b.race(first+i, v, "writes", "read", read)
			}
		}
		if !w.ordered(c.write, lane) &&
			(c.write.time == inFlight || !b.ordinary(c.write.agent) || !b.ordinary(v.agent) || !bytes.Equal(data, source)) {
			b.race(first+i, v, "writes", "written", c.write)
		}
		*c = cell{write: v}
	}
	copy(data, source)
	return data
}
