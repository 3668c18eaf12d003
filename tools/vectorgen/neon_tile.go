package main

import "fmt"

// NEON multiplies signed bytes by signed bytes, so a row's bytes lose their top bit's worth.
func (m *neon) rowBias() float64 { return 128 }

// byLane is an instruction whose last operand is one 32-bit lane.
func byLane(name string, bits uint32, lane int) opcode {
	return opcode{fmt.Sprintf("%s[%d]", name, lane), bits | uint32(lane&1<<21|lane>>1<<11)}
}

func (m *neon) accumulate(g *generator, t tile) {
	rows := []scalar{g.copyOf(t.in)}
	for len(rows) < len(t.sums) {
		rows = append(rows, g.scalar())
		m.index(rows[len(rows)-1], rows[len(rows)-2], t.inStride, 0)
	}
	g.downTile(t, func() {
		inputs, weights := g.several(len(rows)), g.several(len(t.sums[0]))
		for i, row := range rows {
			m.line("FMOVQ.P 16(R%d), F%d", row, m.number(inputs[i]))
			if t.span > 0 {
				m.binary(xor, inputs[i], inputs[i], word(0x80808080))
			}
		}
		for step := range tileSteps {
			m.prefetch(t.panel, prefetchDistance, 1)
			for i := 0; i < len(weights); i += 2 {
				m.line("FLDPQ.P 32(R%d), (F%d, F%d)", t.panel, m.number(weights[i]), m.number(weights[i+1]))
			}
			for row, sums := range t.sums {
				g.scope(func() { m.products(g, t.layout, sums, weights, inputs[row], step) })
			}
		}
	})
}

// products adds to a row's sums the products of the weights and one lane of the input.
func (m *neon) products(g *generator, l layout, sums, weights []vector, input vector, lane int) {
	if l.span == 0 || l.dot {
		op := byLane("fmla.4s", 0x4f801000, lane)
		if l.dot {
			op = byLane("sdot.4s", 0x4f80e000, lane)
		}
		for i, sum := range sums {
			m.emit(op, sum.register, weights[i].register, input.register)
		}
		return
	}
	// Two products of a byte and a weight of at most 127 fit 16 bits. Each step runs
	// over all the sums, so that a core that issues in order does not wait.
	m.line("VDUP V%d.S[%d], V%d.S4", input.register, lane, spareVector)
	low, high := g.several(len(sums)), g.several(len(sums))
	for i, w := range weights {
		m.emit(opcode{"smull.8h", 0x0e20c000}, m.number(low[i]), w.register, spareVector)
		m.emit(opcode{"smull2.8h", 0x4e20c000}, m.number(high[i]), w.register, spareVector)
	}
	for i := range sums {
		m.emit(opcode{"addp.8h", 0x4e60bc00}, low[i].register, low[i].register, high[i].register)
	}
	for i, sum := range sums {
		m.emit(opcode{"sadalp.4s", 0x4e606800}, sum.register, low[i].register)
	}
}
