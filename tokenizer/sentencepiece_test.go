package tokenizer

import (
	"slices"
	"strings"
	"testing"
)

func TestSentencePieceMergesCharactersWithinWords(t *testing.T) {
	vocabulary := NewSentencePiece(strings.Fields("<unk> ab ▁é ▁a ▁ab b▁ ▁ a b é"), []string{"en"})
	const firstByte = 10
	for text, want := range map[string][]int32{
		" ab ab": {4, 4},
		" éba":   {2, 8, 7},
		" a  b":  {3, 6, 6, 8},
		" ü":     {6, firstByte + 0xc3, firstByte + 0xbc},
		"<":      {firstByte + '<'},
	} {
		if got := vocabulary.Encode(text); !slices.Equal(got, want) || vocabulary.Decode(got) != text {
			t.Errorf("%q gave %v, which spell %q; want %v", text, got, vocabulary.Decode(got), want)
		}
	}
	if text := "a\xffb\xc3"; len(vocabulary.Encode(text)) == 0 || vocabulary.Fallback(firstByte-1) || !vocabulary.Fallback(firstByte) {
		t.Errorf("bytes are not the tokens from %d on", firstByte)
	}
}
