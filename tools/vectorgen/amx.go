package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// AMX has eight registers of up to 16 rows of 64 bytes. Four hold the sums of a group of
// rows by a panel, two the upper and lower half of the group, and two the panel's halves.
const (
	amxRows, amxWidth       = 32, 32
	firstInput, firstWeight = 4, 6
	// amxLine is the bytes in a row of sums, and in four weights of each column.
	amxLine = 4 * amxWidth
	// Each turn of the loop over the depth prefetches lines of the next matrix, and finishes rows of sums.
	linesPerTurn, rowsPerTurn = 6, 2
)

// amx writes a product in tile registers. The sums of one panel wait on the stack, and
// vector instructions finish them while the tiles work on the next.
type amx struct {
	*x86
	g *generator
	// stack has the registers' shapes, and then the sums.
	stack, height operand.Mem
	// waiting counts the rows of sums, which have their row's terms and their place in out.
	waiting, sums, terms, out scalar
	inStride, outStride       scalar
	scales, totals, biases    []vector
}

// multiplyAMX sets up the tile registers and releases them within one call. Go never
// moves a goroutine to another thread in the middle of assembly.
func (m *x86) multiplyAMX(g *generator) {
	g.function("multiplyAMX", multiplySignature, "plainLayout.multiplyBytes", func() {
		m.Attributes(0) // the frame is too large for NOSPLIT
		a := &amx{
			x86: m, g: g, stack: m.AllocLocal(8), height: m.AllocLocal(8),
			waiting: g.scalar(), sums: g.scalar(), terms: g.scalar(), out: g.scalar(),
			inStride: g.parameter("inStride"), outStride: g.parameter("outStride"),
			scales: g.several(2), totals: g.several(2), biases: g.several(2),
		}
		a.multiply()
	})
}

// local returns a place in the frame that holds an argument.
func (a *amx) local(name string) (place operand.Mem) {
	place = a.AllocLocal(8)
	a.g.scope(func() { a.MOVQ(general(a.g.parameter(name)), place) })
	return place
}

func (a *amx) fetch(place operand.Mem) scalar {
	s := a.g.scalar()
	a.MOVQ(place, general(s))
	return s
}

func (a *amx) multiply() {
	g := a.g
	in, out, left, end := a.local("in"), a.local("out"), a.local("rows"), a.local("matrix.len")
	column, aheadStep := a.AllocLocal(8), a.AllocLocal(8)
	ahead, panel := g.parameter("matrix"), g.scalar()
	a.ADDQ(general(ahead), end)
	a.MOVQ(end, general(ahead))
	g.scope(func() { a.pace(aheadStep) })
	a.LEAQ(a.AllocLocal(2*cacheLine+amxRows*amxLine).Offset(cacheLine-1), general(panel))
	a.ANDQ(operand.I8(-cacheLine), general(panel))
	a.MOVQ(general(panel), a.stack)
	a.MOVQ(operand.I32(0), a.height)
	a.set(a.waiting, 0)

	a.label("group")
	g.scope(func() { a.shape(a.fetch(left)) })
	g.scope(func() { a.MOVQ(general(a.fetch(out)), column) })
	a.argument(panel, "matrix")
	a.label("panel")
	g.scope(func() { a.sum(a.fetch(in), panel, ahead, aheadStep) })
	a.finishAll()
	g.scope(func() { a.putAside(panel) })
	a.argument(a.terms, "depth")
	a.ADDQ(in, general(a.terms))
	a.MOVQ(column, general(a.out))
	a.ADDQ(operand.U32(amxLine), column)
	a.CMPQ(general(panel), end)
	a.JCS(operand.LabelRef("panel"))

	a.IMUL3Q(operand.U32(amxRows), general(a.inStride), general(panel))
	a.ADDQ(general(panel), in)
	a.IMUL3Q(operand.U32(4*amxRows), general(a.outStride), general(panel))
	a.ADDQ(general(panel), out)
	a.SUBQ(operand.U8(amxRows), left)
	a.JGT(operand.LabelRef("group"))
	a.finishAll()
	a.encode("tilerelease", noPrefix, 0x49, 0, 0, 0xc0)
}

