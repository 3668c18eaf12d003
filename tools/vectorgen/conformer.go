package main

// filterSide is how many taps a filter has in each of its two directions.
const filterSide = 3

func (g *generator) gate() {
	dst, source, gates := g.parameter("dst"), g.parameter("x"), g.parameter("gates")
	dstStride, stride := g.parameter("dstStride"), g.parameter("stride")
	g.repeat(g.parameter("rows"), 1, func() {
		for first := 0; first < 4*step; first += 2 * g.size() {
			g.scope(func() {
				pair := []vector{g.loaded(gates, first), g.loaded(gates, first+g.size())}
				g.decay(pair, 1, 1)
				g.each(add, pair, float(1))
				for i, divisor := range pair {
					x := g.loaded(source, first+i*g.size())
					g.binary(divide, x, x, divisor)
					g.store(dst, first+i*g.size(), x)
				}
			})
		}
		g.index(dst, dst, dstStride, 2)
		g.index(source, source, stride, 2)
		g.index(gates, gates, stride, 2)
	})
}

// filter takes one vector of channels at a time down the rows, with its weights in registers.
func (g *generator) filter() {
	dst, source, weights, left := g.parameter("dst"), g.parameter("x"), g.parameter("weights"), g.scalar()
	dstStride, stride := g.parameter("dstStride"), g.parameter("stride")
	g.set(left, step)
	g.repeat(left, g.lanes(), func() {
		var taps []vector
		for tap := range filterSide*filterSide + 1 {
			taps = append(taps, g.loaded(weights, 4*step*tap))
		}
		to, lines := g.copyOf(dst), []scalar{g.copyOf(source)}
		for i := range filterSide - 1 {
			lines = append(lines, g.parameter("gap"))
			g.index(lines[i+1], lines[i], lines[i+1], 2)
		}
		g.repeat(g.parameter("rows"), 1, func() {
			sum, x := g.filled(1, taps[len(taps)-1])[0], g.vector()
			for tap, weight := range taps[:len(taps)-1] {
				g.load(x, lines[tap/filterSide], 4*step*(tap%filterSide))
				g.multiplyAdd(sum, x, weight, sum)
			}
			g.store(to, 0, sum)
			g.index(to, to, dstStride, 2)
			for _, line := range lines {
				g.index(line, line, stride, 2)
			}
		})
		for _, pointer := range []scalar{dst, source, weights} {
			g.offset(pointer, pointer, g.size())
		}
	})
}
