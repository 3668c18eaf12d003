package card

import (
	"fmt"

	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
)

const (
	// A block has tileRows places of the output, a fragment's for each warp, and the channels of a narrow or a wide tile.
	tileRows, narrowTile, wideTile = 64, 32, 128
	fragment                       = 16
	convThreads                    = tileRows / fragment * ptx.WarpSize
	// stageDepth is how much of a run is in shared memory at once, in lines of stageStride values.
	stageDepth, stageStride = 32, 40
	// stageLines is how many lines the threads move with a piece each.
	stageLines = convThreads * piece / stageDepth
)

// convKernel is a product whose rows are gathered from the input. The next stage waits in registers while it multiplies this one.
//
// Parameters: newClip's; weights, bias; the gain, shift and slope of the activation before; the least result;
// the output's bands and channels; the input's width; the frames' taps, stride, padding and dilation; the run;
// and the bands' stride and padding, in values.
type convKernel struct {
	columns int
	// single says that the input has one channel, so that its runs are not aligned.
	single             bool
	before, accumulate bool
}

type convBlock struct {
	convKernel
	k                                    *ptx.Kernel
	out, in                              view
	weights, bias, gain, shift           ptx.Pointer
	slope, floor, bands, channels, width ptx.Value
	taps, stride, padding, dilation      ptx.Value
	run, bandStride, bandPadding         ptx.Value
	top, left, rows                      ptx.Value
}

// Generate implements kernels.Generator.
func (c convKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	b := convBlock{convKernel: c}
	b.k, b.out, b.in = newClip(fmt.Sprintf("conv_%d_%v_%v_%v", c.columns, c.single, c.before, c.accumulate), tier, convThreads)
	k := b.k
	b.weights, b.bias, b.gain, b.shift, b.slope, b.floor = k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Parameter(ptx.F32), k.Parameter(ptx.F32)
	for _, size := range []*ptx.Value{&b.bands, &b.channels, &b.width, &b.taps, &b.stride, &b.padding, &b.dilation, &b.run, &b.bandStride, &b.bandPadding} {
		*size = k.Parameter(ptx.U32)
	}
	b.top, b.left, b.rows = k.Block(ptx.X).Mul(tileRows), k.Block(ptx.Z).Mul(c.columns), b.out.frames.Mul(b.bands)
	k.ReturnIf(b.top.Ge(b.rows))

	rows, columns := k.Shared(2*tileRows*stageStride), k.Shared(2*c.columns*stageStride)
	fetch, put := b.stage(rows, columns)
	sums := make([][]ptx.Value, c.columns/fragment)
	for i := range sums {
		sums[i] = k.Vars(ptx.F32, 8, 0)
	}
	fetch()
	k.For(0, b.taps.Mul(b.run), stageDepth, func(ptx.Value) {
		put()
		k.Barrier()
		fetch()
		for depth := 0; depth < stageDepth; depth += fragment {
			left := rows.At(k.Warp(), 2*fragment*stageStride).Plus(2 * depth).LoadLeft(stageStride)
			for i := range sums {
				k.WMMA(sums[i], left, columns.Plus(2*(i*fragment*stageStride+depth)).LoadRight(stageStride, true))
			}
		}
		k.Barrier()
	})
	b.store(sums)
	return k.Build()
}

