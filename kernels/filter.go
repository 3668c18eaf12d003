package kernels

import (
	"fmt"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// GatedFilter is SiLU(filter * (a · sigmoid(b))). Each channel has a filter over time, and zeros lie around each sequence.
//
// Parameters: out [rows][Channels], and in, whose rows are a and then b, both F16; the filters, as
// F32 [Taps+1][Channels] with the bias last; and a Span for each sequence.
type GatedFilter struct {
	// Channels is a multiple of 4, and Taps is odd.
	Channels, Taps int
}

// A thread of a depthwise convolution has filterChannels. Over time it has depthwiseRows.
const filterThreads, filterChannels, depthwiseRows = 128, 4, 16

// Grid returns the launch size for sequences of up to that many rows.
func (d GatedFilter) Grid(sequences, longest int) Grid {
	return filterGrid(d.Channels, quant.CeilDiv(longest, depthwiseRows), sequences)
}

func filterGrid(channels, pieces, sequences int) Grid {
	return Grid{quant.CeilDiv(pieces*channels/filterChannels, filterThreads), 1, sequences}
}

// filterThread returns the thread's piece of its sequence, and its first channel.
func filterThread(k *ptx.Kernel, channels int) (piece, channel ptx.Value) {
	needMultiple(k, "the number of channels", channels, filterChannels)
	index := k.Block(ptx.X).MulAdd(filterThreads, k.Thread()).Mul(filterChannels)
	return index.Div(channels), index.Rem(channels)
}

// filter is the taps of a few channels, and last their bias.
type filter [][]ptx.Value

// loadFilter reads n channels of [taps+1][channels].
func loadFilter(from ptx.Pointer, taps, channels, n int) (f filter) {
	for tap := range taps + 1 {
		f = append(f, from.Constant().Plus(F32.Bytes(tap*channels)).LoadVector(ptx.F32, n))
	}
	return f
}

// apply returns each channel's bias plus its taps times the inputs.
func (f filter) apply(input func(tap, channel int) ptx.Value) (sums []ptx.Value) {
	for channel, sum := range f[len(f)-1] {
		for tap, weights := range f[:len(f)-1] {
			sum = input(tap, channel).MulAdd(weights[channel], sum)
		}
		sums = append(sums, sum)
	}
	return sums
}

// Generate implements Generator.
func (d GatedFilter) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("gated_filter_%dx%d", d.Channels, d.Taps), ptx.Options{Target: tier.Target(), Threads: filterThreads})
	piece, channel := filterThread(k, d.Channels)
	out, in := k.Pointer().At(channel, 2), k.Pointer().At(channel, 2)
	taps := loadFilter(k.Pointer().At(channel, 4), d.Taps, d.Channels, filterChannels)
	rows, first := awaitSpan(k, k.Pointer()), piece.Mul(depthwiseRows)
	k.ReturnIf(first.Ge(rows.length))
	var lines [][]ptx.Value
	for i := range depthwiseRows + d.Taps - 1 {
		time := first.Add(i - d.Taps/2) // One before the first wraps round, and so is also past the last.
		row, inside := in.At(rows.nearest(time), F16.Bytes(2*d.Channels)), time.Lt(rows.length)
		line := loadFloats(row, F16, filterChannels, inside)
		for j, gate := range loadFloats(row.Plus(F16.Bytes(d.Channels)), F16, filterChannels, inside) {
			line[j] = line[j].Mul(sigmoid(gate))
		}
		lines = append(lines, line)
	}
	out = out.At(rows.first.Add(first), F16.Bytes(d.Channels))
	for i := range depthwiseRows {
		sums := taps.apply(func(tap, channel int) ptx.Value { return lines[i+tap][channel] })
		storeFloats(out.Plus(F16.Bytes(i*d.Channels)), F16, first.Add(i).Lt(rows.length), each(sums, SiLU.apply))
	}
	return k.Build()
}
