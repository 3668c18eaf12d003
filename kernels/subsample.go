package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// squareTaps is the size of a filter of 3 times by 3 bands. Under a stride of 2, with a border of
// zeros, it halves both and rounds up. It is stored as a GatedFilter's is.
const squareTaps = 9

// QuarteringFilters takes images of one channel through a square filter for each of Channels, a ReLU,
// and then each channel's own square filter. What lies between never leaves the registers.
//
// Parameters: out [rows][Bands/4][Channels] and in [rows][Bands], both F16, the two
// filters, and each sequence's Span in out and in in.
type QuarteringFilters struct {
	// Bands is a multiple of 4, and Channels of 64.
	Bands, Channels int
}

// A thread of QuarteringFilters has two channels of quarteredRows.
const quarteredRows = 2

func (q QuarteringFilters) threads() int { return longestRun(q.Channels/2, filterThreads) }

// Grid returns the launch size for sequences of up to that many rows in out.
func (q QuarteringFilters) Grid(sequences, longest int) Grid {
	return Grid{quant.CeilDiv(longest, quarteredRows), q.Channels / 2 / max(q.threads(), 1), sequences}
}

// Generate implements Generator.
func (q QuarteringFilters) Generate(tier Tier) (*ptx.Program, error) {
	const halvedRows, inputRows = 2*quarteredRows + 1, 4*quarteredRows + 3
	k := ptx.New(fmt.Sprintf("quartering_filters_%dx%d", q.Bands, q.Channels), ptx.Options{Target: tier.Target(), Threads: q.threads()})
	if !needMultiple(k, "the number of bands", q.Bands, 4) {
		return k.Build()
	}
	pair := k.Block(ptx.Y).MulAdd(k.Threads(), k.Thread())
	out, in := k.Pointer().At(pair, 4), k.Pointer()
	first, second := loadFilter(k.Pointer().At(pair, 8), squareTaps, q.Channels, 2), loadFilter(k.Pointer().At(pair, 8), squareTaps, q.Channels, 2)
	to, from, time := awaitSpan(k, k.Pointer()), loadSpan(k, k.Pointer()), k.Block(ptx.X).Mul(quarteredRows)
	k.ReturnIf(time.Ge(to.length))

	image := k.Shared(F32.Bytes(inputRows * q.Bands))
	k.For(k.Thread().Mul(4), inputRows*q.Bands, 4*k.Threads(), func(i ptx.Value) {
		own := time.MulAdd(4, i.Div(q.Bands)).Sub(3)
		image.At(i, 4).Store(loadFloats(in.At(from.nearest(own).MulAdd(q.Bands, i.Rem(q.Bands)), 2), F16, 4, own.Lt(from.length))...)
	})
	k.Barrier()

	// Each row's window moves along the bands. Its first column is the last one of the step before.
	var inputs [inputRows][]ptx.Value
	var halved [halvedRows][3][]ptx.Value
	var present [halvedRows]ptx.Value
	for row := range inputs {
		inputs[row] = k.Vars(ptx.F32, 1, 0)
	}
	for row := range halved {
		halved[row][0], present[row] = k.Vars(ptx.F32, 2, 0), time.MulAdd(2, row-1).Lt(from.length.Add(1).Div(2))
	}
	out = out.At(to.first.Add(time), F16.Bytes(q.Bands/4*q.Channels))
	k.For(0, q.Bands/4, 1, func(band ptx.Value) {
		for row := range inputs {
			inputs[row] = append(inputs[row], image.At(band, 16).Plus(F32.Bytes(row*q.Bands)).LoadVector(ptx.F32, 4)...)
		}
		for row := range halved {
			for column := range 2 {
				sums := first.apply(func(tap, _ int) ptx.Value { return inputs[2*row+tap/3][2*column+tap%3] })
				halved[row][1+column] = each(sums, func(sum ptx.Value) ptx.Value { return ReLU.apply(sum).Where(present[row], 0) })
			}
		}
		for row := range quarteredRows {
			sums := second.apply(func(tap, channel int) ptx.Value { return halved[2*row+tap/3][tap%3][channel] })
			storeFloats(out.At(band, F16.Bytes(q.Channels)).Plus(F16.Bytes(row*q.Bands/4*q.Channels)), F16, time.Add(row).Lt(to.length), sums)
		}
		for _, window := range inputs {
			window[0].Set(window[4])
		}
		for _, window := range halved {
			setAll(window[0], window[2])
		}
	})
	return k.Build()
}

// HalvingFilter takes each channel of some images through its own square filter.
//
// Parameters: out [rows][Bands/2][Channels] and in [rows][Bands][Channels], both F16, the
// filter, and each sequence's Span in out and in in.
type HalvingFilter struct {
	// Bands is even, and Channels is a multiple of 4.
	Bands, Channels int
}

// Grid returns the launch size for sequences of up to that many rows in out.
func (h HalvingFilter) Grid(sequences, longest int) Grid {
	return filterGrid(h.Channels, longest, sequences)
}

// Generate implements Generator.
func (h HalvingFilter) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("halving_filter_%dx%d", h.Bands, h.Channels), ptx.Options{Target: tier.Target(), Threads: filterThreads})
	needMultiple(k, "the number of bands", h.Bands, 2)
	time, channel := filterThread(k, h.Channels)
	out, in := k.Pointer().At(channel, 2), k.Pointer().At(channel, 2)
	taps := loadFilter(k.Pointer().At(channel, 4), squareTaps, h.Channels, filterChannels)
	to, from := awaitSpan(k, k.Pointer()), loadSpan(k, k.Pointer())
	k.ReturnIf(time.Ge(to.length))

	bandBytes := F16.Bytes(h.Channels)
	out = out.At(to.first.Add(time), h.Bands/2*bandBytes)
	before := [3][]ptx.Value{k.Vars(ptx.F32, filterChannels, 0), k.Vars(ptx.F32, filterChannels, 0), k.Vars(ptx.F32, filterChannels, 0)}
	k.For(0, h.Bands/2, 1, func(band ptx.Value) {
		var window [][]ptx.Value
		for row, first := range before {
			own := time.MulAdd(2, row-1)
			at, present := in.At(from.nearest(own), h.Bands*bandBytes).At(band, 2*bandBytes), own.Lt(from.length)
			window = append(window, first, loadFloats(at, F16, filterChannels, present), loadFloats(at.Plus(bandBytes), F16, filterChannels, present))
		}
		out.At(band, bandBytes).Store(packHalves(taps.apply(func(tap, channel int) ptx.Value { return window[tap][channel] }))...)
		for row, first := range before {
			setAll(first, window[3*row+2])
		}
	})
	return k.Build()
}
