package vorbis

import (
	"cmp"
	"math"
	"slices"
)

const maxPoints = 65

// floor is the outline of a spectrum, as straight lines in decibels between points (the specification's type 1).
type floor struct {
	partitions []*floorClass
	multiplier int
	xs         []int
	// order lists the points from left to right. neighbours has the nearest earlier ones on each side.
	order      []int
	neighbours [][2]int
}

type floorClass struct {
	points, bits int
	chooser      *codebook
	books        []*codebook // nil stands for zeros
}

func (f *floor) parse(p *parser) {
	var classes [16]floorClass
	count := 0
	for range p.read(5) {
		class := p.read(4)
		f.partitions, count = append(f.partitions, &classes[class]), max(count, class+1)
	}
	for i := range count {
		c := &classes[i]
		if c.points, c.bits = p.read(3)+1, p.read(2); c.bits > 0 {
			c.chooser = pick(p, p.books, p.read(8))
		}
		c.books = make([]*codebook, 1<<c.bits)
		for k := range c.books {
			if number := p.read(8); number > 0 {
				c.books[k] = pick(p, p.books, number-1)
			}
		}
	}
	f.multiplier = p.read(2) + 1
	width := p.read(4)
	f.xs, f.order, f.neighbours = []int{0, 1 << width}, []int{0, 1}, make([][2]int, 2)
	for _, class := range f.partitions {
		for range class.points {
			x := p.read(width)
			at, taken := slices.BinarySearchFunc(f.order, x, func(point, x int) int { return cmp.Compare(f.xs[point], x) })
			if !p.check(!taken && len(f.xs) < maxPoints) {
				return
			}
			f.neighbours = append(f.neighbours, [2]int{f.order[at-1], f.order[at]})
			f.order, f.xs = slices.Insert(f.order, at, len(f.xs)), append(f.xs, x)
		}
	}
}

// outline is a floor in one packet.
type outline struct {
	ys   [maxPoints]int
	used [maxPoints]bool
}

// read reports whether the channel has any sound.
func (f *floor) read(b *bitReader, o *outline) bool {
	if !b.flag() {
		return false
	}
	top := [...]int{256, 128, 86, 64}[f.multiplier-1]
	o.ys[0], o.ys[1], o.used = min(b.read(widthOf(top-1)), top-1), min(b.read(widthOf(top-1)), top-1), [maxPoints]bool{true, true}
	point := 2
	for _, class := range f.partitions {
		choices := 0
		if class.chooser != nil {
			choices = class.chooser.read(b)
		}
		for range class.points {
			value := 0
			if book := class.books[choices%len(class.books)]; book != nil {
				value = book.read(b)
			}
			f.place(o, point, value, top)
			point, choices = point+1, choices>>class.bits
		}
	}
	return !b.over()
}

// place sets a point by how far it is off the line between its neighbours.
func (f *floor) place(o *outline, point, value, top int) {
	low, high := f.neighbours[point][0], f.neighbours[point][1]
	y := o.ys[low] + (o.ys[high]-o.ys[low])*(f.xs[point]-f.xs[low])/(f.xs[high]-f.xs[low])
	switch above := top - y; {
	case value < 2*min(above, y) && value%2 == 1:
		y -= (value + 1) / 2
	case value < 2*min(above, y):
		y += value / 2
	case value == 0:
	case above > y:
		y = value
	default:
		y = top - value - 1
	}
	if o.ys[point] = min(max(y, 0), top-1); value != 0 {
		o.used[low], o.used[high], o.used[point] = true, true, true
	}
}

// levels rise in even steps of decibels to 1.
var levels = func() (table [256]float32) {
	const lowest = 1.0649863e-07
	for i := range table {
		table[i] = float32(math.Pow(lowest, float64(255-i)/255))
	}
	return table
}()

// apply multiplies the lines by the outline.
func (f *floor) apply(o *outline, lines []float32) {
	x, y := 0, o.ys[0]*f.multiplier
	for _, point := range f.order[1:] {
		if o.used[point] {
			endX, endY := f.xs[point], o.ys[point]*f.multiplier
			scaleAlong(lines[min(x, len(lines)):min(endX, len(lines))], y, endY-y, endX-x)
			x, y = endX, endY
		}
	}
	scaleAlong(lines[min(x, len(lines)):], y, 0, 1)
}

// scaleAlong takes the level of line i to be y + rise*i/run, with the quotient cut towards zero.
func scaleAlong(lines []float32, y, rise, run int) {
	const fraction = 32 // bits, which is exact for runs of up to 32,768
	at, step := int64(y)<<fraction, (int64(max(rise, -rise))<<fraction+int64(run)-1)/int64(run)
	if rise < 0 {
		at, step = at+1<<fraction-1, -step
	}
	for i := range lines {
		lines[i] *= levels[uint8(at>>fraction)]
		at += step
	}
}
