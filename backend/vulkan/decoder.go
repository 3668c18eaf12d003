package vulkan

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/vulkan/internal/vk"
	"github.com/whisper/whisper/quant"
)

const (
	// workPerRead is how many operations take as long as reading a number from memory.
	workPerRead = 40
	// dispatchRows is the most rows of a pass that one dispatch takes, which keeps it short.
	dispatchRows = 80
	// tileRows is how many rows share each read of the weights: the beams of a default search.
	tileRows = 5
	// recordConstants is the id of record.glsl's first constant.
	recordConstants = 12
)

// work is about how many operations a product of so many rows counts for.
func (w *dense) work(rows int) float64 {
	return float64(w.outputs*w.depth) * float64(2*rows+workPerRead)
}

// project is Linear for the rows of a pass.
func (d *Device) project(op backend.Linear) {
	in, out, w := op.In.(*buffer), op.Out.(*buffer), op.Weights.(*dense)
	spans := []vk.Span{in.values, w.weights, w.biases, w.norm, out.values, d.unused, d.unused}
	heads, time := 1, 1
	if c, ok := op.Cache.(*cache); ok {
		heads, time, spans[5], spans[6] = c.Heads, c.Time, c.values, op.Slots.(*slots).cursors
	}
	rows, each := tileRows, 1
	if op.Rows == 1 {
		rows = 1
	}
	// A team takes several outputs, and so reads its input less often, where enough workgroups remain to fill a GPU.
	switch sums := w.outputs * quant.CeilDiv(op.Rows, rows); {
	case sums >= 8192:
		each = 4
	case sums >= 3072:
		each = 2
	}
	ahead := 1
	if each == 1 || each*rows == 2 { // Registers are to spare.
		ahead = 5
	}
	k := kernel{shader: "project", name: "decoder " + roleOf(op), constants: constants{
		teamThreads, heads, time, w.depth, w.outputs, out.Cols, out.pitch, flag(w.normed), flag(op.GELU), flag(op.Accumulate), rows, each, ahead,
	}}
	for from := 0; from < op.Rows; from += dispatchRows {
		count := min(op.Rows-from, dispatchRows)
		d.dispatch(k, quant.CeilDiv(count, rows), quant.CeilDiv(w.outputs, teams*each), w.work(count), spans, from, from+count)
	}
}

// kernel returns one that includes record.glsl, once the records that it will read are on the device.
func (s *slots) kernel(shader, name string, c constants) kernel {
	s.flush()
	copy(c[recordConstants:], []int{s.spec.Positions, s.spec.Vocabulary.Languages, s.layout.Words()})
	return kernel{shader: shader, name: name, constants: c}
}

// CachedAttention lets each row of a pass attend to a cache.
func (d *Device) CachedAttention(op backend.CachedAttention) {
	c, s := op.Cache.(*cache), op.Slots.(*slots)
	self, name, threads := c.Kind == backend.SelfCache, "decoder self-attention", leastThreads
	if !self {
		name = "decoder cross-attention"
		if d.device.Threads >= 512 {
			threads = 512
		}
	}
	keep := 0
	for _, head := range op.Keep {
		keep |= 1 << head
	}
	k := s.kernel("attend", name, constants{threads, c.Heads, c.Time, flag(self), s.spec.KeptHeads, threads / 8})
	spans := []vk.Span{s.cursors, s.records, op.Query.(*buffer).values, c.values, c.thinnings, op.Out.(*buffer).values, s.scores}
	for from := 0; from < op.Rows; from += dispatchRows {
		count := min(op.Rows-from, dispatchRows)
		d.dispatch(k, c.Heads, count, workPerRead*2*backend.HeadSize*float64(count*c.Heads*c.Time), spans, from, keep, op.FirstKept)
	}
}

// Embed writes each row's token embedding plus that of its position.
func (d *Device) Embed(out backend.Buffer, tokens backend.Dense, positions backend.Buffer, handle backend.Slots, rows int) {
	s, w := handle.(*slots), tokens.(*dense)
	spans := []vk.Span{s.cursors, s.records, w.weights, positions.(*buffer).values, out.(*buffer).values}
	d.dispatch(s.kernel("embed", "embed", constants{leastThreads, w.depth / 4}), rows, 1, workPerRead*float64(rows*w.depth), spans)
}

// Pick acts on the logits of the leading rows.
func (d *Device) Pick(logits backend.Buffer, handle backend.Slots, rows int) {
	s, threads := handle.(*slots), leastThreads
	if d.device.Threads >= 1024 {
		threads = 1024
	}
	v := s.spec.Vocabulary
	k := s.kernel("pick", "pick", constants{threads, v.Size, v.Blank, v.End, v.FirstLanguage, v.NoSpeech, v.NoTimes, v.FirstTime})
	d.dispatch(k, rows, 1, workPerRead*float64(rows)*float64(v.Size), []vk.Span{s.cursors, s.records, logits.(*buffer).values, s.suppressed})
	for _, row := range s.rows {
		s.stale[row.Slot] = true
	}
}
