package ptxsim

import (
	"math/bits"
	"slices"
)

// operation is what one lane computes. Bits of the result that its register has no
// room for are dropped.
type operation func(a, b, c uint64) uint64

// arithmetic applies an operation to the operands after the first.
func (d *decoder) arithmetic(f operation) action {
	var sources [3]int
	for i := range sources {
		sources[i] = d.scalar(max(min(i+1, len(d.operands)-1), 1))
	}
	destination, width := d.scalar(0), d.width(d.operand(0).names[0])
	return func(w *warp, mask uint32) {
		out, a, b, c := &w.registers[destination], &w.registers[sources[0]], &w.registers[sources[1]], &w.registers[sources[2]]
		for lane := range each(mask) {
			out[lane] = f(a[lane], b[lane], c[lane]) & width
		}
	}
}

func (d *decoder) operation() operation {
	switch k := d.kind(0); {
	case d.name == "cvt":
		return d.conversion()
	case d.name == "setp":
		return d.comparison(k)
	case d.name == "selp":
		return func(a, b, c uint64) uint64 {
			if c&1 != 0 {
				return a
			}
			return b
		}
	case k.class == 'f' || k.class == 'h':
		return d.floatOperation(k)
	case d.name == "mul" || d.name == "mad":
		return d.product(k)
	case d.name == "dp4a":
		return dotBytes(k, d.kind(1))
	default:
		d.allow()
		return integerOperation(d.name, k)
	}
}

func integerOperation(name string, k kind) operation {
	switch name {
	case "add":
		return func(a, b, _ uint64) uint64 { return a + b }
	case "sub":
		return func(a, b, _ uint64) uint64 { return a - b }
	case "div", "rem":
		return division(k, name == "rem")
	case "min", "max":
		least := name == "min"
		return func(a, b, _ uint64) uint64 {
			if k.less(a, b) == least {
				return a
			}
			return b
		}
	}
	return bitOperation(name, k)
}

func bitOperation(name string, k kind) operation {
	switch name {
	case "and":
		return func(a, b, _ uint64) uint64 { return a & b }
	case "or":
		return func(a, b, _ uint64) uint64 { return a | b }
	case "xor":
		return func(a, b, _ uint64) uint64 { return a ^ b }
	case "not":
		return func(a, _, _ uint64) uint64 { return ^a }
	case "shl":
		return func(a, b, _ uint64) uint64 { return a << uint32(b) }
	case "shr":
		if k.class == 's' {
			return func(a, b, _ uint64) uint64 { return uint64(int64(k.extend(a)) >> uint32(b)) }
		}
		return func(a, b, _ uint64) uint64 { return k.extend(a) >> uint32(b) }
	case "popc":
		return func(a, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) }
	case "bfind":
		return func(a, _, _ uint64) uint64 { return uint64(bits.Len64(a) - 1) }
	case "prmt":
		return permuteBytes
	}
	failf("unknown instruction")
	return nil
}

func identity(a, _, _ uint64) uint64 { return a }

func (k kind) less(a, b uint64) bool {
	if k.class == 's' {
		return int64(k.extend(a)) < int64(k.extend(b))
	}
	return k.extend(a) < k.extend(b)
}

func division(k kind, remainder bool) operation {
	return func(a, b, _ uint64) uint64 {
		a, b = k.extend(a), k.extend(b)
		if b == 0 {
			failf("division by zero")
		}
		quotient := a / b
		if k.class == 's' {
			quotient = uint64(int64(a) / int64(b))
		}
		if remainder {
			return a - quotient*b
		}
		return quotient
	}
}

func (d *decoder) product(k kind) operation {
	if d.name == "mad" {
		d.allow("lo", "wide")
		return func(a, b, c uint64) uint64 { return k.extend(a)*k.extend(b) + c }
	}
	d.allow("lo", "hi")
	shift := 0
	if d.has("hi") {
		shift = k.bits
	}
	return func(a, b, _ uint64) uint64 { return k.extend(a) * k.extend(b) >> shift }
}

func dotBytes(left, right kind) operation {
	left.bits, right.bits = 8, 8
	return func(a, b, sum uint64) uint64 {
		for i := range 4 {
			sum += left.extend(a>>(8*i)) * right.extend(b>>(8*i))
		}
		return sum
	}
}

func permuteBytes(a, b, selectors uint64) (result uint64) {
	source := uint64(uint32(a)) | b<<32
	for i := range 4 {
		selector := selectors >> (4 * i)
		value := uint8(bits.RotateLeft64(source, -8*int(selector&7)))
		if selector&8 != 0 {
			value = uint8(int8(value) >> 7)
		}
		result |= uint64(value) << (8 * i)
	}
	return result
}

// The outcomes of comparing two values.
const (
	below = 1 << iota
	equal
	above
	unordered
)

// comparisons gives the outcomes for which each comparison is true.
var comparisons = map[string]uint64{
	"eq": equal, "ne": below | above, "lt": below, "le": below | equal, "gt": above, "ge": above | equal,
}

func (d *decoder) comparison(k kind) operation {
	accepted, ok := comparisons[d.modifiers[0]]
	if !ok || len(d.operands) != 3 || k.class == 'f' && k.bits != 32 {
		failf("unknown comparison")
	}
	return func(a, b, _ uint64) uint64 {
		outcome := uint64(unordered)
		switch {
		case k.class != 'f' && k.less(a, b), k.class == 'f' && single(a) < single(b):
			outcome = below
		case k.class != 'f' && k.less(b, a), k.class == 'f' && single(a) > single(b):
			outcome = above
		case k.class != 'f' || single(a) == single(b):
			outcome = equal
		}
		return min(accepted&outcome, 1)
	}
}

// move copies a value, packs a vector into one, or unpacks one.
func (d *decoder) move() action {
	outputs, inputs := len(d.operand(0).names), len(d.operand(1).names)
	if outputs == 1 && inputs == 1 {
		return d.arithmetic(identity)
	}
	destinations, sources := d.vector(0, outputs), d.vector(1, inputs)
	in, out := kind{'b', d.kind(0).bits / inputs}, kind{'b', d.kind(0).bits / outputs}
	return func(w *warp, mask uint32) {
		for lane := range each(mask) {
			var packed uint64
			for _, source := range slices.Backward(sources) {
				packed = packed<<in.bits | in.extend(w.registers[source][lane])
			}
			for i, destination := range destinations {
				w.registers[destination][lane] = out.extend(packed >> (i * out.bits))
			}
		}
	}
}
