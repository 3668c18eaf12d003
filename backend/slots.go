package backend

import (
	"math"

	"github.com/whisper/whisper/quant"
)

// MaxCandidates bounds Sequence.Candidates.
const MaxCandidates = 17

// Slots is the state of the sequences being decoded. It lives on the device, so
// that step can follow step without the host. Its methods take effect in order
// with the ops, and copy what they are given.
type Slots interface {
	Handle
	// Set gives a slot a sequence, and leaves its caches and kept scores as they are.
	Set(slot int, sequence Sequence)
	// SetRows names the rows of the passes that follow.
	SetRows(rows []Row)
	// Fetch is Device.Wait for the passes so far. It need not wait for other windows' encoding.
	Fetch() error
	// State reports on a slot as of the last Fetch or Device.Wait. It is valid until the
	// next call of those, of an op or of Set.
	State(slot int) State
	// Scores fills dst, [row][kept head][frames], with the
	// leading cross-attention scores that were kept when those rows were run. They are there
	// once the next Fetch has returned.
	Scores(dst []float32, rows []Row, frames int)
}

// SlotsSpec describes Slots.
type SlotsSpec struct {
	// Slots is the number of sequences, and Rows the most rows of one pass.
	Slots, Rows int
	// Positions is the length of the SelfCache, and Frames that of the CrossCache.
	Positions, Frames int
	// KeptHeads is the number of heads that CachedAttention.Keep names in all layers.
	KeptHeads  int
	Vocabulary Vocabulary
}

// Vocabulary holds the token ids that the logit rules speak of. Text comes before
// End, and times run from FirstTime to Size.
type Vocabulary struct {
	Size, Blank, End         int
	FirstLanguage, Languages int
	NoSpeech, NoTimes        int
	FirstTime                int
}

// Row is one token of a decoder pass: the one at Position in a slot's sequence.
// All earlier positions must have been run before, or be in the same pass.
type Row struct{ Slot, Position int }

// Pass is the shape of a decoder pass: of its rows, the first Picks get logits.
type Pass struct{ Rows, Picks int }

// Sequence is what a slot decodes. Pick treats a row by its position:
//
//   - At Probe, it records the no-speech probability and the language scores.
//   - Before the last token, it records the next token's log-probability among
//     the text tokens alone, unfiltered (0 for a token that is not text).
//   - At the last token, it applies the rules and then either reports Candidates
//     and retires the row, or appends a token and its log-probability. The row
//     retires, and the sequence is Done, at End or when it has Limit tokens. If it
//     has Limit tokens already, the row retires with nothing appended.
//
// ApplyRules states the rules. Log-probabilities are taken after them and without
// Temperature. Of equal logits the lowest id wins. Every op ignores a retired row.
type Sequence struct {
	// Window is the entry of the CrossCache.
	Window int
	// Tokens has at least one and at most Positions+1 tokens, and so has Limit.
	Tokens []int32
	// Origins[p] is the slot whose SelfCache holds position p. Later positions, and
	// so every one that is still to be run, are in the sequence's own slot.
	Origins []int32
	// Begin is the index of the first token that is picked, not given.
	Begin, Limit int
	// Probe is a position, or -1.
	Probe int
	// Suppress must not change once a device has seen it. It may be nil.
	Suppress *TokenSet
	Times    bool
	// MaxFirstTime is the greatest index among the times that may come first.
	MaxFirstTime int
	// Temperature above 0 picks the greatest logit/Temperature + Gumbel(Seed, position, id).
	Temperature float32
	Seed        uint32
	// Candidates, if above 0, is how many of the likeliest tokens to report.
	Candidates int
	// KeepScores asks for the cross-attention scores of the kept heads.
	KeepScores bool
}

// State is what Pick has made of a Sequence since it was set.
type State struct {
	// Tokens are the given tokens, then the picked ones.
	Tokens []int32
	// LogProbs[i] belongs to Tokens[i]. It is 0 unless a row at i-1 got logits.
	LogProbs []float32
	Done     bool
	// NoSpeech is that token's share of the unfiltered softmax at Probe.
	NoSpeech float32
	// Languages are the language tokens' logits at Probe.
	Languages []float32
	// Candidates come likeliest first. A banned one has the LogProb -Inf.
	Candidates []Candidate
}

// Candidate is a token that may come next.
type Candidate struct {
	Token   int32
	LogProb float32
}

// TokenSet is a set of token ids: id is bit id%32 of Words[id/32].
type TokenSet struct{ Words []uint32 }

// NewTokenSet returns the set of the given ids, which are below size.
func NewTokenSet(size int, ids ...int) *TokenSet {
	set := &TokenSet{Words: make([]uint32, quant.CeilDiv(size, 32))}
	for _, id := range ids {
		set.Words[id/32] |= 1 << (id % 32)
	}
	return set
}

// Has reports whether id is in the set. A nil set is empty.
func (s *TokenSet) Has(id int) bool { return s != nil && s.Words[id/32]>>(id%32)&1 != 0 }

// Gumbel is the noise that sampling adds to a token's logit for the row at a
// position. It is a pure function, so a sample does not depend on the batch.
func Gumbel(seed uint32, position, id int) float32 {
	bits := mix(mix(seed+uint32(position)*0x9e3779b9) + uint32(id))
	uniform := (float64(bits>>9) + 0.5) / (1 << 23)
	return float32(-math.Log(-math.Log(uniform)))
}

// mix is MurmurHash3's 32-bit finaliser.
func mix(x uint32) uint32 {
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}
