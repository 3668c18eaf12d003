package main

// rowBytes is the size of a vector.Row, whose lanes each hold a stretch of one signal.
const rowBytes = 128

// lanewise writes the kernels of audio/internal/vector that work down the lanes of rows.
func (g *generator) lanewise() {
	g.function("transposeVector", "(dst, x []float32, dstStride, stride, rows, cols int)", "transposePlain", g.transposeAhead)
	g.function("weighVector", "(dst, x, a, b, c []float32)", "weighPlain", g.weigh)
	g.function("halveVector", "(x, before, energy []float32)", "halvePlain", g.halve)
	g.function("highPassVector", "(x, state []float32, a1, a2 float32)", "highPassPlain", g.highPass)
}

// transposeAhead asks for a source's memory in order, two rows of squares before it is read. A processor
// does not foresee reads from so many short rows.
func (g *generator) transposeAhead() {
	source, stride, ahead := g.parameter("x"), g.parameter("stride"), g.parameter("x")
	for range g.lanes() {
		g.index(ahead, ahead, stride, 3)
	}
	g.transposeStrided(g.parameter("dst"), source, g.parameter("dstStride"), stride, g.parameter("rows"), g.parameter("cols"), func() {
		for line := 0; line < g.lanes()*g.size(); line += 64 {
			g.prefetch(ahead, line, 2)
		}
		g.offset(ahead, ahead, g.lanes()*g.size())
	})
}

func (g *generator) weigh() {
	source, width := g.parameter("x"), rowBytes/g.size()
	weights := []scalar{g.parameter("a"), g.parameter("b"), g.parameter("c")}
	sums := g.filled(len(weights)*width, float(0))
	g.repeat(g.parameter("a.len"), 1, func() {
		factors, x := g.several(len(weights)), g.vector()
		for i, at := range weights {
			g.broadcast(factors[i], at, 0)
			g.offset(at, at, 4)
		}
		for k := range width {
			g.load(x, source, k*g.size())
			for i, factor := range factors {
				g.multiplyAdd(sums[i*width+k], x, factor, sums[i*width+k])
			}
		}
		g.offset(source, source, rowBytes)
	})
	g.storeAll(g.parameter("dst"), sums)
}

func (g *generator) halve() {
	source, dst, width := g.parameter("x"), g.parameter("x"), rowBytes/g.size()
	last, energy := g.loadAll(g.parameter("before"), width), g.filled(width, float(0))
	g.repeat(g.parameter("x.len"), 2*rowBytes/4, func() {
		middle, around, lost := g.vector(), g.vector(), g.vector()
		for k := range width {
			g.load(middle, source, k*g.size())
			g.binary(add, middle, middle, middle)
			g.move(around, last[k])
			g.load(last[k], source, rowBytes+k*g.size())
			g.binary(add, around, around, last[k])
			g.binary(subtract, lost, middle, around)
			g.multiplyAdd(energy[k], lost, lost, energy[k])
			g.binary(add, middle, middle, around)
			g.binary(multiply, middle, middle, float(0.25))
			g.store(dst, k*g.size(), middle)
		}
		g.offset(source, source, 2*rowBytes)
		g.offset(dst, dst, rowBytes)
	})
	g.storeAll(g.parameter("energy"), energy)
}

// highPass takes two vectors down the rows at a time, which is what the registers hold.
func (g *generator) highPass() {
	const together, stateRows, bias = 2, 5, 1e-12
	a1, a2 := g.floatParameter("a1"), g.floatParameter("a2")
	column, state, left := g.parameter("x"), g.parameter("state"), g.scalar()
	g.set(left, rowBytes)
	g.repeat(left, together*g.size(), func() {
		held, source := g.several(together*stateRows), g.copyOf(column)
		place := func(i int) int { return i%stateRows*rowBytes + i/stateRows*g.size() }
		for i, v := range held {
			g.load(v, state, place(i))
		}
		g.repeat(g.parameter("x.len"), rowBytes/4, func() {
			slope, y := g.vector(), g.vector()
			for k := range together {
				s := held[k*stateRows:]
				x1, slope1, y1, y2, energy := s[0], s[1], s[2], s[3], s[4]
				g.load(y, source, k*g.size())
				g.binary(subtract, slope, y, x1)
				g.move(x1, y)
				g.binary(subtract, y, slope, slope1)
				g.move(slope1, slope)
				g.binary(add, y, y, float(bias))
				g.multiplyAdd(y, y2, a2, y)
				g.multiplyAdd(y, y1, a1, y)
				g.move(y2, y1)
				g.move(y1, y)
				g.multiplyAdd(energy, y, y, energy)
			}
			g.offset(source, source, rowBytes)
		})
		for i, v := range held {
			g.store(state, place(i), v)
		}
		g.offset(column, column, together*g.size())
		g.offset(state, state, together*g.size())
	})
}
