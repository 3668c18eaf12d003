package gpu_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/kernels"
)

// pageTable returns a table that gives the sequences all pages of a cache, in a random order.
func (r *rig) pageTable(sequences, columns int) *gpu.Tensor {
	var pages []int32
	for _, page := range r.random.Perm(sequences * columns) {
		pages = append(pages, int32(page))
	}
	return r.ints(pages...).View(0, kernels.Int32, sequences, columns)
}

// history is the keys and then the values of a sequence, head by head.
type history [][]float64

// step adds a row's keys and values, and returns the attention of its queries.
func (h history) step(row []float64, size int) (mixed []float64) {
	heads, planes := len(h)/2, slices.Collect(slices.Chunk(row, size))
	queries := planes[:len(planes)-len(h)]
	for i := range h {
		h[i] = append(h[i], planes[len(queries)+i]...)
	}
	for i, query := range queries {
		head := i / (len(queries) / heads)
		mixed = append(mixed, attend(query, h[head], h[heads+head])...)
	}
	return mixed
}

// Prompts of uneven lengths are stored and attended to in one batch, and then all take a step. The rest of the cache is NaN.
func TestPagedAttention(t *testing.T) {
	onTiers(t, func(r *rig) {
		r.SetOverlap(true)
		for _, c := range []struct {
			shape   kernels.PagedShape
			group   int
			prompts []int
		}{
			{kernels.PagedShape{Heads: 2, Time: 16, Size: 128}, 3, []int{5, 35, 1}},
			{kernels.PagedShape{Heads: 1, Time: 48, Size: 64}, 1, []int{143, 16, 15}},
			{kernels.PagedShape{Heads: 1, Time: 32, Size: 128}, 18, []int{2, 4}},
		} {
			const columns = 6
			shape, histories := c.shape, make([]history, len(c.prompts))
			cache, pages := r.poisoned(f16, columns*len(c.prompts), 2, shape.Heads, shape.Time, shape.Size), r.pageTable(len(c.prompts), columns)
			var prompts, steps []int32
			for sequence, length := range c.prompts {
				for time := range length {
					prompts = append(prompts, int32(sequence), int32(time))
				}
				histories[sequence], steps = make(history, 2*shape.Heads), append(steps, int32(sequence), int32(length))
			}
			for _, pairs := range [][]int32{prompts, steps} {
				cursors := r.cursors(pairs...)
				// Later keys are larger, so that the greatest score keeps rising.
				width := (c.group + 2) * shape.Heads * shape.Size
				x := r.filled(f16, func(i int) float64 { return r.random.NormFloat64() * (1 + float64(pairs[i/width*2+1])/40) }, cursors.Rows(), width)
				var want []float64
				for row := range x.Rows() {
					want = append(want, histories[pairs[2*row]].step(x.row(row), shape.Size)...)
				}
				queries := r.Scatter(gpu.Scatter{In: x.Tensor, Cache: cache, Pages: pages, Cursors: cursors})
				for _, together := range []bool{false, true} {
					op := gpu.PagedAttention{Queries: queries, Cache: cache, Pages: pages, Cursors: cursors, Prompts: together, Out: r.poisoned(f16, queries.Shape()...)}
					r.check(fmt.Sprintf("%v, prompts=%v", c, together), r.PagedAttention(op), want, half)
				}
			}
		}
	}, kernels.WMMA, kernels.WGMMA)
}

// A card with many multiprocessors shares one long sequence among more warps than a warp has lanes.
func TestPagedAttentionInManySplits(t *testing.T) {
	options := exampleOptions()
	if options.Driver != nil {
		options.Driver = gputest.New(gputest.Card{Capability: 80, Multiprocessors: 132})
	}
	r := open(t, options)
	const times, size, columns, length = 16, 128, 512, 1100
	x, h := r.normal(f16, length, 3*size), make(history, 2)
	var pairs []int32
	for time := range length - 1 {
		pairs, h[0], h[1] = append(pairs, 0, int32(time)), append(h[0], x.row(time)[size:2*size]...), append(h[1], x.row(time)[2*size:]...)
	}
	cache, pages, cursors := r.tensor(f16, columns, 2, 1, times, size), r.pageTable(1, columns), r.cursors(append(pairs, 0, length-1)...)
	queries := r.Scatter(gpu.Scatter{In: x.Tensor, Cache: cache, Pages: pages, Cursors: cursors})
	op := gpu.PagedAttention{Queries: queries.Slice(length-1, length), Cache: cache, Pages: pages, Cursors: cursors.Slice(length-1, length)}
	r.check("the last row", r.PagedAttention(op), h.step(x.row(length-1), size), half)
}

