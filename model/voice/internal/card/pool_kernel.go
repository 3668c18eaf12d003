package card

import (
	"fmt"

	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/model/voice/internal/ops"
)

// poolKernel has a thread for each piece of the output. Its parameters are newClip's.
type poolKernel struct{ magnitudes bool }

const poolThreads = 256

// Generate implements kernels.Generator.
func (p poolKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k, out, in := newClip(fmt.Sprint("pool_", p.magnitudes), tier, poolThreads)
	index := k.Block(ptx.X).MulAdd(poolThreads, k.Thread()).Mul(piece)
	frame, first := index.Div(out.stride), index.Rem(out.stride)
	k.ReturnIf(frame.Ge(out.frames))
	var greatest []ptx.Value
	for step := range ops.PoolSize {
		greatest = mapped(loadPiece(in.at(frame.MulAdd(ops.PoolSize, step), first)), func(i int, v ptx.Value) ptx.Value {
			if p.magnitudes {
				v = v.Abs()
			}
			if step > 0 {
				v = v.MaxOrNaN(greatest[i])
			}
			return v
		})
	}
	out.at(frame, first).Store(narrow(greatest)...)
	return k.Build()
}
