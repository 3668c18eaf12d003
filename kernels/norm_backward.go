package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// MaxBackwardWidth is the longest row of a NormBackward.
const MaxBackwardWidth = 8192

// NormBackward takes the gradient of a Norm's result to that of its input, whose mean and variance it finds again.
//
// Parameters: the input's gradient, its rounded copy, in, the result's gradient, gain, partials, epsilon (F32), rows (U32).
type NormBackward struct {
	Kind  NormKind
	Width int
	// Each is F16 or F32.
	InGradient, Input, OutGradient Type
	// Accumulate adds to the input's gradient, and Rounded also stores that as F16.
	Accumulate, Rounded bool
	Precise             bool
	// Weights has each team sum the gradients of the gain and the shift over its rows, into partials: F32 [2][Teams][Width].
	Weights bool
}

func (n NormBackward) threads() int    { return teamThreads(n.Width, 16) }
func (n NormBackward) blockTeams() int { return max(teamBlock/n.threads(), 1) }

// Grid returns the launch size. Under Weights it just fills a card of that many multiprocessors, and so sets the order of the sums.
func (n NormBackward) Grid(rows, multiprocessors int) Grid {
	blocks := quant.CeilDiv(rows, n.blockTeams())
	if n.Weights {
		blocks = min(quant.CeilDiv(blocks, 2), multiprocessors*n.resident())
	}
	return Grid{blocks, 1, 1}
}

// resident is how many blocks must fit a multiprocessor.
func (n NormBackward) resident() int { return max(512/max(n.threads(), teamBlock), 1) }

// Teams returns how many teams a launch has.
func (n NormBackward) Teams(grid Grid) int { return grid[0] * n.blockTeams() }

// Generate implements Generator.
func (n NormBackward) Generate(tier Tier) (*ptx.Program, error) {
	options := teamOptions(tier, n.threads())
	options.MinBlocks = n.resident()
	k := ptx.New(fmt.Sprintf("norm_backward_%d_%v", n.Width, n.InGradient), options)
	result, rounded, in, gradient, gain, partials := k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer()
	epsilon, rows := k.Parameter(ptx.F32), k.Parameter(ptx.U32)
	if n.Width > MaxBackwardWidth || n.Kind != LayerNorm && n.Kind != RMSNorm {
		k.Failf("there is no backward pass of norm %d for rows of %d", n.Kind, n.Width)
	}
	whole, ok := newTeam(k, n.threads()).row(n.Width)
	if !ok {
		return k.Build()
	}
	k.LaunchDependents()
	k.AwaitPrevious()
	start, own, teams := k.Block(ptx.X).Mul(n.blockTeams()), k.Thread().Div(n.threads()), k.Blocks(ptx.X).Mul(n.blockTeams())
	gainSums, shiftSums := k.Vars(ptx.F32, len(whole.inside)*whole.run, 0), k.Vars(ptx.F32, len(whole.inside)*whole.run, 0)
	k.For(start, rows, teams, func(first ptx.Value) {
		row, r := first.Add(own), normalizer{whole, n.Kind, n.Precise}
		live := row.Lt(rows)
		r.inside = each(r.inside, func(inside ptx.Value) ptx.Value { return inside.And(live) })
		at := func(matrix ptx.Pointer, t Type) ptx.Pointer { return matrix.At(row, t.Bytes(n.Width)) }
		values, slopes := r.load(at(in, n.Input), n.Input), r.load(at(gradient, n.OutGradient), n.OutGradient)
		if n.Kind == LayerNorm {
			values = r.centred(values)
		}
		scale := r.inverseSize(values, epsilon).Where(live, 0)
		if values = times(values, scale); n.Weights {
			setAll(gainSums, pairwise(gainSums, products(slopes, values), ptx.Value.Add))
			setAll(shiftSums, pairwise(shiftSums, slopes, ptx.Value.Add))
		}
		slopes = times(r.project(products(slopes, r.load(gain, F32)), values), scale)
		if n.Accumulate {
			slopes = pairwise(slopes, r.load(at(result, n.InGradient), n.InGradient), ptx.Value.Add)
		}
		if r.store(at(result, n.InGradient), n.InGradient, slopes); n.Rounded {
			r.store(at(rounded, F16), F16, slopes)
		}
	})
	if n.Weights {
		partials = partials.At(start.Add(own), F32.Bytes(n.Width))
		whole.store(partials, F32, gainSums)
		whole.store(partials.At(teams, F32.Bytes(n.Width)), F32, shiftSums)
	}
	return k.Build()
}

// project takes from a gradient what the norm undoes: its part along the normalised row, and in a layer norm its mean.
func (n normalizer) project(slopes, normalised []ptx.Value) []ptx.Value {
	along := n.mean([]ptx.Value{dot(slopes, normalised)}).Neg()
	if n.kind == LayerNorm {
		slopes = n.less(slopes, n.mean(slopes))
	}
	for i, v := range normalised {
		slopes[i] = v.MulAdd(along, slopes[i])
	}
	return slopes
}

// ColumnSums adds the sum of each column of an F32 matrix to an F32.
//
// Parameters: sums, in, rows (U32), columns (U32).
type ColumnSums struct{}

// Grid returns the launch size for that many columns.
func (ColumnSums) Grid(columns int) Grid { return Grid{quant.CeilDiv(columns, ptx.WarpSize), 1, 1} }

// Generate implements Generator. A lane has a column, and the warps take the rows in turn.
func (ColumnSums) Generate(tier Tier) (*ptx.Program, error) {
	const warps, ahead = maxThreads / ptx.WarpSize, 4
	k := ptx.New("column_sums", ptx.Options{Target: tier.Target(), Threads: maxThreads})
	sums, in, rows, columns := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32), k.Parameter(ptx.U32)
	k.LaunchDependents()
	k.AwaitPrevious()
	column, sum, ofWarps := k.Block(ptx.X).MulAdd(ptx.WarpSize, k.Lane()), k.Var(ptx.F32, 0), k.Shared(4*maxThreads)
	inside := column.Lt(columns)
	k.For(k.Warp(), rows, ahead*warps, func(first ptx.Value) {
		var terms []ptx.Value
		for i := range ahead {
			row := first.Add(i * warps)
			terms = append(terms, in.At(row.MulAdd(columns, column), 4).LoadIf(inside.And(row.Lt(rows)), ptx.F32, 1)...)
		}
		sum.Set(sum.Add(fold(terms, ptx.Value.Add)))
	})
	ofWarps.At(k.Thread(), 4).Store(sum)
	k.Barrier()
	k.ReturnIf(k.Thread().Ge(ptx.WarpSize).Or(inside.Not()))
	terms := []ptx.Value{sums.At(column, 4).Load(ptx.F32)}
	for warp := range warps {
		terms = append(terms, ofWarps.At(k.Lane(), 4).Plus(4*warp*ptx.WarpSize).Load(ptx.F32))
	}
	sums.At(column, 4).Store(fold(terms, ptx.Value.Add))
	return k.Build()
}
