package pipeline

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/hear"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/journal"
	"github.com/whisper/whisper/internal/judge"
)

// hearer takes pieces through the stages.
type hearer struct {
	*decode.Decoder
	journal *journal.Journal
}

// hear transcribes a piece in a language, or with "" in its own, and then those parts of it that need another try.
func (h hearer) hear(ctx context.Context, p cut.Piece, language string) (join.Draft, error) {
	draft, err := h.read(ctx, p, h.firstDraft(p, language))
	if err != nil {
		return join.Draft{}, err
	}
	if draft.Kept() > 0 && !h.Request.Multilingual {
		language = draft.Language
	}
	parts, suspects := make([]join.Draft, len(draft.Parts)), make([]join.Draft, len(draft.Suspects))
	var group errgroup.Group
	for i, part := range draft.Parts {
		group.Go(func() (err error) {
			parts[i], err = h.hear(ctx, p.At(part), language)
			return err
		})
	}
	for i, part := range draft.Suspects {
		group.Go(func() (err error) {
			suspects[i], err = h.hear(ctx, p.At(part), draft.Language)
			return err
		})
	}
	err = group.Wait()
	whole := draft.With(parts)
	for _, suspect := range suspects {
		if h.Request.Transducer {
			whole = whole.Bettered(suspect, h.Request)
		} else {
			whole = whole.Replaced(suspect, draft.Segments[0].Language, h.Request.Written(draft.Language))
		}
	}
	return whole, err
}

// firstDraft returns the last that an earlier run made of a piece, or else an empty draft. Whether the vote
// had ended when the piece began is a matter of timing, so a language that was detected is as good as given.
func (h hearer) firstDraft(p cut.Piece, language string) join.Draft {
	for _, draft := range slices.Backward(h.journal.Drafts(p.Extent())) {
		if draft.Given == language || draft.Language == language {
			return draft
		}
	}
	return join.Draft{Extent: p.Extent(), Given: language, Retry: &join.Retry{}}
}

// read decodes a piece at rising temperatures, while its text fails and nothing else can help.
func (h hearer) read(ctx context.Context, p cut.Piece, draft join.Draft) (_ join.Draft, err error) {
	if draft.Retry == nil {
		return draft, nil
	}
	r, profile := h.Request, speech.Analyze(p.Samples)
	if !judge.WorthDecoding(profile) {
		return join.Draft{}, nil
	}
	audio := hear.New(h.Decoder, p.Samples, profile)
	defer audio.Release()
	audio.Times = p.Depth == judge.MaxDepth
	if draft.Language = cmp.Or(draft.Language, draft.Given); draft.Language == "" {
		if draft.Odds, err = audio.Odds(ctx); err != nil {
			return draft, err
		}
		draft.Language, _ = r.Likeliest(draft.Odds)
	}
	for draft.Retry != nil && err == nil {
		best, hotter := *draft.Retry, true
		audio.Temperature, audio.Seed = r.Temperatures[best.Attempts], decode.Seed(p.Frame(), best.Attempts)
		var got hear.Reading
		if got, err = audio.Best(ctx, draft.Language); err == nil {
			got, err = audio.Completed(ctx, got)
		}
		if err != nil {
			break
		}
		if best.BeatenBy(got.Scores.AvgLogProb, got.Repeats) {
			best.Average, best.Repeats = got.Scores.AvgLogProb, got.Repeats
			verdict := judge.Review(p, got.Reading)
			draft.Segments, draft.Parts, draft.Suspects = join.Segments(p, verdict, got.Scores), verdict.Again, verdict.Suspects
			draft.Sure, hotter = got.Sure(), verdict.Hotter
		}
		best.Attempts++
		if draft.Retry = nil; hotter && best.Attempts < len(r.Temperatures) {
			draft.Retry = &best
		}
		err = h.journal.KeepDraft(draft)
	}
	return draft, err
}
