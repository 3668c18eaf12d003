package kernels

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/kernels/ptx"
)

// Softmax takes the softmax of each row, times a positive scale. An element of -Inf
// gives 0. A row's first MaxNormWidth elements are read once, and any others twice.
//
// Parameters: out, in, scale (F32), rows (U32).
type Softmax struct {
	Width int
	// Input and Output are F16 or F32.
	Input, Output Type
}

func (s Softmax) threads() int { return teamThreads(s.Width, 16) }

// Grid returns the launch size for that many rows.
func (s Softmax) Grid(rows int) Grid { return teamGrid(s.threads(), rows) }

// Generate implements Generator.
func (s Softmax) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("softmax_%d_%v", s.Width, s.Output), teamOptions(tier, s.threads()))
	out, in, scale, rows := k.Pointer(), k.Pointer(), k.Parameter(ptx.F32).Mul(math.Log2E), k.Parameter(ptx.U32)
	scan := newRowScan(newTeam(k, s.threads()), s.Width)
	head, ok := scan.rowOfRuns(min(s.Width, MaxNormWidth), scan.run)
	if !ok {
		return k.Build()
	}
	row := head.enter(rows)
	out, in, scan.start = out.At(row, s.Output.Bytes(s.Width)), in.At(row, s.Input.Bytes(s.Width)), head.width

	peak, total := k.Var(ptx.F32, -math.MaxFloat32), k.Var(ptx.F32, 0)
	absorb := func(values []ptx.Value, higher ptx.Value) []ptx.Value {
		weights := exponentials(values, higher, scale)
		total.Set(total.MulAdd(peak.Sub(higher).Mul(scale).Exp2(), fold(weights, ptx.Value.Add)))
		peak.Set(higher)
		return weights
	}
	scan.each(in, s.Input, func(_ ptx.Value, values []ptx.Value) { absorb(values, fold(values, ptx.Value.Max).Max(peak)) })
	values := head.padded(head.load(in, s.Input), math.Inf(-1))
	weights := absorb(values, head.join(fold(values, ptx.Value.Max).Max(peak), ptx.Value.Max))
	inverse := head.join(total, ptx.Value.Add).Reciprocal()
	head.store(out, s.Output, times(weights, inverse))
	scan.each(in, s.Input, func(first ptx.Value, values []ptx.Value) {
		scan.store(out, s.Output, first, times(exponentials(values, peak, scale), inverse))
	})
	return k.Build()
}

func exponentials(values []ptx.Value, peak, scale ptx.Value) []ptx.Value {
	return each(values, func(v ptx.Value) ptx.Value { return v.Sub(peak).Mul(scale).Exp2() })
}

func times(values []ptx.Value, factor ptx.Value) []ptx.Value {
	return each(values, func(v ptx.Value) ptx.Value { return v.Mul(factor) })
}

// rowScan is a team's walk along a row of any length, from a start.
type rowScan struct {
	team
	start, width, run int
}

// scanShare is how many elements a member has at a time.
const scanShare = 16

func newRowScan(t team, width int) rowScan { return rowScan{t, 0, width, longestRun(width, 4)} }

// offset returns how far a member's ith element is from its first.
func (s rowScan) offset(i int) int { return i/s.run*s.run*s.threads + i%s.run }

// each shows a member its elements in order, a few at a time, with -Inf past the row's end.
func (s rowScan) each(row ptx.Pointer, t Type, visit func(first ptx.Value, values []ptx.Value)) {
	if s.start == s.width {
		return
	}
	s.k.For(s.member.MulAdd(s.run, s.start), s.width, scanShare*s.threads, func(first ptx.Value) {
		var values []ptx.Value
		for i := 0; i < scanShare; i += s.run {
			inside := first.Add(s.offset(i)).Lt(s.width)
			for _, v := range loadFloats(row.At(first, t.Bytes(1)).Plus(t.Bytes(s.offset(i))), t, s.run, inside) {
				values = append(values, v.Where(inside, math.Inf(-1)))
			}
		}
		visit(first, values)
	})
}

// store writes values in the places of those that each has shown.
func (s rowScan) store(row ptx.Pointer, t Type, first ptx.Value, values []ptx.Value) {
	for i := 0; i < scanShare; i += s.run {
		storeFloats(row.At(first, t.Bytes(1)).Plus(t.Bytes(s.offset(i))), t, first.Add(s.offset(i)).Lt(s.width), values[i:][:s.run])
	}
}

// Argmax finds the index of each row's greatest element, and of equal ones the first.
// It passes over NaN, and gives 0 for a row with nothing above -Inf.
//
// Parameters: out (Int32), in, rows (U32).
type Argmax struct {
	Width int
	// Input is F16 or F32.
	Input Type
}

func (a Argmax) threads() int { return min(fewThreads(a.Width, 2*scanShare), maxThreads/2) }

// Grid returns the launch size for that many rows.
func (a Argmax) Grid(rows int) Grid { return teamGrid(a.threads(), rows) }

// Generate implements Generator.
func (a Argmax) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("argmax_%d_%v", a.Width, a.Input), teamOptions(tier, a.threads()))
	out, in, rows := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	if !needMultiple(k, "a row's width", a.Width, 1) {
		return k.Build()
	}
	scan := newRowScan(newTeam(k, a.threads()), a.Width)
	row, live := scan.enter(rows)
	best, index := k.Var(ptx.F32, math.Inf(-1)), k.Var(ptx.U32, 0)
	scan.each(in.At(row, a.Input.Bytes(a.Width)), a.Input, func(first ptx.Value, values []ptx.Value) {
		for i, v := range values {
			index.Set(first.Add(scan.offset(i)).Where(v.Gt(best), index))
			best.Set(best.Max(v))
		}
	})
	index = scan.join(index.Where(best.Eq(scan.join(best, ptx.Value.Max)), a.Width), ptx.Value.Min)
	out.At(row, 4).StoreIf(live.And(scan.member.Eq(0)), index)
	return k.Build()
}
