package card

import (
	"math"
	"unsafe"

	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/model/voice/internal/ops"
	"github.com/whisper/whisper/quant"
)

// worker runs one group. A tensor has the longest clip's room for each clip, one after another.
type worker struct {
	stream  *gpu.Stream
	buffers [ops.Buffers]*gpu.Tensor
	// lengths has each of the clips' frames.
	lengths *gpu.Tensor
	clips   int
}

// run returns the clips' results, end to end. They must be of one size.
func (w *worker) run(pass *ops.Pass, group ops.Group) ([]float32, error) {
	lengths := make([]int32, len(group))
	for i, clip := range group {
		lengths[i] = int32(len(clip) / pass.Bands)
	}
	w.clips = len(group)
	w.stream.UploadInts(w.lengths.View(0, kernels.Int32, w.clips), lengths)
	x := pass.Func(w, []ops.Group{group})[0]
	results := make([]float32, w.clips*x.Frames*x.Stride)
	w.stream.Download(results, w.memory(x))
	return results, w.stream.Wait()
}

func (w *worker) Tensor(buffer ops.Buffer, shape ops.Shape) ops.Tensor {
	return ops.Tensor{Shape: shape, Buffer: buffer, Stride: shape.Width()}
}

// memory returns what a tensor spans, for all clips.
func (w *worker) memory(t ops.Tensor) *gpu.Tensor {
	return w.buffers[t.Buffer].View(2*t.Origin, kernels.F16, w.clips*t.Frames*t.Stride-t.Origin)
}

// launch runs a kernel with a row of blocks for each clip, and the parameters that newClip reads before the others.
func (w *worker) launch(kernel kernels.Generator, blocks, depth int, out, x ops.Tensor, others ...any) {
	arguments := []any{w.lengths}
	for _, t := range []ops.Tensor{out, x} {
		arguments = append(arguments, w.memory(t), t.Frames, t.Stride, t.Per)
	}
	w.stream.Launch(kernel, kernels.Grid{blocks, w.clips, depth}, append(arguments, others...)...)
}

// load uploads a group as a tensor of one channel.
func (w *worker) load(buffer ops.Buffer, group ops.Group, bands int) ops.Tensor {
	longest := 0
	for _, clip := range group {
		longest = max(longest, len(clip))
	}
	x := w.Tensor(buffer, ops.Shape{Frames: longest / bands, Bands: bands, Channels: 1, Per: 1})
	w.stream.UploadFunc(w.memory(x), func(part []byte, offset int) {
		halves, at := unsafe.Slice((*uint16)(unsafe.Pointer(&part[0])), len(part)/2), offset/2
		for len(halves) > 0 {
			clip, first := group[at/longest], at%longest
			if count := min(len(halves), len(clip)-first); count > 0 {
				quant.FromFloat32(clip[first:][:count], count).ReadHalf(halves[:count], 0)
			}
			done := min(len(halves), longest-first)
			halves, at = halves[done:], at+done
		}
	})
	return x
}

func (w *worker) Centre(out, _ ops.Buffer, group ops.Group, bands int) ops.Tensor {
	x := w.load(out, group, bands)
	w.moments(centring, x, x, &activation{})
	return x
}

func (w *worker) Sinc(out, spare ops.Buffer, group ops.Group, weights ops.Sinc) ops.Tensor {
	s, samples := weights.(*sinc), w.load(out, group, piece)
	w.moments(levelling, samples, samples, s.norm)
	window := w.Tensor(out, ops.Shape{Frames: 1, Bands: samples.Frames * piece, Channels: 1, Per: 1})
	filtered := ops.Output(w, spare, window, s.filters)
	w.Conv(filtered, window, s.filters)
	return w.pool(out, w.Tensor(spare, ops.Shape{Frames: filtered.Bands, Per: 1}.Line(filtered.Channels)), true)
}

func (w *worker) Linear(out, x ops.Tensor, linear ops.Layer) { w.Conv(out, x, linear) }

func (w *worker) Conv(out, x ops.Tensor, conv ops.Layer) {
	l, before, floor := conv.(*layer), &activation{}, float32(math.Inf(-1))
	kernel := convKernel{columns: narrowTile, single: x.Channels == 1, before: l.before != nil, accumulate: l.accumulate}
	if l.columns%wideTile == 0 {
		kernel.columns = wideTile
	}
	if kernel.before {
		before = l.before
	}
	if l.rectify {
		floor = 0
	}
	w.launch(kernel, quant.CeilDiv(out.Frames*out.Bands, tileRows), l.columns/kernel.columns, out, x,
		l.weights, l.bias, before.gain, before.shift, before.slope, floor, out.Bands, out.Channels, x.Width(),
		l.Frames.Taps, l.Frames.Stride, l.Frames.Padding, l.Dilation, l.run, l.Bands.Stride*x.Channels, l.Bands.Padding*x.Channels)
}

func (w *worker) LSTM(out, x ops.Tensor, spare ops.Buffer, sequences int, l *ops.LSTM) {
	forwards, backwards := l[0].Recurrent.(*layer), l[1].Recurrent.(*layer)
	gates := w.Tensor(spare, x.Line(2*forwards.columns))
	for i, direction := range l {
		w.Linear(gates.Slice(i*forwards.columns, forwards.columns), x, direction.Input)
	}
	for i := range sequences {
		w.launch(lstmKernel{cells: forwards.run}, len(l), 1, out.Every(sequences, i), gates.Every(sequences, i), forwards.weights, backwards.weights)
	}
}

func (w *worker) InstanceNorm(out, x ops.Tensor, norm ops.Norm) {
	w.moments(norming, out, x, norm.(*activation))
}

func (w *worker) Statistics(buffer ops.Buffer, x ops.Tensor) ops.Tensor {
	out := w.Tensor(buffer, ops.Shape{Frames: 1, Per: 1}.Line(2*x.Channels))
	w.moments(reporting, out, x, &activation{})
	return out
}

func (w *worker) moments(kernel momentsKernel, out, x ops.Tensor, a *activation) {
	w.launch(kernel, x.Width()/piece, 1, out, x, a.gain, a.shift, a.slope)
}

func (w *worker) MaxPool(buffer ops.Buffer, x ops.Tensor) ops.Tensor { return w.pool(buffer, x, false) }

func (w *worker) pool(buffer ops.Buffer, x ops.Tensor, magnitudes bool) ops.Tensor {
	out := w.Tensor(buffer, ops.Shape{Frames: x.Frames / ops.PoolSize, Per: 1}.Line(x.Channels))
	w.launch(poolKernel{magnitudes}, quant.CeilDiv(out.Frames*out.Stride/piece, poolThreads), 1, out, x)
	return out
}

func (w *worker) Mask(out, x ops.Tensor, mask ops.Mask) {
	hidden, gate := mask.Hidden.(*layer), mask.Gate.(*layer)
	w.launch(maskKernel{inputs: hidden.run, hidden: hidden.columns, outputs: gate.columns, segmentFrames: mask.SegmentFrames},
		quant.CeilDiv(x.Frames, mask.SegmentFrames), 1, out, x, hidden.weights, hidden.bias, gate.weights, gate.bias)
}
