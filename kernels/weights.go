package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
)

// normedRow is a row of F16 weights whose input comes from a layer norm, as a team holds it.
type normedRow struct {
	teamRow
	at, bias ptx.Pointer
	// gained is the row times the gain, and offset its product with the shift, plus its bias.
	gained []ptx.Value
	offset ptx.Value
}

func normedThreads(depth int) int { return fewThreads(depth, 16) }

// loadNormedRow declares the parameters weights, bias, gain, shift and the weights' rows (U32).
func loadNormedRow(k *ptx.Kernel, depth int) (n normedRow, ok bool) {
	weights, bias, gain, shift, rows := k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	if n.teamRow, ok = newTeam(k, normedThreads(depth)).row(depth); !ok {
		return n, false
	}
	row := n.enter(rows)
	n.at, n.bias, n.gained = weights.At(row, F16.Bytes(depth)), bias.At(row, 4), n.load(gain, F32)
	values := n.load(n.at, F16)
	for i, v := range values {
		n.gained[i] = n.gained[i].Mul(v)
	}
	own := n.bias.Load(ptx.F32)
	n.offset = n.join(dot(values, n.load(shift, F32)), ptx.Value.Add).Add(own)
	return n, true
}

// leads reports whether the thread speaks for its row.
func (r teamRow) leads() ptx.Value { return r.member.Eq(0).And(r.inside[0]) }

// Bound finds a magnitude that no product of some weights with a layer norm's result exceeds, bias
// included. A normalised row is at most sqrt(Depth) long, so Cauchy and Schwarz give one.
//
// Parameters: weights (F16), bias, gain, shift, the weights' rows (U32), the bound (an F32, which it only raises).
type Bound struct{ Depth int }

// Grid returns the launch size for that many rows of weights.
func (b Bound) Grid(rows int) Grid { return teamGrid(normedThreads(b.Depth), rows) }

// Generate implements Generator.
func (b Bound) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprint("bound_", b.Depth), teamOptions(tier, normedThreads(b.Depth)))
	if row, ok := loadNormedRow(k, b.Depth); ok {
		bound, square := k.Pointer(), row.join(dot(row.gained, row.gained), ptx.Value.Add).MulAdd(b.Depth, 1e-30)
		// The bits of positive numbers are in the order of their values.
		k.When(row.leads(), func() { bound.AtomicMax(square.MulAdd(square.Rsqrt(), row.offset.Abs()).As(ptx.U32)) })
	}
	return k.Build()
}

// Fold moves a layer norm into the weights and the bias that follow it, in place. The gain goes into each
// row, which then loses its mean, and the shift into the bias. That leaves a factor for each row of the input.
//
// Parameters: weights (F16), bias, gain, shift, the weights' rows (U32).
type Fold struct{ Depth int }

// Grid returns the launch size for that many rows of weights.
func (f Fold) Grid(rows int) Grid { return teamGrid(normedThreads(f.Depth), rows) }

// Generate implements Generator.
func (f Fold) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprint("fold_", f.Depth), teamOptions(tier, normedThreads(f.Depth)))
	if row, ok := loadNormedRow(k, f.Depth); ok {
		row.store(row.at, F16, normalizer{teamRow: row.teamRow}.centred(row.gained))
		row.bias.StoreIf(row.leads(), row.offset)
	}
	return k.Build()
}
