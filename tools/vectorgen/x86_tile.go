package main

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// onePerPair makes VPMADDWD add neighbouring 16-bit sums.
var onePerPair = word(0x00010001)

func (m *x86) accumulate(g *generator, t tile) {
	// An address reaches three rows, so two of them reach a tile's six.
	bases := []scalar{g.copyOf(t.in)}
	if len(t.sums) > 3 {
		bases = append(bases, g.scalar())
		m.index(bases[1], t.in, t.inStride, 1)
		m.index(bases[1], bases[1], t.inStride, 0)
	}
	input := func(dst vector, row, step int) {
		at := memory(bases[row/3], 4*step)
		if row%3 > 0 {
			at = at.Idx(general(t.inStride), uint8(row%3))
		}
		m.VPBROADCASTD(at, m.operand(dst))
	}
	if t.long() {
		m.accumulateLong(g, t, bases, input)
		return
	}
	stepSize, together := 4*t.width, max(t.span/2, 1)
	g.downTile(t, bases, func() {
		weights, spare := g.several(together*len(t.sums[0])), []vector{}
		for _, limit := g.registers(); g.vectors < limit; {
			spare = append(spare, g.vector())
		}
		for step := 0; step < tileSteps; step += together {
			for i, w := range weights {
				at := step*stepSize + i*g.size()
				m.load(w, t.panel, at)
				if at%cacheLine == 0 && !t.tapped {
					m.prefetch(t.panel, at+prefetchDistance, 1)
				}
			}
			for row, sums := range t.sums {
				for i := range together {
					input(spare[i], row, step+i)
				}
				m.products(t.layout, sums, weights, spare)
			}
		}
		for _, base := range bases {
			m.offset(base, base, 4*tileSteps)
		}
		m.offset(t.panel, t.panel, tileSteps*stepSize)
	})
}

// accumulateLong has a span's 16-bit sums in the tile's registers, and the wide ones on the stack.
func (m *x86) accumulateLong(g *generator, t tile, bases []scalar, input func(dst vector, row, step int)) {
	sums, wide := slices.Concat(t.sums...), g.scalar()
	if m.frame.Base == nil {
		m.frame = m.AllocLocal(4*t.width*t.rows + cacheLine)
	}
	m.LEAQ(m.frame.Offset(cacheLine-1), general(wide))
	m.ANDQ(operand.I8(-cacheLine), general(wide))
	g.storeAll(wide, sums)
	ones, stepSize := g.filled(1, onePerPair)[0], 4*t.width
	g.downTile(t, bases, func() {
		weights, values, products := g.several(len(t.sums[0])), g.vector(), g.several(len(t.sums[0]))
		for step := range t.steps() {
			for i, w := range weights {
				m.load(w, t.panel, step*stepSize+i*g.size())
			}
			for row, sums := range t.sums {
				input(values, row, step)
				for i, sum := range sums {
					if step == 0 {
						m.VPMADDUBSW(m.operand(weights[i]), m.operand(values), m.operand(sum))
						continue
					}
					m.VPMADDUBSW(m.operand(weights[i]), m.operand(values), m.operand(products[i]))
					m.VPADDW(m.operand(products[i]), m.operand(sum), m.operand(sum))
				}
			}
		}
		for i, sum := range sums {
			m.VPMADDWD(m.operand(ones), m.operand(sum), m.operand(sum))
			m.VPADDD(memory(wide, i*g.size()), m.operand(sum), m.operand(sum))
			m.store(wide, i*g.size(), sum)
		}
		for _, base := range bases {
			m.offset(base, base, 4*t.steps())
		}
		m.offset(t.panel, t.panel, t.steps()*stepSize)
	})
}

// products adds to a row's sums. The row's values lead the spare registers.
func (m *x86) products(l layout, sums, weights, spare []vector) {
	multiplyPairs := func(dst, values, weights vector) {
		m.VPMADDUBSW(m.operand(weights), m.operand(values), m.operand(dst))
	}
	for i, sum := range sums {
		switch {
		case l.span == 0:
			m.multiplyAdd(sum, spare[0], weights[i], sum)
		case l.dot:
			m.dotProduct(sum, spare[0], weights[i])
		default:
			partial := spare[l.span/2]
			multiplyPairs(partial, spare[0], weights[i])
			if l.span == 4 {
				multiplyPairs(spare[3], spare[1], weights[len(sums)+i])
				m.VPADDW(m.operand(spare[3]), m.operand(partial), m.operand(partial))
			}
			m.VPMADDWD(m.operand(onePerPair), m.operand(partial), m.operand(partial))
			m.binary(addIntegers, sum, sum, partial)
		}
	}
}

// dotProduct is VPDPBUSD. Go's assembler only has its AVX-512 encoding, so that of
// AVX-VNNI, VEX.256.66.0F38.W0 50 /r, is spelled out.
func (m *x86) dotProduct(sum, unsigned, signed vector) {
	if m.width == 16 {
		m.VPDPBUSD(m.operand(signed), m.operand(unsigned), m.operand(sum))
		return
	}
	d, u, s := sum.register, unsigned.register, signed.register
	prefix := 0xc4 | (^d>>3&1<<7|1<<6|^s>>3&1<<5|0b10)<<8 | (^u&15<<3|0b101)<<16
	m.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []operand.Op{operand.U32(prefix | 0x50<<24)}})
	m.Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []operand.Op{operand.U8(0xc0 | d&7<<3 | s&7)}})
}

// ceiling writes a loop of VPMADDUBSW, VPMADDWD and VPADDD that touches no memory.
func (m *x86) ceiling(g *generator) {
	g.function("ceilingAVX2", "(sums int)", "no Go code: it only takes time", func() {
		sums, operands := g.filled(12, word(0)), g.filled(3, onePerPair)
		g.repeat(g.parameter("sums"), len(sums), func() {
			partial := m.operand(g.vector())
			for _, sum := range sums {
				m.VPMADDUBSW(m.operand(operands[0]), m.operand(operands[1]), partial)
				m.VPMADDWD(m.operand(operands[2]), partial, partial)
				m.VPADDD(partial, m.operand(sum), m.operand(sum))
			}
		})
	})
}