// pace finds the bytes to prefetch in each turn, so that the call covers as much again as its matrix.
func (a *amx) pace(step operand.Mem) {
	rows, bytes, done := a.g.parameter("rows"), a.g.scalar(), a.g.newLabel("paced")
	for lines := linesPerTurn; lines > 0; lines-- {
		a.set(bytes, lines*cacheLine)
		if lines > 1 {
			a.branch(rows, less, amxRows*amxWidth/(lines-1), done)
		}
	}
	a.label(done)
	a.MOVQ(general(bytes), step)
}

// shape fits the registers to the next group. The halves of an odd one share a row.
func (a *amx) shape(rows scalar) {
	g, short, same := a.g, a.g.newLabel("short"), a.g.newLabel("shaped")
	a.branch(rows, less, amxRows, short)
	a.set(rows, amxRows)
	a.label(short)
	a.CMPQ(general(rows), a.height)
	a.JEQ(operand.LabelRef(same))
	a.MOVQ(general(rows), a.height)

	// The shapes are a palette at byte 0, each register's width from 16 on, and its rows from 48 on.
	shapes, bits := a.fetch(a.stack), general(g.scalar())
	for i, value := range [8]uint64{0: 1, 2: 0x0040004000400040, 3: 0x0040004000400040, 6: 0x1010 << 48} {
		a.MOVQ(operand.U64(value), bits)
		a.MOVQ(bits, memory(shapes, 8*i))
	}
	a.offset(rows, rows, 1)
	a.SHRQ(operand.U8(1), general(rows))
	a.MOVQ(operand.U64(0x010101010101), bits)
	a.IMULQ(general(rows), bits)
	a.ORQ(bits, memory(shapes, 48))
	a.tileMemory("ldtilecfg", noPrefix, 0x49, 0, operand.Mem{Base: general(shapes)})
	a.label(same)
}

// lowerHalf returns the address of the lower half of a group.
func (a *amx) lowerHalf(upper, stride scalar) scalar {
	lower := a.fetch(a.height)
	a.SHRQ(operand.U8(1), general(lower))
	a.IMULQ(general(stride), general(lower))
	a.index(lower, lower, upper, 0)
	return lower
}

// sum multiplies a group by a panel, and moves the panel past the weights.
func (a *amx) sum(upper, panel, ahead scalar, aheadStep operand.Mem) {
	g := a.g
	halves, line := []scalar{upper, a.lowerHalf(upper, a.inStride)}, g.scalar()
	a.set(line, amxLine)
	for tile := range firstInput {
		a.encode(fmt.Sprint("tilezero tmm", tile), prefixF2, 0x49, 0, 0, 0xc0|tile<<3)
	}
	g.repeat(g.parameter("depth"), step, func() {
		for i, half := range halves {
			a.tileMemory("tileloadd", prefixF2, 0x4b, firstInput+i, memory(half, 0).Idx(general(a.inStride), 1))
			for j := range 2 {
				if i == 0 { // this load leaves the L1 cache to the rows
					a.tileMemory("tileloaddt1", prefix66, 0x4b, firstWeight+j, memory(panel, j*amxLine/2).Idx(general(line), 1))
				}
				sums, input, weights := 2*i+j, firstInput+i, firstWeight+j
				a.encode(fmt.Sprintf("tdpbusd tmm%d, tmm%d, tmm%d", sums, input, weights), prefix66, 0x5e, 0, weights, 0xc0|sums<<3|input)
			}
			a.offset(half, half, step)
		}
		a.offset(panel, panel, step*amxWidth)
		for i := range linesPerTurn {
			a.prefetch(ahead, i*cacheLine, 2)
		}
		a.ADDQ(aheadStep, general(ahead))
		none := g.newLabel("finished")
		for range rowsPerTurn {
			a.finishRow(none)
		}
		a.label(none)
	})
}

