package tokenizer

import (
	"cmp"
	"slices"
	"unicode/utf8"
)

// Extend returns the tokenizer with the tokens that a fine-tune added. The pieces of text follow
// Whisper's own, and the languages follow its languages, so the ids from End on move up.
// An empty piece is a token that may be decoded, and is not written.
func (t *Tokenizer) Extend(pieces, languageCodes []string) *Tokenizer {
	e := &Tokenizer{
		special: t.special, pieces: slices.Concat(t.pieces, pieces), own: t.own,
		languages: slices.Clone(t.languages), added: map[byte][]int32{},
	}
	for _, code := range languageCodes {
		e.languages = append(e.languages, Language{Code: code, Name: code})
	}
	s := &e.special
	for _, id := range []*int32{&s.End, &s.Start, &s.FirstLanguage} {
		*id += int32(len(pieces))
	}
	for _, id := range []*int32{&s.Translate, &s.Transcribe, &s.StartOfLM, &s.Previous, &s.NoSpeech, &s.NoTimes, &s.FirstTime, &s.Size} {
		*id += int32(len(pieces) + len(languageCodes))
	}
	s.Languages = int32(len(e.languages))
	for id := int32(e.own); id < s.End; id++ {
		if piece := e.pieces[id]; piece != "" {
			e.added[piece[0]] = append(e.added[piece[0]], id)
		}
	}
	for _, ids := range e.added {
		slices.SortStableFunc(ids, func(a, b int32) int { return cmp.Compare(len(e.pieces[b]), len(e.pieces[a])) })
	}
	e.ranks, e.nonSpeech = t.ranks, t.nonSpeech
	return e
}

// Extended reports whether a fine-tune added tokens.
func (t *Tokenizer) Extended() bool { return t.added != nil }

// nextAdded finds the first added token in a text, and the longest there. The place is -1 if there is none.
func (t *Tokenizer) nextAdded(text string) (at int, id int32) {
	for at := 0; at < len(text) && len(t.added) > 0; at++ {
		for _, id := range t.added[text[at]] {
			if piece := t.pieces[id]; text[at:min(len(text), at+len(piece))] == piece {
				return at, id
			}
		}
	}
	return -1, 0
}

// Unspell undoes GPT-2's spelling of each byte as a character, if a token is so spelled.
func Unspell(token string) (piece string, ok bool) {
	bytes := make([]byte, 0, len(token))
	for _, letter := range token {
		if int(letter) >= len(spelledBytes) || spelledBytes[letter] < 0 {
			return "", false
		}
		bytes = append(bytes, byte(spelledBytes[letter]))
	}
	return string(bytes), true
}

// AddedPiece returns the text of an added token. Most are plain text, and those from
// a vocabulary that was trained on bytes are spelled as Whisper's own are.
func AddedPiece(token string) string {
	if piece, ok := Unspell(token); ok && utf8.ValidString(piece) {
		return piece
	}
	return token
}
