package ptxsim

import (
	"encoding/binary"
	"fmt"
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

// operandRow is a row of a product's left operand, or a column of its right one. Even
// 32 products of bytes sum exactly in f32.
type operandRow [32]float32

// format is the type of an operand's elements: their bytes, and the value of each.
type format struct {
	size   int
	values []float32
}

// format returns that of both operands of a product.
func (d *decoder) format() format {
	switch k := d.kind(1); {
	case k != d.kind(2):
	case k == kinds["f16"]:
		return format{2, halves()[:]}
	case k == kinds["e4m3"] && d.name == "wgmma":
		return format{1, quarters[:]}
	case k == kinds["s8"]:
		values := make([]float32, 256)
		for bits := range values {
			values[bits] = float32(int8(bits))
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
	f, integer, sums := d.format(), d.kind(0) == kinds["s32"], d.kind(0).bits/8
	depth := productBytes / f.size
	d.allow("sync", "aligned", "row", "col", fmt.Sprint("m16n8k", depth))
	if d.kind(0) != d.kind(3) {
		failf("unknown shape or types")
	}
	out, a, b, c := d.vector(0, sums), d.vector(1, 4), d.vector(2, 2), d.vector(3, sums)
	return func(w *warp, mask uint32) {
		w.together(mask)
		f.unpackLeft(w, a)
		for i, tile := range b {
			f.unpack(w.right[:], i, &w.registers[tile])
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
