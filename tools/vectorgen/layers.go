package main

import "math"

const (
	// strip is how many columns the kernels of this file take at a time.
	strip = 16
	// poolSize is how many rows a pooled row is the greatest of.
	poolSize = 3
	// sincStride is how many samples lie between two outputs of a sinc filter, and sincGroup how many filters lie together.
	sincStride, sincGroup = 10, 8
	// gateLimit is where an LSTM's gates saturate. Three such exponentials can be multiplied.
	gateLimit = 25
)

// stripAt loads a strip.
func (g *generator) stripAt(base scalar) []vector { return g.loadAll(base, strip/g.lanes()) }

// nextStrip moves addresses on by a strip.
func (g *generator) nextStrip(addresses ...scalar) {
	for _, at := range addresses {
		g.offset(at, at, 4*strip)
	}
}

func (g *generator) activate() {
	dst, source, slope := g.parameter("dst"), g.parameter("x"), g.floatParameter("slope")
	g.repeat(g.parameter("rows"), 1, func() {
		to, from, gain, shift := g.copyOf(dst), g.copyOf(source), g.parameter("gain"), g.parameter("shift")
		g.repeat(g.parameter("gain.len"), strip, func() {
			x, gains, result := g.stripAt(from), g.stripAt(gain), g.stripAt(shift)
			for i, v := range result {
				g.multiplyAdd(v, x[i], gains[i], v)
				g.binary(multiply, x[i], v, slope)
				g.binary(maximum, v, v, x[i])
			}
			g.storeAll(to, result)
			g.nextStrip(to, from, gain, shift)
		})
		g.index(dst, dst, g.parameter("dstStride"), 2)
		g.index(source, source, g.parameter("stride"), 2)
	})
}

func (g *generator) moments() {
	sums, squares, centre, column, stride := g.parameter("sums"), g.parameter("squares"), g.parameter("centre"), g.parameter("x"), g.parameter("stride")
	g.repeat(g.parameter("centre.len"), strip, func() {
		middle, from := g.stripAt(centre), g.copyOf(column)
		sum, square := g.filled(len(middle), word(0)), g.filled(len(middle), word(0))
		g.repeat(g.parameter("rows"), 1, func() {
			for i, v := range g.stripAt(from) {
				g.binary(subtract, v, v, middle[i])
				g.binary(add, sum[i], sum[i], v)
				g.multiplyAdd(square[i], v, v, square[i])
			}
			g.index(from, from, stride, 2)
		})
		g.pairwise(add, sum, sum, g.stripAt(sums))
		g.pairwise(add, square, square, g.stripAt(squares))
		g.storeAll(sums, sum)
		g.storeAll(squares, square)
		g.nextStrip(sums, squares, centre, column)
	})
}

func (g *generator) pool() {
	dst, source, width, end := g.parameter("dst"), g.parameter("x"), g.parameter("width"), g.parameter("dst.len")
	g.index(end, dst, end, 2)
	g.label("row")
	g.repeat(g.copyOf(width), strip, func() {
		peaks, from := g.stripAt(source), g.copyOf(source)
		for range poolSize - 1 {
			g.index(from, from, width, 2)
			g.pairwise(maximum, peaks, peaks, g.stripAt(from))
		}
		g.storeAll(dst, peaks)
		g.nextStrip(dst, source)
	})
	for range poolSize - 1 {
		g.index(source, source, width, 2)
	}
	g.branchBelow(dst, end, "row")
}

// decay sets each register to exp(-rate·x), within the limit.
func (g *generator) decay(x []vector, rates ...float64) {
	for i, v := range x {
		g.binary(multiply, v, v, float(-rates[i]*math.Log2E))
	}
	g.each(minimum, x, float(gateLimit*math.Log2E))
	g.each(maximum, x, float(-gateLimit*math.Log2E))
	g.exp2(x, powerOfTwo)
}

