package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
)

// Standardize takes from each column of a sequence its mean, and divides by its sample
// standard deviation plus epsilon. A column that never changes becomes exactly 0.
//
// Parameters: out (F16), in (F32), epsilon (F32), and a Span for each sequence.
type Standardize struct {
	// Width is a multiple of 8.
	Width int
}

// A block of Standardize has standardColumns of one sequence.
const standardColumns, standardThreads = 8, 512

// Grid returns the launch size.
func (s Standardize) Grid(sequences int) Grid { return Grid{s.Width / standardColumns, 1, sequences} }

// Generate implements Generator.
func (s Standardize) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprint("standardize_", s.Width), ptx.Options{Target: tier.Target(), Threads: standardThreads})
	needMultiple(k, "a row's width", s.Width, standardColumns)
	out, in := k.Pointer().At(k.Block(ptx.X), F16.Bytes(standardColumns)), k.Pointer().At(k.Block(ptx.X), F32.Bytes(standardColumns))
	epsilon, rows, block := k.Parameter(ptx.F32), awaitSpan(k, k.Pointer()), newTeam(k, standardThreads)
	load := func(row ptx.Value) []ptx.Value { return loadRun(in.At(row, F32.Bytes(s.Width)), standardColumns) }

	// The first row stands in for the means until they are known.
	means := load(rows.first)
	eachRow := func(body func(row ptx.Value, deviations []ptx.Value)) {
		k.For(rows.first.Add(k.Thread()), rows.first.Add(rows.length), standardThreads, func(row ptx.Value) {
			values := load(row)
			for i, mean := range means {
				values[i] = values[i].Sub(mean)
			}
			body(row, values)
		})
	}
	average := func(count ptx.Value, term func(ptx.Value) ptx.Value) []ptx.Value {
		sums := k.Vars(ptx.F32, standardColumns, 0)
		eachRow(func(_ ptx.Value, deviations []ptx.Value) {
			for i, sum := range sums {
				sum.Set(sum.Add(term(deviations[i])))
			}
		})
		return each(sums, func(sum ptx.Value) ptx.Value { return block.join(sum, ptx.Value.Add).Div(count.To(ptx.F32)) })
	}
	for i, offset := range average(rows.length, func(v ptx.Value) ptx.Value { return v }) {
		means[i] = means[i].Add(offset)
	}
	variances := average(rows.length.Sub(1).Max(1), func(v ptx.Value) ptx.Value { return v.Mul(v) })
	scales := each(variances, func(v ptx.Value) ptx.Value { return v.MulAdd(v.Max(1e-30).Rsqrt(), epsilon).Reciprocal() })
	eachRow(func(row ptx.Value, deviations []ptx.Value) {
		for i, scale := range scales {
			deviations[i] = deviations[i].Mul(scale)
		}
		out.At(row, F16.Bytes(s.Width)).Store(packHalves(deviations)...)
	})
	return k.Build()
}
