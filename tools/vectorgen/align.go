package main

import "math"

// align writes the kernels with which internal/align weighs attention scores.
func (g *generator) align() {
	g.function("greatestVector", "(x []float32) float32", "greatestPlain", func() { g.result(g.maximum()) })
	g.function("rootsVector", "(x []float32, peak float32) float32", "rootsPlain", g.roots)
	g.function("addScaledVector", "(dst, x []float32, scale float32)", "addScaledPlain", g.addScaled)
}

func (g *generator) roots() {
	peak, sums := g.floatParameter("peak"), g.filled(unroll, float(0))
	g.along(func(x []vector, at []scalar) {
		g.each(subtract, x, peak)
		g.each(multiply, x, float(math.Log2E/2))
		for i, v := range x {
			g.scope(func() { g.roughExp2(v) })
			g.multiplyAdd(sums[i], v, v, sums[i])
		}
		g.storeAll(at[0], x)
	}, "x")
	g.result(g.fold(add, sums))
}

// roughExp2 gives the same bits as align's function of that name, in place.
func (g *generator) roughExp2(x vector) {
	inRange, part, bend := g.vector(), g.vector(), g.filled(1, word(1<<15))[0]
	g.binary(greater, inRange, x, float(-40))
	g.binary(multiply, x, x, float(1<<23))
	g.unary(truncate, x, x)
	g.binary(addIntegers, x, x, word(127<<23))
	g.binary(and, part, x, word(1<<23-1))
	g.shiftRight(part, part, 8)
	g.binary(subtractIntegers, bend, bend, part)
	g.binary(multiplyIntegers, bend, bend, part)
	g.shiftRight(bend, bend, 7)
	g.binary(multiplyIntegers, bend, bend, word(87))
	g.shiftRight(bend, bend, 8)
	g.binary(subtractIntegers, x, x, bend)
	g.binary(and, x, x, inRange)
}

func (g *generator) addScaled() {
	scale := g.floatParameter("scale")
	g.along(func(x []vector, at []scalar) {
		g.each(multiply, x, scale)
		g.pairwise(add, x, x, g.loadAll(at[0], unroll))
		g.storeAll(at[0], x)
	}, "dst")
}