// cells uses sigmoid(x) = 1/(1+e^-x) and tanh(x) = (1-e^-2x)/(1+e^-2x), over common denominators.
// It takes two turns, so that a step waits for one exponential and not for two.
func (g *generator) cells() {
	one, count := g.filled(1, float(1))[0], g.parameter("cells.len")
	eachVector := func(body func(hidden, cells scalar, gate func(int) vector)) {
		g.scope(func() {
			hidden, cells, gates, at := g.parameter("hidden"), g.parameter("cells"), g.parameter("gates"), g.scalar()
			g.repeat(g.copyOf(count), g.lanes(), func() {
				body(hidden, cells, func(number int) vector {
					g.offset(at, gates, 0)
					for range number {
						g.index(at, at, count, 2)
					}
					return g.loaded(at, 0)
				})
				for _, pointer := range []scalar{hidden, cells, gates} {
					g.offset(pointer, pointer, g.size())
				}
			})
		})
	}
	eachVector(func(_, cells scalar, gate func(int) vector) {
		input, forget, candidate := gate(0), gate(2), gate(3)
		g.decay([]vector{input, forget, candidate}, 1, 1, 2)
		gained, cell := g.vector(), g.loaded(cells, 0)
		g.binary(subtract, gained, one, candidate)
		g.each(add, []vector{input, forget, candidate}, one)
		g.binary(multiply, input, input, candidate)
		g.binary(multiply, gained, gained, forget)
		g.multiplyAdd(gained, cell, input, gained)
		g.binary(multiply, input, input, forget)
		g.binary(divide, gained, gained, input)
		g.store(cells, 0, gained)
	})
	eachVector(func(hidden, cells scalar, gate func(int) vector) {
		output, cell, result := gate(1), g.loaded(cells, 0), g.vector()
		g.decay([]vector{output, cell}, 1, 2)
		g.binary(subtract, result, one, cell)
		g.each(add, []vector{output, cell}, one)
		g.binary(multiply, output, output, cell)
		g.binary(divide, result, result, output)
		g.store(hidden, 0, result)
	})
}

// sinc takes a vector of lanes at a time through the even filters, and then through the odd ones.
func (g *generator) sinc() {
	dst, source, left := g.parameter("dst"), g.parameter("x"), g.scalar()
	g.set(left, strip)
	g.repeat(left, g.lanes(), func() {
		to, filters := g.copyOf(dst), g.parameter("filters")
		for _, fold := range []operation{add, subtract} {
			g.scope(func() {
				g.repeat(g.parameter("dst.len"), 2*sincGroup*strip, func() {
					_, registers := g.registers()
					together := sincGroup / (1 + 16/registers) // all, or with 16 registers half
					for first := 0; first < sincGroup; first += together {
						g.scope(func() { g.sincTile(to, source, filters, fold, first, together) })
					}
				})
			})
		}
		g.offset(dst, dst, g.size())
		g.offset(source, source, g.size())
	})
}

// sincTile pools some filters of a group. It moves dst past them, and filters after the group's last.
func (g *generator) sincTile(dst, source, filters scalar, fold operation, first, count int) {
	var sums [][]vector
	for range count {
		sums = append(sums, g.filled(poolSize, word(0)))
	}
	early, late, weights, taps := g.copyOf(source), g.parameter("half"), g.copyOf(filters), g.parameter("half")
	for range 4 { // to the bytes of two rows for each tap
		g.index(late, late, late, 0)
	}
	g.index(late, source, late, 3)
	g.offset(late, late, -2*4*strip)
	g.repeat(taps, 1, func() {
		folded, spare := g.several(poolSize), g.vector()
		for i, v := range folded {
			g.load(v, early, i*sincStride*4*strip)
			g.load(spare, late, i*sincStride*4*strip)
			g.binary(fold, v, v, spare)
		}
		for filter, row := range sums {
			g.broadcast(spare, weights, 4*(first+filter))
			for i, sum := range row {
				g.multiplyAdd(sum, folded[i], spare, sum)
			}
		}
		g.offset(early, early, 4*strip)
		g.offset(late, late, -4*strip)
		g.offset(weights, weights, 4*sincGroup)
	})
	for _, row := range sums {
		g.each(and, row, word(math.MaxInt32))
		for _, v := range row[1:] {
			g.binary(maximum, row[0], row[0], v)
		}
		g.store(dst, 0, row[0])
		g.nextStrip(dst)
	}
	if first+count == sincGroup {
		g.offset(filters, weights, 0)
	}
}
