package cuda

import (
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// conformerState is the memory of a Transducer's encoder.
type conformerState struct {
	// These are Spans. The subsampling's count from the start of each group.
	features, quartered, subsampled, frames list
	// images holds a group of windows between the subsampling's kernels.
	images *gpu.Tensor
}

// filter is a backend.Dense that is ForFilter, laid out as the kernels take it.
type filter struct {
	holding
	taps     *gpu.Tensor
	channels int
}

func (d *Device) newFilter(part backend.Part) (backend.Dense, error) {
	f := &filter{holding: holding{device: d}, channels: part.Weight.Shape[0]}
	taps := make([]float32, (backend.FilterTaps+1)*f.channels)
	for i, weight := range part.Weight.Float32s() {
		taps[i%backend.FilterTaps*f.channels+i/backend.FilterTaps] = weight
	}
	if part.Bias.Data != nil {
		part.Bias.ReadFloat32(taps[backend.FilterTaps*f.channels:], 0)
	}
	f.taps = f.floats(taps)
	return f, f.finish()
}

// groupFrames bounds the windows that are subsampled together, for a frame's images take 64 KiB.
const groupFrames = 1500

// Subsample takes features through the convolutions before the Conformer.
func (d *Device) Subsample(op backend.Subsample) {
	const bands = backend.FeatureBands / 4
	var quartered, subsampled, quarteredSpans, subsampledSpans []int
	for _, length := range op.Lengths {
		quartered, subsampled = append(quartered, quant.CeilDiv(length, 4)), append(subsampled, quant.CeilDiv(length, backend.Subsampling))
	}
	out, state, channels := op.Out.(*buffer), &d.conformer, op.Filters[0].(*filter).channels
	room := max(min(out.Rows(), groupFrames), slices.Max(subsampled))
	groups := groupsOf(subsampled, room)
	for _, g := range groups {
		quarteredSpans, subsampledSpans = append(quarteredSpans, packed(quartered[g.first:g.limit])...), append(subsampledSpans, packed(subsampled[g.first:g.limit])...)
	}
	lists := []*gpu.Tensor{d.list(&state.features, packed(op.Lengths)), d.list(&state.quartered, quarteredSpans), d.list(&state.subsampled, subsampledSpans)}
	imageBytes := kernels.F16.Bytes(2 * room * bands * channels)
	images, err := d.grow(&state.images, 2*imageBytes/4)
	d.fail(err)
	stream := d.begin(false, nil)
	if stream == nil {
		return
	}
	mix := func(to *gpu.Tensor, mixer backend.Dense) {
		w := mixer.(*dense)
		stream.Linear(gpu.Linear{
			In: images.View(0, kernels.F16, to.Rows(), channels), Norm: w.norm, Weights: w.weights, Bias: w.bias, Activation: kernels.ReLU,
			Out: to, Method: w.method, TypicalRows: room * bands,
		})
	}
	quarter, halve := kernels.QuarteringFilters{Bands: backend.FeatureBands, Channels: channels}, kernels.HalvingFilter{Bands: bands, Channels: channels}
	for _, g := range groups {
		windows, rows, frames := g.limit-g.first, quartered[g.first:g.limit], subsampled[g.first:g.limit]
		spans := func(level int) *gpu.Tensor {
			return lists[level].View(4*kernels.SpanWords*g.first, kernels.Int32, windows, kernels.SpanWords)
		}
		mixed := images.View(imageBytes, kernels.F16, sumOf(rows)*bands, channels)
		stream.Launch(quarter, quarter.Grid(windows, slices.Max(rows)), images, op.In.(*buffer).Tensor, op.Filters[0].(*filter).taps, op.Filters[1].(*filter).taps, spans(1), spans(0))
		mix(mixed, op.Mixers[0])
		stream.Launch(halve, halve.Grid(windows, slices.Max(frames)), images, mixed, op.Filters[2].(*filter).taps, spans(2), spans(1))
		mix(out.written(out.Rows(), nil).View(kernels.F16.Bytes(sumOf(subsampled[:g.first])*out.columns), kernels.F16, sumOf(frames)*bands/2, channels), op.Mixers[1])
	}
}

// group is the windows from first up to limit.
type group struct{ first, limit int }

// groupsOf cuts windows into runs of so many rows at most.
func groupsOf(lengths []int, most int) (groups []group) {
	rows := most
	for i, length := range lengths {
		if rows += length; rows > most {
			groups, rows = append(groups, group{first: i}), length
		}
		groups[len(groups)-1].limit = i + 1
	}
	return groups
}

// RelativeAttention lets each window attend to itself.
func (d *Device) RelativeAttention(op backend.RelativeAttention) {
	if spans, stream := d.list(&d.conformer.frames, packed(op.Lengths)), d.begin(false, nil); stream != nil {
		out, positions := op.Out.(*buffer), op.Positions.(*buffer)
		kernel := kernels.RelativeAttention{Heads: out.columns / backend.WideHeadSize}
		stream.Launch(kernel, kernel.Grid(len(op.Lengths), slices.Max(op.Lengths)),
			out.written(out.Rows(), nil), op.In.(*buffer).Tensor, positions.Tensor, op.Biases.(*buffer).Tensor, spans, positions.Rows())
	}
}

// GatedConv gates each row, and filters each channel over time.
func (d *Device) GatedConv(op backend.GatedConv) {
	if spans, stream := d.list(&d.conformer.frames, packed(op.Lengths)), d.begin(false, nil); stream != nil {
		out := op.Out.(*buffer)
		kernel := kernels.GatedFilter{Channels: out.columns, Taps: backend.FilterTaps}
		stream.Launch(kernel, kernel.Grid(len(op.Lengths), slices.Max(op.Lengths)), out.written(out.Rows(), nil), op.In.(*buffer).Tensor, op.Filter.(*filter).taps, spans)
	}
}
