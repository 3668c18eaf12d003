package decode

import (
	"context"

	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
)

// Follow runs given text through the decoder, and returns what align.Words needs of so many steps of audio.
func (d *Decoder) Follow(ctx context.Context, w *schedule.Window, language string, tokens []int32, steps int) (align.Text, error) {
	p := d.TimedPlan(nil, language, false, steps)
	if room := p.Limit - p.Begin; len(tokens) > room {
		return align.Text{}, request.Invalidf("the text has %d tokens, and a window has room for %d", len(tokens), room)
	}
	p.Tokens, p.rated = append(p.Tokens, tokens...), true
	result, err := d.pass(ctx, w, p)
	result.CutShort = false
	return result.Text, err
}
