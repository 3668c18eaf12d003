package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// unroll is how many vectors a loop over a row takes at a time.
	unroll   = 4
	step     = 64
	headSize = 64
	expFloor = -60
)

// Minimax polynomials, from the constant term up.
var (
	// powerOfTwo is 2^x on -0.5..0.5, to a relative 8e-8.
	powerOfTwo = []float64{1.00000007, 0.693146967, 0.240221197, 0.0555071328, 0.0096755415, 0.0013276472}
	// normalTail is log2 of the normal distribution's tail on 0..6. It gives GELU to 6e-7.
	normalTail = []float64{-1.00000329, -1.15101804, -0.459526452, -0.0522207215, 0.00722956355, -0.000492497553}
)

// elementwise writes the kernels that work along one row, and their table.
func (g *generator) elementwise() {
	fmt.Fprintf(&g.tables, "\nvar elementwise%s = elementwise{\n", g.suffix)
	for _, kernel := range []struct {
		name, signature string
		body            func()
	}{
		{"Norm", "(dst, x, gain, shift []float32)", g.norm},
		{"GELU", "(x []float32, rows, stride int)", g.gelu},
		{"Add", "(dst, x []float32)", g.addRow},
		{"Affine", "(dst, x []float32, scale, offset float32)", g.affine},
		{"Maximum", "(x []float32) float32", func() { g.result(g.maximum()) }},
		{"Exp", "(dst, x []float32, peak float32) float32", g.exp},
		{"Rotate", "(dst, x []float32)", g.rotate},
		{"Transpose", "(dst, x []float32, rows, cols int)", g.transpose},
		{"Softmax", "(dst []byte, x []float32, stride int) float32", g.softmax},
		{"DotRows", "(dst, query, table []float32, starts []int)", g.dotRows},
		{"MixRows", "(dst, weights, table []float32, starts []int)", g.mixRows},
		{"Activate", "(dst, x, gain, shift []float32, rows, dstStride, stride int, slope float32)", g.activate},
		{"Moments", "(sums, squares, centre, x []float32, rows, stride int)", g.moments},
		{"Pool", "(dst, x []float32, width int)", g.pool},
		{"Cells", "(hidden, cells, gates []float32)", g.cells},
		{"Sinc", "(dst, x, filters []float32, half int)", g.sinc},
		{"Gate", "(dst, x, gates []float32, rows, dstStride, stride int)", g.gate},
		{"Filter", "(dst, x, weights []float32, rows, dstStride, stride, gap int)", g.filter},
	} {
		field := strings.ToLower(kernel.name[:1]) + kernel.name[1:]
		if kernel.name == strings.ToUpper(kernel.name) {
			field = strings.ToLower(kernel.name)
		}
		g.function(field+g.suffix, kernel.signature, "plain"+kernel.name, kernel.body)
		fmt.Fprintf(&g.tables, "%s: %s%s,\n", field, field, g.suffix)
	}
	g.tables.WriteString("}\n")
	g.rowQuantizers(g.suffix, 1)
}

// along calls body with each group of vectors in the argument x, and with the
// matching addresses in the other arguments that it names.
func (g *generator) along(body func(x []vector, at []scalar), others ...string) {
	g.scope(func() {
		count, source := g.parameter("x.len"), g.parameter("x")
		var at []scalar
		for _, name := range others {
			at = append(at, g.parameter(name))
		}
		g.repeat(count, unroll*g.lanes(), func() {
			body(g.loadAll(source, unroll), at)
			for _, pointer := range append(at, source) {
				g.offset(pointer, pointer, unroll*g.size())
			}
		})
	})
}

func (g *generator) loadAll(base scalar, count int) []vector {
	all := g.several(count)
	for i, v := range all {
		g.load(v, base, i*g.size())
	}
	return all
}

func (g *generator) storeAll(base scalar, all []vector) {
	for i, v := range all {
		g.store(base, i*g.size(), v)
	}
}

// each applies an operation with one operand to all registers, in place.
func (g *generator) each(op operation, all []vector, operand vector) {
	for _, v := range all {
		g.binary(op, v, v, operand)
	}
}

// pairwise sets dst[i] to a[i] op b[i].
func (g *generator) pairwise(op operation, dst, a, b []vector) {
	for i := range dst {
		g.binary(op, dst[i], a[i], b[i])
	}
}

// maximum returns the greatest of the argument x.
func (g *generator) maximum() vector {
	all := g.filled(unroll, float(math.Inf(-1)))
	g.along(func(x []vector, _ []scalar) { g.pairwise(maximum, all, all, x) })
	return g.fold(maximum, all)
}

// average returns the mean over the argument x of what term adds to a sum.
func (g *generator) average(term func(sum, x vector)) vector {
	mean := g.vector()
	g.scope(func() {
		sums := g.filled(unroll, float(0))
		g.along(func(x []vector, _ []scalar) {
			for i, sum := range sums {
				term(sum, x[i])
			}
		})
		g.spread(mean, g.parameter("x.len"))
		g.unary(toFloat, mean, mean)
		g.binary(divide, mean, g.fold(add, sums), mean)
	})
	return mean
}

