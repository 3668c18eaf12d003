package backend

import (
	"cmp"
	"slices"
)

// MaxTokensPerFrame is how many tokens a search may emit without moving on.
const MaxTokensPerFrame = 10

// Searcher holds encoded windows, and finds their tokens with no help from the host.
type Searcher interface {
	Handle
	// Keep copies the windows of an Activation buffer: window i, of lengths[i] frames, to entry
	// entries[i]. Like an op, it may run after it returns.
	Keep(frames Buffer, lengths, entries []int)
	// Run takes at most SearcherSpec.Windows searches to their ends, and returns each one's tokens.
	// It is Device.Wait for them and for the Keep of their entries, but need not wait for other
	// windows' encoding. Logits that are not finite fail the device with ErrNotFinite.
	Run(searches []Search) ([][]Token, error)
}

// SearcherSpec describes a Searcher. Its weights are ForSearch, and outlive it.
type SearcherSpec struct {
	// Windows is the number of entries, each of at most Frames rows of Width, a multiple of HeadSize.
	Windows, Frames, Width int
	// Tokens counts the blank, which is the last. Durations run from 0 to Durations-1 frames.
	Tokens, Durations int
	// Embedding is [Tokens][Width].
	Embedding Dense
	// Layers are an LSTM's, each [4*Width][2*Width]. The outputs are the input gate, the forget gate,
	// the candidate and the output gate. The inputs are the layer below, then the layer's own last result.
	Layers []Dense
	// Projection is [Width][Width], and Joint is [Tokens+Durations][Width].
	Projection, Joint Dense
}

// Search is the greedy search of a token-and-duration transducer. The LSTM starts from zeros,
// and is fed the blank's embedding. Then, from frame 0 until the frame is past the last:
//
//	logits = Joint · ReLU(frames[frame] + Projection · the LSTM's result)
//	token, duration = the likeliest of each; of equal logits, the lowest
//	unless the token is the blank: let Bias change it, emit it, and feed its embedding to the LSTM
//	frame += duration
//
// A duration of 0 becomes 1 for the blank, and for the token that is the MaxTokensPerFrame-th of its frame.
type Search struct {
	// Window is an entry.
	Window int
	// Bias may be nil.
	Bias Bias
}

// Token is what a search emits.
type Token struct {
	ID int32
	// Duration is how far the search moved on from Frame, which may be past the window's end.
	Frame, Duration int32
	// LogProb is taken among all tokens and the blank, without any bonus.
	LogProb float32
}

// Bias favours some spellings. It is the edges of an automaton, in the order of CompareEdges, with
// no two equal in it. A search starts in state 0.
//
// Where a token is to be emitted, each edge from the present state or from state 0 offers its
// token's logit plus its Bonus. The best offer is taken if it is no less than the likeliest token's logit,
// and leads to its edge's state. Of equal offers the first in the Bias of the present state's wins, then
// of state 0's. If none is taken, the state becomes 0. So a Bias changes which token is said, never whether one is.
type Bias []Edge

// Edge leads from one state of a Bias to another. Its Token is not the blank, and its Bonus is not negative.
type Edge struct {
	From, Token, To int32
	Bonus           float32
}

// CompareEdges orders edges by From, then by Token.
func CompareEdges(a, b Edge) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Token, b.Token))
}

// Choose returns the token to emit in a state, and the next state. A device that searches
// on a card states it again in its kernel.
func (b Bias) Choose(state, likeliest int32, logits []float32) (token, next int32) {
	token = likeliest
	best, taken := logits[likeliest], false
	for _, from := range [...]int32{state, 0} {
		i, _ := slices.BinarySearchFunc(b, Edge{From: from}, CompareEdges)
		for ; i < len(b) && b[i].From == from; i++ {
			if offer := logits[b[i].Token] + b[i].Bonus; offer > best || offer == best && !taken {
				token, next, best, taken = b[i].Token, b[i].To, offer, true
			}
		}
	}
	return token, next
}
