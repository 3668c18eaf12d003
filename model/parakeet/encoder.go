package parakeet

import (
	"math"

	"github.com/whisper/whisper/backend"
)

// encode takes a pass from its samples to the frames that a search reads.
func (b *Batch) encode(p pass) {
	d, x := b.device, b.stream
	d.Features(b.features, p.clips)
	b.show("features", b.features)
	d.Subsample(backend.Subsample{Out: b.subsampled, In: b.features, Filters: b.filters, Mixers: b.mixers, Lengths: p.features})
	d.Linear(backend.Linear{Out: x, In: b.subsampled, Weights: b.input, Rows: p.rows})
	b.show("encoder.in", x)

	for i, layer := range b.blocks {
		b.feedForward(layer.first, p)
		b.attend(layer, b.positions[i], p)
		b.convolve(layer, p)
		b.feedForward(layer.second, p)
		d.Norm(x, x, layer.norm, p.rows)
	}
	b.show("encoder.out", x)

	d.Linear(backend.Linear{Out: b.frames, In: x, Weights: b.output, Rows: p.rows})
	b.searcher.Keep(b.frames, p.lengths, p.windows)
}

func (b *Batch) feedForward(w feedForward, p pass) {
	b.device.Linear(backend.Linear{Out: b.hidden, In: b.stream, Weights: w.up, Rows: p.rows, SiLU: true})
	b.device.Linear(backend.Linear{Out: b.stream, In: b.hidden, Weights: w.down, Rows: p.rows, Accumulate: true})
}

func (b *Batch) attend(w block, positions backend.Buffer, p pass) {
	b.device.Linear(backend.Linear{Out: b.qkv, In: b.stream, Weights: w.qkv, Rows: p.rows})
	b.device.RelativeAttention(backend.RelativeAttention{Out: b.mixed, In: b.qkv, Positions: positions, Biases: w.biases, Lengths: p.lengths})
	b.device.Linear(backend.Linear{Out: b.stream, In: b.mixed, Weights: w.attended, Rows: p.rows, Accumulate: true})
}

func (b *Batch) convolve(w block, p pass) {
	b.device.Linear(backend.Linear{Out: b.gates, In: b.stream, Weights: w.gates, Rows: p.rows})
	b.device.GatedConv(backend.GatedConv{Out: b.mixed, In: b.gates, Filter: w.filter, Lengths: p.lengths})
	b.device.Linear(backend.Linear{Out: b.stream, In: b.mixed, Weights: w.filtered, Rows: p.rows, Accumulate: true})
}

// encodePositions projects the sinusoids of every distance between two frames, once for all windows.
func (b *Batch) encodePositions() {
	width, longest := b.shape.Width, Frames(b.options.Samples)
	rows := 2*longest - 1
	sinusoids := make([]float32, rows*width)
	for column := 0; column < width; column += 2 {
		rate := math.Pow(10000, -float64(column)/float64(width))
		for row := range rows {
			sin, cos := math.Sincos(float64(longest-1-row) * rate)
			sinusoids[row*width+column], sinusoids[row*width+column+1] = float32(sin), float32(cos)
		}
	}
	b.device.Upload(b.mixed, sinusoids)
	for i, layer := range b.blocks {
		b.device.Linear(backend.Linear{Out: b.positions[i], In: b.mixed, Weights: layer.position, Rows: rows})
	}
}
