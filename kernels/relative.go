package kernels

import (
	"fmt"
	"math"

	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// RelativeHeadSize is the width of a head of RelativeAttention.
const RelativeHeadSize = 128

// RelativeAttention is flash attention with Transformer-XL's relative positions, over sequences of
// different lengths. Query i gives key j the score (q+u)·k + (q+v)·p, over the root of the head's
// size, where p is row n/2-i+j of the n positions.
//
// Parameters: out [rows][Heads*RelativeHeadSize], in, whose rows are a query, a key and a value of that
// width, and the positions, all F16; u and then v (F32), a Span for each sequence, and n (U32).
type RelativeAttention struct{ Heads int }

const (
	// A block has a strip of queries for each warp, and takes relativeKeys at a time.
	relativeWarps   = 4
	relativeQueries = relativeWarps * stripRows
	relativeKeys    = 32
	relativeBytes   = 2 * RelativeHeadSize
)

// Grid returns the launch size for sequences of up to that many rows.
func (a RelativeAttention) Grid(sequences, longest int) Grid {
	return Grid{quant.CeilDiv(longest, relativeQueries), a.Heads, sequences}
}

// relativeBlock is some queries of one head of a sequence, from a time on. Its pointers are to that head.
type relativeBlock struct {
	k *ptx.Kernel
	span
	time                          ptx.Value
	rowBytes                      int
	out, queries, positions, bias ptx.Pointer
	// table is the rows of the positions.
	table span
}

// Generate implements Generator.
func (a RelativeAttention) Generate(tier Tier) (*ptx.Program, error) {
	options, emit := ptx.Options{Target: tier.Target(), Threads: relativeWarps * ptx.WarpSize, MinBlocks: 2}, relativeBlock.emitMMA
	if tier == WMMA {
		emit = relativeBlock.emitWMMA
	}
	k := ptx.New(fmt.Sprint("relative_attention_", a.Heads), options)
	head := func(size int) ptx.Pointer { return k.Pointer().At(k.Block(ptx.Y), size) }
	b := relativeBlock{
		k: k, time: k.Block(ptx.X).Mul(relativeQueries), rowBytes: a.Heads * relativeBytes,
		out: head(relativeBytes), queries: head(relativeBytes), positions: head(relativeBytes), bias: head(2 * relativeBytes),
	}
	b.span, b.table = awaitSpan(k, k.Pointer()), span{k.Var(ptx.U32, 0), k.Parameter(ptx.U32)}
	k.ReturnIf(b.time.Ge(b.length))
	if needMultiple(k, "the number of heads", a.Heads, 1) {
		emit(b)
	}
	return k.Build()
}

// The parts of a row of the input.
const (
	queryPart = iota
	keyPart
	valuePart
)

// line returns the head's query, key or value at a time. Past the end it repeats the last.
func (b relativeBlock) line(part int, time ptx.Value) ptx.Pointer {
	return b.queries.At(b.nearest(time), 3*b.rowBytes).Plus(part * b.rowBytes)
}

// position returns the head's position for the block's last query and a key. Any that
// lies outside the table belongs to a query or a key that is not there.
func (b relativeBlock) position(key ptx.Value) ptx.Pointer {
	return b.positions.At(b.table.nearest(b.table.length.Div(2).Add(key).Sub(b.time.Add(relativeQueries-1))), b.rowBytes)
}

// biased returns two elements of a query plus u, and plus v. They are scaled so that
// scoreScale, which is for heads half as wide, does the rest.
func (b relativeBlock) biased(word ptx.Value, bias ptx.Pointer) (sums [2]ptx.Value) {
	low, high := word.Halves()
	for i := range sums {
		terms := bias.Plus(2*i*b.rowBytes).LoadVector(ptx.F32, 2)
		sums[i] = ptx.PackHalves(low.Add(terms[0]).Mul(1/math.Sqrt2), high.Add(terms[1]).Mul(1/math.Sqrt2))
	}
	return sums
}
