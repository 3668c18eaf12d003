package backend

// MaxTokensPerFrame is how many tokens a search may emit without moving on.
const MaxTokensPerFrame = 10

// MaxGiven bounds Search.Given.
const MaxGiven = 512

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
	// Rate waits as Run does, and returns what the network makes of a search's Given tokens from
	// begin on. Rating [i][j] is of frame From+j, when Given[:begin+i] have been fed. The last
	// row follows all of them, and rates the blank as its token. Suppress does not count.
	Rate(search Search, begin int) ([][]Rating, error)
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

// Search is the greedy search of a token-and-duration transducer. The LSTM starts from zeros, and is
// fed the embedding of the blank, then of each Given token. Then, from frame From until it reaches To:
//
//	logits = Joint · ReLU(frames[frame] + Projection · the LSTM's result)
//	token, duration = the likeliest of each; of equal logits, the lowest
//	unless the token is the blank: emit it, and feed its embedding to the LSTM
//	frame += duration
//
// A duration of 0 becomes 1 for the blank, and for the token that is the MaxTokensPerFrame-th of its frame.
type Search struct {
	// Window is an entry, which has at least To frames. From is not above To.
	Window, From, To int
	// Given has at most MaxGiven tokens, which are not emitted.
	Given []int32
	// Suppress, which may be nil, holds tokens that are never picked. It does not hold the
	// blank, and must not change once a device has seen it.
	Suppress *TokenSet
}

// Token is what a search emits.
type Token struct {
	ID int32
	// Duration is how far the search moved on from Frame, which may be past its end.
	Frame, Duration int32
	// LogProb is taken among all tokens and the blank, the suppressed ones included.
	LogProb float32
}

// Rating has the log-probabilities of a given token and of the blank, as in Token, and of each duration.
type Rating struct {
	Token, Blank float32
	Durations    []float32
}
