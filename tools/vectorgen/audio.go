package main

// audio writes the kernels of audio/internal/vector. Those of this file work along a row, a vector at a time.
func (g *generator) audio() {
	g.function("limitVector", "(dst, x []float32, gain float32)", "limitPlain", g.limit)
	g.function("multiplyAddVector", "(dst, a, b []float32)", "multiplyAddPlain", g.multiplyAddRows)
	g.function("addEchoVector", "(dst, past, fade []float32, centre, near, far float32)", "addEchoPlain", g.addEcho)
	g.function("fromInt32Vector", "(dst []float32, x []int32, scale float32)", "fromInt32Plain", g.fromInt32)
	g.lanewise()
}

// eachVector calls body with the address of each vector in dst, and the matching ones in the other arguments.
func (g *generator) eachVector(body func(dst scalar, at []scalar), others ...string) {
	dst := g.parameter("dst")
	var at []scalar
	for _, name := range others {
		at = append(at, g.parameter(name))
	}
	g.repeat(g.parameter("dst.len"), g.lanes(), func() {
		body(dst, at)
		for _, pointer := range append(at, dst) {
			g.offset(pointer, pointer, g.size())
		}
	})
}

func (g *generator) loaded(base scalar, offset int) vector {
	v := g.vector()
	g.load(v, base, offset)
	return v
}

func (g *generator) limit() {
	gain := g.floatParameter("gain")
	g.eachVector(func(dst scalar, at []scalar) {
		x := g.loaded(at[0], 0)
		g.binary(multiply, x, x, gain)
		g.binary(minimum, x, x, float(1))
		g.binary(maximum, x, x, float(-1))
		g.store(dst, 0, x)
	}, "x")
}

func (g *generator) multiplyAddRows() {
	g.eachVector(func(dst scalar, at []scalar) {
		sum := g.loaded(dst, 0)
		g.multiplyAdd(sum, g.loaded(at[0], 0), g.loaded(at[1], 0), sum)
		g.store(dst, 0, sum)
	}, "a", "b")
}

func (g *generator) addEcho() {
	centre, near, far := g.floatParameter("centre"), g.floatParameter("near"), g.floatParameter("far")
	g.eachVector(func(dst scalar, at []scalar) {
		echo, sum := g.loaded(at[0], 8), g.loaded(dst, 0)
		g.binary(multiply, echo, echo, centre)
		for i, weight := range []vector{far, near} {
			pair := g.loaded(at[0], 4*i)
			g.binary(add, pair, pair, g.loaded(at[0], 16-4*i))
			g.multiplyAdd(echo, pair, weight, echo)
		}
		g.multiplyAdd(sum, echo, g.loaded(at[1], 0), sum)
		g.store(dst, 0, sum)
	}, "past", "fade")
}

func (g *generator) fromInt32() {
	scale := g.floatParameter("scale")
	g.eachVector(func(dst scalar, at []scalar) {
		x := g.loaded(at[0], 0)
		g.unary(toFloat, x, x)
		g.binary(multiply, x, x, scale)
		g.store(dst, 0, x)
	}, "x")
}