// putAside stores the sums, loads their columns' terms, and moves on to the next panel.
func (a *amx) putAside(panel scalar) {
	line := a.g.scalar()
	a.set(line, amxLine)
	a.MOVQ(a.height, general(a.waiting))
	a.MOVQ(a.stack, general(a.sums))
	a.offset(a.sums, a.sums, cacheLine)
	for i, half := range []scalar{a.sums, a.lowerHalf(a.sums, line)} {
		for j := range 2 {
			a.tileMemory("tilestored", prefixF3, 0x4b, 2*i+j, memory(half, j*amxLine/2).Idx(general(line), 1))
		}
	}
	for _, terms := range [][]vector{a.scales, a.totals, a.biases} {
		for i, v := range terms {
			a.load(v, panel, i*a.g.size())
		}
		a.offset(panel, panel, amxLine)
	}
}

func (a *amx) finishAll() {
	again, none := a.g.newLabel("finish"), a.g.newLabel("finished")
	a.label(again)
	a.finishRow(none)
	a.jump(again)
	a.label(none)
}

// finishRow rounds as finishTile does, so a row has the same result in either kernel.
func (a *amx) finishRow(none string) {
	g, plain := a.g, a.g.newLabel("store")
	a.branch(a.waiting, equal, 0, none)
	g.scope(func() {
		row, scale, offset := g.loadAll(a.sums, 2), g.vector(), g.vector()
		a.broadcast(scale, a.terms, 0)
		a.broadcast(offset, a.terms, 4)
		for i, sum := range row {
			a.unary(toFloat, sum, sum)
			a.binary(multiply, sum, sum, scale)
			a.multiplyAdd(sum, offset, a.totals[i], sum)
			a.multiplyAdd(sum, sum, a.scales[i], a.biases[i])
			a.prefetch(a.out, 4*step+i*cacheLine, 2) // where the next call will write
		}
		accumulate, _ := a.Param("accumulate").Resolve() // a bool always resolves
		a.CMPB(accumulate.Addr, operand.U8(0))
		a.JEQ(operand.LabelRef(plain))
		g.pairwise(add, row, row, g.loadAll(a.out, 2))
		a.label(plain)
		g.storeAll(a.out, row)
	})
	a.offset(a.sums, a.sums, amxLine)
	a.index(a.terms, a.terms, a.inStride, 0)
	a.index(a.out, a.out, a.outStride, 2)
	a.offset(a.waiting, a.waiting, -1)
}

// The prefixes that VEX implies.
const (
	noPrefix = iota
	prefix66
	prefixF3
	prefixF2
)

// tileMemory writes an instruction on memory whose rows are the index apart, and whose offset is below 128.
func (m *x86) tileMemory(name string, prefix, opcode, tile int, at operand.Mem) {
	const noIndex = 4
	base, index := int(at.Base.ID().Index()), noIndex
	if at.Index != nil {
		index, name = int(at.Index.ID().Index()), fmt.Sprint(name, " tmm", tile)
	}
	m.encode(name+" "+at.Asm(), prefix, opcode, index>>3<<1|base>>3, 0, 0x44|tile<<3, index&7<<3|base&7, at.Disp)
}

// encode spells out a VEX.128.0F38.W0 instruction, for Go's assembler knows no AMX.
// high has the fourth bits of the index and the base, and source is the third register.
func (m *x86) encode(text string, prefix, opcode, high, source int, operands ...int) {
	m.Comment(text)
	word := 0xc4 | (^high&7<<5|0b10)<<8 | (^source&15<<3|prefix)<<16 | opcode<<24
	m.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []operand.Op{operand.U32(word)}})
	for _, b := range operands {
		m.Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []operand.Op{operand.U8(b)}})
	}
}
