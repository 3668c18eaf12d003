package main

import (
	"fmt"
	"math"
)

const (
	leastRange = 1e-20
	// tileSteps is how many 32-bit words of each row one turn of a tile's loop takes.
	tileSteps = 4
	// prefetchDistance is how many bytes ahead of its use a weight is asked for.
	prefetchDistance = 2048
	// aheadTiles is how many tiles of rows it takes to prefetch the next matrix.
	aheadTiles = 16
	cacheLine  = 64

	multiplySignature = "(out []float32, in, matrix []byte, rows, depth, outStride, inStride int, accumulate bool)"
)

// layout describes a vector.Format.
type layout struct {
	name              string
	width, rows, span int
	// dot says that one instruction adds four products of bytes to each lane.
	dot bool
	// paired says that one instruction multiplies two rows by two columns, eight bytes deep.
	paired bool
	// narrow names the layout that convolves for one that is too wide.
	narrow string
}

// group returns how many of a column's weights lie together in 8 bits.
func (l layout) group() int {
	if l.paired {
		return 8
	}
	return 4
}

// depthPerStep returns how many of a row's elements fill 32 bits.
func (l layout) depthPerStep() int {
	if l.span == 0 {
		return 1
	}
	return 4
}

// tile is the part of a product that fits the registers: a few rows by one panel.
type tile struct {
	layout
	// sums is [row][vector].
	sums                [][]vector
	in, inStride, panel scalar
	// ahead creeps through the bytes after the matrix, which the next call will want.
	ahead scalar
	// tapped says that a row is several runs of the depth, with gaps between. Such a tile has no ahead.
	tapped bool
}

// format writes a layout's kernels and its vector.Format.
func (g *generator) format(l layout) {
	fmt.Fprintf(&g.tables, "\nvar %s = &Format{\nWidth: %d, Rows: %d, Span: %d,\nmultiply: %[1]sMultiply,\n", l.name, l.width, l.rows, l.span)
	twin := "plainLayout.multiplyFloats"
	if l.span > 0 {
		twin = "plainLayout.multiplyBytes"
		fmt.Fprintf(&g.tables, "group: %d,\nquantizeRow: quantizeRow%s,\nquantizePanel: %sQuantize,\n", l.group(), g.suffix, l.name)
		g.function(l.name+"Quantize", "(panel []byte, x []float32, stride, depth int)", "plainLayout.quantizePanel",
			func() { g.quantizePanel(l) })
	}
	g.function(l.name+"Multiply", multiplySignature, twin, func() { g.multiply(l) })
	if l.narrow != "" {
		fmt.Fprintf(&g.tables, "narrow: %s,\n", l.narrow)
	} else {
		fmt.Fprintf(&g.tables, "convolve: %sConvolve,\n", l.name)
		g.function(l.name+"Convolve", convolveSignature, "plainLayout.convolve", func() { g.convolve(l) })
	}
	g.tables.WriteString("}\n")
}

func (g *generator) multiply(l layout) {
	g.eachTile(tile{layout: l}, func(t tile, out, outStride scalar) {
		g.scope(func() { g.prefetchTile(t, out, outStride) })
		g.scope(func() { g.accumulate(g, t) })
		g.scope(func() { g.finishTile(t) })
		g.scope(func() { g.storeTile(t, out, outStride) })
	})
}

// eachTile takes as many rows at a time as it can through all panels. body moves a tile on to the next panel.
func (g *generator) eachTile(l tile, body func(t tile, out, outStride scalar)) {
	out, in, left := g.parameter("out"), g.parameter("in"), g.parameter("rows")
	outStride, inStride := g.parameter("outStride"), g.parameter("inStride")
	end := g.parameter("matrix.len")
	g.scope(func() { g.index(end, g.parameter("matrix"), end, 0) })
	if l.in, l.inStride = in, inStride; !l.tapped {
		l.ahead = g.copyOf(end)
	}

	for rows := l.rows; rows > 0; rows-- {
		again, fewer := g.newLabel("rows"), g.newLabel("fewer")
		g.label(again)
		g.branch(left, less, rows, fewer)
		g.scope(func() {
			t := l
			t.panel = g.parameter("matrix")
			column := g.copyOf(out)
			next := g.newLabel("panel")
			g.label(next)
			for range rows {
				t.sums = append(t.sums, g.filled(l.width/g.lanes(), word(0)))
			}
			body(t, column, outStride)
			g.offset(column, column, 4*l.width)
			g.branchBelow(t.panel, end, next)
		})
		if rows == l.rows {
			for range rows {
				g.index(in, in, inStride, 0)
				g.index(out, out, outStride, 2)
			}
			g.offset(left, left, -rows)
			g.jump(again)
		} else {
			g.jump("done")
		}
		g.label(fewer)
	}
	g.label("done")
}