// Sequences 0 and 1 share their first page. Sequence 1 lacks its second, and sequence 2 has a NaN.
func TestPagedRowsStandAlone(t *testing.T) {
	onTiers(t, func(r *rig) {
		const times, size, group = 64, 64, 2
		cache := r.normal(f16, 4, 2, 1, times, size)
		r.Copy(cache.Slice(times, times+1), r.poisoned(f16, 1, size))
		pages := r.ints(2, 1, 2, 4, 0, -1).View(0, kernels.Int32, 3, 2)
		cursors := r.cursors(0, 2*times-1, 1, times-1, 0, times-1, -1, 0, 1, times, 0, 2*times, 0, -1, 3, 0, 2, 9)
		const good, retired = 3, 3
		row := r.normal(f16, group*size)
		queries := r.filled(f16, func(i int) float64 { return row.values[i%(group*size)] }, cursors.Rows(), group*size)
		for _, op := range []gpu.PagedAttention{{TypicalRows: 1}, {TypicalRows: 1, Prompts: true}, {TypicalRows: 1 << 20}} {
			op.Queries, op.Cache, op.Pages, op.Cursors = queries.Tensor, cache.Tensor, pages, cursors
			op.Out = r.filled(f16, func(int) float64 { return 7 }, queries.Shape()...).Tensor
			got := slices.Collect(slices.Chunk(r.read(r.PagedAttention(op)), group*size))
			for i, values := range got {
				if slices.ContainsFunc(values, func(v float32) bool { return math.IsNaN(float64(v)) != (i > retired) || (v == 7) != (i == retired) }) {
					r.t.Errorf("prompts=%v: row %d gives %v", op.Prompts, i, values[:2])
				}
			}
			for i := range good {
				op.Queries, op.Cursors, op.Out = queries.Slice(i, i+1), cursors.Slice(i, i+1), nil
				if !slices.Equal(r.read(r.PagedAttention(op)), got[i]) || !slices.Equal(got[1], got[2]) {
					r.t.Errorf("prompts=%v: row %d depends on the others, or on its sequence's number", op.Prompts, i)
				}
			}
		}
		before := fmt.Sprint(r.read(cache.Tensor))
		r.Scatter(gpu.Scatter{In: queries.Slice(retired, 8), Cache: cache.Tensor, Pages: pages, Cursors: cursors.Slice(retired, 8)})
		if fmt.Sprint(r.read(cache.Tensor)) != before {
			r.t.Error("a row without a page was stored")
		}
	}, kernels.WMMA, kernels.MMA)
}

func TestMistakesWithPagesAreNamed(t *testing.T) {
	attention := func(edit func(r *rig, op *gpu.PagedAttention)) func(*rig, *gpu.Tensor) {
		return func(r *rig, a *gpu.Tensor) {
			cache := must(r.device.NewPagedCache(3, kernels.PagedShape{Heads: 1, Time: 16, Size: 64}))
			op := gpu.PagedAttention{Queries: a, Cache: cache, Pages: r.tensor(kernels.Int32, 1, 3), Cursors: r.tensor(kernels.Int32, 4, 2)}
			edit(r, &op)
			r.PagedAttention(op)
		}
	}
	checkMistakes(t, []mistake{
		{"f16[3 2 1 20 64] is no f16 cache", attention(func(r *rig, op *gpu.PagedAttention) { op.Cache = r.tensor(f16, 3, 2, 1, 20, 64) })},
		{"f16[3 2 1 16 32] is no f16 cache", attention(func(r *rig, op *gpu.PagedAttention) { op.Cache = r.tensor(f16, 3, 2, 1, 16, 32) })},
		{"queries f16[4 64] do not fit the cache", attention(func(r *rig, op *gpu.PagedAttention) { op.Cache = r.tensor(f16, 3, 2, 2, 16, 64) })},
		{"no tensor is no table of pages", attention(func(_ *rig, op *gpu.PagedAttention) { op.Pages = nil })},
		{"cursors int32[3 2] do not fit", attention(func(_ *rig, op *gpu.PagedAttention) { op.Cursors = op.Cursors.Slice(0, 3) })},
		{"output f32[4 64] does not fit", attention(func(r *rig, op *gpu.PagedAttention) { op.Out = r.tensor(f32, 4, 64) })},
		{"scatter: the input f16[4 64] is not", attention(func(r *rig, op *gpu.PagedAttention) {
			r.Scatter(gpu.Scatter{In: op.Queries, Cache: op.Cache, Pages: op.Pages, Cursors: op.Cursors})
		})},
	})
}

// BenchmarkPagedAttention has pages of 16 in a random order. A step's floor is one read of its keys and values.
func BenchmarkPagedAttention(b *testing.B) {
	const times = 16
	r := openCard(b)
	copying := r.copyRate()
	for _, c := range []struct{ sequences, keys, heads, group, size, rows int }{
		{1, 32768, 8, 4, 128, 1}, {16, 4096, 8, 4, 128, 1}, {128, 1024, 8, 4, 128, 1}, {32, 2048, 20, 1, 64, 1}, {2, 4096, 8, 4, 128, 4096},
	} {
		var pairs []int32
		for row := range c.sequences * c.rows {
			pairs = append(pairs, int32(row/c.rows), int32(c.keys-c.rows+row%c.rows))
		}
		op := gpu.PagedAttention{
			Queries: r.noise(f16, c.sequences*c.rows, c.heads*c.group*c.size), Cache: r.noise(f16, c.sequences*c.keys/times, 2, c.heads, times, c.size),
			Pages: r.pageTable(c.sequences, c.keys/times), Cursors: r.cursors(pairs...), Prompts: c.rows > 1,
		}
		op.Out = r.PagedAttention(op)
		b.Run(fmt.Sprintf("%+v", c), func(b *testing.B) {
			if nanoseconds := r.time(b, func() { r.PagedAttention(op) }); op.Prompts {
				b.ReportMetric(float64(op.Queries.Bytes()*c.keys)/nanoseconds/1000, "TFLOP/s")
			} else {
				reportBandwidth(b, float64(op.Cache.Bytes())/nanoseconds, copying)
			}
		})
	}
}
