package cpu

import "github.com/whisper/whisper/model/voice/internal/ops"

func (w *worker) LSTM(out, x ops.Tensor, _ ops.Buffer, sequences int, layer *ops.LSTM) {
	// The input's products are made for this many rows at a time, which stay in the cache.
	const blockRows = 60
	steps, block := x.Frames/sequences, max(blockRows/sequences, 1)
	inputs := w.encode(&w.sequence, w.view(x), layer[0].Input.(*linear))
	for backwards, l := range layer {
		input, recurrent := l.Input.(*linear), l.Recurrent.(*linear)
		size, width, stepSize := recurrent.depth, input.columns, len(inputs)/steps
		hidden, gates, cells := w.view(out.Slice(backwards*size, size)), grow(&w.wide, block*sequences*width), grow(&w.tall, sequences*size)
		clear(cells)
		var before []byte
		for done := 0; done < steps; done += block {
			count := min(block, steps-done)
			first := done + backwards*(steps-2*done-count)
			input.multiply(gates, width, inputs[first*stepSize:], count*sequences, false)
			for i := range count {
				i += backwards * (count - 1 - 2*i)
				sums, now := gates[i*sequences*width:], hidden.part((first+i)*sequences, sequences)
				if before != nil {
					recurrent.multiply(sums, width, before, sequences, true)
				}
				for s := range sequences {
					w.kernels.Cells(now.frame(s), cells[s*size:][:size], sums[s*width:])
				}
				before = w.encode(&w.encoded, now, recurrent)
			}
		}
	}
}
