package conformance

import (
	"cmp"
	"fmt"

	"github.com/whisper/whisper/backend"
)

func thinningCases() []testCase {
	return []testCase{
		{"Thinned/Conv", thinned((*fixture).thinnedConv)},
		{"Thinned/Attention", thinned((*fixture).thinnedAttention)},
		{"Thinned/CachedAttention", thinned((*fixture).thinnedCrossAttention)},
	}
}

// thinned runs a case on a window that is long enough to lose whole tiles.
func thinned(run func(*fixture)) func(*fixture) {
	return func(f *fixture) {
		if !f.device.Info().Thins {
			f.t.Skip("the device keeps whole windows")
		}
		f.Windows, f.Frames = 1, max(f.Frames, 550)
		run(f)
	}
}

// thinnings end in runs of several lengths. The whole window stands between them, since each is to leave nothing behind.
func (f *fixture) thinnings() []backend.Thinning {
	return []backend.Thinning{{Whole: f.Frames / 2, Stride: 4}, {}, {Whole: 37, Stride: 16}, {Whole: f.Frames - 3, Stride: 32}}
}

// counted returns a window in which each row's memory stands as often as the row counts.
func (f *fixture) counted(memories []memory, thin backend.Thinning) []memory {
	window := make([]memory, f.Frames)
	for position := range window {
		row := position
		if thin.Stride > 0 && position > thin.Whole {
			row = thin.Whole + (position-thin.Whole)/thin.Stride
		}
		window[position] = memories[row]
	}
	return window
}

func (f *fixture) thinnedConv() {
	part, add := f.part(f.Width, f.Width, 3), f.activations(f.Frames, f.Width)
	in, out := f.encoderBuffer(backend.Activation, 2, f.Width), f.encoderBuffer(backend.Residual, 1, f.Width)
	op := backend.Conv{Out: out.Buffer, In: in.Buffer, Weights: f.dense(backend.ForConv, nil, part), Windows: 1, Stride: 2, Add: f.table(add).Buffer}
	for _, op.Thin = range f.thinnings() {
		op.Frames = 2 * op.Thin.Rows(f.Frames)
		x := f.activations(period(part), f.Width).tiled(op.Frames)
		f.upload(in, x)
		f.poison(out)
		f.step(work{name: fmt.Sprint("rows=", op.Frames/2), op: func() { f.device.Conv(op) }}, func() {
			want := convolve(part, x, op.Frames, op.Stride)
			f.compare(f.download(out, len(want)), f.tolerance(), func(row int) []float64 {
				position, _ := op.Thin.Place(row, f.Frames)
				return sum(want[row], add.row(position))
			})
		})
	}
}

func (f *fixture) thinnedAttention() {
	in, query, out := f.encoderBuffer(backend.Residual, 1, f.Width), f.encoderBuffer(backend.Activation, 1, f.Width), f.encoderBuffer(backend.Activation, 1, f.Width)
	fill, _, p := f.selfProjection(backend.ForEncoder, in, query, f.cache(backend.EncoderCache, 1, f.Frames))
	for _, fill.Thin = range f.thinnings() {
		fill.Rows = fill.Thin.Rows(f.Frames)
		x, queries := f.residuals(fill.Rows), f.queries(fill.Rows)
		f.upload(in, x)
		f.device.Linear(fill)
		f.upload(query, queries)
		f.poison(out)
		f.step(work{name: fmt.Sprint("rows=", fill.Rows), op: func() { f.device.Attention(out.Buffer, query.Buffer, fill.Cache, 1) }}, func() {
			memories, sampled := f.counted(p.apply(x), fill.Thin), sample(fill.Rows, 8*f.Frames*f.Width)
			f.compare(f.download(out, fill.Rows), f.attentionTolerance(), func(row int) []float64 {
				if !sampled(row) {
					return nil
				}
				return attend(queries.row(row), memories)
			})
		})
	}
}

// thinnedCrossAttention has a row for each way to thin, each with an entry that has held another.
func (f *fixture) thinnedCrossAttention() {
	thinnings, p, in := f.thinnings(), f.projection(nil), f.encoderBuffer(backend.Activation, 1, f.Width)
	n, head := len(thinnings), f.heads()-1
	fill := backend.Linear{In: in.Buffer, Weights: f.dense(backend.ForEncoder, nil, p.key.part(), p.value.part()), Cache: f.cache(backend.CrossCache, n, f.Frames)}
	sequences, rows, memories := make([]backend.Sequence, n), make([]backend.Row, n), make([][]memory, n)
	for entry, thin := range thinnings {
		for _, fill.Thin = range []backend.Thinning{thinnings[(entry+1)%n], thin} {
			fill.Rows, fill.Entries = fill.Thin.Rows(f.Frames), []int{entry}
			x := f.activations(fill.Rows, f.Width)
			f.upload(in, x)
			f.device.Linear(fill)
			memories[entry] = f.counted(p.apply(x), fill.Thin)
		}
		sequences[entry], rows[entry].Slot = f.sequence(1), entry
		sequences[entry].Window, sequences[entry].KeepScores = entry, true
	}
	query, out, queries := f.decoderBuffer(backend.Activation, f.Width), f.decoderBuffer(backend.Activation, f.Width), f.queries(n)
	op := backend.CachedAttention{Out: out.Buffer, Query: query.Buffer, Cache: fill.Cache, Slots: f.slotsOf(sequences, 1), Rows: n, Keep: []int{head}}
	op.Slots.SetRows(rows)
	f.upload(query, queries)
	f.poison(out)
	f.step(work{name: fmt.Sprint("rows=", n), slots: op.Slots, rows: n, op: func() { f.device.CachedAttention(op) }}, func() {
		f.compare(f.download(out, n), f.attentionTolerance(), func(row int) []float64 { return attend(queries.row(row), memories[row]) })
	})
	for row, thin := range thinnings {
		f.where = fmt.Sprint("the scores of ", thin)
		steps := cmp.Or(thin.Whole, f.Frames)
		got := matrix{make([]float32, steps), steps}
		op.Slots.Scores(got.values, rows[row:row+1], steps)
		f.must(op.Slots.Fetch())
		f.compare(got, 2*f.tolerance(), func(int) []float64 { return scores(widen(queries.row(row)), memories[row][:steps], head) })
	}
}
