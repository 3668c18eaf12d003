package tokenizer

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// parakeetCodes are the languages that Parakeet TDT v3 was trained on.
var parakeetCodes = strings.Fields("en bg cs da de el es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk")

// ParakeetLanguages returns the codes of the languages that Parakeet writes.
func ParakeetLanguages() []string { return slices.Clone(parakeetCodes) }

// NewSentencePiece returns a transducer's tokenizer, given each token as its vocabulary spells it, without
// the blank. Control tokens such as <unk> have no text. A token for each byte follows, which the model never gives,
// so that any text can be encoded. The model cannot be told a language, so the codes only say which it writes.
func NewSentencePiece(spellings, codes []string) *Tokenizer {
	end := int32(len(spellings) + byteTokens)
	t := &Tokenizer{special: Special{Size: end + 1, End: end, Languages: int32(len(codes))}, own: int(end), characters: true}
	for _, spelling := range spellings {
		if len(spelling) > 2 && strings.HasPrefix(spelling, "<") && strings.HasSuffix(spelling, ">") {
			spelling = ""
		}
		t.pieces = append(t.pieces, strings.ReplaceAll(spelling, "▁", " "))
	}
	for b := range byteTokens {
		t.pieces = append(t.pieces, string([]byte{byte(b)}))
	}
	for _, code := range codes {
		t.languages = append(t.languages, Language{Code: code, Name: code})
	}
	t.ranks = sync.OnceValue(t.buildRanks)
	t.nonSpeech = func() []int32 { return nil }
	return t
}

// Codes returns those of the model's languages, in their order.
func (t *Tokenizer) Codes() []string {
	codes := make([]string, len(t.languages))
	for i, language := range t.languages {
		codes[i] = language.Code
	}
	return codes
}

const byteTokens = 256

// Fallback reports whether a token is one of those bytes.
func (t *Tokenizer) Fallback(id int32) bool { return t.characters && id >= t.special.End-byteTokens }

// appendWords merges characters, within runs that each start at a space.
func (t *Tokenizer) appendWords(tokens []int32, text string) []int32 {
	var bounds []int
	for at, char := range text {
		end := at + utf8.RuneLen(char)
		_, known := t.ranks()[text[at:end]]
		for bounds = append(bounds, at); !known && at+1 < end; at++ {
			bounds = append(bounds, at+1)
		}
		if end == len(text) || text[end] == ' ' || len(bounds) >= maxRun {
			tokens, bounds = t.appendMerged(tokens, text, append(bounds, end)), nil
		}
	}
	return tokens
}
