package main

import "math"

// align writes the kernels with which internal/align weighs attention scores.
func (g *generator) align() {
	g.function("greatestVector", "(x []float32) float32", "greatestPlain", func() { g.result(g.maximum()) })
	g.function("rootsVector", "(x []float32, peak float32) float32", "rootsPlain", g.roots)
	g.function("addScaledVector", "(dst, x []float32, scale float32)", "addScaledPlain", g.addScaled)
	g.function("sumVector", "(x []float32) float32", "sumPlain", g.sum)
	g.function("logsVector", "(x []float32)", "logsPlain", g.logs)
	g.function("expsVector", "(x []float32)", "expsPlain", g.exps)
}

func (g *generator) roots() {
	const nextRow = 6 << 10 // about how many bytes ahead the next head's scores lie, which no cache has yet
	peak, sums := g.floatParameter("peak"), g.filled(unroll, float(0))
	g.along(func(x []vector, at []scalar) {
		for line := 0; line < unroll*g.size(); line += 64 {
			g.prefetch(at[0], nextRow+line, 2)
		}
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

func (g *generator) sum() {
	sums := g.filled(unroll, float(0))
	g.along(func(x []vector, _ []scalar) { g.pairwise(add, sums, sums, x) })
	g.result(g.fold(add, sums))
}

// logs takes x apart into 2^n times m, with m near 1. The logarithm of m is 2·atanh((m-1)/(m+1)).
func (g *generator) logs() {
	g.along(func(x []vector, at []scalar) {
		n, square, series := g.vector(), g.several(1), g.several(1)
		for _, m := range x {
			g.binary(addIntegers, n, m, word(math.Float32bits(1)-math.Float32bits(1/math.Sqrt2)))
			g.shiftRight(n, n, 23)
			g.binary(subtractIntegers, n, n, word(127))
			g.shiftLeft(square[0], n, 23)
			g.binary(subtractIntegers, m, m, square[0])
			g.binary(add, square[0], m, float(1))
			g.binary(subtract, m, m, float(1))
			g.binary(divide, m, m, square[0])
			g.binary(multiply, square[0], m, m)
			g.polynomial(series, square, []float64{2, 2.0 / 3, 2.0 / 5, 2.0 / 7})
			g.binary(multiply, m, m, series[0])
			g.unary(toFloat, n, n)
			g.multiplyAdd(m, n, float(math.Ln2), m)
		}
		g.storeAll(at[0], x)
	}, "x")
}

func (g *generator) exps() {
	g.along(func(x []vector, at []scalar) {
		g.each(maximum, x, float(-80))
		g.each(multiply, x, float(math.Log2E))
		g.exp2(x, powerOfTwo)
		g.storeAll(at[0], x)
	}, "x")
}
