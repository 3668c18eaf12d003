package kernels

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// The places of an optimizer's state, which is StepWords F32s that start as zeros.
const (
	// StepNorm is the last gradients' global norm, without the loss scale. If it is not finite, their step is skipped.
	StepNorm = iota
	// StepFactor is what those gradients are to be multiplied by.
	StepFactor
	// StepCount and StepSkipped count the steps that were taken, and those that were not.
	StepCount
	StepSkipped
	// StepStreak counts the steps since the loss scale changed.
	StepStreak
	StepWords
)

// Squares sums the squares of F32 gradients, each block its share.
//
// Parameters: a sum for each block, gradients, the loss scale (an F32), the number of runs (U32).
type Squares struct {
	// Run is how many elements are read at once: 1, 2 or 4.
	Run int
	// LossScale divides the gradients by that first.
	LossScale bool
}

// squaresAhead is how many runs a thread of Squares has on their way.
const squaresAhead = 4

// Grid returns the launch size for that many runs.
func (Squares) Grid(runs int) Grid {
	return Grid{min(quant.CeilDiv(runs, squaresAhead*flatThreads), 4096), 1, 1}
}

// Generate implements Generator.
func (s Squares) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprint("squares_", s.Run), ptx.Options{Target: tier.Target(), Threads: flatThreads})
	sums, gradients, lossScale, runs := k.Pointer(), k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	k.LaunchDependents()
	k.AwaitPrevious()
	sum, inverse := k.Var(ptx.F32, 0), unscale(k, lossScale, s.LossScale)
	k.For(k.Block(ptx.X).MulAdd(squaresAhead*flatThreads, k.Thread()), runs, k.Blocks(ptx.X).Mul(squaresAhead*flatThreads), func(first ptx.Value) {
		var values []ptx.Value
		for i := range squaresAhead {
			index := first.Add(i * flatThreads)
			values = append(values, gradients.At(index, F32.Bytes(s.Run)).LoadIf(index.Lt(runs), ptx.F32, s.Run)...)
		}
		values = times(values, inverse)
		sum.Set(sum.Add(dot(values, values)))
	})
	sums.At(k.Block(ptx.X), 4).StoreIf(k.Thread().Eq(0), newTeam(k, flatThreads).join(sum, ptx.Value.Add))
	return k.Build()
}

// unscale returns the inverse of the loss scale, or 1 if there is none.
func unscale(k *ptx.Kernel, lossScale ptx.Pointer, present bool) ptx.Value {
	if present {
		return k.Var(ptx.F32, 1).Div(lossScale.Load(ptx.F32))
	}
	return k.Var(ptx.F32, 1)
}

// squareRoot is that of a number that is not negative. It keeps NaN, and gives NaN for infinity.
func squareRoot(v ptx.Value) ptx.Value { return v.Mul(v.Max(1e-37).Rsqrt()) }

func finite(v ptx.Value) ptx.Value { return v.Abs().Lt(math.Inf(1)) }

// Clip is one block, which turns the sums of Squares into an optimizer's state.
//
// Parameters: state, sums, the loss scale (an F32), the number of sums (U32), the norm's limit (F32),
// the number of steps after which the loss scale doubles (F32). Either of the last two may be +Inf.
type Clip struct {
	// LossScale is divided out, and is halved when a step is skipped. It stays within 2^-24 and 2^24.
	LossScale bool
}

// Generate implements Generator.
func (c Clip) Generate(tier Tier) (*ptx.Program, error) {
	const mostScale = 1 << 24
	k := ptx.New("clip", ptx.Options{Target: tier.Target(), Threads: maxThreads})
	state, sums, lossScale, count, limit, growth := k.Pointer(), k.Pointer(), k.Pointer(), k.Parameter(ptx.U32), k.Parameter(ptx.F32), k.Parameter(ptx.F32)
	k.LaunchDependents()
	k.AwaitPrevious()
	sum := k.Var(ptx.F32, 0)
	k.For(k.Thread(), count, maxThreads, func(i ptx.Value) { sum.Set(sum.Add(sums.At(i, 4).Load(ptx.F32))) })
	norm := squareRoot(newTeam(k, maxThreads).join(sum, ptx.Value.Add))
	k.ReturnIf(k.Thread().Ne(0))

	word := func(place int) ptx.Pointer { return state.Plus(4 * place) }
	sound := finite(norm)
	word(StepNorm).Store(norm)
	word(StepFactor).Store(limit.Div(norm.Add(1e-6)).Min(1).Mul(unscale(k, lossScale, c.LossScale)).Where(sound, 0))
	counter := word(StepCount).Where(sound, word(StepSkipped))
	counter.Store(counter.Load(ptx.F32).Add(1))
	if c.LossScale {
		scale, streak := lossScale.Load(ptx.F32), word(StepStreak).Load(ptx.F32).Add(1)
		steady := streak.Lt(growth)
		lossScale.Store(scale.Where(steady, scale.Mul(2).Min(mostScale)).Where(sound, scale.Mul(0.5).Max(1.0/mostScale)))
		word(StepStreak).Store(streak.Where(sound.And(steady), 0))
	}
	return k.Build()
}

