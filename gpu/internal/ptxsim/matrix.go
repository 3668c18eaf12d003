package ptxsim

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// In mma and ldmatrix, a register is a tile of 8 rows of 16 bytes. Each four lanes hold a row.
const (
	tileRows    = 8
	lanesPerRow = 4
)

func (d *decoder) loadMatrix() action {
	d.needs(80)
	d.allow("sync", "aligned", "m8n8", "x4", "trans", "shared")
	tiles, rows, transpose := d.vector(0, 4), d.address(1), d.has("trans")
	return func(w *warp, mask uint32) {
		w.together(mask)
		var data [warpSize][]byte
		for lane := range data {
			data[lane] = w.readShared(rows.aligned(w, lane, 16), 16, wholeWarp)
		}
		for i, tile := range tiles {
			data := data[i*tileRows:]
			for lane := range warpSize {
				row, pair := lane/lanesPerRow, lane%lanesPerRow
				if transpose {
					w.registers[tile][lane] = element(data[2*pair], row, 2) | element(data[2*pair+1], row, 2)<<16
				} else {
					w.registers[tile][lane] = element(data[row], pair, 4)
				}
			}
		}
	}
}

func (d *decoder) storeMatrix() action {
	d.needs(90)
	d.allow("sync", "aligned", "m8n8", "x4", "shared")
	rows, tiles := d.address(0), d.vector(1, 4)
	return func(w *warp, mask uint32) {
		w.together(mask)
		for row := range warpSize {
			for pair, bits := range w.registers[tiles[row/tileRows]][row%tileRows*lanesPerRow:][:lanesPerRow] {
				binary.LittleEndian.PutUint32(w.bytes[4*pair:], uint32(bits))
			}
			w.writeShared(rows.aligned(w, row, 16), w.bytes[:16], wholeWarp)
		}
	}
}

// operandRow is a row of a product's left operand, or a column of its right one. Even
// 32 products of bytes sum exactly in f32.
type operandRow [32]float32

// format is the type of an operand's elements: their bytes, and the value of each.
type format struct {
	size   int
	values []float32
}

// format returns that of the statement's i-th type.
func (d *decoder) format(i int) format {
	switch k := d.kind(i); k {
	case kinds["f16"]:
		return format{2, halves()[:]}
	case kinds["e4m3"]:
		return format{1, quarters[:]}
	case kinds["s8"], kinds["u8"]:
		values := make([]float32, 256)
		for bits := range values {
			values[bits] = float32(int64(k.extend(uint64(bits))))
		}
		return format{1, values}
	}
	failf("unknown shape or types")
	return format{}
}

func (f format) decode(to []float32, data []byte) {
	if f.size == 1 {
		for i, bits := range data {
			to[i] = f.values[bits]
		}
		return
	}
	for i := range len(data) / 2 {
		to[i] = f.values[binary.LittleEndian.Uint16(data[2*i:])]
	}
}

// unpack decodes a register into the first or the second half of 8 rows.
func (f format) unpack(rows []operandRow, half int, from *register) {
	for lane, bits := range from {
		row, word := &rows[lane/lanesPerRow], half*lanesPerRow+lane%lanesPerRow
		if f.size == 2 {
			row[2*word], row[2*word+1] = f.values[uint16(bits)], f.values[uint16(bits>>16)]
			continue
		}
		for i := range 4 {
			row[4*word+i] = f.values[uint8(bits>>(8*i))]
		}
	}
}

func (f format) unpackLeft(w *warp, tiles []int) {
	for i, tile := range tiles {
		f.unpack(w.left[i%2*tileRows:], i/2, &w.registers[tile])
	}
}

// multiplyMatrix is mma: m16n8k16 of f16 into f32 or f16, or m16n8k32 of bytes into s32.
func (d *decoder) multiplyMatrix() action {
	d.needs(80)
	left, right, integer, sums := d.format(1), d.format(2), d.kind(0) == kinds["s32"], d.kind(0).bits/8
	depth := productBytes / left.size
	d.allow("sync", "aligned", "row", "col", fmt.Sprint("m16n8k", depth))
	if left.size != right.size || d.kind(0) != d.kind(3) {
		failf("unknown shape or types")
	}
	out, a, b, c := d.vector(0, sums), d.vector(1, 4), d.vector(2, 2), d.vector(3, sums)
	return func(w *warp, mask uint32) {
		w.together(mask)
		left.unpackLeft(w, a)
		for i, tile := range b {
			right.unpack(w.right[:], i, &w.registers[tile])
		}
		w.accumulate(out, c, w.right[:], depth, integer)
	}
}

// accumulate sets out to c plus the product of the warp's left operand and 8 columns.
// Two registers hold the sums as pairs of f16, and four as f32 or as integers.
func (w *warp) accumulate(out, c []int, right []operandRow, depth int, integer bool) {
	for lane := range warpSize {
		row, column := lane/lanesPerRow, lane%lanesPerRow*2
		sums := dot2x2(w.left[row][:depth], w.left[row+tileRows][:], right[column][:], right[column+1][:])
		for i, place := range out {
			old := w.registers[c[i]][lane]
			switch to := &w.registers[place][lane]; {
			case integer:
				*to = uint64(uint32(int32(sums[i]) + int32(old)))
			case len(out) == 4:
				*to = singleBits(sums[i] + single(old))
			default:
				*to = halfBits(sums[2*i]+halves()[uint16(old)]) | halfBits(sums[2*i+1]+halves()[uint16(old>>16)])<<16
			}
		}
	}
}

// dot2x2 returns the products of two rows, as long as the first, with two columns.
func dot2x2(row0, row1, column0, column1 []float32) [4]float32 {
	row1, column0, column1 = row1[:len(row0)], column0[:len(row0)], column1[:len(row0)]
	var s0, s1, s2, s3 float32
	for k, v := range row0 {
		s0 += v * column0[k]
		s1 += v * column1[k]
		s2 += row1[k] * column0[k]
		s3 += row1[k] * column1[k]
	}
	return [4]float32{s0, s1, s2, s3}
}

// wmmaSize is the side of a WMMA fragment. Its layout in registers is each card's
// secret. Here lane 2r+h holds half h of row r of A or the sums, or of column r of B.
const wmmaSize = 16

func (d *decoder) warpMatrix() action {
	d.allow("load", "store", "mma", "a", "b", "c", "d", "sync", "aligned", "row", "col", "m16n16k16", "shared", "global")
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
	fragment, start, stride := d.vector(registers, 8), d.address(origin), d.scalar(2)
	return func(w *warp, mask uint32) {
		w.together(mask)
		first, step := start.aligned(w, 0, 32), w.registers[stride][0]*uint64(size)
		checkAlignment(step, 16)
		for lane := range warpSize {
			if start.aligned(w, lane, 1) != first || w.registers[stride][lane] != w.registers[stride][0] {
				failf("lanes give different addresses or strides")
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
