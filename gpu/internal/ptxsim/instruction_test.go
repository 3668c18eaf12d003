package ptxsim

import (
	"math"
	"slices"
	"testing"

	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// agree checks what a warp's kernel writes, on the simulator and on a card if there is one.
func agree(t *testing.T, input, want []uint32, body func(k *ptx.Kernel, out, in ptx.Pointer)) {
	t.Helper()
	drivers := map[string]driver.Driver{"simulator": New(Options{})}
	if d, err := driver.Load(); err == nil && must(d.Cards())[0].Capability >= 80 {
		drivers["card"] = d
	}
	for name, d := range drivers {
		if got, err := run(d, build(ptx.WarpSize, body), input, len(want)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %x, %v\nwant %x", name, got, err, want)
		}
	}
}

func TestArithmetic(t *testing.T) {
	bits := math.Float32bits
	for name, c := range map[string]struct {
		t          ptx.Type
		a, b, want uint32
		f          func(a, b ptx.Value) ptx.Value
	}{
		"wrapping product":  {ptx.U32, 1<<31 + 3, 6, 18, func(a, b ptx.Value) ptx.Value { return a.Mul(b) }},
		"constant divisor":  {ptx.U32, 1<<32 - 1, 0, (1<<32 - 1) / 7, func(a, _ ptx.Value) ptx.Value { return a.Div(7) }},
		"signed quotient":   {ptx.S32, 1<<32 - 7, 2, 1<<32 - 3, func(a, b ptx.Value) ptx.Value { return a.Div(b) }},
		"signed minimum":    {ptx.S32, 1<<32 - 7, 2, 1<<32 - 7, func(a, b ptx.Value) ptx.Value { return a.Min(b) }},
		"unsigned minimum":  {ptx.U32, 1<<32 - 7, 2, 2, func(a, b ptx.Value) ptx.Value { return a.Min(b) }},
		"long shift":        {ptx.U32, 5, 33, 0, func(a, b ptx.Value) ptx.Value { return a.Shl(b) }},
		"signed shift":      {ptx.S32, 1 << 31, 0, 0xf8000000, func(a, _ ptx.Value) ptx.Value { return a.Shr(4) }},
		"permutation":       {ptx.U32, 0x03820100, 0x07060504, 0xff070482, func(a, b ptx.Value) ptx.Value { return a.Permute(b, 0xa742) }},
		"highest bit":       {ptx.U32, 0x00120001, 0, 20, func(a, _ ptx.Value) ptx.Value { return a.HighestBit() }},
		"no highest bit":    {ptx.U32, 0, 0, 1<<32 - 1, func(a, _ ptx.Value) ptx.Value { return a.HighestBit() }},
		"products of bytes": {ptx.U32, 0xff020304, 0xfe80057f, 1000 - 255*2 - 2*128 + 3*5 + 4*127, func(a, b ptx.Value) ptx.Value { return a.DotBytes(b, 1000) }},
		"maximum with NaN":  {ptx.F32, 0x7fc00000, bits(-2), bits(-2), func(a, b ptx.Value) ptx.Value { return a.Max(b) }},
		"maximum or NaN":    {ptx.F32, bits(-3), bits(-2), bits(-2), func(a, b ptx.Value) ptx.Value { return a.MaxOrNaN(b) }},
		"NaN as maximum":    {ptx.F32, bits(1), 0x7fc00000, 0, func(a, b ptx.Value) ptx.Value { return a.MaxOrNaN(b).To(ptx.S32) }},
		"comparison to NaN": {ptx.F32, 0x7fc00000, bits(1), bits(1), func(a, b ptx.Value) ptx.Value { return a.Where(a.Ne(b), b) }},
		"tie to even":       {ptx.F32, bits(-2.5), 0, 1<<32 - 2, func(a, _ ptx.Value) ptx.Value { return a.To(ptx.S32) }},
		"saturation":        {ptx.F32, bits(1e20), 0, 1<<31 - 1, func(a, _ ptx.Value) ptx.Value { return a.To(ptx.S32) }},
		"flushed power":     {ptx.F32, bits(-130), 0, 0, func(a, _ ptx.Value) ptx.Value { return a.Exp2() }},
		"one rounding":      {ptx.F32, bits(1 + 0x1p-20), bits(-1 - 0x1p-19), bits(0x1p-40), func(a, b ptx.Value) ptx.Value { return a.MulAdd(a, b) }},
		"packed halves":     {ptx.F32, bits(1), bits(-2), 0xc0003c00, ptx.PackHalves},
		"pairs of halves":   {ptx.U32, 0x42003c00, 0x3c004000, 0x4000bc00, ptx.Value.SubHalves},
	} {
		t.Run(name, func(t *testing.T) {
			agree(t, []uint32{c.a, c.b}, []uint32{c.want}, func(_ *ptx.Kernel, out, in ptx.Pointer) {
				out.Store(c.f(in.Load(c.t), in.Plus(4).Load(c.t)))
			})
		})
	}
}

// A warp's 32 increments take a counter from 3 three times past its last value, 9.
func TestFencedIncrementWraps(t *testing.T) {
	agree(t, []uint32{3}, []uint32{5, 9}, func(k *ptx.Kernel, out, in ptx.Pointer) {
		greatest := in.FencedInc(9)
		for mask := 1; mask < ptx.WarpSize; mask *= 2 {
			greatest = greatest.Max(greatest.ShuffleXor(mask))
		}
		k.Barrier()
		out.Store(in.Coherent().Load(ptx.U32), greatest)
	})
}

func TestLanesPartAndMeetAgain(t *testing.T) {
	want := make([]uint32, ptx.WarpSize)
	for lane := range want {
		n := uint32(lane ^ 5)
		want[lane] = (n+1)/2*100 + n/2
	}
	agree(t, []uint32{0}, want, func(k *ptx.Kernel, out, _ ptx.Pointer) {
		sum := k.Var(ptx.U32, 0)
		k.For(0, k.Lane(), 1, func(i ptx.Value) {
			k.IfElse(i.Rem(2).Eq(0), func() { sum.Set(sum.Add(100)) }, func() { sum.Set(sum.Add(1)) })
		})
		out.At(k.Lane(), 4).Store(sum.ShuffleXor(5))
	})
}

// Each lane halves its index until that is under 4, and the lanes then compare what is left.
func TestLanesCompare(t *testing.T) {
	peers := map[int]uint32{0: 1, 1: 2, 2: 0x00ff0f34, 3: 0xff00f0c8}
	var want []uint32
	for rest := range ptx.WarpSize {
		for rest >= 4 {
			rest /= 2
		}
		want = append(want, peers[rest], peers[3])
	}
	agree(t, []uint32{0}, want, func(k *ptx.Kernel, out, _ ptx.Pointer) {
		rest := k.Var(ptx.U32, k.Lane())
		k.While(func() ptx.Value { return rest.Ge(4) }, func() { rest.Set(rest.Div(2)) })
		out.At(k.Lane(), 8).Store(rest.Peers(), rest.Eq(3).Ballot())
	})
}

// Both kinds of tensor-core product multiply a 16x16 matrix by itself.
func TestMatrixProducts(t *testing.T) {
	const side = 16
	value := func(row, column int) float32 { return float32((row*row+3*column)%11 - 5) }
	input, want := make([]uint32, side*side/2), make([]uint32, side*side)
	for i := range want {
		input[i/2] |= uint32(quant.ToHalf(value(i/side, i%side))) << (i % 2 * 16)
		var sum float32
		for k := range side {
			sum += value(i/side, k) * value(k, i%side)
		}
		want[i] = math.Float32bits(sum)
	}
	agree(t, input, want, func(k *ptx.Kernel, out, in ptx.Pointer) {
		sums := k.Vars(ptx.F32, 8, 0)
		k.WMMA(sums, in.LoadLeft(side), in.LoadRight(side, false))
		out.StoreSums(side, sums)
	})
	agree(t, input, want, func(k *ptx.Kernel, out, in ptx.Pointer) {
		lane, shared := k.Lane(), k.Shared(2*side*side)
		shared.At(lane, 16).Store(in.At(lane, 16).LoadVector(ptx.U32, 4)...)
		k.WarpBarrier()
		rows := shared.At(lane.Rem(side), 2*side).At(lane.Div(side), 16)
		left, right := rows.LoadMatrices(false), rows.LoadMatrices(true)
		for half := range 2 {
			sums := k.Vars(ptx.F32, 4, 0)
			k.MMA(sums, left, right[2*half:][:2])
			to := out.At(lane.Div(4), 4*side).At(lane.Rem(4), 8).Plus(32 * half)
			to.Store(sums[:2]...)
			to.Plus(8 * 4 * side).Store(sums[2:]...)
		}
	})
}
