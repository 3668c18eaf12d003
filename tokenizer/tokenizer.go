// Package tokenizer turns text into Whisper's tokens and back. It holds the
// byte-level BPE, the ids of the special tokens, and the languages. It also reads Parakeet's SentencePiece.
package tokenizer

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Tokenizer is a model's vocabulary. It is safe for concurrent use.
type Tokenizer struct {
	special   Special
	pieces    []string // the bytes of each text token
	own       int      // how many of them are Whisper's, and not added by a fine-tune
	languages []Language
	added     map[byte][]int32 // the added text tokens by their first byte, longest first
	// characters says that merging starts from those, as in SentencePiece, and not from bytes.
	characters bool

	// Decoding needs neither of these, so they are built on first use.
	ranks     func() map[string]int32
	nonSpeech func() []int32
}

// New returns the tokenizer of a model with size tokens in all, given the bytes
// of each text token in the order of their ids. Pieces past the text are ignored.
func New(pieces []string, size int) (*Tokenizer, error) {
	special, err := SpecialFor(size)
	if err != nil {
		return nil, err
	}
	if len(pieces) < int(special.End) {
		return nil, fmt.Errorf("the vocabulary has %d text tokens, and the model has %d", len(pieces), special.End)
	}
	t := &Tokenizer{special: special, pieces: pieces[:special.End], own: int(special.End), languages: languages[:special.Languages]}
	if err := t.checkBytes(); err != nil {
		return nil, err
	}
	t.ranks = sync.OnceValue(t.buildRanks)
	t.nonSpeech = sync.OnceValue(t.findNonSpeech)
	return t, nil
}

// checkBytes makes sure that any text can be encoded.
func (t *Tokenizer) checkBytes() error {
	var seen [256]bool
	for _, piece := range t.pieces {
		if len(piece) == 1 {
			seen[piece[0]] = true
		}
	}
	for b, ok := range seen {
		if !ok {
			return fmt.Errorf("the vocabulary has no token for the byte %#02x", b)
		}
	}
	return nil
}

// Special returns the ids of the tokens that are not text.
func (t *Tokenizer) Special() Special { return t.special }

// Multilingual reports whether the model knows more than English. Whisper then takes a language and a task.
func (t *Tokenizer) Multilingual() bool {
	return t.own > emptyToken || t.characters && len(t.languages) > 1
}

// Piece returns a text token's bytes, which need not be whole characters. It
// returns "" for any other id.
func (t *Tokenizer) Piece(id int32) string {
	if id < 0 || id >= t.special.End {
		return ""
	}
	return t.pieces[id]
}

// Decode returns the text of the tokens, leaving out special tokens and times.
// Each broken character becomes U+FFFD.
func (t *Tokenizer) Decode(tokens []int32) string {
	var text strings.Builder
	for _, id := range tokens {
		text.WriteString(t.Piece(id))
	}
	if utf8.ValidString(text.String()) {
		return text.String()
	}
	// This decoder replaces what it cannot read, in the same units as Python, and never fails.
	valid, _ := unicode.UTF8.NewDecoder().String(text.String())
	return valid
}
