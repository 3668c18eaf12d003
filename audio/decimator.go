package audio

import "github.com/whisper/whisper/audio/internal/vector"

// decimatorOutputs is how many outputs a decimator makes from one deal of its input.
const decimatorOutputs = 16 * vector.Lanes

// decimator filters a rate that is a multiple of 16 kHz. It deals the input out to as many rows as
// the multiple, so that one tap's samples for neighbouring outputs lie side by side.
type decimator struct {
	rows, rowSize, taps int
	filter              vector.Combination
}

func newDecimator(taps []float32, factor int) *decimator {
	d := &decimator{rows: factor, rowSize: decimatorOutputs + len(taps)/factor + 1, taps: len(taps)}
	for tap, weight := range taps {
		d.filter.Add(tap%factor*d.rowSize+tap/factor, float64(weight))
	}
	return d
}

// fill makes outputs whose first filter starts at in[0].
func (d *decimator) fill(out, in []float32) {
	dealt := make([]float32, d.rows*d.rowSize)
	var block [vector.Lanes]float32
	for first := 0; first < len(out); first += decimatorOutputs {
		out := out[first:min(first+decimatorOutputs, len(out))]
		in := in[first*d.rows:][:(len(out)-1)*d.rows+d.taps]
		for row := range d.rows {
			gather(dealt[row*d.rowSize:][:(len(in)-row+d.rows-1)/d.rows], in[row:], d.rows)
		}
		for at := 0; at < len(out); at += vector.Lanes {
			d.filter.Apply(&block, dealt[at:])
			copy(out[at:], block[:])
		}
	}
}

func gather(dst, src []float32, stride int) {
	for i := range dst {
		dst[i] = src[i*stride]
	}
}
