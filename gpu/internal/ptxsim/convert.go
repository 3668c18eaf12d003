package ptxsim

import (
	"math"
	"strings"
)

// conversions are the forms of cvt, with the first target that has each.
var conversions = map[string]struct {
	target int
	do     operation
}{
	"u64.u32":                 {70, func(a, _, _ uint64) uint64 { return uint64(uint32(a)) }},
	"f32.f16":                 {70, func(a, _, _ uint64) uint64 { return singleBits(halves()[uint16(a)]) }},
	"rn.f16.f32":              {70, func(a, _, _ uint64) uint64 { return halfBits(single(a)) }},
	"rn.f32.u32":              {70, func(a, _, _ uint64) uint64 { return singleBits(float32(uint32(a))) }},
	"rn.f32.s32":              {70, func(a, _, _ uint64) uint64 { return singleBits(float32(int32(a))) }},
	"rni.s32.f32":             {70, nearestInteger},
	"rn.f16x2.f32":            {80, func(a, b, _ uint64) uint64 { return halfBits(single(a))<<16 | halfBits(single(b)) }},
	"rn.satfinite.e4m3x2.f32": {89, func(a, b, _ uint64) uint64 { return quarterBits(a)<<8 | quarterBits(b) }},
}

func (d *decoder) conversion() operation {
	c, ok := conversions[strings.Join(d.modifiers, ".")]
	if !ok {
		failf("unknown conversion")
	}
	d.needs(c.target)
	return c.do
}

// nearestInteger saturates, and gives 0 for NaN.
func nearestInteger(a, _, _ uint64) uint64 {
	v := math.RoundToEven(number(float64(single(a)), 0))
	return uint64(int64(min(max(v, math.MinInt32), math.MaxInt32)))
}
