package main

import (
	"math"
	"slices"
)

const (
	leastRange = 1e-20
	// rectifyStep is the multiple of elements that a rectified row has.
	rectifyStep = 32
)

// rowQuantizers writes the kernels that turn a row into bytes for a span.
func (g *generator) rowQuantizers(suffix string, span int) {
	l := layout{span: span}
	g.function("quantizeRow"+suffix, "(dst []byte, x []float32)", "plainLayout.quantizeRow", func() { g.quantizeRow(l) })
	g.function("rectifyRow"+suffix, "(dst []byte, x, input, gain, shift []float32)", "plainLayout.rectifyRow", func() { g.rectifyRow(l) })
}

func (g *generator) quantizeRow(l layout) {
	low, spread := g.vector(), g.vector()
	g.scope(func() {
		lows, highs := g.loadAll(g.parameter("x"), unroll), g.loadAll(g.parameter("x"), unroll)
		if l.long() {
			for _, v := range slices.Concat(lows, highs) {
				g.move(v, word(0))
			}
		}
		g.along(func(x []vector, _ []scalar) {
			g.pairwise(minimum, lows, lows, x)
			g.raiseHighs(l, highs, x)
		})
		g.move(low, g.fold(minimum, lows))
		if high := g.fold(maximum, highs); l.long() {
			g.unary(squareRoot, spread, high)
			g.multiplyAdd(spread, low, float(-math.Sqrt(float64(l.span))), spread)
		} else {
			g.binary(subtract, spread, high, low)
		}
	})
	g.storeRow(l, spread, low, func(x []vector) { g.each(subtract, x, low) })
}

func (g *generator) rectifyRow(l layout) {
	zero, spread := g.filled(1, word(0))[0], g.vector()
	g.scope(func() {
		count := min(rectifyStep/g.lanes(), unroll)
		highs, at := g.filled(count, word(0)), []scalar{g.parameter("x"), g.parameter("input"), g.parameter("gain"), g.parameter("shift")}
		g.repeat(g.parameter("input.len"), count*g.lanes(), func() {
			x := g.loadAll(at[3], count)
			for i, v := range x {
				g.scope(func() { g.multiplyAdd(v, g.loaded(at[1], i*g.size()), g.loaded(at[2], i*g.size()), v) })
			}
			g.each(maximum, x, zero)
			g.storeAll(at[0], x)
			g.raiseHighs(l, highs, x)
			for _, pointer := range at {
				g.offset(pointer, pointer, count*g.size())
			}
		})
		if g.move(spread, g.fold(maximum, highs)); l.long() {
			g.unary(squareRoot, spread, spread)
		}
	})
	g.storeRow(l, spread, zero, func([]vector) {})
}

// raiseHighs raises highs to x or, for long spans, to their squared lengths. It then overwrites x.
func (g *generator) raiseHighs(l layout, highs, x []vector) {
	if !l.long() {
		g.pairwise(maximum, highs, highs, x)
		return
	}
	for block := range slices.Chunk(x, 2*l.span/g.lanes()) { // which holds two spans
		sum := block[0]
		g.binary(multiply, sum, sum, sum)
		for _, v := range block[1:] {
			g.multiplyAdd(sum, v, v, sum)
		}
		for _, distance := range []int{1, 4} {
			g.swap(block[1], sum, distance)
			g.binary(add, sum, sum, block[1])
		}
		g.binary(maximum, highs[0], highs[0], sum)
	}
}

// storeRow turns the argument x into bytes, once lower has taken low from it, and stores their terms.
func (g *generator) storeRow(l layout, spread, low vector, lower func(x []vector)) {
	limit := float(255)
	if l.long() { // rounding may add a half to each
		limit = float(255.5 - math.Sqrt(float64(l.span))/2)
	}
	g.binary(maximum, spread, spread, float(leastRange))
	factor, dst := g.filled(1, limit)[0], g.parameter("dst")
	g.binary(divide, factor, factor, spread)
	g.along(func(x []vector, _ []scalar) {
		lower(x)
		g.each(multiply, x, factor)
		for _, v := range x {
			g.unary(toInteger, v, v)
		}
		g.storeBytes(dst, x)
		g.offset(dst, dst, g.size())
	})
	g.binary(divide, spread, spread, limit)
	g.storeLane(dst, 0, spread)
	g.storeLane(dst, 4, low)
}

