package cuda

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// crossState keeps what the fills of a cross-attention cache have in common, layer after layer.
type crossState struct {
	entries list
	// input lies in room, and is source as Int8. Any other op may change that buffer, and forgets it.
	input, room *gpu.Tensor
	source      backend.Buffer
}

// fillCross is Linear into a CrossCache.
func (d *Device) fillCross(c *cache, w *dense, op backend.Linear) {
	if d.failed() {
		return
	}
	stream, in := d.encoding(), op.In.(*buffer)
	d.willFill(op.Entries)
	linear := gpu.Linear{
		In: leading(in, op.Rows), Norm: w.norm, Weights: w.weights, Bias: w.bias, Method: w.method, TypicalRows: in.Rows(),
		Cache: c.tensor, Entries: d.list(&d.cross.entries, op.Entries),
	}
	if s := &d.cross; w.weights.Type() == kernels.Int8 && w.norm.Kind == 0 {
		if s.source != op.In || s.input.Rows() != op.Rows {
			// The buffer's own size has room for the bytes and their scales.
			room, err := d.grow(&s.room, in.Bytes()/4)
			if d.fail(err); err != nil {
				return
			}
			s.input, s.source = stream.Normalize(room.View(0, kernels.Int8, op.Rows, in.columns), linear.In, w.norm), op.In
		}
		linear.In, linear.Norm = s.input, gpu.Norm{}
	}
	stream.Linear(linear)
}
