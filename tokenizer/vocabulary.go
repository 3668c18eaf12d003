package tokenizer

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Parse returns the tokenizer of a model with size tokens in all, given the
// contents of its vocab.json: an object from each token's spelling to its id.
func Parse(vocabulary []byte, size int) (*Tokenizer, error) {
	special, err := SpecialFor(size)
	if err != nil {
		return nil, err
	}
	pieces := make([]string, special.End)
	seen := make([]bool, special.End)
	err = scanVocabulary(string(vocabulary), func(piece string, id int) {
		if id < len(pieces) {
			pieces[id], seen[id] = piece, true
		}
	})
	if err != nil {
		return nil, err
	}
	for id, ok := range seen {
		// The last multilingual text token is empty, and converters may leave it out.
		if !ok && id != emptyToken {
			return nil, fmt.Errorf("the vocabulary lacks token %d", id)
		}
	}
	if len(pieces) > emptyToken && pieces[emptyToken] == "<|endoftext|>" {
		return nil, errors.New("the vocabulary is that of an English-only model, and the weights are multilingual")
	}
	return New(pieces, size)
}

const emptyToken = 50256

// scanVocabulary visits each entry of a flat JSON object of ids. It is on the path
// of every start, where encoding/json would take ten times as long.
func scanVocabulary(text string, visit func(piece string, id int)) error {
	s := scanner{rest: text}
	s.pieces.Grow(len(text) / 2)
	ok := s.take('{')
	for more := ok; more; more = ok && s.take(',') {
		var piece string
		var id int
		if ok = s.piece(&piece) && s.take(':') && s.id(&id); ok {
			visit(piece, id)
		}
	}
	if !ok || !s.take('}') || strings.TrimSpace(s.rest) != "" {
		return fmt.Errorf("the vocabulary is damaged at byte %d", len(text)-len(s.rest))
	}
	return nil
}

type scanner struct {
	rest   string
	pieces strings.Builder // backs every piece, to save an allocation for each
}

func (s *scanner) skipSpace() {
	for s.rest != "" && s.rest[0] <= ' ' {
		s.rest = s.rest[1:]
	}
}

func (s *scanner) take(mark byte) bool {
	s.skipSpace()
	if s.rest == "" || s.rest[0] != mark {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) id(id *int) bool {
	s.skipSpace()
	digits := 0
	for digits < len(s.rest) && '0' <= s.rest[digits] && s.rest[digits] <= '9' {
		digits++
	}
	value, err := strconv.Atoi(s.rest[:digits])
	*id, s.rest = value, s.rest[digits:]
	return err == nil
}

// piece reads a string, and undoes GPT-2's spelling of each byte as a character.
func (s *scanner) piece(piece *string) bool {
	if !s.take('"') {
		return false
	}
	start := s.pieces.Len()
	for !strings.HasPrefix(s.rest, `"`) {
		letter := s.letter()
		if int(letter) >= len(spelledBytes) || spelledBytes[letter] < 0 {
			return false
		}
		s.pieces.WriteByte(byte(spelledBytes[letter]))
	}
	*piece, s.rest = s.pieces.String()[start:], s.rest[1:]
	return true
}

// letter reads one character of a string, and gives U+FFFD where there is none.
func (s *scanner) letter() rune {
	if rest, ok := strings.CutPrefix(s.rest, `\/`); ok { // the one escape of JSON's that Go lacks
		s.rest = rest
		return '/'
	}
	letter, _, rest, err := strconv.UnquoteChar(s.rest, '"')
	if err != nil {
		return utf8.RuneError
	}
	s.rest = rest
	return letter
}

// spelledBytes gives the byte that a character stands for, or -1. Bytes that are
// visible in Latin-1 stand for themselves, and the other 68 take U+0100 onwards.
var spelledBytes = func() (table [256 + 68]int16) {
	next := 256
	for b := range int16(256) {
		table[b] = b
		if b <= ' ' || (0x7f <= b && b <= 0xa0) || b == 0xad {
			table[b], table[next] = -1, b
			next++
		}
	}
	return table
}()
