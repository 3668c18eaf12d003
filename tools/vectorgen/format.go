package main

import "fmt"

const (
	// tileSteps is the least of layout.steps.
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

// long reports whether a span is bounded by the lengths of its bytes and of its weights.
func (l layout) long() bool { return l.span > 4 }

// steps returns how many 32-bit words of each row one turn of a tile's loop takes.
func (l layout) steps() int { return max(tileSteps, l.span/2) }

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
		rows := g.suffix
		if l.long() {
			rows = "Long" + rows
			g.rowQuantizers(rows, l.span)
		}
		fmt.Fprintf(&g.tables, "group: %d,\nquantizeRow: quantizeRow%s,\nrectifyRow: rectifyRow%[2]s,\nquantizePanel: %sQuantize,\n", l.group(), rows, l.name)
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
	g.repeat(g.parameter("depth"), t.steps()*t.depthPerStep(), func() {
		g.prefetch(t.ahead, 0, 2)
		g.offset(t.ahead, t.ahead, t.steps()*4*t.width/aheadTiles)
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
