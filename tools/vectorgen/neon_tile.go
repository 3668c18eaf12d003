package main

import (
	"fmt"
	"slices"
)

// Without i8mm, NEON multiplies signed bytes by signed bytes, so a row's bytes lose their top bit's worth.
func (m *neon) rowBias(l layout) float64 {
	if l.paired {
		return 0
	}
	return 128
}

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
	if t.paired {
		m.accumulatePairs(g, t, rows)
		return
	}
	g.downTile(t, rows, func() {
		inputs, weights := g.several(len(rows)), g.several(len(t.sums[0]))
		for i, row := range rows {
			m.line("FMOVQ.P 16(R%d), F%d", row, m.number(inputs[i]))
			if t.span > 0 {
				m.binary(xor, inputs[i], inputs[i], word(0x80808080))
			}
		}
		for step := range tileSteps {
			m.loadWeights(t.panel, weights)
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

// accumulatePairs uses USMMLA, whose sums are two columns of one row and then of the next.
// The registers of two rows hold such squares until the end. An odd row is paired with itself.
func (m *neon) accumulatePairs(g *generator, t tile, rows []scalar) {
	sums := slices.Clone(t.sums)
	if len(sums)%2 == 1 {
		sums = append(sums, g.filled(len(sums[0]), word(0)))
	}
	g.downTile(t, rows, func() {
		inputs, weights := g.several(len(sums)/2), g.several(4)
		for range tileSteps / 2 {
			for i, row := range rows {
				m.line([]string{"VLD1R.P 8(R%d), [V%d.D2]", "VLD1.P 8(R%d), V%d.D[1]"}[i%2], row, m.number(inputs[i/2]))
			}
			for first := 0; first < t.width/2; first += len(weights) {
				m.loadWeights(t.panel, weights)
				for pair, input := range inputs {
					for i, w := range weights {
						m.emit(opcode{"usmmla.4s", 0x4e80ac00}, sums[2*pair+i%2][(first+i)/2].register, input.register, w.register)
					}
				}
			}
		}
	})
	for pair := range slices.Chunk(sums, 2) {
		for i, upper := range pair[0] {
			lower := pair[1][i].register
			m.emit(opcode{"zip1.2d", 0x4ec03800}, spareVector, upper.register, lower)
			m.emit(opcode{"zip2.2d", 0x4ec07800}, lower, upper.register, lower)
			m.line("VMOV V%d.B16, V%d.B16", spareVector, upper.register)
		}
	}
}

// loadWeights takes a cache line from the panel.
func (m *neon) loadWeights(panel scalar, weights []vector) {
	m.prefetch(panel, prefetchDistance, 1)
	for pair := range slices.Chunk(weights, 2) {
		m.line("FLDPQ.P 32(R%d), (F%d, F%d)", panel, m.number(pair[0]), m.number(pair[1]))
	}
}

// storeInterleaved stores the lanes of two registers in turn.
func (m *neon) storeInterleaved(base scalar, a, b vector) {
	for i, zip := range []opcode{{"zip1.4s", 0x4e803800}, {"zip2.4s", 0x4e807800}} {
		m.emit(zip, spareVector, a.register, b.register)
		m.store(base, 16*i, vector{register: spareVector})
	}
}
