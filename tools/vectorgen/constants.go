package main

import (
	"fmt"
	"slices"
)

// constantPool keeps a function's constants in the highest registers, for a machine
// that has enough of them. The machine loads them on entry.
type constantPool struct {
	// top is the register above the first constant's.
	top       int
	constants []vector
	// highest is the highest register that the function has used for itself.
	highest int
}

// number returns the register that holds v.
func (p *constantPool) number(v vector) int {
	if !v.constant {
		p.highest = max(p.highest, v.register)
		return v.register
	}
	if !slices.Contains(p.constants, v) {
		p.constants = append(p.constants, v)
	}
	return p.top - 1 - slices.Index(p.constants, v)
}

// release shows each constant with its register, and empties the pool for the next function.
func (p *constantPool) release(load func(constant vector, register int)) {
	if p.highest+len(p.constants) >= p.top {
		panic(fmt.Sprintf("%d constants do not fit above register %d", len(p.constants), p.highest))
	}
	for _, constant := range p.constants {
		load(constant, p.number(constant))
	}
	*p = constantPool{top: p.top}
}
