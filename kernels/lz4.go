package kernels

import (
	"math"

	"github.com/whisper/whisper/kernels/ptx"
)

// The most bytes in a row of LZ4's input or output, and the most rows.
const (
	MaxLZ4Row    = 1 << 30
	MaxLZ4Blocks = 1 << (32 - faultBits)
)

// LZ4Bound returns the most bytes that compressing a block of that size gives.
func LZ4Bound(size int) int { return size + size/255 + 16 }

// LZ4Fault is what is wrong with a block. It stands in place of the result's size.
type LZ4Fault int32

// The faults.
const (
	LZ4BadSize LZ4Fault = -1 - iota
	LZ4Truncated
	LZ4BadOffset
	LZ4NoRoom
)

// String says what is wrong.
func (f LZ4Fault) String() string {
	return map[LZ4Fault]string{
		LZ4BadSize: "its size is negative or more than its row holds", LZ4Truncated: "it is cut short",
		LZ4BadOffset: "a match's offset is 0 or reaches before its start", LZ4NoRoom: "it holds more than fits a row of the output",
	}[f]
}

// faultBits is how many of a report's bits hold the fault. The rest hold the block's complement, so that the first block's report is the greatest.
const faultBits = 4

// ReadLZ4Report returns the first bad block and its fault, given a report that is not 0.
func ReadLZ4Report(report int32) (block int, fault LZ4Fault) {
	return int(uint32(^report) >> faultBits), -LZ4Fault(report & (1<<faultBits - 1))
}

// LZ4 compresses each row of bytes to a block in LZ4's block format, or does the reverse. A warp takes a row.
//
// Parameters: out, its sizes (Int32), the bytes in a row of it (U32), the same three for in, the
// rows (U32), and a report for ReadLZ4Report (an Int32 that starts as 0).
type LZ4 struct {
	// Compress needs rows of out that hold the LZ4Bound of in's.
	Compress bool
	// Whole takes all of each row of in, which then needs no sizes.
	Whole bool
	// Lenient makes no report.
	Lenient bool
}

// Grid returns the launch size.
func (LZ4) Grid(rows int) Grid { return teamGrid(ptx.WarpSize, rows) }

// A block is a run of sequences: a token with two lengths of four bits, literal bytes, and but for
// the last, the 16-bit offset of a match. A length that fills its bits goes on in bytes, up to one that is not 255.
const (
	shortestMatch = 4
	fullLength    = 15
)

// lz4Warp is a warp with its row. Its lanes all parse alike, and share the copying.
type lz4Warp struct {
	k       *ptx.Kernel
	out, in ptx.Pointer
	// size is that of the input, and room that of the output's row.
	size, room ptx.Value
	written    ptx.Value
	// fault is 0 or an LZ4Fault.
	fault ptx.Value
}

// Generate implements Generator.
func (l LZ4) Generate(tier Tier) (*ptx.Program, error) {
	k := ptx.New(map[bool]string{false: "lz4_decompress", true: "lz4_compress"}[l.Compress], teamOptions(tier, ptx.WarpSize))
	out, outSizes, room := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	in, inSizes, inRoom := k.Pointer(), k.Pointer(), k.Parameter(ptx.U32)
	rows, report := k.Parameter(ptx.U32), k.Pointer()
	row, _ := newTeam(k, ptx.WarpSize).enter(rows)
	w := lz4Warp{k: k, out: out.At(row, room), in: in.At(row, inRoom), size: inRoom, room: room, written: k.Var(ptx.U32, 0), fault: k.Var(ptx.U32, 0)}
	if !l.Whole {
		w.size = inSizes.At(row, 4).Load(ptx.U32)
	}
	work := w.decompress
	if l.Compress {
		work = w.compress
	}
	w.unless(w.size.Gt(inRoom), LZ4BadSize, work)
	k.WarpBarrier() // The sizes may be the input's.
	k.ReturnIf(k.Lane().Ne(0))
	outSizes.At(row, 4).Store(w.written.Where(w.fault.Eq(0), w.fault))
	if !l.Lenient {
		k.When(w.fault.Ne(0), func() { report.AtomicMax(row.Not().Shl(faultBits).Sub(w.fault)) })
	}
	return k.Build()
}

