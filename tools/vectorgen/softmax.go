package main

import "math"

const softmaxBlock = 256

// eachBlock calls body with the address of each block of scores, and of the row that it becomes.
func (g *generator) eachBlock(body func(scores, row scalar)) {
	g.scope(func() {
		scores, row, stride := g.parameter("x"), g.parameter("dst"), g.parameter("stride")
		g.repeat(g.parameter("x.len"), softmaxBlock, func() {
			body(scores, row)
			g.offset(scores, scores, 4*softmaxBlock)
			g.index(row, row, stride, 0)
		})
	})
}

// eachGroup calls body with each group of vectors in a block.
func (g *generator) eachGroup(scores scalar, body func(x []vector)) {
	for first := 0; first < 4*softmaxBlock; first += unroll * g.size() {
		g.scope(func() {
			x := g.several(unroll)
			for i, v := range x {
				g.load(v, scores, first+i*g.size())
			}
			body(x)
		})
	}
}

// softmax leaves each block's peak in the place of its scale, until the greatest is known.
func (g *generator) softmax() {
	top, total := g.filled(1, float(math.Inf(-1)))[0], g.filled(1, float(0))[0]
	g.eachBlock(func(scores, row scalar) {
		peaks := g.filled(unroll, float(math.Inf(-1)))
		g.eachGroup(scores, func(x []vector) { g.pairwise(maximum, peaks, peaks, x) })
		g.storeLane(row, softmaxBlock, g.fold(maximum, peaks))
		g.binary(maximum, top, top, peaks[0])
	})

	slope, zero := g.filled(1, float(math.Log2E*(1<<23)))[0], g.filled(1, word(0))[0]
	g.eachBlock(func(scores, row scalar) {
		scale, start, sum := g.vector(), g.filled(1, float(float64(math.Float32bits(255))))[0], g.filled(1, word(0))[0]
		g.broadcast(scale, row, softmaxBlock)
		g.multiplyAdd(start, scale, float(-math.Log2E*(1<<23)), start)
		to := g.copyOf(row)
		g.eachGroup(scores, func(x []vector) {
			for _, v := range x {
				g.multiplyAdd(v, v, slope, start)
				g.binary(maximum, v, v, zero)
				g.unary(toInteger, v, v)
				g.unary(toInteger, v, v)
				g.binary(addIntegers, sum, sum, v)
			}
			g.storeBytes(to, x)
			g.offset(to, to, g.size())
		})
		g.expBelow([]vector{scale}, top)
		g.storeLane(row, softmaxBlock, scale)
		g.storeLane(row, softmaxBlock+4, zero)
		g.unary(toFloat, sum, sum)
		g.multiplyAdd(total, sum, scale, total)
	})
	g.result(g.fold(add, []vector{total}))
}
