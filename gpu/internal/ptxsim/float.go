package ptxsim

import (
	"math"
	"sync"

	"github.com/whisper/whisper/quant"
)

func single(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }

func singleBits(v float32) uint64 { return uint64(math.Float32bits(v)) }

func halfBits(v float32) uint64 { return uint64(quant.ToHalf(v)) }

// halves holds the value of every f16.
var halves = sync.OnceValue(func() *[1 << 16]float32 {
	var all [1 << 16]float32
	for bits := range all {
		all[bits] = quant.FromHalf(uint16(bits))
	}
	return &all
})

// quarters holds the value of every e4m3. It has no infinities, and one NaN of each sign.
var quarters = func() (all [256]float32) {
	for bits := range quarterNaN {
		value := math.Ldexp(float64(8+bits%8), bits/8-10)
		if bits < 8 {
			value = math.Ldexp(float64(bits), -9)
		}
		all[bits], all[0x80|bits] = float32(value), float32(-value)
	}
	all[quarterNaN], all[0x80|quarterNaN] = float32(math.NaN()), float32(math.NaN())
	return all
}()

const quarterNaN = 0x7f

// quarterBits rounds an f32 to the nearest finite e4m3, and a tie to the even one.
func quarterBits(bits uint64) uint64 {
	size := math.Abs(float64(single(bits)))
	if math.IsNaN(size) {
		return quarterNaN
	}
	size = min(size, float64(quarters[quarterNaN-1]))
	exponent := max(math.Ilogb(size), -6)
	return bits>>31&1<<7 | uint64(8*(exponent+6)+int(math.RoundToEven(math.Ldexp(size, 3-exponent))))
}

// floatFunctions are computed in float64 and then rounded. The approximate ones are
// thereby a little more exact than a card's.
var floatFunctions = map[string]func(a, b, c float64) float64{
	"add":   func(a, b, _ float64) float64 { return a + b },
	"sub":   func(a, b, _ float64) float64 { return a - b },
	"mul":   func(a, b, _ float64) float64 { return a * b },
	"div":   func(a, b, _ float64) float64 { return a / b },
	"fma":   func(a, b, c float64) float64 { return a*b + c },
	"min":   func(a, b, _ float64) float64 { return min(number(a, b), number(b, a)) },
	"max":   func(a, b, _ float64) float64 { return max(number(a, b), number(b, a)) },
	"abs":   func(a, _, _ float64) float64 { return math.Abs(a) },
	"neg":   func(a, _, _ float64) float64 { return -a },
	"rcp":   func(a, _, _ float64) float64 { return 1 / a },
	"rsqrt": func(a, _, _ float64) float64 { return 1 / math.Sqrt(a) },
	"ex2":   func(a, _, _ float64) float64 { return math.Exp(a * math.Ln2) },
	"lg2":   func(a, _, _ float64) float64 { return math.Log2(a) },
}

// number returns v, or otherwise if v is NaN.
func number(v, otherwise float64) float64 {
	if math.IsNaN(v) {
		return otherwise
	}
	return v
}

func flushSubnormal(bits uint64) uint64 {
	const sign, exponent = 1 << 31, 0xff << 23
	if bits&exponent == 0 {
		return bits & sign
	}
	return bits
}

func (d *decoder) floatOperation(k kind) operation {
	f := floatFunctions[d.name]
	switch {
	case k == kinds["f16x2"] && (d.name == "sub" || d.name == "fma"):
		d.allow("rn")
		return onPairs(f)
	case k != kinds["f32"] || f == nil:
		failf("unknown instruction")
	case d.name == "max" && d.has("NaN"):
		d.needs(80)
		d.allow("NaN")
		f = func(a, b, _ float64) float64 { return max(a, b) }
	default:
		d.allow("rn", "approx", "ftz")
	}
	exact := func(a, b, c uint64) uint64 {
		return singleBits(float32(f(float64(single(a)), float64(single(b)), float64(single(c)))))
	}
	if !d.has("ftz") {
		return exact
	}
	return func(a, b, c uint64) uint64 {
		return flushSubnormal(exact(flushSubnormal(a), flushSubnormal(b), flushSubnormal(c)))
	}
}

// onPairs applies a function to both halves of an f16x2.
func onPairs(f func(a, b, c float64) float64) operation {
	values := halves()
	half := func(a, b, c uint64) uint64 {
		return halfBits(float32(f(float64(values[uint16(a)]), float64(values[uint16(b)]), float64(values[uint16(c)]))))
	}
	return func(a, b, c uint64) uint64 { return half(a, b, c) | half(a>>16, b>>16, c>>16)<<16 }
}