// quantizePanel takes one vector of columns at a time, and reads it twice.
func (g *generator) quantizePanel(l layout) {
	panel, x, stride, columns := g.parameter("panel"), g.parameter("x"), g.parameter("stride"), g.scalar()
	down := func(count int, body func(weights []vector)) {
		from := g.copyOf(x)
		g.repeat(g.parameter("depth"), count, func() {
			weights := g.several(count)
			for _, w := range weights {
				g.load(w, from, 0)
				g.index(from, from, stride, 2)
			}
			body(weights)
		})
	}
	g.set(columns, l.width)
	g.repeat(columns, g.lanes(), func() {
		limit := float(float64(128 - (l.span+1)/2))
		peak := g.filled(1, float(2*leastRange))[0]
		if l.long() {
			limit = float(128 - math.Sqrt(float64(l.span))/2)
			g.move(peak, float(leastRange))
			g.scope(func() { g.longPeak(peak, x, stride, l.span) })
		} else {
			down(8, func(weights []vector) { g.raisePeak(peak, weights, l.span) })
			g.binary(multiply, peak, peak, float(0.5))
		}

		factor, total, to := g.filled(1, limit)[0], g.filled(1, word(0))[0], g.copyOf(panel)
		g.binary(divide, factor, factor, peak)
		down(l.group(), func(weights []vector) {
			g.each(multiply, weights, factor)
			for i, w := range weights {
				g.unary(toInteger, w, w)
				g.binary(addIntegers, total, total, w)
				g.binary(and, w, w, word(0xff))
				if first := weights[i&^3]; w != first {
					g.shiftLeft(w, w, 8*(i&3))
					g.binary(or, first, first, w)
				}
			}
			if l.paired {
				g.machine.(*neon).storeInterleaved(to, weights[0], weights[4])
			} else {
				g.store(to, 0, weights[0])
			}
			g.offset(to, to, l.group()*l.width)
		})
		g.binary(divide, peak, peak, limit)
		g.unary(toFloat, total, total)
		if l.paired { // a column's terms are half as wide as its weights
			g.index(to, to, columns, 2)
			g.offset(to, to, -4*l.width)
		}
		g.store(to, 0, peak)
		g.store(to, 4*l.width, total)
		g.offset(panel, panel, l.group()*g.lanes())
		g.offset(x, x, g.size())
	})
}

// raisePeak raises peak to twice the greatest sum of one sign in any span of 8 weights.
func (g *generator) raisePeak(peak vector, w []vector, span int) {
	sum, size, magnitude := g.vector(), g.vector(), word(math.MaxInt32)
	w = []vector{w[0], w[1], w[4], w[5], w[2], w[3], w[6], w[7]}
	for ; len(w) > 0; w = w[span:] {
		g.move(sum, w[0])
		g.binary(and, size, sum, magnitude)
		for _, v := range w[1:span] {
			g.binary(add, sum, sum, v)
			g.binary(and, v, v, magnitude)
			g.binary(add, size, size, v)
		}
		g.binary(and, sum, sum, magnitude)
		g.binary(add, size, size, sum)
		g.binary(maximum, peak, peak, size)
	}
}

// longPeak raises peak to the greatest length of the weights of one sign in any span.
func (g *generator) longPeak(peak vector, x, stride scalar, span int) {
	from, zero := g.copyOf(x), g.filled(1, word(0))[0]
	g.repeat(g.parameter("depth"), 2*span, func() {
		squares, weight, part := g.filled(4, word(0)), g.vector(), g.vector()
		for k := range 2 * span {
			g.load(weight, from, 0)
			g.index(from, from, stride, 2)
			for sign, op := range []operation{maximum, minimum} {
				g.binary(op, part, weight, zero)
				g.binary(multiply, part, part, part)
				g.binary(add, squares[k&2+sign], squares[k&2+sign], part)
			}
		}
		for _, v := range squares {
			g.binary(maximum, peak, peak, v)
		}
	})
	g.unary(squareRoot, peak, peak)
}
