package decode

import (
	"context"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/transcript"
)

// Emitted is what a transducer's search gave, control tokens included.
type Emitted []backend.Token

// IDs returns the tokens alone.
func (e Emitted) IDs() []int32 { return align.IDs(e) }

func (e Emitted) logProb() (sum float32) {
	for _, token := range e {
		sum += token.LogProb
	}
	return sum
}

// Transduce searches a window of Parakeet's, from one frame up to another.
func (d *Decoder) Transduce(ctx context.Context, w *schedule.Window, s backend.Search) (Emitted, error) {
	search := &schedule.Transduction{Search: s}
	if err := d.Queue.Run(ctx, &schedule.Task{Window: w, Search: search}); err != nil {
		return nil, err
	}
	return search.Tokens, nil
}

// Rate returns the figures of a transducer's text, and the thresholds that it fails.
func (d *Decoder) Rate(e Emitted) (transcript.Segment, judge.Confidence) {
	r, ids := d.Request, e.IDs()
	scores := transcript.Segment{AvgLogProb: float64(e.logProb()) / float64(max(len(e), 1)), CompressionRatio: compressionRatio(r.Tokenizer.Decode(ids))}
	// It cannot write more than it has frames for, so text that is merely repeated was said so.
	return scores, judge.Confidence{Transducer: true, Threshold: *r.LogProbThreshold, Repeats: e.stuck(), Unlikely: scores.AvgLogProb < *r.LogProbThreshold}
}

// stuck reports whether the search had to be pushed on from a frame.
func (e Emitted) stuck() bool {
	for i := backend.MaxTokensPerFrame - 1; i < len(e); i++ {
		if e[i].Frame == e[i+1-backend.MaxTokensPerFrame].Frame {
			return true
		}
	}
	return false
}
