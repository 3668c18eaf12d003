package cuda

import (
	"github.com/whisper/whisper/backend/internal/record"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// embedKernel has a block for each row, and gives a retired one zeros. It never
// starts early, so all that a pass reads ahead of time has been written by then.
//
// Parameters: out (F32), the tokens' table, its scales, the positions' table (F32), cursors, records.
type embedKernel struct {
	layout record.Layout
	width  int
	table  kernels.Type
}

// Generate implements kernels.Generator.
func (e embedKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k := ptx.New("embed", ptx.Options{Target: tier.Target(), Threads: quant.RoundUp(e.width/8, ptx.WarpSize)})
	out, tokens, scales, positions, cursors, records := k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer()
	k.LaunchDependents()
	piece := k.Thread()
	k.ReturnIf(piece.Ge(e.width / 8))
	slot, position, live := loadCursor(k, cursors)
	token := records.At(slot.MulAdd(e.layout.Words(), position), 4).Plus(4*e.layout.Tokens()).LoadIf(live, ptx.U32, 1)[0]
	positions, out = positions.At(position, 4*e.width).At(piece, 32), out.At(k.Block(ptx.X), 4*e.width).At(piece, 32)
	sums := append(positions.LoadIf(live, ptx.F32, 4), positions.Plus(16).LoadIf(live, ptx.F32, 4)...)
	scale := k.Var(ptx.F32, 1)
	if e.table.Scaled() {
		scale = scales.At(token, 4).Load(ptx.F32)
	}
	for i, v := range e.table.LoadEight(k, tokens, e.width, token, piece) {
		sums[i] = v.MulAdd(scale, sums[i]).Where(live, 0)
	}
	out.Store(sums[:4]...)
	out.Plus(16).Store(sums[4:]...)
	return k.Build()
}

// loadCursor reads the cursor of the block's row.
func loadCursor(k *ptx.Kernel, cursors ptx.Pointer) (slot, position, live ptx.Value) {
	cursor := cursors.At(k.Block(ptx.X), 4*kernels.CursorWords).LoadVector(ptx.U32, kernels.CursorWords)
	return cursor[0], cursor[1], cursor[0].Ne(retired)
}
