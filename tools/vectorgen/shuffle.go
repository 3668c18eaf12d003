package main

import "math"

// rotate is a fast Walsh-Hadamard transform: first between registers, then within them.
func (g *generator) rotate() {
	dst, source := g.parameter("dst"), g.parameter("x")
	g.repeat(g.parameter("x.len"), step, func() {
		x, spare := g.loadAll(source, step/g.lanes()), g.vector()
		for distance := 1; distance < len(x); distance *= 2 {
			for i := range x {
				if i&distance == 0 {
					g.binary(subtract, spare, x[i], x[i+distance])
					g.binary(add, x[i], x[i], x[i+distance])
					x[i+distance], spare = spare, x[i+distance]
				}
			}
		}
		for distance := 1; distance < g.lanes(); distance *= 2 {
			signs := alternating(distance, float(1), float(-1))
			for i := range x {
				g.swap(spare, x[i], distance)
				g.multiplyAdd(spare, x[i], signs, spare)
				x[i], spare = spare, x[i]
			}
		}
		g.storeAll(dst, x)
		g.offset(dst, dst, 4*step)
		g.offset(source, source, 4*step)
	})
}

func (g *generator) transpose() {
	dst, source, rows, cols := g.parameter("dst"), g.parameter("x"), g.parameter("rows"), g.parameter("cols")
	g.transposeStrided(dst, source, rows, cols, rows, cols, func() {})
}

// transposeStrided works in squares of one vector's width.
func (g *generator) transposeStrided(dst, source, dstStride, stride, rows, cols scalar, beforeSquare func()) {
	g.repeat(g.copyOf(rows), g.lanes(), func() {
		to, column := g.copyOf(dst), g.copyOf(source)
		g.repeat(g.copyOf(cols), g.lanes(), func() {
			beforeSquare()
			square, from := g.several(g.lanes()), g.copyOf(column)
			for _, v := range square {
				g.load(v, from, 0)
				g.index(from, from, stride, 2)
			}
			g.transposeSquare(square)
			for _, v := range square {
				g.store(to, 0, v)
				g.index(to, to, dstStride, 2)
			}
			g.offset(column, column, g.size())
		})
		g.offset(dst, dst, g.size())
		for range g.lanes() / 2 {
			g.index(source, source, stride, 3)
		}
	})
}

// transposeSquare exchanges ever larger blocks across the diagonal, by way of their difference in bits.
func (g *generator) transposeSquare(square []vector) {
	difference, swapped := g.vector(), g.vector()
	for distance := 1; distance < len(square); distance *= 2 {
		for i, upper := range square {
			if i&distance != 0 {
				continue
			}
			lower := square[i+distance]
			g.swap(difference, lower, distance)
			g.binary(xor, difference, difference, upper)
			g.binary(and, difference, difference, alternating(distance, word(0), word(math.MaxUint32)))
			g.binary(xor, upper, upper, difference)
			g.swap(swapped, difference, distance)
			g.binary(xor, lower, lower, swapped)
		}
	}
}
