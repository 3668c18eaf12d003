package kernels

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/kernels/ptx"
)

// CrossEntropy gives each row of logits its loss against a target class, and the gradient
// (softmax - onehot) * scale. A row whose target is negative gets zeros, and one whose target is no class NaN.
//
// Parameters: losses (F32), gradient, logits, targets (Int32), factors, the loss scale (an F32), scale (F32), rows (U32).
type CrossEntropy struct {
	// The columns from Classes up to Width are padding, whose gradient is 0.
	Width, Classes int
	// Logits is F16 or F32. So is Gradient, which may be the same memory, or 0 for none.
	Logits, Gradient Type
	// Factors and LossScale, where present, multiply the gradient too.
	Factors   Term
	LossScale bool
}

func (c CrossEntropy) threads() int { return teamThreads(c.Width, 16) }

// Grid returns the launch size for that many rows.
func (c CrossEntropy) Grid(rows int) Grid { return teamGrid(c.threads(), rows) }

// Generate implements Generator. As in Softmax, a row's head stays in registers, and the rest is read twice.
func (c CrossEntropy) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("cross_entropy_%d_%v", c.Width, c.Logits), teamOptions(tier, c.threads()))
	losses, gradient, logits, targets, factors, lossScale := k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer()
	scale, rows := k.Parameter(ptx.F32), k.Parameter(ptx.U32)
	scan := newRowScan(newTeam(k, c.threads()), c.Width)
	head, ok := scan.rowOfRuns(min(c.Width, MaxNormWidth), scan.run)
	if !ok {
		return k.Build()
	}
	row := head.enter(rows)
	gradient, logits, scan.start = gradient.At(row, c.Gradient.Bytes(c.Width)), logits.At(row, c.Logits.Bytes(c.Width)), head.width
	target, first, toBinary := targets.At(row, 4).Load(ptx.U32), head.member.Mul(head.run), k.Var(ptx.F32, math.Log2E)
	counted, known := target.As(ptx.S32).Ge(0), target.Lt(c.Classes)

	peak, total := k.Var(ptx.F32, -math.MaxFloat32), k.Var(ptx.F32, 0)
	absorb := func(values []ptx.Value, higher ptx.Value) []ptx.Value {
		weights := exponentials(values, higher, toBinary)
		total.Set(total.MulAdd(peak.Sub(higher).Mul(toBinary).Exp2(), fold(weights, ptx.Value.Add)))
		peak.Set(higher)
		return weights
	}
	scan.each(logits, c.Logits, func(first ptx.Value, values []ptx.Value) {
		values = c.classesOnly(scan, first, values)
		absorb(values, fold(values, ptx.Value.Max).Max(peak))
	})
	values := c.classesOnly(scan, first, head.padded(head.load(logits, c.Logits), math.Inf(-1)))
	weights := absorb(values, head.join(fold(values, ptx.Value.Max).Max(peak), ptx.Value.Max))
	chosen := loadFloats(logits.At(target, c.Logits.Bytes(1)), c.Logits, 1, known.And(head.leads()))[0]
	k.WarpBarrier() // the gradient may overwrite that logit
	sum := head.join(total, ptx.Value.Add)
	losses.At(row, 4).StoreIf(head.leads(), sum.Log2().MulAdd(math.Ln2, peak.Sub(chosen)).Where(known, math.NaN()).Where(counted, 0))
	if c.Gradient == 0 {
		return k.Build()
	}

	if !c.Factors.OneRow {
		factors = factors.At(row, 4)
	}
	if c.Factors.Type != 0 {
		scale = scale.Mul(factors.Load(ptx.F32))
	}
	if c.LossScale {
		scale = scale.Mul(lossScale.Load(ptx.F32))
	}
	scale = scale.Where(known, math.NaN())
	share := scale.Mul(sum.Reciprocal())
	slopes := func(first ptx.Value, weights []ptx.Value) (results []ptx.Value) {
		place := target.Sub(first)
		for i, weight := range weights {
			results = append(results, weight.MulAdd(share, scale.Neg().Where(place.Eq(scan.offset(i)), 0)).Where(counted, 0))
		}
		return results
	}
	head.store(gradient, c.Gradient, slopes(first, weights))
	scan.each(logits, c.Logits, func(first ptx.Value, values []ptx.Value) {
		scan.store(gradient, c.Gradient, first, slopes(first, exponentials(c.classesOnly(scan, first, values), peak, toBinary)))
	})
	return k.Build()
}

