package ptxsim

import (
	"cmp"
	"encoding/binary"
	"fmt"
)

// loadBox is cp.async.bulk.tensor. The data moves at once, and the record of shared
// memory keeps the threads off it until they have waited.
func (d *decoder) loadBox() action {
	d.needs(90)
	d.allow("async", "bulk", "tensor", "1d", "2d", "3d", "4d", "5d", "shared::cluster", "global",
		"mbarrier::complete_tx::bytes", "multicast::cluster")
	destination, boxOf, done := d.address(0), d.box(1), d.address(2)
	var ranks uint32
	if d.has("multicast::cluster") {
		ranks = uint32(d.literal(3))
	}
	return eachLane(func(w *warp, lane int) {
		source := boxOf(w, lane)
		data, to, barrier := source.fetch(w.global), destination.aligned(w, lane, swizzleSpan), done.aligned(w, lane, 8)
		for rank := range each(cmp.Or(ranks, 1<<w.rank)) {
			b := w.ranked(rank)
			m := b.mbarrier(barrier, w, lane)
			room := b.overwrite(w, lane, to, data, m.copyVisit())
			for i := 0; i < len(data); i += piece {
				copy(room[swizzle(to+uint64(i))-to:], data[i:i+piece])
			}
			m.complete(len(data))
		}
	})
}

// box is a part of a tensor.
type box struct {
	tensorMap
	corner [maxRank]int64
}

// box decodes the operand [map, {coordinates}].
func (d *decoder) box(i int) func(w *warp, lane int) box {
	rank := len(d.operand(i).names) - 1
	if !d.has(fmt.Sprint(rank, "d")) || rank > maxRank {
		failf("the number of coordinates is wrong")
	}
	places := d.vector(i, 1+rank)
	return func(w *warp, lane int) (b box) {
		parameters, offset := w.launch.Parameters, w.registers[places[0]][lane]-parameterBase
		_, err := binary.Decode(parameters[min(offset, uint64(len(parameters))):], binary.LittleEndian, &b.tensorMap)
		switch {
		case err != nil || offset%64 != 0 || int(b.Rank) != rank:
			failf("the operand is no tensor map of %d dimensions", rank)
		case b.Box[0]*b.ElementSize != swizzleSpan:
			failf("boxes with rows of under %d bytes are not known", swizzleSpan)
		}
		for axis, place := range places[1:] {
			b.corner[axis] = int64(int32(w.registers[place][lane]))
		}
		checkAlignment(uint64(b.corner[0]*b.Strides[0]), piece)
		return b
	}
}

// fetch returns the box's rows, with zeros where they are outside the tensor.
func (b *box) fetch(global *memory) []byte {
	rows := 1
	for _, side := range b.Box[1:b.Rank] {
		rows *= int(side)
	}
	data := make([]byte, rows*swizzleSpan)
	for i := range rows {
		if address, from, to := b.row(i); from < to {
			global.peek(data[i*swizzleSpan:][from:to], address)
		}
	}
	return data
}

// row returns which bytes of a row are inside the tensor, and the address of the first of those.
func (b *box) row(i int) (address uint64, from, to int) {
	offset := b.corner[0] * b.Strides[0]
	from, to = int(max(-offset, 0)), int(min(b.Sizes[0]*b.Strides[0]-offset, swizzleSpan))
	for axis := 1; axis < int(b.Rank); axis++ {
		side := int(b.Box[axis])
		at := b.corner[axis] + int64(i%side)
		if at < 0 || at >= b.Sizes[axis] {
			return 0, 0, 0
		}
		offset, i = offset+at*b.Strides[axis], i/side
	}
	return b.Base + uint64(offset) + uint64(from), from, to
}
