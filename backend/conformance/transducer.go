package conformance

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/quant"
)

// Conformer is the shape of a Parakeet network, and of a pass.
type Conformer struct {
	Width, Channels int
	// Lengths are the windows' frames. For the ops that come before frames, they have so many rows of Features.
	Lengths, Features   []int
	SearchWidth, Tokens int
}

func transducerCases() []testCase {
	all := []testCase{
		{"Features", (*fixture).features},
		{"Subsample", (*fixture).subsample},
		{"Linear/input", conformerLayer{in: backend.Activation, out: backend.Residual, scale: 1.0 / 16}.run},
		{"Linear/up", conformerLayer{in: backend.Residual, out: backend.Activation, norm: true, silu: true}.run},
		{"Linear/down", conformerLayer{in: backend.Activation, out: backend.Residual, scale: 0.5, accumulate: true}.run},
		{"Linear/output", conformerLayer{in: backend.Residual, out: backend.Activation}.run},
		{"Norm", (*fixture).normInPlace},
		{"RelativeAttention", (*fixture).relativeAttention},
		{"GatedConv", (*fixture).gatedConv},
		{"Search/plain", (*fixture).searchPlain},
		{"Search/given", (*fixture).searchGiven},
		{"Search/stuck", (*fixture).searchStuck},
		{"Search/damaged", (*fixture).searchDamaged},
		{"Rate", (*fixture).rate},
	}
	for i, c := range all {
		all[i] = testCase{"Transducer/" + c.name, func(f *fixture) {
			if _, ok := f.device.(backend.Transducer); !ok || f.Conformer == nil {
				f.t.Skip("no transducer")
			}
			f.Width = f.Conformer.Width
			c.run(f)
		}}
	}
	return all
}

func (f *fixture) transducer() backend.Transducer { return f.device.(backend.Transducer) }

func total(lengths []int) (rows int) {
	for _, length := range lengths {
		rows += length
	}
	return rows
}

// packedBuffer has room for the windows, and for a few rows that no op may read.
func (f *fixture) packedBuffer(role backend.Role, lengths []int, cols int) buffer {
	return f.buffer(backend.BufferSpec{Role: role, Rows: total(lengths) + 3, Cols: cols})
}

// windowsOf returns the rows of some windows.
func (m matrix) windowsOf(lengths []int, from, to int) matrix {
	return m.span(total(lengths[:from]), total(lengths[from:to]))
}

