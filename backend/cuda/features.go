package cuda

import (
	"math"
	"slices"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
)

// Features writes each clip's spectrogram to out, standardised band by band.
func (d *Device) Features(out backend.Buffer, samples [][]float32) {
	const epsilon = float32(1e-5)
	target, clips, lengths, words := out.(*buffer), make([]backend.Clip, len(samples)), make([]int, len(samples)), 0
	for i, clip := range samples {
		lengths[i] = len(clip) / backend.FrameHop
		clips[i], words = backend.Clip{Samples: clip, Frames: lengths[i]}, words+clipHeaderWords+len(clip)
	}
	shape := melShape{frames: slices.Max(lengths), bands: backend.FeatureBands}
	hann := func(n float64) float64 { return 0.5 - 0.5*math.Cos(2*math.Pi*n/(backend.FrameSize-1)) }
	bank := d.melBank(spectrum{points: 32, phases: 16, bands: shape.bands, lead: backend.FrameSize / 2}, hann, func(int) []float32 { return audio.NeMoFilters() })
	spans := d.list(&d.conformer.features, packed(lengths))
	// Room for the clips that fill the buffer, unless they are very short, spares growing later.
	d.withClips(target, max(words, target.Rows()*(backend.FrameHop+clipHeaderWords)), shape, clips, func(stream *gpu.Stream, stored, powers *gpu.Tensor) {
		stream.Launch(featureKernel{bank.spectrum}, spectrumGrid(shape.frames, len(clips)), powers, stored, bank.table, spans)
		kernel := kernels.Standardize{Width: shape.bands}
		stream.Launch(kernel, kernel.Grid(len(clips)), target.written(target.Rows(), nil), powers, epsilon, spans)
	})
}

// featureKernel is audio.NeMoMel.
//
// Parameters: out (F32), clips, the spectrum's table, and each clip's Span in out.
type featureKernel struct{ spectrum }

// Generate implements kernels.Generator.
func (f featureKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	const preemphasis, leastPower = 0.97, 0x1p-24
	k := ptx.New("features", f.options(tier))
	out, clips, table := k.Pointer(), k.Pointer(), k.Pointer()
	out = out.At(k.Pointer().At(k.Block(ptx.Y), 4*kernels.SpanWords).Load(ptx.U32), 4*f.bands)
	emphasize := func(sample func(int) ptx.Value) ptx.Value { return sample(-1).MulAdd(-preemphasis, sample(0)) }
	f.emit(k, clips, table, emphasize, func(index, power ptx.Value) { out.At(index, 4).Store(power.Add(leastPower).Log2().Mul(math.Ln2)) })
	return k.Build()
}