// downTile calls body for each tileSteps of a tile's depth. body moves the addresses in rows along.
func (g *generator) downTile(t tile, rows []scalar, body func()) {
	if t.tapped {
		g.downTaps(t, rows, body)
		return
	}
	g.repeat(g.parameter("depth"), tileSteps*t.depthPerStep(), func() {
		g.prefetch(t.ahead, 0, 2)
		g.offset(t.ahead, t.ahead, tileSteps*4*t.width/aheadTiles)
		body()
	})
}

// prefetchTile asks for a tile's results. Shallower products are attention's, whose results stay in the cache.
func (g *generator) prefetchTile(t tile, out, stride scalar) {
	at, skip := g.parameter("depth"), g.newLabel("shallow")
	g.branch(at, less, softmaxBlock+1, skip)
	g.offset(at, out, 0)
	for range t.sums {
		for line := 0; line < 4*t.width; line += cacheLine {
			g.prefetch(at, line, 1)
		}
		g.index(at, at, stride, 2)
	}
	g.label(skip)
}

// finishTile scales the sums and adds the bias, and moves on to the next panel.
func (g *generator) finishTile(t tile) {
	if t.span > 0 {
		g.scope(func() { g.applyRowTerms(t) })
	}
	scale, bias := g.vector(), g.vector()
	for i := range t.sums[0] {
		if t.span == 0 {
			g.load(bias, t.panel, i*g.size())
		} else {
			g.load(scale, t.panel, i*g.size())
			g.load(bias, t.panel, 8*t.width+i*g.size())
		}
		for _, row := range t.sums {
			if t.span == 0 {
				g.binary(add, row[i], row[i], bias)
			} else {
				g.multiplyAdd(row[i], row[i], scale, bias)
			}
		}
	}
	g.offset(t.panel, t.panel, 4*t.width*(1+2*min(t.span, 1)))
}

// applyRowTerms turns sums over a row's bytes into sums over its values.
func (g *generator) applyRowTerms(t tile) {
	terms := g.parameter("depth")
	g.index(terms, t.in, terms, 0)
	scale, offset := g.vector(), g.vector()
	totals := g.several(len(t.sums[0]))
	for i, total := range totals {
		g.load(total, t.panel, 4*t.width+i*g.size())
	}
	for _, row := range t.sums {
		g.broadcast(scale, terms, 0)
		g.broadcast(offset, terms, 4)
		if bias := g.rowBias(t.layout); bias != 0 {
			g.multiplyAdd(offset, scale, float(bias), offset)
		}
		for i, sum := range row {
			g.unary(toFloat, sum, sum)
			g.binary(multiply, sum, sum, scale)
			g.multiplyAdd(sum, offset, totals[i], sum)
		}
		g.index(terms, terms, t.inStride, 0)
	}
}

func (g *generator) storeTile(t tile, out, stride scalar) {
	at, plain := g.parameter("accumulate"), g.newLabel("store")
	var floor vector
	if t.tapped {
		floor = g.floatParameter("floor")
	}
	eachRow := func(body func(row []vector)) {
		g.offset(at, out, 0)
		for _, row := range t.sums {
			g.scope(func() { body(row) })
			g.index(at, at, stride, 2)
		}
	}
	g.branch(at, equal, 0, plain)
	eachRow(func(row []vector) { g.pairwise(add, row, row, g.loadAll(at, len(row))) })
	g.label(plain)
	eachRow(func(row []vector) {
		if t.tapped {
			g.each(maximum, row, floor)
		}
		g.storeAll(at, row)
	})
}

func (g *generator) quantizeRow() {
	low, scale := g.vector(), g.vector()
	g.scope(func() {
		lows, highs := g.loadAll(g.parameter("x"), unroll), g.loadAll(g.parameter("x"), unroll)
		g.along(func(x []vector, _ []scalar) {
			g.pairwise(minimum, lows, lows, x)
			g.pairwise(maximum, highs, highs, x)
		})
		g.move(low, g.fold(minimum, lows))
		g.binary(subtract, scale, g.fold(maximum, highs), low)
	})
	g.binary(maximum, scale, scale, float(leastRange))
	factor, dst := g.filled(1, float(255))[0], g.parameter("dst")
	g.binary(divide, factor, factor, scale)
	g.along(func(x []vector, _ []scalar) {
		g.each(subtract, x, low)
		g.each(multiply, x, factor)
		for _, v := range x {
			g.unary(toInteger, v, v)
		}
		g.storeBytes(dst, x)
		g.offset(dst, dst, g.size())
	})
	g.binary(divide, scale, scale, float(255))
	g.storeLane(dst, 0, scale)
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
		down(8, func(weights []vector) { g.raisePeak(peak, weights, l.span) })
		g.binary(multiply, peak, peak, float(0.5))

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
