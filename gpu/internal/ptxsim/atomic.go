package ptxsim

import "encoding/binary"

// reduce is red.global.add of a vector of f32 or of f16x2.
func (d *decoder) reduce() action {
	d.needs(90)
	d.allow("global", "add", "noftz", "v2", "v4")
	if !d.has("f32", "f16x2") || !d.has("v2", "v4") || d.space() != globalSpace {
		failf("unknown reduction")
	}
	add := func(a, b, _ uint64) uint64 { return singleBits(single(a) + single(b)) }
	if d.has("f16x2") {
		add = onPairs(floatFunctions["add"])
	}
	return d.writer(func(w *warp, at uint64, data []byte, _ int) {
		sums := w.global.read(at, len(data))
		for i := range len(data) / 4 {
			binary.LittleEndian.PutUint32(sums[4*i:], uint32(add(element(sums, i, 4), element(data, i, 4), 0)))
		}
	})
}

func (d *decoder) atomicOperation(k kind) operation {
	switch {
	case d.space() != globalSpace:
		failf("atomics in shared memory are not known")
	case d.has("inc"):
		return func(old, limit, _ uint64) uint64 {
			if k.less(old, limit) {
				return old + 1
			}
			return 0
		}
	case !d.has("max"):
		failf("unknown atomic")
	}
	return integerOperation("max", k)
}

func (d *decoder) atomic() action {
	d.allow("global", "shared", "acq_rel", "gpu", "inc", "max")
	update, size := d.atomicOperation(d.kind(0)), d.kind(0).bits/8
	result, target, source := d.scalar(0), d.address(1), d.scalar(2)
	return func(w *warp, mask uint32) {
		var data [8]byte
		for lane := range each(mask) {
			at := target.aligned(w, lane, size)
			old := element(w.global.read(at, size), 0, size)
			binary.LittleEndian.PutUint64(data[:], update(old, w.registers[source][lane], 0))
			w.global.write(at, data[:size])
			w.registers[result][lane] = old
		}
	}
}