// classesOnly puts -Inf in place of the padding among a member's values, which start at the column first.
func (c CrossEntropy) classesOnly(scan rowScan, first ptx.Value, values []ptx.Value) []ptx.Value {
	for i := 0; i < len(values) && c.Classes < c.Width; i++ {
		values[i] = values[i].Where(first.Lt(max(c.Classes-scan.offset(i), 0)), math.Inf(-1))
	}
	return values
}

// SoftmaxBackward takes the gradient of a Softmax's result y to that of its input: scale * y * (gradient - y . gradient).
//
// Parameters: the input's gradient, y, its gradient, scale (F32), rows (U32).
type SoftmaxBackward struct {
	Width int
	// Each is F16 or F32.
	InGradient, Out, OutGradient Type
}

func (s SoftmaxBackward) threads() int { return teamThreads(s.Width, scanShare) }

// Grid returns the launch size for that many rows.
func (s SoftmaxBackward) Grid(rows int) Grid { return teamGrid(s.threads(), rows) }

// Generate implements Generator. A member's first share of a row stays in registers, and any others are read twice.
func (s SoftmaxBackward) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("softmax_backward_%d_%v", s.Width, s.InGradient), teamOptions(tier, s.threads()))
	result, out, gradient, scale, rows := k.Pointer(), k.Pointer(), k.Pointer(), k.Parameter(ptx.F32), k.Parameter(ptx.U32)
	scan := newRowScan(newTeam(k, s.threads()), s.Width)
	head, ok := scan.rowOfRuns(min(s.Width, scanShare*scan.threads), scan.run)
	if !ok {
		return k.Build()
	}
	row := head.enter(rows)
	result, out, gradient = result.At(row, s.InGradient.Bytes(s.Width)), out.At(row, s.Out.Bytes(s.Width)), gradient.At(row, s.OutGradient.Bytes(s.Width))
	rest := func(visit func(first ptx.Value, y, slopes []ptx.Value)) {
		if head.width < s.Width {
			k.For(scan.member.MulAdd(scan.run, head.width), s.Width, head.width, func(first ptx.Value) {
				visit(first, scan.load(out, s.Out, first), scan.load(gradient, s.OutGradient, first))
			})
		}
	}
	own := k.Var(ptx.F32, 0)
	rest(func(_ ptx.Value, y, slopes []ptx.Value) { own.Set(own.Add(dot(y, slopes))) })
	y, slopes := head.load(out, s.Out), head.load(gradient, s.OutGradient)
	expected := head.join(own.Add(dot(y, slopes)), ptx.Value.Add)
	back := func(y, slopes []ptx.Value) []ptx.Value {
		return products(times(y, scale), each(slopes, func(v ptx.Value) ptx.Value { return v.Sub(expected) }))
	}
	head.store(result, s.InGradient, back(y, slopes))
	rest(func(first ptx.Value, y, slopes []ptx.Value) { scan.store(result, s.InGradient, first, back(y, slopes)) })
	return k.Build()
}

// load reads a member's share of a row from the column first on, with zeros past the row's end.
func (s rowScan) load(row ptx.Pointer, t Type, first ptx.Value) (values []ptx.Value) {
	for i := 0; i < scanShare; i += s.run {
		values = append(values, loadFloats(row.At(first, t.Bytes(1)).Plus(t.Bytes(s.offset(i))), t, s.run, first.Add(s.offset(i)).Lt(s.width))...)
	}
	return values
}

// pairwise joins the values of two lists, place by place.
func pairwise(a, b []ptx.Value, join combine) []ptx.Value {
	results := make([]ptx.Value, len(a))
	for i, v := range a {
		results[i] = join(v, b[i])
	}
	return results
}

func products(a, b []ptx.Value) []ptx.Value { return pairwise(a, b, ptx.Value.Mul) }
