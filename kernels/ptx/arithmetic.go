package ptx

import (
	"math"
	"math/bits"
	"slices"
)

// arithmetic emits an integer or an f32 instruction on operands of v's type.
func (v Value) arithmetic(integer, float string, operands ...Operand) Value {
	op := integer
	if v.t == F32 && float != "" {
		op = float
	} else {
		v.among(op, U32, S32, U64)
	}
	return v.apply(op+"."+v.t.String(), operands...)
}

func (v Value) apply(op string, operands ...Operand) Value {
	reads := []Value{v}
	for _, x := range operands {
		reads = append(reads, v.k.operand(v.t, x))
	}
	return v.k.compute(op, v.t, reads...)
}

// Add returns v + x. Floating-point results are rounded as written: the compiler
// fuses no multiply with an add, so two kernels can agree bit for bit.
func (v Value) Add(x Operand) Value { return v.arithmetic("add", "add.rn", x) }

// Sub returns v - x.
func (v Value) Sub(x Operand) Value { return v.arithmetic("sub", "sub.rn", x) }

// Mul returns v * x.
func (v Value) Mul(x Operand) Value { return v.arithmetic("mul.lo", "mul.rn", x) }

// MulAdd returns v*x + y, rounded once.
func (v Value) MulAdd(x, y Operand) Value { return v.arithmetic("mad.lo", "fma.rn", x, y) }

// Div returns v / x.
func (v Value) Div(x Operand) Value {
	n, ok := v.constantDivisor(x)
	if !ok {
		return v.arithmetic("div", "div.rn", x)
	}
	shift := bits.Len64(n - 1)
	if n&(n-1) == 0 {
		return v.Shr(shift)
	}
	// The assembler would divide in earnest. This is Granlund and Montgomery's multiplication.
	high := v.apply("mul.hi.u32", int((1<<shift-n)<<32/n+1))
	return v.Sub(high).Shr(1).Add(high).Shr(shift - 1)
}

// Rem returns the remainder of v / x.
func (v Value) Rem(x Operand) Value {
	n, ok := v.constantDivisor(x)
	switch {
	case !ok:
		return v.arithmetic("rem", "", x)
	case n&(n-1) == 0:
		return v.And(int(n - 1))
	}
	return v.Sub(v.Div(x).Mul(x))
}

func (v Value) constantDivisor(x Operand) (uint64, bool) {
	n, ok := x.(int)
	return uint64(n), ok && v.t == U32 && n > 0 && n <= math.MaxInt32
}

// Min returns the lesser of v and x.
func (v Value) Min(x Operand) Value { return v.arithmetic("min", "min", x) }

// Max returns the greater of v and x.
func (v Value) Max(x Operand) Value { return v.arithmetic("max", "max", x) }

// MaxOrNaN is Max of F32 values, but gives NaN if either is. Before SM80 it is Max.
func (v Value) MaxOrNaN(x Operand) Value {
	if v.among("max.NaN", F32); v.k.Target() < SM80 {
		return v.Max(x)
	}
	return v.apply("max.NaN.f32", x)
}

func (v Value) float(op string) Value {
	v.among(op, F32)
	return v.apply(op + ".f32")
}

// Neg returns -v.
func (v Value) Neg() Value { return v.float("neg") }

// Abs returns |v|.
func (v Value) Abs() Value { return v.float("abs") }

// Exp2 approximates 2 to the power v.
func (v Value) Exp2() Value { return v.float("ex2.approx.ftz") }

// Log2 approximates the binary logarithm.
func (v Value) Log2() Value { return v.float("lg2.approx.ftz") }

// Reciprocal approximates 1/v.
func (v Value) Reciprocal() Value { return v.float("rcp.approx.ftz") }

// Rsqrt approximates 1/sqrt(v).
func (v Value) Rsqrt() Value { return v.float("rsqrt.approx.ftz") }

func (v Value) logic(op string, operands ...Operand) Value {
	v.among(op, Pred, U32, S32, U64)
	return v.apply(op+"."+v.t.bits(), operands...)
}

// And returns v & x, of integers or predicates.
func (v Value) And(x Operand) Value { return v.logic("and", x) }

// Or returns v | x.
func (v Value) Or(x Operand) Value { return v.logic("or", x) }

// Xor returns v ^ x.
func (v Value) Xor(x Operand) Value { return v.logic("xor", x) }

// Not returns the complement of v.
func (v Value) Not() Value { return v.logic("not") }

// Shl returns v << n, which is 0 once n reaches the width.
func (v Value) Shl(n Operand) Value {
	v.among("shl", U32, S32, U64)
	return v.k.compute("shl."+v.t.bits(), v.t, v, v.k.operand(U32, n))
}

// Shr returns v >> n, keeping the sign of an S32.
func (v Value) Shr(n Operand) Value {
	v.among("shr", U32, S32, U64)
	return v.k.compute("shr."+v.t.String(), v.t, v, v.k.operand(U32, n))
}

