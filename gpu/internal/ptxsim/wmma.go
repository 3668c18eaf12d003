package ptxsim

import (
	"encoding/binary"
	"slices"
)

// wmmaSize is the side of a WMMA fragment. Its layout in registers is each card's
// secret. Here lane 2r+h holds half h of row r of A or the sums, or of column r of B.
const wmmaSize = 16

func (d *decoder) warpMatrix() action {
	d.allow("load", "store", "mma", "a", "b", "d", "sync", "aligned", "row", "col", "m16n16k16", "shared", "global")
	if slices.Contains([]string{"a", "b"}, d.modifiers[1]) != (d.kind(0) == kinds["f16"]) {
		failf("sums must be f32")
	}
	if d.has("mma") {
		return multiplyFragments(d.vector(0, 8), d.vector(1, 8), d.vector(2, 8), d.vector(3, 8))
	}
	return d.moveFragment()
}

func multiplyFragments(out, a, b, c []int) action {
	values := halves()
	return func(w *warp, mask uint32) {
		w.together(mask)
		for lane := range warpSize {
			for i := range 8 {
				w.left[lane/2][lane%2*8+i] = values[uint16(w.registers[a[i]][lane])]
				w.right[lane/2][lane%2*8+i] = values[uint16(w.registers[b[i]][lane])]
			}
		}
		for row := 0; row < wmmaSize; row += 2 {
			for column := 0; column < wmmaSize; column += 2 {
				for j, sum := range dot2x2(w.left[row][:wmmaSize], w.left[row+1][:], w.right[column][:], w.right[column+1][:]) {
					lane, i := 2*(row+j/2)+column/8, column%8+j%2
					w.registers[out[i]][lane] = singleBits(sum + single(w.registers[c[i]][lane]))
				}
			}
		}
	}
}

// moveFragment is wmma.load and wmma.store. They move a line of memory at a time.
func (d *decoder) moveFragment() action {
	size, store, transposed := d.kind(0).bits/8, d.has("store"), d.has("col") != d.has("b")
	memory, registers, origin := d.space(), 0, 1
	if store {
		memory, registers, origin = d.storeSpace(16), 1, 0
	}
	fragment, start, stride := d.vector(registers, 8), d.address(origin), d.literal(2)
	return func(w *warp, mask uint32) {
		w.together(mask)
		first, step := start.aligned(w, 0, 32), stride*uint64(size)
		checkAlignment(step, 16)
		for lane := range warpSize {
			if start.aligned(w, lane, 1) != first {
				failf("lanes give different addresses")
			}
		}
		for line := range wmmaSize {
			at := first + uint64(line)*step
			held := func(i int) *uint64 {
				if transposed {
					return &w.registers[fragment[line%8]][2*i+line/8]
				}
				return &w.registers[fragment[i%8]][2*line+i/8]
			}
			if store {
				var data [4 * wmmaSize]byte
				for i := range wmmaSize {
					binary.LittleEndian.PutUint32(data[4*i:], uint32(*held(i)))
				}
				memory.write(w, at, data[:], wholeWarp)
				continue
			}
			data := memory.read(w, at, wmmaSize*size, wholeWarp)
			for i := range wmmaSize {
				*held(i) = element(data, i, size)
			}
		}
	}
}