// unless runs body if the block is not bad in that way.
func (w lz4Warp) unless(bad ptx.Value, fault LZ4Fault, body func()) {
	w.k.IfElse(bad, func() { w.fault.Set(int(fault)) }, body)
}

func loadByte(from ptx.Pointer, index ptx.Value) ptx.Value { return from.At(index, 1).LoadBytes(1) }

// put writes n bytes, given how to get each.
func (w lz4Warp) put(n ptx.Value, source func(index ptx.Value) ptx.Value) {
	const ahead = 8
	k, index := w.k, w.k.Var(ptx.U32, w.k.Lane())
	for _, rounds := range []int{ahead, 1} {
		k.While(func() ptx.Value { return index.Add((rounds - 1) * ptx.WarpSize).Lt(n) }, func() {
			var loaded []ptx.Value
			for i := range rounds {
				loaded = append(loaded, source(index.Add(i*ptx.WarpSize)))
			}
			for i, v := range loaded {
				w.out.At(w.written.Add(index), 1).Plus(i*ptx.WarpSize).StoreBytes(1, v)
			}
			index.Set(index.Add(rounds * ptx.WarpSize))
		})
	}
	w.written.Set(w.written.Add(n))
}

func (w lz4Warp) putLiterals(first, n ptx.Value) {
	w.put(n, func(i ptx.Value) ptx.Value { return loadByte(w.in, first.Add(i)) })
}

func (w lz4Warp) decompress() {
	k, read, more := w.k, w.k.Var(ptx.U32, 0), w.k.Var(ptx.U32, 1)
	// next gives 0 past the end, and moves on all the same, so that one check finds every such read.
	next := func() ptx.Value {
		v := k.Var(ptx.U32, 0)
		k.When(read.Lt(w.size), func() { v.Set(loadByte(w.in, read)) })
		read.Set(read.Add(1))
		return v
	}
	length := func(bits ptx.Value) ptx.Value {
		n := k.Var(ptx.U32, bits)
		k.If(bits.Eq(fullLength), func() {
			last := k.Var(ptx.U32, math.MaxUint8)
			k.While(func() ptx.Value { return last.Eq(math.MaxUint8) }, func() {
				last.Set(next())
				n.Set(n.Add(last).Min(MaxLZ4Row + 1))
			})
		})
		return n
	}
	fitting := func(n ptx.Value, body func()) { w.unless(w.written.Add(n).Gt(w.room), LZ4NoRoom, body) }
	match := func(bits ptx.Value) {
		low := next()
		offset := next().MulAdd(256, low)
		n := length(bits).Add(shortestMatch)
		w.unless(read.Ge(w.size), LZ4Truncated, func() {
			w.unless(offset.Sub(1).Ge(w.written), LZ4BadOffset, func() {
				fitting(n, func() { w.putMatch(offset, n) })
			})
		})
	}
	k.While(func() ptx.Value { return w.fault.Eq(0).And(more.Ne(0)) }, func() {
		token := next()
		n := length(token.Shr(4))
		w.unless(read.Add(n).Gt(w.size), LZ4Truncated, func() {
			fitting(n, func() {
				w.putLiterals(read, n)
				read.Set(read.Add(n))
				k.IfElse(read.Eq(w.size), func() { more.Set(0) }, func() { match(token.And(fullLength)) })
			})
		})
	})
}

// putMatch repeats earlier output. One that runs into itself repeats its first offset bytes, so no lane waits for another.
func (w lz4Warp) putMatch(offset, n ptx.Value) {
	w.k.WarpBarrier()
	first := w.written.Sub(offset)
	w.k.IfElse(n.Le(offset),
		func() { w.put(n, func(i ptx.Value) ptx.Value { return loadByte(w.out, first.Add(i)) }) },
		func() { w.put(n, func(i ptx.Value) ptx.Value { return loadByte(w.out, first.Add(i.Rem(offset))) }) })
}
