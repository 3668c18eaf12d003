package cuda

import (
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/kernels/ptx"
	"github.com/whisper/whisper/quant"
)

// A search's record is these words on the card. It has ended once its frame reaches its end.
const (
	searchWindow = iota
	searchEnd
	searchFrame
	searchTokens
	// searchRepeats counts the tokens of the present frame.
	searchRepeats
	// searchFed says that the LSTM has a token to take in.
	searchFed
	// A search's first steps each rate and feed a token of its prompt. searchPrompted counts them.
	searchPrompt
	searchPrompted
	searchDamaged
	searchWords = 12
)

const (
	// tokenWords is the size of a backend.Token, which is its fields in order.
	tokenWords = 4
	// A prompt is the blank and the given tokens, and for Rate the blank again.
	promptWords = backend.MaxGiven + 2
)

const searchThreads = 128

type searchShape struct{ rows, frames, width, tokens, durations int }

// logitColumns is the length of a row of logits, to match the padded weights.
func (s searchShape) logitColumns() int { return quant.RoundUp(s.tokens+s.durations, backend.HeadSize) }

// maskWords is the size of a set of tokens, and ratingWords that of a backend.Rating.
func (s searchShape) maskWords() int   { return quant.CeilDiv(s.tokens, 32) }
func (s searchShape) ratingWords() int { return 2 + s.durations }

// awaitSearch declares the parameter records, waits for the previous kernel, and reads the record that the grid's second axis names.
func awaitSearch(k *ptx.Kernel) (at ptx.Pointer, words []ptx.Value) {
	at = k.Pointer().At(k.Block(ptx.Y), 4*searchWords)
	k.LaunchDependents()
	k.AwaitPrevious()
	for first := 0; first < searchWords; first += 4 {
		words = append(words, at.Plus(4*first).LoadVector(ptx.U32, 4)...)
	}
	return at, words
}

// keepKernel copies windows to their entries, 16 bytes a thread.
//
// Parameters: the entries and the packed frames (both F16), each window's Span, and its entry.
type keepKernel struct{ searchShape }

// Generate implements kernels.Generator.
func (g keepKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k := ptx.New("search_keep", ptx.Options{Target: tier.Target(), Threads: searchThreads})
	to, from, window := k.Pointer(), k.Pointer(), k.Block(ptx.Y)
	span, entry := k.Pointer().At(window, 4*kernels.SpanWords).LoadVector(ptx.U32, 2), k.Pointer().At(window, 4).Load(ptx.U32)
	piece := k.Block(ptx.X).MulAdd(searchThreads, k.Thread())
	k.ReturnIf(piece.Ge(span[1].Mul(g.width / 8)))
	to.At(entry, 2*g.frames*g.width).At(piece, 16).Store(from.At(span[0], 2*g.width).At(piece, 16).LoadVector(ptx.U32, 4)...)
	return k.Build()
}

// cellKernel finishes a step of an LSTM layer, two cells a thread. The result goes to
// the second half of the layer's own input, and to the start of the next one's.
//
// Parameters: gates and cells (F32), the two inputs (F16), the width of the second (U32), records.
type cellKernel struct{ width int }

// Generate implements kernels.Generator.
func (g cellKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k := ptx.New("search_cell", ptx.Options{Target: tier.Target(), Threads: searchThreads})
	row, pair := k.Block(ptx.Y), k.Block(ptx.X).MulAdd(searchThreads, k.Thread())
	gates, cells := k.Pointer().At(row, 16*g.width).At(pair, 8), k.Pointer().At(row, 4*g.width).At(pair, 8)
	own, next := k.Pointer().At(row, 4*g.width).Plus(2*g.width), k.Pointer().At(row, k.Parameter(ptx.U32).Mul(2))
	_, record := awaitSearch(k)
	k.ReturnIf(pair.Ge(g.width / 2))
	gate := func(i int) []ptx.Value { return gates.Plus(4*i*g.width).LoadVector(ptx.F32, 2) }
	input, forget, candidate, output, kept := gate(0), gate(1), gate(2), gate(3), cells.LoadVector(ptx.F32, 2)
	sigmoid := func(x ptx.Value) ptx.Value { return exp(x.Neg()).Add(1).Reciprocal() }
	tanh := func(x ptx.Value) ptx.Value { return sigmoid(x.Add(x)).MulAdd(2, -1) }
	for i := range kept {
		kept[i] = sigmoid(forget[i]).MulAdd(kept[i], sigmoid(input[i]).Mul(tanh(candidate[i])))
		output[i] = sigmoid(output[i]).Mul(tanh(kept[i]))
	}
	result := ptx.PackHalves(output[0], output[1])
	k.When(record[searchFed].Ne(0), func() {
		cells.Store(kept...)
		own.At(pair, 4).Store(result)
		next.At(pair, 4).Store(result)
	})
	return k.Build()
}

// combineKernel writes the joint's input: the ReLU of the search's frame plus its projection.
//
// Parameters: out (F16), the projections (F32), the entries (F16), records.
type combineKernel struct{ searchShape }

// Generate implements kernels.Generator.
func (g combineKernel) Generate(tier kernels.Tier) (*ptx.Program, error) {
	k := ptx.New("search_combine", ptx.Options{Target: tier.Target(), Threads: searchThreads})
	row, pair := k.Block(ptx.Y), k.Block(ptx.X).MulAdd(searchThreads, k.Thread())
	out, projected, frames := k.Pointer().At(row, 2*g.width), k.Pointer().At(row, 4*g.width), k.Pointer()
	_, record := awaitSearch(k)
	k.ReturnIf(pair.Ge(g.width / 2))
	terms := projected.At(pair, 8).LoadVector(ptx.F32, 2)
	frame := frames.At(record[searchWindow].MulAdd(g.frames, record[searchFrame]), 2*g.width)
	low, high := frame.At(pair, 4).LoadIf(record[searchFrame].Lt(record[searchEnd]), ptx.U32, 1)[0].Halves()
	relu := func(x ptx.Value) ptx.Value { return x.Abs().Add(x).Mul(0.5) } // which hides no overflow
	out.At(pair, 4).Store(ptx.PackHalves(relu(low.Add(terms[0])), relu(high.Add(terms[1]))))
	return k.Build()
}
