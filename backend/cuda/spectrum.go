package cuda

import (
	"math"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// spectrum is the way from a frame's samples to its mel powers. Its Fourier transform has two
// rounds: of so many points from each phase, and then across the phases.
//
// Its table is F32: the window, the cosine and sine between the rounds as [lines][phases][2],
// each band's first bin, and the filters from there as [taps][bands].
type spectrum struct {
	points, phases, bands, taps int
	// lead is how many samples before the clip its first frame starts.
	lead int
}

// blockFrames is how many frames of one clip a block has.
const blockFrames = 16

func spectrumGrid(frames, clips int) kernels.Grid {
	return kernels.Grid{quant.CeilDiv(frames, blockFrames), clips, 1}
}

// lines is how many results of the first round are not mirror images, and bins that of the second.
func (s spectrum) lines() int { return s.points/2 + 1 }
func (s spectrum) bins() int  { return s.points*s.phases/2 + 1 }

func (s spectrum) options(tier kernels.Tier) ptx.Options {
	return ptx.Options{Target: tier.Target(), Threads: quant.RoundUp(blockFrames*max(s.phases, s.lines()), ptx.WarpSize), MinBlocks: 2}
}

// melBank is a spectrum with its table.
type melBank struct {
	spectrum
	table *gpu.Tensor
}

// melBank makes the table of a spectrum that lacks its taps, unless it is known.
func (d *Device) melBank(s spectrum, window func(n float64) float64, filtersOf func(bands int) []float32) melBank {
	bank, known := d.mel.banks[s]
	if known || d.failed() {
		return bank
	}
	bank.spectrum = s
	var table []float32
	for i := range backend.FrameSize {
		table = append(table, float32(window(float64(i))))
	}
	for i := range s.lines() * s.phases {
		sin, cos := math.Sincos(2 * math.Pi * float64(i/s.phases*(i%s.phases)) / float64(s.points*s.phases))
		table = append(table, float32(cos), float32(sin))
	}
	filters := slices.Collect(slices.Chunk(filtersOf(s.bands), s.bins()))
	starts := make([]int, s.bands)
	for band, filter := range filters {
		starts[band] = max(slices.IndexFunc(filter, func(w float32) bool { return w > 0 }), 0)
		for bin, weight := range filter {
			if weight > 0 {
				bank.taps = max(bank.taps, bin+1-starts[band])
			}
		}
	}
	for band := range starts {
		starts[band] = min(starts[band], s.bins()-bank.taps)
		table = append(table, float32(starts[band]))
	}
	for tap := range bank.taps {
		for band, filter := range filters {
			table = append(table, filter[starts[band]+tap])
		}
	}
	held := holding{device: d}
	bank.table = held.floats(table)
	d.fail(held.finish())
	d.mel.banks[s] = bank
	return bank
}

// emit gives take each power of the block's frames, with its index in the clip's [frames][bands]. The signal
// is zero outside the clip. Inside, filter makes it of the samples around a time.
func (s spectrum) emit(k *ptx.Kernel, clips, window ptx.Pointer, filter func(sample func(offset int) ptx.Value) ptx.Value, take func(index, power ptx.Value)) {
	lineBytes := 8 * (s.phases + 1) // padded against bank conflicts
	window = window.Constant()
	turns := window.Plus(4 * backend.FrameSize)
	starts := turns.Plus(8 * s.lines() * s.phases)
	lines, spectra := k.Shared(blockFrames*s.lines()*lineBytes), k.Shared(4*blockFrames*s.bins())
	clip, thread, firstFrame := clipHeader(k, clips), k.Thread(), k.Block(ptx.X).Mul(blockFrames)
	header := clip.LoadVector(ptx.U32, 2)
	k.ReturnIf(firstFrame.Ge(header[clipFrames]))

	k.If(thread.Lt(blockFrames*s.phases), func() {
		frame, phase := thread.Div(s.phases), thread.Rem(s.phases)
		first := firstFrame.Add(frame).MulAdd(backend.FrameHop, phase).Sub(s.lead)
		source := clips.Plus(-4*s.lead).At(clip.Plus(4*clipStart).Load(ptx.U32).Add(first).Add(s.lead), 4)
		signal := k.Vars(ptx.F32, s.points, 0)
		for at := 0; at < backend.FrameSize; at += s.phases {
			// A time before the clip wraps round, and so is also past its end.
			inside := func(offset int) ptx.Value { return first.Add(at + offset).Lt(header[clipSamples]) }
			value := filter(func(offset int) ptx.Value {
				return source.Plus(4*(at+offset)).LoadIf(inside(0).And(inside(offset)), ptx.F32, 1)[0]
			})
			signal[at/s.phases] = value.Mul(window.At(phase, 4).Plus(4 * at).Load(ptx.F32))
		}
		cosines, sines := realTransform(k, signal)
		for line, c := range cosines {
			turn := turns.At(phase, 8).Plus(8*line*s.phases).LoadVector(ptx.F32, 2)
			lines.At(frame, s.lines()*lineBytes).At(phase, 8).Plus(line*lineBytes).
				Store(c.MulAdd(turn[0], sines[line].Mul(turn[1]).Neg()), c.MulAdd(turn[1], sines[line].Mul(turn[0])))
		}
	})
	k.Barrier()
	k.If(thread.Lt(blockFrames*s.lines()), func() {
		s.secondRound(k, lines.At(thread, lineBytes), spectra.At(thread.Div(s.lines()), 4*s.bins()), thread.Rem(s.lines()))
	})
	k.Barrier()

	k.For(thread, header[clipFrames].Sub(firstFrame).Min(blockFrames).Mul(s.bands), k.Threads(), func(i ptx.Value) {
		band := starts.At(i.Rem(s.bands), 4)
		bins := spectra.At(i.Div(s.bands).MulAdd(s.bins(), band.Load(ptx.F32).To(ptx.S32).As(ptx.U32)), 4)
		sum := k.Var(ptx.F32, 0)
		for tap := range s.taps {
			sum = bins.Plus(4*tap).Load(ptx.F32).MulAdd(band.Plus(4*(tap+1)*s.bands).Load(ptx.F32), sum)
		}
		take(firstFrame.MulAdd(s.bands, i), sum)
	})
}

// secondRound transforms one bin of the first round across the phases, which gives
// the frequencies bin + points*j. Those past the middle mirror ones that no line has.
func (s spectrum) secondRound(k *ptx.Kernel, line, powers ptx.Pointer, bin ptx.Value) {
	var reals, imaginaries []ptx.Value
	for phase := range s.phases {
		pair := line.Plus(8*phase).LoadVector(ptx.F32, 2)
		reals, imaginaries = append(reals, pair[0]), append(imaginaries, pair[1])
	}
	realCos, realSin := realTransform(k, reals)
	imaginaryCos, imaginarySin := realTransform(k, imaginaries)
	power := func(a, b ptx.Value) ptx.Value { return a.MulAdd(a, b.Mul(b)) }
	mirrored := bin.Gt(0).And(bin.Lt(s.points / 2))
	for j := range realCos {
		if j < s.phases/2 {
			powers.At(bin, 4).Plus(4 * j * s.points).Store(power(realCos[j].Sub(imaginarySin[j]), imaginaryCos[j].Add(realSin[j])))
		}
		if j > 0 {
			wanted := mirrored
			if j == s.phases/2 {
				wanted = bin.Lt(s.points / 2)
			}
			powers.At(k.Var(ptx.U32, j*s.points).Sub(bin), 4).StoreIf(wanted, power(realCos[j].Add(imaginarySin[j]), imaginaryCos[j].Sub(realSin[j])))
		}
	}
}

// realTransform returns the sums of x, which has an even length, times the cosine and the sine of each bin up to the middle.
func realTransform(k *ptx.Kernel, x []ptx.Value) (cosines, sines []ptx.Value) {
	size := len(x)
	even, odd := make([]ptx.Value, size/2), make([]ptx.Value, size/2)
	for n := 1; n < size/2; n++ {
		even[n], odd[n] = x[n].Add(x[size-n]), x[n].Sub(x[size-n])
	}
	for bin := range size/2 + 1 {
		c, s := x[size/2].MulAdd(1-bin%2*2, x[0]), k.Var(ptx.F32, 0)
		for n := 1; n < size/2; n++ {
			sin, cos := math.Sincos(2 * math.Pi * float64(bin*n%size) / float64(size))
			if math.Abs(cos) > 1e-9 {
				c = even[n].MulAdd(cos, c)
			}
			if math.Abs(sin) > 1e-9 {
				s = odd[n].MulAdd(sin, s)
			}
		}
		cosines, sines = append(cosines, c), append(sines, s)
	}
	return cosines, sines
}
