package conformance

import (
	"fmt"

	"github.com/whisper/whisper/backend"
)

// layer is a use of Linear that stores no keys and values.
type layer struct {
	// in and out are multiples of the width. An out of 0 stands for the vocabulary.
	in, out                int
	norm, gelu, accumulate bool
}

func linearCases() []testCase {
	out, up, down := layer{in: 1, out: 1, accumulate: true}, layer{in: 1, out: 4, norm: true, gelu: true}, layer{in: 4, out: 1, accumulate: true}
	return []testCase{
		{"Linear/encoder-out", out.encoder}, {"Linear/encoder-up", up.encoder}, {"Linear/encoder-down", down.encoder},
		{"Linear/decoder-out", out.decoder}, {"Linear/decoder-up", up.decoder}, {"Linear/decoder-down", down.decoder},
		{"Linear/decoder-query", layer{in: 1, out: 1, norm: true}.decoder}, {"Linear/logits", layer{in: 1}.decoder},
		{"Norm/decoder", (*fixture).decoderNorm}, {"Embed", (*fixture).embed},
	}
}

// product is a layer on a device, with its input and the result that it should give.
type product struct {
	*fixture
	op      backend.Linear
	in, out buffer
	weights int
	// coarse is how much more than the usual tolerance it may be off.
	coarse float64
	// x is the input, and base what an accumulating product adds to.
	x, base matrix
	results [][]float64
}

func (l layer) product(f *fixture, use backend.Use, newBuffer func(role backend.Role, cols int) buffer) *product {
	inRole, outRole, outputs := backend.Activation, backend.Activation, l.out*f.Width
	if l.accumulate {
		outRole = backend.Residual
	}
	if l.out == 0 {
		use, outRole, outputs = backend.ForEmbedding, backend.Exact, f.Vocabulary.Size
	}
	part := f.part(outputs, l.in*f.Width)
	if l.out == 0 {
		part = backend.Part{Weight: part.Weight}
	}
	var n *norm
	x := f.activations(period(part), l.in*f.Width)
	if l.norm {
		n, inRole, x = f.norm(), backend.Residual, f.residuals(period(part))
	}
	p := &product{fixture: f, in: newBuffer(inRole, x.cols), out: newBuffer(outRole, outputs), weights: part.Weight.Len()}
	p.op = backend.Linear{Out: p.out.Buffer, In: p.in.Buffer, Weights: f.dense(use, n, part), GELU: l.gelu, Accumulate: l.accumulate}
	p.x = x.tiled(p.in.spec.Rows)
	p.results = project(part, n, p.x)
	if l.gelu {
		for _, result := range p.results {
			gelu(result)
		}
	}
	if l.accumulate {
		p.base = f.activations(p.out.spec.Rows, outputs)
	}
	return p
}

// project returns the results of the distinct rows of x, which repeat with the part's period.
func project(part backend.Part, n *norm, x matrix) [][]float64 {
	inputs := make([][]float64, min(period(part), x.rows()))
	for i := range inputs {
		inputs[i] = n.apply(x.row(i))
	}
	return multiply(part, inputs)
}

func (p *product) prepare(first, rows int) func() {
	p.upload(p.in, p.x.span(first, rows))
	if p.op.Accumulate {
		p.upload(p.out, p.base.span(first, rows))
	}
	p.op.Rows = rows
	return func() { p.device.Linear(p.op) }
}

func (p *product) verify(got matrix) {
	p.compare(got, p.tolerance()+p.coarse, func(row int) []float64 {
		result := p.results[row%len(p.results)]
		if p.op.Accumulate {
			return sum(result, p.base.row(row))
		}
		return result
	})
}

func (l layer) encoder(f *fixture) {
	p := l.product(f, backend.ForEncoder, func(role backend.Role, cols int) buffer { return f.encoderBuffer(role, 1, cols) })
	p.coarse = f.Precision.tolerance() - f.tolerance()
	f.windows(p.out, 2*p.weights*f.Frames, func(first, count int) func() { return p.prepare(first*f.Frames, count*f.Frames) }, p.verify)
}

func (l layer) decoder(f *fixture) {
	p := l.product(f, backend.ForDecoder, f.decoderBuffer)
	f.passes(p.out, func(first, rows int) work {
		return work{slots: f.pass(rows), op: p.prepare(first, rows), flops: 2 * p.weights * rows}
	}, p.verify)
}

// passes checks an op on the largest decoder pass, and then that its last rows give
// the same in each smaller one. prepare readies the op for a run of rows.
func (f *fixture) passes(out buffer, prepare func(first, rows int) work, verify func(got matrix)) {
	run := func(rows int, verify func(got matrix)) {
		f.poison(out)
		w := prepare(f.passRows()-rows, rows)
		w.name, w.rows = fmt.Sprint("rows=", rows), rows
		f.step(w, func() { verify(f.download(out, rows)) })
	}
	var batch matrix
	run(f.passRows(), func(got matrix) {
		batch = got
		verify(got)
	})
	for _, rows := range f.Rows {
		if rows < f.passRows() {
			run(rows, func(got matrix) { f.identical(got, batch, f.passRows()-rows) })
		}
	}
}

func (f *fixture) decoderNorm() {
	n, in, out := f.norm(), f.decoderBuffer(backend.Residual, f.Width), f.decoderBuffer(backend.Activation, f.Width)
	weights, x := create(f, f.device.NewNorm, *n.spec()), f.residuals(f.passRows())
	f.passes(out, func(first, rows int) work {
		f.upload(in, x.span(first, rows))
		return work{slots: f.pass(rows), op: func() { f.device.Norm(out.Buffer, in.Buffer, weights, rows) }}
	}, func(got matrix) {
		f.compare(got, f.plainTolerance(), func(row int) []float64 { return n.apply(x.row(row)) })
	})
}

func (f *fixture) embed() {
	const sequences = 5
	embedding, positions := f.tensor(0, 1, f.Vocabulary.Size, f.Width), f.activations(f.Positions, f.Width)
	weights, table := f.dense(backend.ForEmbedding, nil, backend.Part{Weight: embedding}), f.table(positions)
	out := f.decoderBuffer(backend.Residual, f.Width)
	all := make([]backend.Sequence, sequences)
	for slot := range all {
		all[slot] = f.sequence(f.Positions)
	}
	all[0].Tokens[0], all[1].Tokens[f.Positions-1] = 0, int32(f.Vocabulary.Size-1)
	rows := []backend.Row{{Slot: 0, Position: 0}, {Slot: 1, Position: f.Positions - 1}}
	for len(rows) < f.passRows() {
		rows = append(rows, backend.Row{Slot: f.random.IntN(sequences), Position: f.random.IntN(f.Positions)})
	}
	f.passes(out, func(first, count int) work {
		slots := f.slotsOf(all, 0)
		slots.SetRows(rows[first:][:count])
		return work{slots: slots, op: func() { f.device.Embed(out.Buffer, weights, table.Buffer, slots, count) }}
	}, func(got matrix) {
		f.compare(got, f.tolerance(), func(i int) []float64 {
			row, token := rows[i], make([]float32, f.Width)
			embedding.ReadFloat32(token, int(all[row.Slot].Tokens[row.Position])*f.Width)
			return sum(widen(token), positions.row(row.Position))
		})
	})
}