// PopCount counts the bits that are set in a U32.
func (v Value) PopCount() Value {
	v.among("popc", U32)
	return v.apply("popc.b32")
}

// HighestBit returns the place of the highest bit that is set in a U32, and 2^32-1 if none is.
func (v Value) HighestBit() Value {
	v.among("bfind", U32)
	return v.apply("bfind.u32")
}

// DotBytes returns sum, an S32, plus the products of v's four unsigned bytes with x's four signed ones.
func (v Value) DotBytes(x Value, sum Operand) Value {
	v.among("dp4a", U32)
	return v.k.compute("dp4a.u32.s32", S32, v, v.k.operand(U32, x), v.k.operand(S32, sum))
}

// Permute returns the bytes of v (0 to 3) and x (4 to 7) that the selector's four
// nibbles name, lowest first.
func (v Value) Permute(x, selector Operand) Value {
	v.among("prmt", U32)
	return v.apply("prmt.b32", x, selector)
}

func (v Value) compare(relation string, x Operand) Value {
	v.among("setp", U32, S32, F32, U64)
	return v.k.compute("setp."+relation+"."+v.t.String(), Pred, v, v.k.operand(v.t, x))
}

// Eq returns v == x.
func (v Value) Eq(x Operand) Value { return v.compare("eq", x) }

// Ne returns v != x.
func (v Value) Ne(x Operand) Value { return v.compare("ne", x) }

// Lt returns v < x.
func (v Value) Lt(x Operand) Value { return v.compare("lt", x) }

// Le returns v <= x.
func (v Value) Le(x Operand) Value { return v.compare("le", x) }

// Gt returns v > x.
func (v Value) Gt(x Operand) Value { return v.compare("gt", x) }

// Ge returns v >= x.
func (v Value) Ge(x Operand) Value { return v.compare("ge", x) }

// Where returns v where the condition holds, and otherwise the other operand.
func (v Value) Where(condition Value, otherwise Operand) Value {
	v.among("selp", U32, S32, F32, U64)
	return v.k.compute("selp."+v.t.String(), v.t, v, v.k.operand(v.t, otherwise), v.k.operand(Pred, condition))
}

// conversions maps a pair of types, from and to, to its instruction.
var conversions = map[[2]Type]string{
	{F16, F32}: "cvt.f32.f16", {F32, F16}: "cvt.rn.f16.f32",
	{U32, F32}: "cvt.rn.f32.u32", {S32, F32}: "cvt.rn.f32.s32", {F32, S32}: "cvt.rni.s32.f32",
	{U32, U64}: "cvt.u64.u32",
}

// To converts the number to another type, rounding to the nearest.
func (v Value) To(t Type) Value {
	if v.t == t {
		return v
	}
	op := conversions[[2]Type{v.t, t}]
	if op == "" {
		v.k.Failf("there is no conversion from %v to %v", v.t, t)
	}
	return v.k.compute(op, t, v)
}

// As returns the same bits as another type of the same size.
func (v Value) As(t Type) Value {
	if v.t.Size() != t.Size() || t == Pred {
		v.k.Failf("%v and %v differ in size", v.t, t)
	}
	return v.k.compute("mov."+t.bits(), t, v)
}

// Halves widens the two f16 numbers in a U32, the lower first.
func (v Value) Halves() (low, high Value) {
	v.among("unpacking", U32)
	pair := v.k.Registers(F16, 2)
	v.k.emit("mov.b32", pair, []Value{v}, braces(pair), v.name)
	return pair[0].To(F32), pair[1].To(F32)
}

// PackHalves rounds two F32 values to f16 and returns them as a U32.
func PackHalves(low, high Value) Value {
	k := low.k
	pair := k.all(F32, 2, []Value{low, high})
	if k.Target() >= SM80 {
		slices.Reverse(pair)
		return k.compute("cvt.rn.f16x2.f32", U32, pair...)
	}
	pair = []Value{low.To(F16), high.To(F16)}
	word := k.register(U32)
	k.emit("mov.b32", []Value{word}, pair, word.name, braces(pair))
	return word
}

// PackFP8 rounds four F32 values to e4m3, saturating, and returns them as a U32.
func PackFP8(values []Value) Value {
	k := values[0].k
	k.need(SM90a, "fp8")
	var pairs []Value
	for pair := range slices.Chunk(k.all(F32, 4, values), 2) {
		pairs = append(pairs, k.compute("cvt.rn.satfinite.e4m3x2.f32", F16, pair[len(pair)-1], pair[0]))
	}
	word := k.register(U32)
	k.emit("mov.b32", []Value{word}, pairs, word.name, braces(pairs))
	return word
}

// SubHalves subtracts pairs of f16 numbers.
func (v Value) SubHalves(x Value) Value {
	v.among("sub.f16x2", U32)
	return v.apply("sub.rn.f16x2", x)
}

// MulAddHalves returns v*x + y on pairs of f16 numbers.
func (v Value) MulAddHalves(x, y Value) Value {
	v.among("fma.f16x2", U32)
	return v.apply("fma.rn.f16x2", x, y)
}
