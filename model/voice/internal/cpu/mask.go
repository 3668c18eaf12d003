package cpu

import (
	"math"

	"github.com/whisper/whisper/model/voice/internal/ops"
	"github.com/whisper/whisper/quant"
)

func (w *worker) Mask(out, x ops.Tensor, mask ops.Mask) {
	segment := func(t ops.Tensor, i int) tensor {
		first := i * mask.SegmentFrames
		return w.view(t).part(first, min(mask.SegmentFrames, t.Frames-first))
	}
	context, whole := w.line(contextBuffer, quant.CeilDiv(x.Frames, mask.SegmentFrames), x.Channels), grow(&w.tall, x.Channels)
	clear(whole)
	for i := range context.Frames {
		part := segment(x, i)
		w.moments(context.frame(i), nil, part)
		share := float32(part.Frames) / float32(x.Frames)
		for channel, mean := range context.frame(i) {
			whole[channel] += mean * share
		}
	}
	w.shift(context, whole)
	hidden := ops.Output(w, hiddenBuffer, context.Tensor, mask.Hidden)
	w.Linear(hidden, context.Tensor, mask.Hidden)
	gates := w.view(ops.Output(w, contextBuffer, hidden, mask.Gate))
	w.Linear(gates.Tensor, hidden, mask.Gate)
	for i := range gates.Frames {
		gate := gates.frame(i)[:out.Channels]
		for channel, v := range gate {
			gate[channel] = float32(1 / (1 + math.Exp(float64(-v))))
		}
		w.activate(segment(out, i), segment(out, i), ops.Activation{Gain: gate, Shift: zeros, Slope: 1})
	}
}
