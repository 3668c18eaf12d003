package models

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/whisper/whisper/tokenizer"
)

// namedToken is an entry of a checkpoint's list of the tokens that are not in its byte-level vocabulary.
type namedToken struct {
	ID      int    `json:"id"`
	Content string `json:"content"`
	Special bool   `json:"special"`
}

var (
	timeToken     = regexp.MustCompile(`^<\|\d+\.\d\d\|>$`)
	languageToken = regexp.MustCompile(`^<\|([a-z]{2,3})\|>$`)
	controlToken  = regexp.MustCompile(`^<\|.*\|>$`)
)

// ownSize returns how many of a model's tokens are Whisper's own: they end with the times, which follow <|notimestamps|>.
func ownSize(named []namedToken, size int) (int, error) {
	const times = 1501
	i := slices.IndexFunc(named, func(token namedToken) bool { return token.Content == "<|notimestamps|>" })
	if i < 0 {
		return size, nil
	}
	own := named[i].ID + 1 + times
	if _, err := tokenizer.SpecialFor(own); err != nil {
		return 0, fmt.Errorf("its <|notimestamps|> is token %d, which it is in none of Whisper's vocabularies", named[i].ID)
	}
	for _, token := range named {
		if token.ID > named[i].ID && token.ID < own && !timeToken.MatchString(token.Content) {
			return 0, fmt.Errorf("its added token %.40q has the id %d, which is that of a time", token.Content, token.ID)
		}
	}
	switch {
	case size < own:
		return 0, fmt.Errorf("its weights have %d tokens, and its vocabulary takes %d", size, own)
	case size > maxTokens:
		return 0, fmt.Errorf("it has %d tokens, and the limit is %d", size, maxTokens)
	}
	return own, nil
}

// addTokens takes in the tokens past those of the tokenizer. The devices need all text before the end
// token and the times last, so the embedding's rows are put in that order. Rows that only pad it are dropped.
func (c *Checkpoint) addTokens(named []namedToken) error {
	special := c.Tokenizer.Special()
	if int(special.Size) == c.Shape.Vocabulary {
		return nil
	}
	var pieces, codes []string
	var textRows, languageRows []int
	slices.SortStableFunc(named, func(a, b namedToken) int { return a.ID - b.ID })
	for _, token := range slices.CompactFunc(named, func(a, b namedToken) bool { return a.ID == b.ID }) {
		switch code := languageToken.FindStringSubmatch(token.Content); {
		case token.ID < int(special.Size) || token.ID >= c.Shape.Vocabulary || timeToken.MatchString(token.Content):
		case code != nil && c.Tokenizer.Multilingual():
			codes, languageRows = append(codes, code[1]), append(languageRows, token.ID)
		case token.Special || controlToken.MatchString(token.Content):
			pieces, textRows = append(pieces, ""), append(textRows, token.ID)
		default:
			pieces, textRows = append(pieces, tokenizer.AddedPiece(token.Content)), append(textRows, token.ID)
		}
	}
	const mostPadding = 127
	if unnamed := c.Shape.Vocabulary - int(special.Size) - len(pieces) - len(codes); unnamed > mostPadding {
		return fmt.Errorf("%d of its %d tokens are not in its vocabulary: save the tokenizer that it was tuned with beside it", unnamed, c.Shape.Vocabulary)
	} else if unnamed > 0 && c.Shape.Vocabulary%8 != 0 {
		return errors.New("its weights have added tokens that its vocabulary lacks: save the tokenizer that it was tuned with beside it")
	}
	embedding := c.Tensors[tokenEmbedding]
	width := embedding.Type.Bytes(c.Shape.Width)
	take := func(from, to int32, added []int) {
		for row := from; row < to; row++ {
			c.rows = append(c.rows, int(row))
		}
		c.rows = append(c.rows, added...)
	}
	take(0, special.End, textRows)
	take(special.End, special.Translate, languageRows)
	take(special.Translate, special.Size, nil)
	data := make([]byte, 0, len(c.rows)*width)
	for _, row := range c.rows {
		data = append(data, embedding.Data[row*width:][:width]...)
	}
	c.Shape.Vocabulary = len(c.rows)
	embedding.Shape, embedding.Data = []int{c.Shape.Vocabulary, c.Shape.Width}, data
	c.Tensors[tokenEmbedding] = embedding
	if c.ownTokens = int(special.Size); len(pieces)+len(codes) > 0 {
		c.Tokenizer = c.Tokenizer.Extend(pieces, codes)
	}
	fmt.Fprintf(c.identity, "%q %q %v %v", pieces, codes, textRows, languageRows)
	return nil
}