// Adam is a step of Adam or AdamW on F32 weights, with the gradients times the factor that Clip has left.
//
// Parameters: weights, their F16 copy, gradients, means, squares, state, the rate (an F32), then as F32:
// 1 - beta and ln(beta) for the means, the same for the squares, epsilon, decay; and the number of runs (U32).
type Adam struct {
	// Run is how many elements a thread has: 1, 2 or 4.
	Run int
	// Decoupled shrinks the weights by the decay, which is otherwise a term of the gradient.
	Decoupled bool
	// Rounded writes the copy, and Clear zeroes the gradients, even in a step that is skipped.
	Rounded, Clear bool
}

// Grid returns the launch size for that many runs.
func (Adam) Grid(runs int) Grid { return Grid{quant.CeilDiv(runs, flatThreads), 1, 1} }

// Generate implements Generator.
func (a Adam) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprint("adam_", a.Run), ptx.Options{Target: tier.Target(), Threads: flatThreads})
	index := k.Block(ptx.X).MulAdd(flatThreads, k.Thread())
	own := func(t Type) ptx.Pointer { return k.Pointer().At(index, t.Bytes(a.Run)) }
	weights, rounded, gradients, means, squares, state, rateAt := own(F32), own(F16), own(F32), own(F32), own(F32), k.Pointer(), k.Pointer()
	scalar := func() ptx.Value { return k.Parameter(ptx.F32) }
	meanShare, meanLog, squareShare, squareLog, epsilon, decay, runs := scalar(), scalar(), scalar(), scalar(), scalar(), scalar(), k.Parameter(ptx.U32)
	k.LaunchDependents()
	k.AwaitPrevious()
	k.ReturnIf(index.Ge(runs))
	load := func(from ptx.Pointer) []ptx.Value { return from.LoadVector(ptx.F32, a.Run) }
	word := func(place int) ptx.Value { return state.Plus(4 * place).Load(ptx.F32) }
	w, g, m, v := load(weights), load(gradients), load(means), load(squares)
	norm, factor, steps, rate := word(StepNorm), word(StepFactor), word(StepCount), rateAt.Load(ptx.F32)
	if a.Clear {
		gradients.Store(k.Vars(ptx.F32, a.Run, 0)...)
	}
	// Before the first Clip there is no step to take.
	taken := finite(norm).And(steps.Gt(0))
	stride, correction := rate.Mul(oneLessExp(steps.Mul(meanLog)).Reciprocal()).Neg(), oneLessExp(steps.Mul(squareLog)).Rsqrt()
	for i, old := range w {
		slope, shrunk := g[i].Mul(factor), old
		if a.Decoupled {
			shrunk = old.MulAdd(rate.Mul(decay).Neg(), old)
		} else {
			slope = old.MulAdd(decay, slope)
		}
		m[i], v[i] = slope.Sub(m[i]).MulAdd(meanShare, m[i]), slope.MulAdd(slope, v[i].Neg()).MulAdd(squareShare, v[i])
		w[i] = m[i].Mul(squareRoot(v[i]).MulAdd(correction, epsilon).Reciprocal()).MulAdd(stride, shrunk).Where(taken, old)
	}
	weights.StoreIf(taken, w...)
	means.StoreIf(taken, m...)
	squares.StoreIf(taken, v...)
	if a.Rounded {
		storeFloats(rounded, F16, index.Lt(runs), w)
	}
	return k.Build()
}

// oneLessExp returns 1 - exp(x) for a negative x. Near 0, where the difference would lose its digits, it takes the series.
func oneLessExp(x ptx.Value) ptx.Value {
	series := x.MulAdd(1.0/24, 1.0/6).MulAdd(x, 0.5).MulAdd(x, 1).Mul(x.Neg())
	return series.Where(x.Gt(-0.1), x.Mul(math.Log2E).Exp2().Neg().Add(1))
}
