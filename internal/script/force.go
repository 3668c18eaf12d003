package script

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// Forcer has the model follow a text through up to 30 s of the recording, and returns its words with their
// times in the recording. It returns none if the text is too long for that.
type Forcer func(ctx context.Context, start, end float64, text string) ([]transcript.Word, error)

// NewForcer returns one that plays parts of a recording to a model, which refuses those that it has no room for as invalid.
func NewForcer(
	play func(ctx context.Context, start, end float64) ([]float32, error),
	timeWords func(ctx context.Context, samples []float32, text string) ([]transcript.Word, error),
) Forcer {
	return func(ctx context.Context, start, end float64, text string) ([]transcript.Word, error) {
		samples, err := play(ctx, start, end)
		if err != nil {
			return nil, err
		}
		words, err := timeWords(ctx, samples, text)
		if errors.Is(err, request.ErrInvalid) {
			return nil, nil
		}
		for i := range words {
			words[i].Start, words[i].End = words[i].Start+start, words[i].End+start
		}
		return words, err
	}
}

const (
	// On each side of the words in question, a clip has from fewWords to manyWords, up to a pause. It has margin seconds around them.
	fewWords, manyWords = 3, 12
	margin              = 0.2
	longestClip         = 29.0
	// spokenProbability is the mean probability from which words that were not heard count as said.
	spokenProbability = 0.3
	// clipsAtOnce fill a GPU's batch, and bound the samples in memory.
	clipsAtOnce = 16
)

// clip is the words from one up to another, and the time that they lie in. Those from first up to past are in question.
type clip struct {
	from, first, past, to int
	start, end            float64
}

// forcing settles the words that were not heard.
type forcing struct {
	words    []word
	duration float64
	force    Forcer
}

// around returns the clip of a run that lies in a stretch of time. Its context is the timed words that border on that.
func (f *forcing) around(first, past int, start, end float64) clip {
	const near = 1.5
	c := clip{first, first, past, past, start, end}
	stops := func(i, taken int) bool {
		return taken == manyWords || taken >= fewWords && f.words[i].Start-f.words[i-1].End >= margin
	}
	for ; c.from > 0 && !stops(c.from, first-c.from) && f.words[c.from-1].timed && c.start-f.words[c.from-1].End < near; c.from-- {
		c.start = min(c.start, f.words[c.from-1].Start)
	}
	for ; c.to < len(f.words) && !stops(c.to, c.to-past) && f.words[c.to].timed && f.words[c.to].Start-c.end < near; c.to++ {
		c.end = max(c.end, f.words[c.to].End)
	}
	return c
}

// follow returns a copy of each clip's words, as the model times them, or nil where it cannot.
func (f *forcing) follow(ctx context.Context, clips []clip) ([][]word, error) {
	results := make([][]word, len(clips))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(clipsAtOnce)
	for i, c := range clips {
		if c.end-c.start > longestClip {
			continue
		}
		group.Go(func() error {
			words := slices.Clone(f.words[c.from:c.to])
			followed, err := f.force(ctx, max(c.start-margin, 0), min(c.end+margin, f.duration), phrasing(withoutAsides(words)))
			if over := heardWords(followed, ""); len(over) > 0 {
				laySpoken(words, over)
				results[i] = words
			}
			return err
		})
	}
	return results, group.Wait()
}

// settlePassages times each sentence, or long part of one, that was not heard and yet was said. The others are lost.
func (f *forcing) settlePassages(ctx context.Context) error {
	runs(f.words, untimed, func(from, to int) {
		if isPassage(f.words, from, to) {
			for i := from; i < to; i++ {
				f.words[i].lost = true
			}
		}
	})
	var clips []clip
	for to := 0; to < len(f.words); to++ {
		from := to
		for to < len(f.words) && f.words[to].lost {
			to++
		}
		if to == from {
			continue
		}
		if start, end := room(f.words, from, to, f.duration); !allAside(f.words[from:to]) && end-start >= fastPace*float64(letters(f.words[from:to])) {
			clips = append(clips, f.around(from, to, start, end))
		}
	}
	results, err := f.follow(ctx, clips)
	for i, words := range results {
		if c := clips[i]; words != nil {
			f.believe(c.first, words[c.first-c.from:c.past-c.from])
		}
	}
	return err
}

// believe takes those sentences of a followed passage that the model found likely, and had time for.
func (f *forcing) believe(first int, passage []word) {
	start, end := room(f.words, first, first+len(passage), f.duration)
	runs(passage, func(word) bool { return true }, func(from, to int) {
		spoken := withoutAsides(passage[from:to])
		if len(spoken) == 0 || !likely(spoken) || min(spoken[len(spoken)-1].End, end)-max(spoken[0].Start, start) < fastPace*float64(letters(spoken)) {
			return
		}
		for i := from; i < to; i++ {
			w := &passage[i]
			w.Start, w.End, w.lost = min(max(w.Start, start), end), min(max(w.End, start), end), false
		}
		copy(f.words[first+from:], passage[from:to])
	})
}

func likely(words []word) bool {
	var sum float64
	for _, w := range words {
		sum += w.Probability
	}
	return sum >= spokenProbability*float64(len(words))
}

// settleWords times the few words that were not heard in a sentence that was. Their neighbours,
// which may have taken in their sound, are timed again with them.
func (f *forcing) settleWords(ctx context.Context) error {
	var clips []clip
	runs(f.words, untimed, func(from, to int) {
		start, end := room(f.words, from, to, f.duration)
		if most := 1 + slowPace*float64(letters(f.words[from:to])); opensAt(f.words, from) {
			start = max(start, end-most)
		} else if opensAt(f.words, to) {
			end = min(end, start+most)
		}
		estimate(f.words, from, to, f.duration)
		if !allAside(f.words[from:to]) {
			clips = append(clips, clip{first: from, past: to, start: start, end: end})
		}
	})
	clips = f.gather(clips)
	results, err := f.follow(ctx, clips)
	for i, words := range results {
		if c := clips[i]; words != nil && likely(words) {
			from, to := max(c.from, c.first-1), min(c.to, c.past+1)
			copy(f.words[from:to], words[from-c.from:])
		}
	}
	return err
}

// gather gives clips their context, and joins those that then overlap.
func (f *forcing) gather(bare []clip) (clips []clip) {
	for _, c := range bare {
		c = f.around(c.first, c.past, c.start, c.end)
		if last := len(clips) - 1; last >= 0 && c.from < clips[last].to && c.end-clips[last].start <= longestClip {
			clips[last].past, clips[last].to, clips[last].end = c.past, max(c.to, clips[last].to), max(c.end, clips[last].end)
		} else {
			clips = append(clips, c)
		}
	}
	return clips
}
