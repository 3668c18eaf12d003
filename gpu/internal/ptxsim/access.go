package ptxsim

import (
	"encoding/binary"
	"strconv"
	"strings"
)

// address is a decoded [register+offset].
type address struct {
	base   int
	offset uint64
}

func (d *decoder) address(i int) address {
	if !d.operand(i).address {
		failf("operand %d is not an address", i)
	}
	return address{d.scalar(i), uint64(d.operand(i).offset)}
}

// aligned returns a lane's address, which must be a multiple of size.
func (a address) aligned(w *warp, lane, size int) uint64 {
	at := w.registers[a.base][lane] + a.offset
	checkAlignment(at, size)
	return at
}

// space is global or shared memory, as a warp sees it.
type space bool

const (
	globalSpace space = false
	sharedSpace space = true
)

func (d *decoder) space() space {
	if !d.has("global", "shared") {
		failf("generic addresses are not known")
	}
	return space(d.has("shared"))
}

// storeSpace is space for an instruction that stores that many bytes at a time.
func (d *decoder) storeSpace(size int) space {
	if d.space() == sharedSpace {
		d.program.granule = min(d.program.granule, size)
	}
	return d.space()
}

func (s space) read(w *warp, at uint64, size, lane int) []byte {
	if s == globalSpace {
		return w.global.read(at, size)
	}
	return w.readShared(at, size, lane)
}

func (s space) write(w *warp, at uint64, data []byte, lane int) {
	if s == globalSpace {
		w.global.write(at, data)
	} else {
		w.writeShared(at, data, lane)
	}
}

// element returns the i-th little-endian integer of a size.
func element(data []byte, i, size int) uint64 {
	switch size {
	case 1:
		return uint64(data[i])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data[2*i:]))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return binary.LittleEndian.Uint64(data[8*i:])
}

// data returns the places of the elements that a load or a store moves.
func (d *decoder) data(i int) []int {
	switch {
	case d.has("v2"):
		return d.vector(i, 2)
	case d.has("v4"):
		return d.vector(i, 4)
	}
	return d.vector(i, 1)
}

func (d *decoder) load() action {
	d.allow("param", "global", "shared", "nc", "cg", "v2", "v4")
	size, destinations := d.kind(0).bits/8, d.data(0)
	total := size * len(destinations)
	var fetch func(w *warp, lane int) []byte
	if d.has("param") {
		offset := d.parameter(total)
		fetch = func(w *warp, _ int) []byte { return w.launch.Parameters[offset:] }
	} else {
		from, source := d.space(), d.address(1)
		fetch = func(w *warp, lane int) []byte {
			return from.read(w, source.aligned(w, lane, total), total, lane)
		}
	}
	return func(w *warp, mask uint32) {
		for lane := range each(mask) {
			data := fetch(w, lane)
			for i, destination := range destinations {
				w.registers[destination][lane] = element(data, i, size)
			}
		}
	}
}

// parameter returns where the bytes that an ld.param names are in a launch's parameters.
func (d *decoder) parameter(size int) int {
	o := d.operand(1)
	start, end := d.program.parameter(o.names[0])
	if o.offset != 0 || start+size > end {
		failf("unknown parameter")
	}
	return start
}

// parameter returns the bounds of p0, p1 and so on.
func (p *program) parameter(name string) (start, end int) {
	i, err := strconv.Atoi(strings.TrimPrefix(name, "p"))
	if err != nil || i < 0 || i+1 >= len(p.parameters) {
		failf("unknown parameter")
	}
	return p.parameters[i], p.parameters[i+1]
}

// genericAddress is cvta.param. A parameter's name is its generic address already.
func (d *decoder) genericAddress() action {
	d.allow("param")
	return d.arithmetic(identity)
}

// writer decodes the operands of a store or a reduction, and hands each lane's bytes to put.
func (d *decoder) writer(put func(w *warp, at uint64, data []byte, lane int)) action {
	destination, sources, size := d.address(0), d.data(1), d.kind(0).bits/8
	total := size * len(sources)
	return func(w *warp, mask uint32) {
		for lane := range each(mask) {
			for i, source := range sources {
				binary.LittleEndian.PutUint64(w.bytes[i*size:], w.registers[source][lane])
			}
			put(w, destination.aligned(w, lane, total), w.bytes[:total], lane)
		}
	}
}

func (d *decoder) store() action {
	d.allow("global", "shared", "v2", "v4")
	return d.writer(d.storeSpace(d.kind(0).bits / 8 * len(d.data(1))).write)
}
