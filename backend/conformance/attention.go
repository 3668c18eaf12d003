package conformance

import (
	"slices"

	"github.com/whisper/whisper/backend"
)

func attentionCases() []testCase {
	return []testCase{
		{"Linear/encoder-qkv", (*fixture).encoderQuery},
		{"Linear/decoder-qkv", (*fixture).decoderQuery},
		{"Attention", (*fixture).attention},
		{"CachedAttention/cross", (*fixture).crossAttention},
		{"CachedAttention/cross-few", (*fixture).fewCrossAttention},
		{"CachedAttention/scores", (*fixture).keptScores},
		{"CachedAttention/self", (*fixture).selfAttention},
	}
}

// attentionTolerance allows for the softmax, which magnifies an error in a key.
func (f *fixture) attentionTolerance() float64 { return 4 * f.tolerance() }

// queries are large enough that a few positions get most of the attention.
func (f *fixture) queries(rows int) matrix { return matrix{f.values(rows*f.Width, 0, 2), f.Width} }

func count(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// selfProjection returns a Linear that fills a cache, with its reference.
func (f *fixture) selfProjection(use backend.Use, in, out buffer, cache backend.Cache) (backend.Linear, backend.Part, projection) {
	query, p := f.part(f.Width, f.Width), f.projection(f.norm())
	weights := f.dense(use, p.norm, query, p.key.part(), p.value.part())
	return backend.Linear{Out: out.Buffer, In: in.Buffer, Weights: weights, Cache: cache}, query, p
}

// queryProduct checks the first of three parts. Attention is the only way to see the others.
func (f *fixture) queryProduct(use backend.Use, in, out buffer, cache backend.Cache) *product {
	op, query, p := f.selfProjection(use, in, out, cache)
	x := f.residuals(period(query)).tiled(in.spec.Rows)
	return &product{fixture: f, op: op, in: in, out: out, weights: 3 * query.Weight.Len(), x: x, results: project(query, p.norm, x)}
}

func (f *fixture) encoderQuery() {
	in, out := f.encoderBuffer(backend.Residual, 1, f.Width), f.encoderBuffer(backend.Activation, 1, f.Width)
	p := f.queryProduct(backend.ForEncoder, in, out, f.cache(backend.EncoderCache, f.Windows, f.Frames))
	f.windows(out, 2*p.weights*f.Frames, func(first, windows int) func() {
		return p.prepare(first*f.Frames, windows*f.Frames)
	}, p.verify)
}

func (f *fixture) decoderQuery() {
	in, out := f.decoderBuffer(backend.Residual, f.Width), f.decoderBuffer(backend.Activation, f.Width)
	p := f.queryProduct(backend.ForDecoder, in, out, f.cache(backend.SelfCache, f.passRows(), f.Positions))
	f.passes(out, func(first, rows int) work {
		p.op.Slots = f.pass(rows)
		return work{slots: p.op.Slots, op: p.prepare(first, rows), flops: 2 * p.weights * rows}
	}, p.verify)
}

func (f *fixture) attention() {
	in, query, out := f.encoderBuffer(backend.Residual, 1, f.Width), f.encoderBuffer(backend.Activation, 1, f.Width), f.encoderBuffer(backend.Activation, 1, f.Width)
	fill, _, p := f.selfProjection(backend.ForEncoder, in, query, f.cache(backend.EncoderCache, f.Windows, f.Frames))
	x, queries := f.residuals(in.spec.Rows), f.queries(in.spec.Rows)
	f.windows(out, 4*f.Frames*f.Frames*f.Width, func(first, windows int) func() {
		fill.Rows = windows * f.Frames
		f.upload(in, x.span(first*f.Frames, fill.Rows))
		f.device.Linear(fill)
		f.upload(query, queries.span(first*f.Frames, fill.Rows))
		return func() { f.device.Attention(out.Buffer, query.Buffer, fill.Cache, windows) }
	}, func(got matrix) {
		memories, sampled := p.apply(x), sample(got.rows(), 2*f.Frames*f.Width)
		f.compare(got, f.attentionTolerance(), func(row int) []float64 {
			if !sampled(row) {
				return nil
			}
			return attend(queries.row(row), memories[row/f.Frames*f.Frames:][:f.Frames])
		})
	})
}

// attending is a filled cache, and a pass whose rows attend to it.
type attending struct {
	op         backend.CachedAttention
	query, out buffer
	queries    matrix
	sequences  []backend.Sequence
	rows       []backend.Row
	// memories are each row's keys and values.
	memories [][]memory
}

// crossed returns rows of which runs share a window, as beams do.
func (f *fixture) crossed() attending {
	// Windows go to the entries in reverse, and entry 0 stays empty.
	p, entries := f.projection(nil), count(f.Windows + 1)[1:]
	slices.Reverse(entries)
	in, cache := f.encoderBuffer(backend.Activation, 1, f.Width), f.cache(backend.CrossCache, f.Windows+1, f.Frames)
	x := f.activations(in.spec.Rows, f.Width)
	f.upload(in, x)
	weights := f.dense(backend.ForEncoder, nil, p.key.part(), p.value.part())
	f.device.Linear(backend.Linear{In: in.Buffer, Weights: weights, Rows: x.rows(), Cache: cache, Entries: entries})

	c := attending{
		query: f.decoderBuffer(backend.Activation, f.Width), out: f.decoderBuffer(backend.Activation, f.Width),
		queries: f.queries(f.passRows()), sequences: make([]backend.Sequence, f.passRows()),
	}
	c.op = backend.CachedAttention{Out: c.out.Buffer, Query: c.query.Buffer, Cache: cache}
	memories, window := p.apply(x), 0
	for _, slot := range f.random.Perm(f.passRows()) {
		if f.random.IntN(3) == 0 {
			window = (window + 1) % f.Windows
		}
		c.sequences[slot] = f.sequence(f.Positions)
		c.sequences[slot].Window = entries[window]
		c.rows = append(c.rows, backend.Row{Slot: slot, Position: f.random.IntN(f.Positions)})
		c.memories = append(c.memories, memories[window*f.Frames:][:f.Frames])
	}
	return c
}

// attendPasses checks a CachedAttention whose rows have the given queries and memories.
func (f *fixture) attendPasses(c attending) {
	f.passes(c.out, func(first, rows int) work {
		op, positions := c.op, 0
		op.Slots, op.Rows = f.slotsOf(c.sequences, 0), rows
		op.Slots.SetRows(c.rows[first:][:rows])
		f.upload(c.query, c.queries.span(first, rows))
		for _, memories := range c.memories[first:][:rows] {
			positions += len(memories)
		}
		return work{slots: op.Slots, op: func() { f.device.CachedAttention(op) }, bytes: 2 * positions * f.Width * f.device.Info().CacheBytes}
	}, func(got matrix) {
		sampled := sample(got.rows(), 2*f.Frames*f.Width)
		f.compare(got, f.attentionTolerance(), func(row int) []float64 {
			if !sampled(row) {
				return nil
			}
			return attend(c.queries.row(row), c.memories[row])
		})
	})
}

func (f *fixture) crossAttention() { f.attendPasses(f.crossed()) }

// fewCrossAttention has so few slots, and so many frames, that a device may split a head.
func (f *fixture) fewCrossAttention() {
	f.Rows, f.Windows, f.Frames = []int{1, 2}, 1, max(f.Frames, 550)
	f.crossAttention()
}

// keptScores keeps heads in two ops, as two layers would. Then the rows run again
// with other queries, and only those that still ask for it get new scores.
func (f *fixture) keptScores() {
	c := f.crossed()
	heads, rows := []int{0, f.heads() - 1, f.heads() / 2}, c.rows[:min(len(c.rows), 7)]
	c.op.Slots, c.op.Rows = f.slotsOf(c.sequences, len(heads)), len(rows)
	run := func(queries matrix, every int) {
		for i, row := range rows {
			c.sequences[row.Slot].KeepScores = i%every == 0
			c.op.Slots.Set(row.Slot, c.sequences[row.Slot])
		}
		c.op.Slots.SetRows(rows)
		f.upload(c.query, queries)
		c.op.Keep, c.op.FirstKept = heads[:2], 0
		f.device.CachedAttention(c.op)
		c.op.Keep, c.op.FirstKept = heads[2:], 2
		f.device.CachedAttention(c.op)
	}
	queries := []matrix{f.queries(len(rows)), f.queries(len(rows))}
	run(queries[1], 1)
	run(queries[0], 2)

	f.where = "scores"
	got := matrix{cols: f.Frames - 3}
	got.values = make([]float32, len(rows)*len(heads)*got.cols)
	c.op.Slots.Scores(got.values, rows, got.cols)
	f.must(c.op.Slots.Fetch())
	f.compare(got, 2*f.tolerance(), func(i int) []float64 {
		row := i / len(heads)
		return scores(widen(queries[row%2].row(row)), c.memories[row], heads[i%len(heads)])
	})
}

// selfAttention fills two slots to the end, many positions at a time. The other slots
// take their past from those by way of Origins, and add positions of their own.
func (f *fixture) selfAttention() {
	const sources = 2
	c := attending{query: f.decoderBuffer(backend.Activation, f.Width), out: f.decoderBuffer(backend.Activation, f.Width), queries: f.queries(f.passRows())}
	var filled []backend.Row
	for slot := range sources {
		c.sequences = append(c.sequences, f.sequence(f.Positions))
		for position := range f.Positions {
			filled = append(filled, backend.Row{Slot: slot, Position: position})
		}
	}
	c.rows = []backend.Row{{Slot: 0, Position: 0}, {Slot: 0, Position: f.Positions / 2}, {Slot: 1, Position: f.Positions - 1}}
	for len(c.rows) < f.passRows() {
		row := backend.Row{Slot: len(c.sequences), Position: f.random.IntN(f.Positions)}
		sequence := f.sequence(row.Position + 1)
		for range row.Position - f.random.IntN(2) {
			sequence.Origins = append(sequence.Origins, f.random.Int32N(sources))
		}
		for position := len(sequence.Origins); position <= row.Position; position++ {
			filled = append(filled, backend.Row{Slot: row.Slot, Position: position})
		}
		c.sequences, c.rows = append(c.sequences, sequence), append(c.rows, row)
	}
	c.op = backend.CachedAttention{Out: c.out.Buffer, Query: c.query.Buffer, Cache: f.cache(backend.SelfCache, len(c.sequences), f.Positions)}
	stored := f.fillSelfCache(c, filled)
	for _, row := range c.rows {
		var memories []memory
		for position := range row.Position + 1 {
			at := backend.Row{Slot: row.Slot, Position: position}
			if origins := c.sequences[row.Slot].Origins; position < len(origins) {
				at.Slot = int(origins[position])
			}
			memories = append(memories, stored[at])
		}
		c.memories = append(c.memories, memories)
	}
	f.attendPasses(c)
}

// fillSelfCache runs rows of random input into the cache, and returns what it should then hold.
func (f *fixture) fillSelfCache(c attending, rows []backend.Row) map[backend.Row]memory {
	in := f.decoderBuffer(backend.Residual, f.Width)
	fill, _, p := f.selfProjection(backend.ForDecoder, in, c.query, c.op.Cache)
	fill.Slots = f.slotsOf(c.sequences, 0)
	stored := map[backend.Row]memory{}
	for pass := range slices.Chunk(rows, f.passRows()) {
		x := f.residuals(len(pass))
		f.upload(in, x)
		fill.Slots.SetRows(pass)
		fill.Rows = len(pass)
		f.device.Linear(fill)
		for i, m := range p.apply(x) {
			stored[pass[i]] = m
		}
	}
	return stored
}