// packed checks an op on windows that have so many rows in out, and then that the first and the last
// give the same alone. prepare readies the op for a run of windows.
func (f *fixture) packed(out buffer, lengths []int, tolerance float64, prepare func(from, to int) (op func()), want func(window, row int) []float64) {
	var batch matrix
	f.poison(out)
	f.step(work{name: fmt.Sprint("rows=", total(lengths)), op: prepare(0, len(lengths))}, func() {
		batch = f.download(out, total(lengths))
		for window := range lengths {
			f.where = fmt.Sprint("window ", window)
			f.compare(batch.windowsOf(lengths, window, window+1), tolerance, func(row int) []float64 { return want(window, row) })
		}
	})
	for _, window := range []int{0, len(lengths) - 1} {
		f.poison(out)
		f.step(work{name: fmt.Sprint("rows=", lengths[window]), op: prepare(window, window+1)}, func() {
			f.identical(f.download(out, lengths[window]), batch, total(lengths[:window]))
		})
	}
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func silu(values []float64) []float64 {
	for i, v := range values {
		values[i] = v * sigmoid(v)
	}
	return values
}

// conformerLayer is a use of Linear that only a Transducer is put to.
type conformerLayer struct {
	in, out                backend.Role
	norm, silu, accumulate bool
	scale                  float32
}

func (l conformerLayer) run(f *fixture) {
	lengths, part := f.Conformer.Lengths, f.part(f.Width, f.Width)
	var n *norm
	x, base := f.activations(period(part), f.Width), f.activations(total(lengths), f.Width)
	if l.norm {
		n, x = f.norm(), f.residuals(period(part))
	}
	x = x.tiled(total(lengths))
	f.denses++
	weights := create(f, f.device.NewDense, backend.DenseSpec{Name: fmt.Sprint("dense", f.denses), Parts: []backend.Part{part}, Norm: n.spec(), Scale: l.scale})
	in, out, results := f.packedBuffer(l.in, lengths, f.Width), f.packedBuffer(l.out, lengths, f.Width), project(part, n, x)
	f.packed(out, lengths, f.Precision.tolerance(), func(from, to int) func() {
		if f.upload(in, x.windowsOf(lengths, from, to)); l.accumulate {
			f.upload(out, base.windowsOf(lengths, from, to))
		}
		op := backend.Linear{Out: out.Buffer, In: in.Buffer, Weights: weights, Rows: total(lengths[from:to]), SiLU: l.silu, Accumulate: l.accumulate}
		return func() { f.device.Linear(op) }
	}, func(window, row int) []float64 {
		row += total(lengths[:window])
		result := slices.Clone(results[row%len(results)])
		if l.scale != 0 {
			floats.Scale(float64(l.scale), result)
		}
		if l.silu {
			return silu(result)
		}
		if l.accumulate {
			return sum(result, base.row(row))
		}
		return result
	})
}

func (f *fixture) normInPlace() {
	n, lengths := f.norm(), f.Conformer.Lengths
	weights, x, stream := create(f, f.device.NewNorm, *n.spec()), f.residuals(total(lengths)), f.packedBuffer(backend.Residual, lengths, f.Width)
	f.packed(stream, lengths, f.plainTolerance(), func(from, to int) func() {
		f.upload(stream, x.windowsOf(lengths, from, to))
		return func() { f.device.Norm(stream.Buffer, stream.Buffer, weights, total(lengths[from:to])) }
	}, func(window, row int) []float64 { return n.apply(x.row(total(lengths[:window]) + row)) })
}

func (f *fixture) relativeAttention() {
	const head = backend.WideHeadSize
	lengths := f.Conformer.Lengths
	longest := slices.Max(lengths) + 2
	x, distances, biases := f.activations(total(lengths), 3*f.Width), f.activations(2*longest-1, f.Width), f.activations(2, f.Width)
	in, out := f.packedBuffer(backend.Activation, lengths, x.cols), f.packedBuffer(backend.Activation, lengths, f.Width)
	positions := f.buffer(backend.BufferSpec{Role: backend.Activation, Rows: distances.rows(), Cols: f.Width})
	f.upload(positions, distances)
	op := backend.RelativeAttention{Out: out.Buffer, In: in.Buffer, Positions: positions.Buffer, Biases: f.table(biases).Buffer}
	// Scores are twice as spread as Whisper's cases have them, and their errors too.
	f.packed(out, lengths, 2*f.tolerance(), func(from, to int) func() {
		f.upload(in, x.windowsOf(lengths, from, to))
		op.Lengths = lengths[from:to]
		return func() { f.transducer().RelativeAttention(op) }
	}, func(window, i int) []float64 {
		rows, mixed := x.windowsOf(lengths, window, window+1), make([]float64, f.Width)
		if !sample(rows.rows(), 30*rows.rows()*f.Width)(i) {
			return nil
		}
		for column := 0; column < f.Width; column += head {
			query, scores := widen(rows.row(i)[column:][:head]), make([]float64, rows.rows())
			byContent, byPosition := sum(query, biases.row(0)[column:][:head]), sum(query, biases.row(1)[column:][:head])
			for j := range scores {
				key, position := rows.row(j)[f.Width+column:][:head], distances.row(longest - 1 - (i - j))[column:][:head]
				scores[j] = (dot(byContent, widen(key)) + dot(byPosition, widen(position))) / math.Sqrt(head)
			}
			for j, weight := range logSoftmax(scores) {
				floats.AddScaled(mixed[column:][:head], math.Exp(weight), widen(rows.row(j)[2*f.Width+column:][:head]))
			}
		}
		return mixed
	})
}

func (f *fixture) gatedConv() {
	lengths, part := f.Conformer.Lengths, f.part(f.Width, backend.FilterTaps)
	x, weights, bias := matrix{f.values(total(lengths)*2*f.Width, 0, 2), 2 * f.Width}, part.Weight.Float32s(), part.Bias.Float32s()
	in, out := f.packedBuffer(backend.Activation, lengths, x.cols), f.packedBuffer(backend.Activation, lengths, f.Width)
	op := backend.GatedConv{Out: out.Buffer, In: in.Buffer, Filter: f.dense(backend.ForFilter, nil, part)}
	f.packed(out, lengths, f.plainTolerance(), func(from, to int) func() {
		f.upload(in, x.windowsOf(lengths, from, to))
		op.Lengths = lengths[from:to]
		return func() { f.transducer().GatedConv(op) }
	}, func(window, row int) []float64 {
		rows, result := x.windowsOf(lengths, window, window+1), widen(bias)
		for tap := range backend.FilterTaps {
			if at := row + tap - backend.FilterTaps/2; at >= 0 && at < rows.rows() {
				for channel, value := range rows.row(at)[:f.Width] {
					result[channel] += float64(weights[channel*backend.FilterTaps+tap]*value) * sigmoid(float64(rows.row(at)[f.Width+channel]))
				}
			}
		}
		return silu(result)
	})
}

// scaled returns a copy of f16 weights, times a power of two.
func scaled(t quant.Tensor, by float32) quant.Tensor {
	values := t.Float32s()
	for i := range values {
		values[i] *= by
	}
	return quant.FromFloat32(values, t.Shape...)
}