// stage returns what brings the thread's share of the next stage to registers, and what puts that in shared memory.
func (b *convBlock) stage(rows, columns ptx.Pointer) (fetch, put func()) {
	k := b.k
	line, within := k.Thread().Div(stageDepth/piece), k.Thread().Rem(stageDepth/piece).Mul(piece)
	tap, place := k.Var(ptx.U32, 0), k.Var(ptx.U32, within)
	var gathers []func() []ptx.Value
	var homes []ptx.Pointer
	for first := 0; first < tileRows; first += stageLines {
		row := b.top.Add(line).Add(first)
		// What lies in the padding before the input wraps around, and so is out of range too.
		frame, start, live := row.Div(b.bands).Mul(b.stride).Sub(b.padding), row.Rem(b.bands).Mul(b.bandStride).Sub(b.bandPadding), row.Lt(b.rows)
		gathers = append(gathers, func() []ptx.Value {
			frame := tap.MulAdd(b.dilation, frame)
			return b.gather(frame, start.Add(place), live.And(frame.Lt(b.in.frames)).And(tap.Lt(b.taps)))
		})
		homes = append(homes, rows.At(line.Add(first).MulAdd(stageStride, within), 2))
	}
	for first := 0; first < b.columns; first += stageLines {
		weights := b.weights.Constant().At(b.left.Add(line).Add(first).Mul(b.taps.Mul(b.run)), 2)
		gathers = append(gathers, func() []ptx.Value {
			return weights.At(tap.MulAdd(b.run, place), 2).LoadIf(tap.Lt(b.taps), ptx.U32, piece/2)
		})
		homes = append(homes, columns.At(line.Add(first).MulAdd(stageStride, within), 2))
	}
	waiting, fetched := k.Registers(ptx.U32, len(gathers)*piece/2), k.Var(ptx.U32, 0)
	fetch = func() {
		for i, gather := range gathers {
			for j, word := range gather() {
				waiting[i*piece/2+j].Set(word)
			}
		}
		fetched.Set(place)
		next := place.Add(stageDepth)
		wraps := next.Ge(b.run)
		tap.Set(tap.Add(1).Where(wraps, tap))
		place.Set(within.Where(wraps, next))
	}
	return fetch, func() {
		var gains, shifts []ptx.Value
		if b.before {
			gains, shifts = loadFloats(b.gain.Constant().At(fetched, 4)), loadFloats(b.shift.Constant().At(fetched, 4))
		}
		for i, home := range homes {
			words := waiting[i*piece/2:][:piece/2]
			if b.before && i < tileRows/stageLines {
				words = narrow(leaky(widen(words), gains, shifts, b.slope))
			}
			home.Store(words...)
		}
	}
}

// gather reads a piece of a frame, with zeros for what lies outside it.
func (b *convBlock) gather(frame, first, live ptx.Value) []ptx.Value {
	if !b.single {
		return b.in.at(frame, first).LoadIf(live.And(first.Lt(b.width)), ptx.U32, piece/2)
	}
	values := make([]ptx.Value, piece)
	for i := range values {
		place := first.Add(i)
		values[i] = b.in.at(frame, place).LoadIf(live.And(place.Lt(b.width)), ptx.F16, 1)[0].To(ptx.F32)
	}
	return narrow(values)
}

// store passes each fragment of sums through shared memory, which gives a lane a piece of a row.
func (b *convBlock) store(sums [][]ptx.Value) {
	const spillBytes = 4 * fragment * fragment
	k := b.k
	spill := k.Shared(convThreads/ptx.WarpSize*spillBytes).At(k.Warp(), spillBytes)
	row, column := k.Warp().MulAdd(fragment, b.top).Add(k.Lane().Div(2)), k.Lane().Rem(2).MulAdd(piece, b.left)
	to, bias, live := b.out.at(row.Div(b.bands), row.Rem(b.bands).MulAdd(b.channels, column)), b.bias.Constant().At(column, 4), row.Lt(b.rows)
	for i := range sums {
		spill.StoreSums(fragment, sums[i])
		k.WarpBarrier()
		values := loadFloats(spill.At(k.Lane(), 4*piece))
		k.WarpBarrier()
		addends := [][]ptx.Value{loadFloats(bias.Plus(4 * i * fragment))}
		if b.accumulate {
			addends = append(addends, widen(to.Plus(2*i*fragment).LoadIf(live, ptx.U32, piece/2)))
		}
		for j := range values {
			for _, addend := range addends {
				values[j] = values[j].Add(addend[j])
			}
			values[j] = values[j].MaxOrNaN(b.floor)
		}
		to.Plus(2*i*fragment).StoreIf(live, narrow(values)...)
	}
}
