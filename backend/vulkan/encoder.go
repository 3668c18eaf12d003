package vulkan

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/vulkan/internal/vk"
	"github.com/whisper/whisper/quant"
)

// melBlock is the frames of one task: a multiple of what audio.LogMel takes at a time.
const melBlock = 192

// LogMel writes each clip's spectrogram. The host computes it, while the device works on what came before.
func (d *Device) LogMel(out backend.Buffer, frames int, clips []backend.Clip) {
	bands := out.(*buffer).Cols
	d.stream.Flush()
	d.mel = append(d.mel[:0], make([]float32, len(clips)*frames*bands)...)
	for window, clip := range clips {
		blocks := slices.Collect(slices.Chunk(d.mel[window*frames*bands:][:min(frames, clip.Frames)*bands], melBlock*bands))
		peaks := make([]float32, len(blocks))
		inParallel(len(blocks), func(i int) {
			peaks[i] = audio.LogMel(blocks[i], clip.Samples[min(len(clip.Samples), i*melBlock*backend.FrameHop):], bands)
		})
		if clip.Peak == backend.OwnPeak && len(peaks) > 0 {
			clip.Peak = slices.Max(peaks)
		}
		inParallel(len(blocks), func(i int) { audio.NormalizeMel(blocks[i], clip.Peak) })
	}
	d.Upload(out, d.mel)
}

func inParallel(tasks int, do func(task int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for task := range tasks {
		group.Go(func() error {
			do(task)
			return nil
		})
	}
	_ = group.Wait() // no task fails
}

// product is what product.glsl takes.
type product struct {
	name             string
	in               vk.Span
	channels, stride int
	weights          *dense
	gelu, accumulate bool
	// Any of these may be nil.
	out, positions *buffer
	cache          *cache
	// rows is the number of results in each window.
	rows int
	thin backend.Thinning
}

// multiply runs a product on one window, whose keys and values go to an entry of the cache.
func (d *Device) multiply(p product, window, entry int) {
	w := p.weights
	spans := []vk.Span{p.in, w.weights, w.biases, d.unused, d.unused, d.unused, d.unused}
	heads, time, taps, columns, wide := 1, 1, 1, 0, false
	if w.use == backend.ForConv {
		taps = backend.ConvTaps
	}
	if p.out != nil {
		columns, wide = p.out.Cols, p.out.wide()
		spans[3+flag(wide)] = p.out.values
	}
	if p.cache != nil {
		heads, time, spans[5] = p.cache.Heads, p.cache.Time, p.cache.values
	}
	if p.positions != nil {
		time, spans[6] = p.positions.Rows, p.positions.values
	}
	k := d.productKernel(constants{
		1: heads, time, p.channels, taps, p.stride, w.depth, w.outputs, columns, flag(p.gelu), flag(p.accumulate), flag(p.positions != nil), flag(wide),
	})
	k.name = p.name
	whole, stride := thinningOf(p.thin, time)
	d.dispatch(k.kernel, quant.CeilDiv(w.outputs, k.columns), quant.CeilDiv(p.rows, k.rows), w.work(p.rows), spans, p.rows, window, entry, whole, stride)
}

// Conv is a convolution over time, then GELU.
func (d *Device) Conv(op backend.Conv) {
	in := op.In.(*buffer)
	p := product{
		name: "convolution", in: in.values, channels: in.Cols, stride: op.Stride, weights: op.Weights.(*dense), gelu: true,
		out: op.Out.(*buffer), rows: op.Frames / op.Stride, thin: op.Thin,
	}
	p.positions, _ = op.Add.(*buffer)
	for window := range op.Windows {
		d.multiply(p, window, 0)
	}
}

// Norm writes the layer norm of the leading rows.
func (d *Device) Norm(out, in backend.Buffer, weights backend.Norm, rows int) {
	target := out.(*buffer)
	d.normalize(target.values, target.wide(), in.(*buffer), weights.(*norm).values, rows)
}

// teams is how many teams of threads a workgroup has in moments.glsl, and teamThreads all their threads.
const teams, teamThreads = 8, 256

func (d *Device) normalize(out vk.Span, wide bool, in *buffer, weights vk.Span, rows int) {
	spans := []vk.Span{in.values, weights, d.unused, d.unused}
	spans[2+flag(wide)] = out
	k := kernel{shader: "norm", name: "norm", constants: constants{teamThreads, in.Cols / 4, flag(wide)}}
	d.dispatch(k, quant.CeilDiv(rows, teams), 1, workPerRead*float64(rows*in.Cols), spans, rows)
}

// Linear multiplies the leading rows of a buffer by weights.
func (d *Device) Linear(op backend.Linear) {
	in, w := op.In.(*buffer), op.Weights.(*dense)
	if w.use != backend.ForEncoder {
		d.project(op)
		return
	}
	p := product{name: "encoder " + roleOf(op), in: in.values, channels: in.Cols, stride: 1, weights: w, gelu: op.GELU, accumulate: op.Accumulate, rows: op.Rows}
	p.out, _ = op.Out.(*buffer)
	if w.normed {
		d.normalize(in.normed, false, in, w.norm, op.Rows)
		p.in = in.normed
	}
	if op.Cache == nil {
		d.multiply(p, 0, 0)
		return
	}
	p.cache = op.Cache.(*cache)
	p.rows = op.Thin.Rows(p.cache.Time)
	for window := range op.Rows / p.rows {
		entry := window
		if p.cache.Kind == backend.CrossCache {
			entry = op.Entries[window]
		}
		p.cache.setThinning(entry, op.Thin)
		d.multiply(p, window, entry)
	}
}

// roleOf names a product for a profile.
func roleOf(op backend.Linear) string {
	w := op.Weights.(*dense)
	switch {
	case w.use == backend.ForEmbedding:
		return "logits"
	case op.Cache != nil:
		return "keys and values"
	case op.GELU:
		return "up"
	case w.depth > w.outputs:
		return "down"
	case op.Accumulate:
		return "out"
	}
	return "query"
}

// Attention lets every row of each window attend to all of that window.
func (d *Device) Attention(out, query backend.Buffer, handle backend.Cache, windows int) {
	c := handle.(*cache)
	k := d.attentionKernel(constants{1: c.Heads, c.Time})
	k.name = "encoder attention"
	spans := []vk.Span{query.(*buffer).values, c.values, out.(*buffer).values}
	for window, thin := range c.thin[:windows] {
		rows := thin.Rows(c.Time)
		whole, stride := thinningOf(thin, c.Time)
		work := 6 * float64(rows*rows*c.Heads) * backend.HeadSize
		d.dispatch(k.kernel, quant.CeilDiv(rows, k.rows), c.Heads, work, spans, rows, window, whole, stride)
	}
}
