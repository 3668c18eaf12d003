package kernels

import (
	"fmt"
	"math"
	"slices"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// NormKind says how a row is normalised. The zero value leaves it as it is.
type NormKind int

// The kinds of norm.
const (
	// LayerNorm is (x - mean) / sqrt(variance + epsilon) * gain + shift.
	LayerNorm NormKind = iota + 1
	// RMSNorm is x / sqrt(mean square + epsilon) * gain.
	RMSNorm
)

// Norm normalises each row of a matrix, and converts it to another type.
//
// Parameters: out, out's scales, in, addend, gain, shift, epsilon (F32), rows (U32).
type Norm struct {
	Kind NormKind
	// Width is at most MaxNormWidth, and for Int8 a multiple of 4, and for the other Scaled types of HeadSize.
	Width int
	// Input is F16 or F32. Output may also be any Scaled type.
	Input, Output Type
	// Addend, if not 0, is the type of a matrix that is first added to in, in place.
	Addend Type
	// Precise compensates the sums' rounding, and refines the inverse square root.
	Precise bool
	// Hadamard then multiplies each run of 64 elements by an orthogonal Hadamard matrix.
	Hadamard bool
	// Folded writes only scales: what a layer norm has left to do after Fold.
	Folded bool
}

// hadamardSize is how many elements go through one Hadamard transform.
const hadamardSize = 64

func (n Norm) threads() int {
	if n.Hadamard {
		return max(fewThreads(n.Width, 16), hadamardSize/4)
	}
	return fewThreads(n.Width, 16)
}

// Grid returns the launch size for that many rows.
func (n Norm) Grid(rows int) Grid { return teamGrid(n.threads(), rows) }

// Generate implements Generator.
func (n Norm) Generate(tier Tier) (*ptx.Program, error) {
	options := teamOptions(tier, n.threads())
	if n.Addend == 0 && n.Width%4 == 0 {
		// A thread needs its part of the row, and some registers more.
		spare := map[bool]int{false: 40, true: 32}[n.threads() > ptx.WarpSize]
		if n.Hadamard && n.Kind != 0 {
			spare += 16
		}
		options.MinBlocks = min(8, multiprocessorRegisters/options.Threads/(quant.CeilDiv(n.Width, n.threads())+spare))
	}
	k := ptx.New(fmt.Sprintf("norm_%d_%v", n.Width, n.Output), options)
	out, scales, in, addend, gain, shift := k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer()
	epsilon, rows := k.Parameter(ptx.F32), k.Parameter(ptx.U32)
	r, ok := newTeam(k, n.threads()).row(n.Width)
	if !ok || n.Output == Int8 && !needMultiple(k, "an int8 row's width", n.Width, 4) ||
		(n.Output == FP8 || n.Output == Int8Tiles) && !needMultiple(k, "a row's width", n.Width, HeadSize) ||
		n.Hadamard && !needMultiple(k, "the width of a Hadamard transform's row", n.Width, hadamardSize) {
		return k.Build()
	}
	if n.Kind != 0 && !n.Folded {
		k.If(k.Block(ptx.X).Eq(0), func() { n.prefetch(k, gain, shift) })
	}
	row := r.enter(rows)
	in = in.At(row, n.Input.Bytes(n.Width))
	values := r.load(in, n.Input)
	if n.Addend != 0 {
		for i, v := range r.load(addend.At(row, n.Addend.Bytes(n.Width)), n.Addend) {
			values[i] = values[i].Add(v)
		}
		r.store(in, n.Input, values)
	}
	norm := normalizer{r, n.Kind, n.Precise}
	if n.Folded {
		scales.At(row, 4).StoreIf(r.leads(), norm.inverseSize(norm.centred(values), epsilon))
		return k.Build()
	}
	if n.Kind != 0 {
		values = norm.apply(values, gain, shift, epsilon)
	}
	if n.Hadamard {
		values = hadamard(k, values, n.Output.Scaled())
	}
	if n.Output.Scaled() {
		scales.At(row, 4).StoreIf(r.leads(), r.quantize(out, row, n.Output, values))
	} else {
		r.store(out.At(row, n.Output.Bytes(n.Width)), n.Output, values)
	}
	return k.Build()
}

// prefetch has the norm's weights brought to the cache while the kernel before still runs.
func (n Norm) prefetch(k *ptx.Kernel, gain, shift ptx.Pointer) {
	const sectorBytes = 32
	k.For(k.Thread().Mul(sectorBytes), F32.Bytes(n.Width), k.Threads()*sectorBytes, func(offset ptx.Value) {
		if gain.At(offset, 1).Prefetch(); n.Kind == LayerNorm {
			shift.At(offset, 1).Prefetch()
		}
	})
}

const multiprocessorRegisters = 1 << 16

// hadamard is the Walsh-Hadamard transform of hadamardSize elements, of which
// neighbouring lanes have four each. If it may be rough, they trade them as f16.
func hadamard(k *ptx.Kernel, values []ptx.Value, rough bool) (results []ptx.Value) {
	for v := range slices.Chunk(times(values, k.Var(ptx.F32, 1/math.Sqrt(hadamardSize))), 4) {
		a, b, c, d := v[0].Add(v[1]), v[0].Sub(v[1]), v[2].Add(v[3]), v[2].Sub(v[3])
		results = append(results, a.Add(c), b.Add(d), a.Sub(c), b.Sub(d))
	}
	if rough {
		results = packHalves(results)
	}
	for mask := 1; mask < hadamardSize/4; mask *= 2 {
		sign := k.Var(ptx.F32, 1).Where(k.Lane().And(mask).Eq(0), -1)
		butterfly := func(v ptx.Value) ptx.Value { return v.MulAdd(sign, v.ShuffleXor(mask)) }
		if rough {
			signs := ptx.PackHalves(sign, sign)
			butterfly = func(v ptx.Value) ptx.Value { return v.MulAddHalves(signs, v.ShuffleXor(mask)) }
		}
		results = each(results, butterfly)
	}
	if rough {
		return unpackHalves(results)
	}
	return results
}

// quantize stores a row of a matrix of a Scaled type, and returns its scale.
func (r teamRow) quantize(matrix ptx.Pointer, index ptx.Value, t Type, values []ptx.Value) ptx.Value {
	scale, inverse := t.scaleFor(r.join(magnitude(values), ptx.Value.MaxOrNaN))
	row := matrix.At(index, r.width)
	for i, inside := range r.inside {
		run, column := values[r.run*i:][:r.run], r.member.MulAdd(r.run, i*r.round())
		switch t {
		case FP8:
			word := ptx.PackFP8(times(run, inverse))
			pair := row.At(column.Div(HeadSize), HeadSize).At(column.Rem(8), 8).At(column.Rem(HeadSize).Div(8), 2)
			r.k.When(inside, func() {
				pair.StoreBytes(2, word)
				pair.Plus(16).StoreBytes(2, word.Shr(16))
			})
		case Int8Tiles:
			inTiles(matrix, r.width, index, column).StoreIf(inside, packBytes(run, inverse)...)
		default:
			r.part(row, Int8, i).StoreIf(inside, packBytes(run, inverse)...)
		}
	}
	return scale
}

// normalizer emits a norm of a row that a team holds.
type normalizer struct {
	teamRow
	kind    NormKind
	precise bool
}

// mean averages over the row, given the member's partial sums.
func (n normalizer) mean(sums []ptx.Value) ptx.Value {
	return n.join(fold(sums, ptx.Value.Add), ptx.Value.Add).Mul(1 / float64(n.width))
}

// compensated is Kahan's sum, which carries what each addition has rounded off, of a
// term for each four values.
func compensated(values []ptx.Value, term func([]ptx.Value) ptx.Value) []ptx.Value {
	sum := term(values[:min(4, len(values))])
	excess := sum.Sub(sum)
	for four := range slices.Chunk(values[min(4, len(values)):], 4) {
		step := term(four).Sub(excess)
		next := sum.Add(step)
		sum, excess = next, next.Sub(sum).Sub(step)
	}
	return []ptx.Value{sum}
}

func (n normalizer) less(values []ptx.Value, mean ptx.Value) []ptx.Value {
	return n.padded(each(values, func(v ptx.Value) ptx.Value { return v.Sub(mean) }), 0)
}

func (n normalizer) centred(values []ptx.Value) []ptx.Value {
	values = n.less(values, n.mean(values))
	if n.precise {
		// A second pass takes off what the rounding of the mean has left.
		values = n.less(values, n.mean(compensated(values, func(four []ptx.Value) ptx.Value { return fold(four, ptx.Value.Add) })))
	}
	return values
}

// inverseSize returns 1 / sqrt(mean square + epsilon).
func (n normalizer) inverseSize(values []ptx.Value, epsilon ptx.Value) ptx.Value {
	if n.precise {
		square := n.mean(compensated(values, func(four []ptx.Value) ptx.Value { return dot(four, four) })).Add(epsilon)
		// One step of Newton's method.
		guess := square.Rsqrt()
		return guess.Mul(0.5).MulAdd(square.Mul(guess).Neg().MulAdd(guess, 1), guess)
	}
	squares := n.k.Vars(ptx.F32, 4, 0)
	for i, v := range values {
		squares[i%4] = v.MulAdd(v, squares[i%4])
	}
	return n.mean(squares).Add(epsilon).Rsqrt()
}

func (n normalizer) apply(values []ptx.Value, gain, shift ptx.Pointer, epsilon ptx.Value) (results []ptx.Value) {
	if n.kind != LayerNorm && n.kind != RMSNorm {
		n.k.Failf("there is no norm %d", n.kind)
	}
	if n.kind == LayerNorm {
		values = n.centred(values)
	}
	scale := n.inverseSize(values, epsilon)
	for i, run := range slices.Collect(slices.Chunk(values, n.run)) {
		gains, shifts := loadFloats(n.part(gain, F32, i), F32, n.run, n.inside[i]), n.k.Vars(ptx.F32, n.run, 0)
		if n.kind == LayerNorm {
			shifts = loadFloats(n.part(shift, F32, i), F32, n.run, n.inside[i])
		}
		for j, v := range run {
			results = append(results, v.Mul(scale).MulAdd(gains[j], shifts[j]))
		}
	}
	return results
}
