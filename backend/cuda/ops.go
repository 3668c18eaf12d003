package cuda

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/internal/record"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

const (
	// fewRows is the most for which the skinny method has its quickest kernels, and someRows its next best.
	fewRows, someRows = 8, 64
	// skinnyLogitSlots is the largest batch whose logits come sooner from that method.
	skinnyLogitSlots = 32
)

// begin returns the stream for an op, or nil if it is not to run. A decoder's op may start early only in
// a pass. It reads cursors, tables and the cross cache before it waits; there only Pick writes those, and
// Embed waits for that.
func (d *Device) begin(decoder bool, handle backend.Slots) *gpu.Stream {
	switch {
	case d.failed():
		return nil
	case !decoder:
		d.cross.source = nil
		return d.encoding()
	case handle != nil && !d.replaying:
		handle.(*slots).prepare()
	}
	d.stream.SetOverlap(d.replaying)
	return d.stream
}

// Conv runs a convolution and GELU.
func (d *Device) Conv(op backend.Conv) {
	if stream := d.begin(false, nil); stream != nil {
		w, out, rows := op.Weights.(*dense), op.Out.(*buffer), op.Frames/op.Stride
		stream.Conv(gpu.Conv{Taps: backend.ConvTaps, Frames: op.Frames, Stride: op.Stride, Linear: gpu.Linear{
			In: leading(op.In, op.Windows*op.Frames), Weights: w.weights, Bias: w.bias, Activation: kernels.GELU,
			Addend: leading(op.Add, rows), Out: out.written(op.Windows*rows, nil), Method: w.method, TypicalRows: out.Rows(),
		}})
	}
}

// Norm writes the layer norm of the leading rows.
func (d *Device) Norm(out, in backend.Buffer, handle backend.Norm, rows int) {
	if stream := d.begin(in.(*buffer).decoder, nil); stream != nil {
		stream.Normalize(out.(*buffer).written(rows, nil), leading(in, rows), handle.(*norm).Norm)
	}
}

// Linear multiplies the leading rows by a matrix.
func (d *Device) Linear(op backend.Linear) {
	w := op.Weights.(*dense)
	if c, cached := op.Cache.(*cache); cached && c.spec.Kind == backend.CrossCache {
		d.fillCross(c, w, op)
		return
	}
	stream := d.begin(w.method == gpu.Skinny, op.Slots)
	if stream == nil {
		return
	}
	linear := gpu.Linear{In: leading(op.In, op.Rows), Norm: w.norm, Folded: w.folded, Weights: w.weights, Bias: w.bias, Accumulate: op.Accumulate, Method: w.method}
	if op.Slots != nil && op.Cache == nil && op.Slots.(*slots).spec.Slots > skinnyLogitSlots && w.weights.Type() == kernels.F16 {
		linear.Method = gpu.Tiled
	}
	// A buffer has one kernel for when it is full, and the decoder's two more for fewer rows.
	switch full := op.In.(*buffer).Rows(); {
	case linear.Method == gpu.Tiled || op.Rows > someRows:
		linear.TypicalRows = full
	case op.Rows > fewRows:
		linear.TypicalRows = min(full, someRows)
	}
	if op.GELU {
		linear.Activation, linear.Bound = kernels.GELU, d.boundOf(w)
	}
	if op.SiLU {
		linear.Activation, linear.Bound = kernels.SiLU, d.boundOf(w)
	}
	if op.Out != nil {
		linear.Out = op.Out.(*buffer).written(op.Rows, linear.Bound)
	}
	if c, cached := op.Cache.(*cache); cached {
		if linear.Cache = c.tensor; c.spec.Kind == backend.SelfCache {
			linear.Cursors = op.Slots.(*slots).cursors
		} else {
			c.bound = d.boundOf(w)
		}
	}
	stream.Linear(linear)
}

// boundOf returns the bound of a matrix's results, if what follows from them is to be FP8.
func (d *Device) boundOf(w *dense) *gpu.Tensor {
	if d.keepsBlocks {
		return nil
	}
	return w.bound
}

// Attention lets each window attend to itself.
func (d *Device) Attention(out, query backend.Buffer, handle backend.Cache, windows int) {
	if c, stream := handle.(*cache), d.begin(false, nil); stream != nil {
		rows := windows * c.spec.Time
		stream.Attention(gpu.Attention{
			Out: out.(*buffer).written(rows, c.bound), Bound: c.bound, Queries: leading(query, rows), Cache: c.tensor, Rough: d.precision != F16,
		})
	}
}

// CachedAttention lets each row of a pass attend to a cache.
func (d *Device) CachedAttention(op backend.CachedAttention) {
	if d.begin(true, op.Slots) == nil {
		return
	}
	c, s := op.Cache.(*cache), op.Slots.(*slots)
	attention := gpu.CachedAttention{
		Out: leading(op.Out, op.Rows), Queries: leading(op.Query, op.Rows), Cache: c.tensor, Cursors: s.cursors,
		Table: s.records, EntryColumn: record.Window, TypicalRows: s.spec.Slots,
	}
	if c.spec.Kind == backend.SelfCache {
		attention.Causal, attention.EntryColumn = true, s.layout.Origins()
	} else {
		attention.Scores, attention.FirstKept, attention.WantedColumn = s.scores, op.FirstKept, record.KeepScores
		for _, head := range op.Keep {
			attention.KeptHeads |= 1 << head
		}
	}
	d.stream.CachedAttention(attention)
}

// Embed writes each row's token embedding plus that of its position.
func (d *Device) Embed(out backend.Buffer, tokens backend.Dense, positions backend.Buffer, handle backend.Slots, rows int) {
	if s, table := handle.(*slots), tokens.(*dense).weights; d.begin(true, handle) != nil {
		d.stream.Launch(embedKernel{layout: s.layout, width: table.Columns(), table: table.Type()}, kernels.Grid{rows, 1, 1},
			leading(out, rows), table, table.Scales(), positions.(*buffer).Tensor, s.cursors, s.records)
	}
}

// Pick acts on the logits of the leading rows.
func (d *Device) Pick(logits backend.Buffer, handle backend.Slots, rows int) {
	if s, values := handle.(*slots), leading(logits, rows); d.begin(true, handle) != nil {
		d.stream.Launch(pickKernel{layout: s.layout, stride: values.Columns()}, kernels.Grid{rows, 1, 1}, values, s.cursors, s.records, s.suppressed)
		s.markStale()
	}
}
