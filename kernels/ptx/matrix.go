package ptx

import "fmt"

// LoadMatrices reads four 8x8 matrices of 16-bit elements from shared memory.
// Lane i points to row i%8 of matrix i/8, and receives of each matrix the
// elements 2*(i%4) and the next of row i/4, or of that column if transposed.
func (p Pointer) LoadMatrices(transposed bool) []Value {
	k := p.base.k
	k.need(SM80, "ldmatrix")
	p.in(true, "ldmatrix")
	op := "ldmatrix.sync.aligned.m8n8.x4"
	if transposed {
		op += ".trans"
	}
	values := k.Registers(U32, 4)
	k.emit(op+".shared.b16", values, nil, braces(values), p.address()).meet("ldmatrix", perWarp).varies = perThread
	return values
}

// MMA adds to a warp's 16x8 tile of sums the product of a, 16 rows of 32 bytes,
// and the transpose of b, 8 such rows. The bytes are f16 if the sums are F32, and
// int8 if they are S32. Lane i holds the columns 2*(i%4) and the next, of row i/4
// and then of row i/4+8. Two U32 sums are those four as f16.
func (k *Kernel) MMA(sums, a, b []Value) {
	k.need(SM80, "mma")
	op, t, n := "m16n8k16.row.col.f32.f16.f16.f32", F32, 4
	switch {
	case len(sums) > 0 && sums[0].t == S32:
		op, t = "m16n8k32.row.col.s32.s8.s8.s32", S32
	case len(sums) == 2:
		op, t, n = "m16n8k16.row.col.f16.f16.f16.f16", U32, 2
	}
	tile := braces(k.all(t, n, sums))
	k.emit("mma.sync.aligned."+op, sums, nil, tile, braces(k.all(U32, 4, a)), braces(k.all(U32, 2, b)), tile).
		meet("mma", perWarp).varies = perThread
}

// Fragment is a warp's 16x16 f16 operand of WMMA, in a layout that only the card knows.
type Fragment struct {
	words        []Value
	role, layout string
}

func (p Pointer) loadFragment(role, layout string, stride int) Fragment {
	k := p.base.k
	words := k.Registers(U32, 8)
	op := fmt.Sprintf("wmma.load.%s.sync.aligned.%s.m16n16k16%s.f16", role, layout, p.space())
	k.emit(op, words, nil, braces(words), p.address(), fmt.Sprint(stride)).meet("wmma", perWarp).varies = perThread
	return Fragment{words: words, role: role, layout: layout}
}

// LoadLeft reads a left operand whose rows are stride elements apart. A
// fragment's address is aligned to 32 bytes, and its stride to 16.
func (p Pointer) LoadLeft(stride int) Fragment { return p.loadFragment("a", "row", stride) }

// LoadRight reads a right operand whose rows, or columns if it is transposed, are
// stride elements apart.
func (p Pointer) LoadRight(stride int, transposed bool) Fragment {
	if transposed {
		return p.loadFragment("b", "col", stride)
	}
	return p.loadFragment("b", "row", stride)
}

// WMMA adds a product to a 16x16 tile, of which each lane holds eight F32 sums.
func (k *Kernel) WMMA(sums []Value, left, right Fragment) {
	if left.role != "a" || right.role != "b" {
		k.Failf("wmma takes a left and a right fragment, in that order")
	}
	tile := braces(k.all(F32, 8, sums))
	k.emit("wmma.mma.sync.aligned.row."+right.layout+".m16n16k16.f32.f32", sums, nil, tile, braces(left.words), braces(right.words), tile).
		meet("wmma", perWarp).varies = perThread
}

// StoreSums writes a tile of WMMA's sums in rows that are stride elements apart.
func (p Pointer) StoreSums(stride int, sums []Value) {
	k := p.base.k
	k.emit("wmma.store.d.sync.aligned.row.m16n16k16"+p.space()+".f32", nil, nil, p.address(), braces(k.all(F32, 8, sums)), fmt.Sprint(stride)).
		meet("wmma", perWarp)
}
