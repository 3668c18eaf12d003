package main

const convolveSignature = "(out []float32, in, matrix []byte, rows, depth, taps, gap, outStride, inStride int, " +
	"scale, offset, floor float32, accumulate bool)"

// convolve is a product whose rows overlap, and so share one scale.
func (g *generator) convolve(l layout) {
	if !l.paired {
		l.rows = min(l.rows, 5) // which divides the 10, 20, 40 or 80 bands of a frame
	}
	g.eachTile(tile{layout: l, tapped: true}, func(t tile, out, outStride scalar) {
		g.scope(func() { g.accumulate(g, t) })
		if t.span == 0 {
			g.scope(func() { g.finishTile(t) })
		} else {
			g.scope(func() { g.finishShared(t) })
		}
		g.scope(func() { g.storeTile(t, out, outStride) })
	})
}

// downTaps is downTile for rows with gaps.
func (g *generator) downTaps(t tile, rows []scalar, body func()) {
	g.repeat(g.parameter("taps"), 1, func() {
		g.scope(func() { g.repeat(g.parameter("depth"), t.steps()*t.depthPerStep(), body) })
		gap := g.parameter("gap")
		for _, row := range rows {
			g.index(row, row, gap, 0)
		}
	})
}

// finishShared is finishTile for rows whose scale and offset are arguments.
func (g *generator) finishShared(t tile) {
	scale, offset := g.floatParameter("scale"), g.floatParameter("offset")
	if bias := g.rowBias(t.layout); bias != 0 {
		g.multiplyAdd(offset, scale, float(bias), offset)
	}
	for i := range t.sums[0] {
		g.scope(func() {
			factor, total, bias := g.loaded(t.panel, i*g.size()), g.loaded(t.panel, 4*t.width+i*g.size()), g.loaded(t.panel, 8*t.width+i*g.size())
			g.binary(multiply, total, total, factor)
			g.multiplyAdd(bias, total, offset, bias)
			g.binary(multiply, factor, factor, scale)
			for _, row := range t.sums {
				g.unary(toFloat, row[i], row[i])
				g.multiplyAdd(row[i], row[i], factor, bias)
			}
		})
	}
	g.offset(t.panel, t.panel, 12*t.width)
}
