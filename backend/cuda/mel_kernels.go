package cuda

import (
	"math"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
)

const (
	// peakBias makes every log power positive.
	peakBias     = 16
	floorThreads = 256
)

type melShape struct{ frames, bands int }

func (s melShape) clipWords() int {
	return clipHeaderWords + (s.frames-1)*backend.FrameHop + backend.FrameSize
}

// clipHeader returns the header of the block's clip.
func clipHeader(k *ptx.Kernel, clips ptx.Pointer) ptx.Pointer {
	return clips.At(k.Block(ptx.Y), 4*clipHeaderWords)
}

// spectrumKernel writes log10 mel powers, and notes each clip's greatest.
//
// Parameters: powers (F32), clips, and the spectrum's table.
type spectrumKernel struct {
	frames int
	spectrum
}

// Generate implements kernels.Generator.
func (s spectrumKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k := ptx.New("mel_spectrum", s.options(tier))
	powers, clips, table := k.Pointer(), k.Pointer(), k.Pointer()
	clip := clipHeader(k, clips)
	peak := k.Var(ptx.F32, -peakBias)
	s.emit(k, clips, table, func(sample func(offset int) ptx.Value) ptx.Value { return sample(0) }, func(index, sum ptx.Value) {
		power := sum.Max(1e-10).Log2().Mul(math.Ln2 * math.Log10E)
		powers.At(k.Block(ptx.Y).MulAdd(s.frames*s.bands, index), 4).Store(power)
		peak.Set(peak.Max(power))
	})
	biased := acrossWarp(peak, ptx.Value.Max).Add(peakBias).As(ptx.U32)
	k.When(k.Lane().Eq(0), func() { clip.Plus(4 * clipOwnPeak).AtomicMax(biased) })
	return k.Build()
}

// floorKernel makes the network's input of the powers, as audio.NormalizeMel does.
//
// Parameters: out (F16), powers, clips.
type floorKernel struct{ melShape }

// Generate implements kernels.Generator.
func (f floorKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k := ptx.New("mel_floor", ptx.Options{Target: tier.Target(), Threads: floorThreads})
	out, powers, clip := k.Pointer(), k.Pointer(), clipHeader(k, k.Pointer())
	pair := k.Block(ptx.X).MulAdd(floorThreads, k.Thread())
	k.ReturnIf(pair.Ge(f.frames * f.bands / 2))
	header := clip.LoadVector(ptx.U32, clipStart)
	given := header[clipGivenPeak].As(ptx.F32)
	floor := header[clipOwnPeak].As(ptx.F32).Sub(peakBias).Where(given.Eq(float64(backend.OwnPeak)), given).Sub(8)
	index, heard := k.Block(ptx.Y).MulAdd(f.frames*f.bands/2, pair), pair.Lt(header[clipFrames].Mul(f.bands/2))
	values := powers.At(index, 8).LoadIf(heard, ptx.F32, 2)
	for i, v := range values {
		values[i] = v.Max(floor).MulAdd(0.25, 1).Where(heard, 0)
	}
	out.At(index, 4).Store(ptx.PackHalves(values[0], values[1]))
	return k.Build()
}
