package ops

// LSTM is a bidirectional layer: forwards, then backwards. The outputs of its products are the
// input, output and forget gates and the candidates, as in ONNX. The cells are a multiple of 64.
type LSTM [2]struct{ Input, Recurrent *Linear }

// LSTM runs several sequences, whose frames alternate in x and in out.
func (w *Worker) LSTM(out, x Tensor, sequences int, layer *LSTM) {
	// The input's products are made for this many rows at a time, which stay in the cache.
	const blockRows = 60
	steps, block := x.Frames/sequences, max(blockRows/sequences, 1)
	inputs := w.encode(&w.sequence, x, layer[0].Input)
	for backwards, l := range layer {
		size, width, stepSize := l.Recurrent.depth, l.Input.columns, len(inputs)/steps
		hidden, gates, cells := out.Slice(backwards*size, size), grow(&w.wide, block*sequences*width), grow(&w.tall, sequences*size)
		clear(cells)
		var before []byte
		for done := 0; done < steps; done += block {
			count := min(block, steps-done)
			first := done + backwards*(steps-2*done-count)
			l.Input.multiply(gates, width, inputs[first*stepSize:], count*sequences, false)
			for i := range count {
				i += backwards * (count - 1 - 2*i)
				sums, now := gates[i*sequences*width:], hidden.Part((first+i)*sequences, sequences)
				if before != nil {
					l.Recurrent.multiply(sums, width, before, sequences, true)
				}
				for s := range sequences {
					w.kernels.Cells(now.Frame(s), cells[s*size:][:size], sums[s*width:])
				}
				before = w.encode(&w.encoded, now, l.Recurrent)
			}
		}
	}
}
