package kernels

import (
	"fmt"
	"slices"

	"github.com/whisper/whisper/kernels/ptx"
)

// NormKind says how a row is normalised. The zero value leaves it as it is.
type NormKind int

// The kinds of norm.
const (
	// LayerNorm is (x - mean) / sqrt(variance + epsilon) * gain + shift.
	LayerNorm NormKind = iota + 1
)

// Norm normalises each row of a matrix, and converts it to another type.
//
// Parameters: out, out's scales, in, gain, shift, epsilon (F32), rows (U32).
type Norm struct {
	Kind NormKind
	// Width is a multiple of 4, up to MaxNormWidth.
	Width int
	// Input is F16 or F32. Output may also be Int8.
	Input, Output Type
}

// MaxNormWidth is the longest row that a warp holds in its registers.
const MaxNormWidth = 5120

const normWarps = 4

// Grid returns the launch size for that many rows.
func (n Norm) Grid(rows int) Grid { return Grid{ceilDiv(rows, normWarps), 1, 1} }

// Generate implements Generator.
func (n Norm) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(fmt.Sprintf("norm_%d_%v", n.Width, n.Output), ptx.Options{
		Target: tier.Target(), Threads: normWarps * ptx.WarpSize,
		// A thread needs its part of the row, and about 40 registers more.
		Resident: min(8, 512/(n.Width/ptx.WarpSize+40)),
	})
	out, scales, in, gain, shift := k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer(), k.Pointer()
	epsilon, rows := k.Parameter(ptx.F32), k.Parameter(ptx.U32)
	w, ok := newWarpRow(k, n.Width)
	if !ok {
		return k.Build()
	}
	// The last rows go first: the kernel before has just left them in the cache, and the
	// kernel after starts on the ones that this one leaves there.
	row := k.Blocks(ptx.X).Sub(k.Block(ptx.X)).Sub(1).MulAdd(normWarps, k.Warp())
	k.StartNext()
	k.AwaitPrevious()
	k.ReturnIf(row.Ge(rows))

	values := w.load(in.At(row, n.Input.Bytes(n.Width)), n.Input)
	if n.Kind != 0 {
		values = w.normalize(values, gain, shift, epsilon)
	}
	out = out.At(row, n.Output.Bytes(n.Width))
	if n.Output == Int8 {
		scales.At(row, 4).StoreIf(w.lane.Eq(0), w.quantize(out, values))
	} else {
		w.store(out, n.Output, values)
	}
	return k.Build()
}

// warpRow spreads a row over a warp: each lane has four elements of every 128, and
// zeros past the end.
type warpRow struct {
	k     *ptx.Kernel
	width int
	lane  ptx.Value
	// inside says, for each run of 128, whether the lane's part is in the row.
	inside []ptx.Value
}

const warpRun = 4 * ptx.WarpSize

func newWarpRow(k *ptx.Kernel, width int) (w warpRow, ok bool) {
	if width > MaxNormWidth {
		k.Failf("a row of %d is longer than a norm's limit of %d", width, MaxNormWidth)
		return w, false
	}
	w = warpRow{k: k, width: width, lane: k.Lane()}
	for first := 0; first < width; first += warpRun {
		w.inside = append(w.inside, w.lane.Lt((width-first)/4))
	}
	return w, needMultiple(k, "a row's width", width, 4)
}

// run returns the address of the lane's part of run i.
func (w warpRow) run(row ptx.Pointer, t Type, i int) ptx.Pointer {
	return row.At(w.lane, t.Bytes(4)).Plus(t.Bytes(i * warpRun))
}

func (w warpRow) load(row ptx.Pointer, t Type) []ptx.Value {
	var values []ptx.Value
	for i, inside := range w.inside {
		values = append(values, loadFloats(w.run(row, t, i), t, 4, inside)...)
	}
	return values
}

func (w warpRow) store(row ptx.Pointer, t Type, values []ptx.Value) {
	for i, inside := range w.inside {
		storeFloats(w.run(row, t, i), t, inside, values[4*i:][:4])
	}
}

// quantize stores the row as int8, and returns its scale.
func (w warpRow) quantize(row ptx.Pointer, values []ptx.Value) ptx.Value {
	scale, inverse := int8Scale(acrossLanes(fold(each(values, ptx.Value.Abs), ptx.Value.Max), 1, ptx.WarpSize, ptx.Value.Max))
	for i, word := range packBytes(values, inverse) {
		w.run(row, Int8, i).StoreIf(w.inside[i], word)
	}
	return scale
}

// mean averages over the row, given partial sums.
func (w warpRow) mean(sums []ptx.Value) ptx.Value {
	return acrossLanes(fold(sums, ptx.Value.Add), 1, ptx.WarpSize, ptx.Value.Add).Mul(1 / float64(w.width))
}

func (w warpRow) normalize(values []ptx.Value, gain, shift ptx.Pointer, epsilon ptx.Value) []ptx.Value {
	mean := w.mean(values)
	centred := each(values, func(v ptx.Value) ptx.Value { return v.Sub(mean) })
	squares := w.k.Vars(ptx.F32, 4, 0)
	for i, v := range centred {
		if i/4 >= w.width/warpRun {
			v = v.Where(w.inside[i/4], 0)
		}
		squares[i%4] = v.MulAdd(v, squares[i%4])
	}
	scale := w.mean(squares).Add(epsilon).Rsqrt()
	var results []ptx.Value
	for i, run := range slices.Collect(slices.Chunk(centred, 4)) {
		gains := loadFloats(w.run(gain, F32, i), F32, 4, w.inside[i])
		shifts := loadFloats(w.run(shift, F32, i), F32, 4, w.inside[i])
		for j, v := range run {
			results = append(results, v.Mul(scale).MulAdd(gains[j], shifts[j]))
		}
	}
	return results
}
