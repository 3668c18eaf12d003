package cpu

import (
	"math"
	"slices"

	"github.com/whisper/whisper/backend"
)

// prediction is the state of one search's LSTM.
type prediction struct {
	// hidden and cells are [layer][width].
	hidden, cells []float32
	// projected is the LSTM's result after the projection.
	projected []float32
	// unfed are the tokens that it has still to be fed.
	unfed []int32
}

func (s *searcher) newPrediction(given []int32) *prediction {
	size := len(s.Layers) * s.Width
	return &prediction{
		hidden: make([]float32, size), cells: make([]float32, size), projected: make([]float32, s.Width),
		unfed: slices.Concat([]int32{s.blank()}, given),
	}
}

func (s *searcher) blank() int32 { return int32(s.Tokens - 1) }

// feed gives each prediction the tokens that it waits for.
func (s *searcher) feed(all []*prediction) {
	for {
		if all = slices.DeleteFunc(all, func(p *prediction) bool { return len(p.unfed) == 0 }); len(all) == 0 {
			return
		}
		s.step(all)
	}
}

// step gives each prediction one token. They share each product, whose pace is that of reading the weights.
func (s *searcher) step(all []*prediction) {
	d, width, table := s.device, s.Width, s.Embedding.(*dense)
	for i, p := range all {
		below := s.inputs.row(i)[:width]
		if table.format.Column(below, table.matrix, int(p.unfed[0])); table.hadamard {
			d.kernels.Hadamard(below, below)
		}
		p.unfed = p.unfed[1:]
	}
	for layer, weights := range s.Layers {
		for i, p := range all {
			copy(s.inputs.row(i)[width:], p.hidden[layer*width:])
		}
		d.Linear(backend.Linear{Out: s.gates, In: s.inputs, Weights: weights, Rows: len(all)})
		for i, p := range all {
			// The kernel takes the output gate second.
			gates, hidden, spare := s.gates.row(i), p.hidden[layer*width:][:width], s.joined.row(i)
			copy(spare, gates[3*width:])
			copy(gates[2*width:], gates[width:3*width])
			copy(gates[width:], spare)
			d.kernels.Cells(hidden, p.cells[layer*width:][:width], gates)
			copy(s.inputs.row(i), hidden)
			copy(spare, hidden)
		}
	}
	d.Linear(backend.Linear{Out: s.gates, In: s.joined, Weights: s.Projection, Rows: len(all)})
	for i, p := range all {
		copy(p.projected, s.gates.row(i))
	}
}

// join sets a row of the joint network's input.
func (s *searcher) join(row, window, frame int, p *prediction) {
	joined := s.joined.row(row)
	copy(joined, s.frames.row(window*s.Frames+frame))
	s.device.kernels.Add(joined, p.projected)
	rectify(s.device.kernels, joined)
}

// rate runs the joint network on the leading rows, and leaves log-probabilities in logits: the tokens',
// then the durations'. It reports whether the device can go on.
func (s *searcher) rate(rows int) bool {
	d := s.device
	d.Linear(backend.Linear{Out: s.logits, In: s.joined, Weights: s.Joint, Rows: rows})
	for row := 0; row < rows && d.err == nil; row++ {
		if !finite(s.joined.row(row)) || !finite(s.logits.row(row)) { // 8 bits may hide the first
			d.fail(backend.ErrNotFinite)
		}
		for _, logits := range [...][]float32{s.logits.row(row)[:s.Tokens], s.logits.row(row)[s.Tokens:]} {
			peak := d.kernels.Max(logits)
			total := math.Log(float64(d.kernels.Exp(s.powers[:len(logits)], logits, peak)))
			d.kernels.Affine(logits, logits, 1, -peak)
			d.kernels.Affine(logits, logits, 1, -float32(total))
		}
	}
	return d.err == nil
}
