package main

import (
	"fmt"
	"math"
	"strings"
)

// scalar is a general register, counted from 0.
type scalar int

// vector is a vector register or, as a source, a constant in every lane.
type vector struct {
	register int
	constant bool
	bits     uint32
	// A constant has the bits other in the lanes whose number has the bit split.
	split int
	other uint32
}

// alternating returns a constant that changes between two every distance lanes.
func alternating(distance int, first, second vector) vector {
	return vector{constant: true, bits: first.bits, split: distance, other: second.bits}
}

// lane returns one lane of a constant.
func (v vector) lane(i int) uint32 {
	if i&v.split != 0 {
		return v.other
	}
	return v.bits
}

func float(value float64) vector { return word(math.Float32bits(float32(value))) }
func word(bits uint32) vector    { return vector{constant: true, bits: bits} }

// operation works on 32-bit lanes, which hold floats unless its name says otherwise.
type operation int

const (
	add operation = iota
	subtract
	multiply
	divide
	maximum
	minimum
	and
	or
	xor
	greater // all ones where it holds, and else 0
	addIntegers
	subtractIntegers
	multiplyIntegers
	squareRoot
	toInteger // to the nearest, ties to even
	truncate  // to an integer, towards 0
	toFloat
)

// condition compares two integers.
type condition int

const (
	less condition = iota
	equal
	notLess
)

// machine is an instruction set, as far as the kernels need one. Offsets are in
// bytes. Of an instruction's sources, only the last may be a constant.
type machine interface {
	lanes() int
	registers() (scalars, vectors int)
	begin(name, signature string)
	end()
	assembly() ([]byte, error)

	// argument loads an int, a bool, a slice's address, or with "name.len" its length.
	argument(dst scalar, name string)
	floatArgument(dst vector, name string)
	result(src vector)

	set(dst scalar, value int)
	offset(dst, src scalar, by int)
	// index sets dst to base + src<<shift.
	index(dst, base, src scalar, shift int)
	loadScalar(dst, base scalar)
	label(name string)
	jump(label string)
	branch(a scalar, c condition, value int, label string)
	branchBelow(a, b scalar, label string)

	// prefetch asks for a line to be brought to the given level of cache, 1 or 2.
	prefetch(base scalar, offset, level int)
	load(dst vector, base scalar, offset int)
	store(base scalar, offset int, src vector)
	broadcast(dst vector, base scalar, offset int)
	storeLane(base scalar, offset int, src vector)
	// storeBytes stores the lanes of four registers, each 0 to 255, as bytes. It overwrites them.
	storeBytes(base scalar, src []vector)
	spread(dst vector, src scalar)
	move(dst, src vector)
	unary(op operation, dst, src vector)
	binary(op operation, dst, a, b vector)
	shiftLeft(dst, src vector, bits int)
	shiftRight(dst, src vector, bits int)
	// multiplyAdd sets dst to a·b + c. dst is a or c, and b or c may be a constant.
	multiplyAdd(dst, a, b, c vector)
	// swap exchanges the lanes whose numbers differ in just the bit distance.
	swap(dst, src vector, distance int)

	// accumulate adds a tile's products to its sums, and moves its panel past the weights.
	accumulate(g *generator, t tile)
	// rowBias is what accumulate takes from each of a row's bytes.
	rowBias(l layout) float64
}

// generator writes kernels for one machine, and hands out its registers.
type generator struct {
	machine
	suffix                  string
	tables, declarations    strings.Builder
	scalars, vectors, marks int
}

// function writes one function, which equals the named Go twin.
func (g *generator) function(name, signature, twin string, body func()) {
	fmt.Fprintf(&g.declarations, "\n// %s equals %s.\n//\n//go:noescape\nfunc %s%s\n", name, twin, name, signature)
	g.marks = 0
	g.begin(name, signature)
	g.scope(body)
	g.end()
}

// scope frees the registers that body takes.
func (g *generator) scope(body func()) {
	scalars, vectors := g.scalars, g.vectors
	body()
	g.scalars, g.vectors = scalars, vectors
}

func (g *generator) scalar() scalar {
	if limit, _ := g.registers(); g.scalars == limit {
		panic("out of general registers")
	}
	g.scalars++
	return scalar(g.scalars - 1)
}

func (g *generator) vector() vector {
	if _, limit := g.registers(); g.vectors == limit {
		panic("out of vector registers")
	}
	g.vectors++
	return vector{register: g.vectors - 1}
}

func (g *generator) several(count int) []vector {
	all := make([]vector, count)
	for i := range all {
		all[i] = g.vector()
	}
	return all
}

// filled returns registers that hold a value.
func (g *generator) filled(count int, value vector) []vector {
	all := g.several(count)
	for _, v := range all {
		g.move(v, value)
	}
	return all
}

// parameter returns a new register that holds an argument.
func (g *generator) parameter(name string) scalar {
	s := g.scalar()
	g.argument(s, name)
	return s
}

func (g *generator) floatParameter(name string) vector {
	v := g.vector()
	g.floatArgument(v, name)
	return v
}

func (g *generator) copyOf(src scalar) scalar {
	s := g.scalar()
	g.offset(s, src, 0)
	return s
}

func (g *generator) newLabel(name string) string {
	g.marks++
	return fmt.Sprint(name, g.marks)
}

// repeat runs body, at least once, for each step in count, which it uses up.
func (g *generator) repeat(count scalar, step int, body func()) {
	again := g.newLabel("loop")
	g.label(again)
	g.scope(body)
	g.offset(count, count, -step)
	g.branch(count, notLess, 1, again)
}

// fold reduces registers to one value, which it leaves in every lane of the first.
func (g *generator) fold(op operation, all []vector) vector {
	for n := len(all); n > 1; n = (n + 1) / 2 {
		for i := range n / 2 {
			g.binary(op, all[i], all[i], all[i+(n+1)/2])
		}
	}
	g.scope(func() {
		other := g.vector()
		for distance := g.lanes() / 2; distance > 0; distance /= 2 {
			g.swap(other, all[0], distance)
			g.binary(op, all[0], all[0], other)
		}
	})
	return all[0]
}

// size returns the bytes in a vector.
func (g *generator) size() int { return 4 * g.lanes() }