func (g *generator) norm() {
	mean := g.average(func(sum, x vector) { g.binary(add, sum, sum, x) })
	scale := g.average(func(sum, x vector) {
		g.binary(subtract, x, x, mean)
		g.multiplyAdd(sum, x, x, sum)
	})
	g.binary(add, scale, scale, float(1e-5))
	g.unary(squareRoot, scale, scale)
	g.binary(divide, scale, g.filled(1, float(1))[0], scale)
	g.along(func(x []vector, at []scalar) {
		g.each(subtract, x, mean)
		g.each(multiply, x, scale)
		gain, result := g.loadAll(at[1], unroll), g.loadAll(at[2], unroll)
		for i, v := range result {
			g.multiplyAdd(v, x[i], gain[i], v)
		}
		g.storeAll(at[0], result)
	}, "dst", "gain", "shift")
}

// polynomial sets dst[i] to the polynomial at x[i].
func (g *generator) polynomial(dst, x []vector, terms []float64) {
	for degree, term := range slices.Backward(terms) {
		for i, v := range dst {
			if degree == len(terms)-1 {
				g.move(v, float(term))
			} else {
				g.multiplyAdd(v, v, x[i], float(term))
			}
		}
	}
}

// exp2 raises 2 to each register, which is above -126, in place.
func (g *generator) exp2(x []vector, terms []float64) {
	g.scope(func() {
		// Adding this leaves the nearest integer in the low bits of the mantissa.
		rounder := float(3 << 22)
		whole, power := g.several(len(x)), g.several(len(x))
		for i, v := range x {
			g.binary(add, whole[i], v, rounder)
			g.binary(subtract, power[i], whole[i], rounder)
			g.binary(subtract, v, v, power[i])
			g.shiftLeft(whole[i], whole[i], 23)
		}
		g.polynomial(power, x, terms)
		g.pairwise(addIntegers, x, power, whole)
	})
}

func (g *generator) gelu() {
	row, stride := g.parameter("x"), g.parameter("stride")
	g.repeat(g.parameter("rows"), 1, func() {
		at, left := g.copyOf(row), g.scalar()
		g.set(left, step)
		g.repeat(left, unroll*g.lanes(), func() {
			g.geluGroup(at)
			g.offset(at, at, unroll*g.size())
		})
		g.index(row, row, stride, 2)
	})
}

// geluGroup uses GELU(x) = max(x, 0) - |x|·tail(|x|).
func (g *generator) geluGroup(at scalar) {
	x, tail := g.loadAll(at, unroll), g.several(unroll)
	g.each(and, x, word(math.MaxInt32))
	g.each(minimum, x, float(6))
	g.polynomial(tail, x, normalTail)
	for pair := range slices.Chunk(tail, 2) { // all four would leave no room for the constants
		g.exp2(pair, powerOfTwo)
	}
	g.pairwise(multiply, tail, tail, x)
	result := g.loadAll(at, unroll)
	g.each(maximum, result, float(0))
	g.pairwise(subtract, result, result, tail)
	g.storeAll(at, result)
}

func (g *generator) addRow() {
	g.along(func(x []vector, at []scalar) {
		g.pairwise(add, x, x, g.loadAll(at[0], unroll))
		g.storeAll(at[0], x)
	}, "dst")
}

func (g *generator) affine() {
	scale, offset := g.floatParameter("scale"), g.floatParameter("offset")
	g.along(func(x []vector, at []scalar) {
		for _, v := range x {
			g.multiplyAdd(v, v, scale, offset)
		}
		g.storeAll(at[0], x)
	}, "dst")
}

// expBelow sets each register to exp(x - peak).
func (g *generator) expBelow(x []vector, peak vector) {
	g.each(subtract, x, peak)
	g.each(maximum, x, float(expFloor))
	g.each(multiply, x, float(math.Log2E))
	g.exp2(x, powerOfTwo)
}

func (g *generator) exp() {
	peak, sums := g.floatParameter("peak"), g.filled(2, float(0))
	g.along(func(x []vector, at []scalar) {
		g.expBelow(x, peak)
		g.storeAll(at[0], x)
		g.pairwise(add, x[:2], x[:2], x[2:])
		g.pairwise(add, sums, sums, x)
	}, "dst")
	g.result(g.fold(add, sums))
}

// eachHead calls body with the address of each head in the table, and with that of
// the matching element of the named argument.
func (g *generator) eachHead(elements string, body func(head, element scalar)) {
	table, starts, element := g.parameter("table"), g.parameter("starts"), g.parameter(elements)
	g.repeat(g.parameter("starts.len"), 1, func() {
		head := g.scalar()
		g.loadScalar(head, starts)
		g.index(head, table, head, 2)
		body(head, element)
		g.offset(starts, starts, 8)
		g.offset(element, element, 4)
	})
}

func (g *generator) dotRows() {
	query := g.loadAll(g.parameter("query"), headSize/g.lanes())
	g.eachHead("dst", func(head, dst scalar) {
		sums, key := g.filled(2, float(0)), g.vector()
		for i, q := range query {
			g.load(key, head, i*g.size())
			g.multiplyAdd(sums[i%2], key, q, sums[i%2])
		}
		g.storeLane(dst, 0, g.fold(add, sums))
	})
}

func (g *generator) mixRows() {
	sums := g.filled(headSize/g.lanes(), float(0))
	g.eachHead("weights", func(head, weights scalar) {
		weight, value := g.vector(), g.vector()
		g.broadcast(weight, weights, 0)
		for i, sum := range sums {
			g.load(value, head, i*g.size())
			g.multiplyAdd(sum, value, weight, sum)
		}
	})
	g.storeAll(g.parameter("dst"), sums)
}
