package kernels

import "github.com/whisper/whisper/kernels/ptx"

// SpanWords is the size of a Span, which is two Int32s on the card: the first row of a
// sequence among others that are packed row after row, and its length, which is above 0.
const SpanWords = 2

// span is the rows of a block's sequence.
type span struct{ first, length ptx.Value }

// awaitSpan is loadSpan once the previous kernel has ended.
func awaitSpan(k *ptx.Kernel, spans ptx.Pointer) span {
	k.LaunchDependents()
	k.AwaitPrevious()
	return loadSpan(k, spans)
}

// loadSpan reads the Span that the grid's last axis names.
func loadSpan(k *ptx.Kernel, spans ptx.Pointer) span {
	words := spans.At(k.Block(ptx.Z), 4*SpanWords).LoadVector(ptx.U32, SpanWords)
	return span{words[0], words[1]}
}

// nearest returns the row of a time, or the last one if the time lies outside.
func (s span) nearest(time ptx.Value) ptx.Value { return time.Min(s.length.Sub(1)).Add(s.first) }
