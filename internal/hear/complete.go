package hear

import (
	"context"
	"errors"
	"strings"

	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/request"
)

// Completed returns a reading with the words that the request's script has besides. That takes one pass of the decoder.
func (p *Piece) Completed(ctx context.Context, got Reading) (Reading, error) {
	r := p.Request
	if r.Complete == nil || got.Looped {
		return got, nil
	}
	var heard strings.Builder
	for _, word := range got.Words {
		heard.WriteString(word.Text)
	}
	text := r.Complete(heard.String(), got.Written)
	if text == "" {
		return got, nil
	}
	followed, err := p.Follow(ctx, got.Spoken, r.Tokenizer.Encode(text))
	if errors.Is(err, request.ErrInvalid) { // There is no room for more.
		return got, nil
	} else if err != nil {
		return got, err
	}
	defer followed.Attention.Recycle()
	completed := got
	completed.Words = align.Words(r.Tokenizer, followed, got.Written, p.Profile)
	// Words that the model doubts can make a short phrase look invented, and what it did hear would go with them.
	if judge.KeptWords(completed.Reading) < judge.KeptWords(got.Reading) {
		return got, nil
	}
	return completed, nil
}
