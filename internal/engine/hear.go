package engine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/whisper/whisper/internal/speech"
	"github.com/whisper/whisper/transcript"
)

// maxDepth bounds how often a stretch of audio goes back on the queue. The last time, it
// is decoded with time tokens, which make the model account for all of it.
const maxDepth = 3

// shortestSplit is the least length, in steps, of a piece that is halved when its text repeats.
const shortestSplit = 6 * speech.StepsPerSecond

// piece is a window, or a part of one that is decoded again.
type piece struct {
	samples []float32
	// start is the place of its first sample in the source, at a whole step.
	start int64
	// language is "" if it is to be detected.
	language string
	depth    int
}

// part returns the steps from first up to end as a piece of their own.
func (p piece) part(first, end int) piece {
	p.samples, p.start = p.samples[first*speech.Step:end*speech.Step], p.start+int64(first*speech.Step)
	p.depth++
	return p
}

// time returns the time in the source of one of the piece's steps.
func (p piece) time(step int) float64 { return seconds(p.start + int64(step*speech.Step)) }

// heard is what a piece holds.
type heard struct {
	segments []transcript.Segment
	// language is the one that it was decoded in, or "" if it was not decoded.
	language string
	odds     languageOdds
}

// spoken counts the words that were kept.
func (h heard) spoken() (words int) {
	for _, segment := range h.segments {
		if segment.Discarded == "" {
			words += len(segment.Words)
		}
	}
	return words
}

// reading is an attempt with its words.
type reading struct {
	*attempt
	words    []timedWord
	language string
	odds     languageOdds
}

// hear transcribes a piece, and then those parts of it that need another try.
func (j *job) hear(ctx context.Context, p piece) (heard, error) {
	profile := speech.Analyze(p.samples)
	if !worthDecoding(profile) {
		return heard{}, nil
	}
	r, err := j.read(ctx, p, profile)
	if err != nil {
		return heard{}, err
	}
	h := heard{language: r.language, odds: r.odds}
	var parts []piece
	if j.shouldSplit(p, r, profile) {
		steps := profile.Steps()
		cut := speech.Pause(p.samples[:2*len(p.samples)/3], len(p.samples)/3) / speech.Step
		parts = []piece{p.part(0, cut), p.part(cut, steps)}
	} else {
		phrases := j.judge(r, profile)
		h.segments, parts = j.segments(p, r, phrases), j.missed(p, phrases, profile.Steps())
	}
	return j.hearParts(ctx, h, parts)
}

// hearParts adds what the parts hold. If they hold all the speech, it was they that knew the language.
func (j *job) hearParts(ctx context.Context, h heard, parts []piece) (heard, error) {
	results := make([]heard, len(parts))
	var group errgroup.Group
	for i, part := range parts {
		if h.spoken() > 0 && !j.Multilingual {
			part.language = h.language
		}
		group.Go(func() (err error) {
			results[i], err = j.hear(ctx, part)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return heard{}, err
	}
	most := h.spoken()
	for _, result := range results {
		if words := result.spoken(); words > most && most == 0 {
			h.odds, most = result.odds, words
		}
		if result.language != "" && result.language != h.language {
			h.language = mixed
		}
		h.segments = append(h.segments, result.segments...)
	}
	slices.SortStableFunc(h.segments, func(a, b transcript.Segment) int { return cmp.Compare(a.Start, b.Start) })
	return h, nil
}

// mixed is the language of a window whose parts were decoded in different ones.
const mixed = "mixed"

// shouldSplit reports whether a piece's text repeats and it is long enough to halve. Half
// of a loop is seldom a loop, while what was truly repeated is simply written in two parts.
func (j *job) shouldSplit(p piece, r *reading, profile *speech.Profile) bool {
	return j.repeats(r.attempt) && p.depth < maxDepth && profile.Steps() >= shortestSplit && j.noise(r, profile) == ""
}

func (j *job) repeats(a *attempt) bool { return a.looped || a.compression > j.compressionLimit }

// read decodes a piece, at rising temperatures while its text fails and nothing else can help.
func (j *job) read(ctx context.Context, p piece, profile *speech.Profile) (*reading, error) {
	w := j.newWindow(newClip(p.samples, gain(profile)))
	defer j.queue.release(w)
	language, odds, err := j.languageOf(ctx, w, p.language)
	if err != nil {
		return nil, err
	}
	text := j.timedPlan(j.prompt, language, p.depth == maxDepth, profile)
	var best *reading
	for i, temperature := range j.Temperatures {
		text.Seed = seed(p.start, i)
		// Most windows need one attempt, so that one gives its place to the next window at once.
		a, err := j.decode(ctx, w, text, temperature, i == 0)
		if err != nil {
			return nil, err
		}
		if best == nil || j.better(a, best.attempt) {
			best = j.newReading(a, profile, language, odds)
		}
		a.attention.recycle()
		if !j.failed(best.attempt) || j.shouldSplit(p, best, profile) || j.noise(best, profile) != "" {
			break
		}
	}
	return best, nil
}

// languageOf returns the given language, or else detects the window's.
func (j *job) languageOf(ctx context.Context, w *window, given string) (language string, odds languageOdds, err error) {
	if given != "" {
		return given, nil, nil
	}
	if odds, err = j.detectLanguage(ctx, w); err == nil {
		language, _ = j.likeliest(odds)
	}
	return language, odds, err
}

// timedPlan returns a plan that keeps what timeWords needs. Its text may fill the decoder.
func (j *job) timedPlan(prompt []int32, language string, times bool, profile *speech.Profile) plan {
	p := j.newPlan(prompt, language, times)
	p.Limit, p.catchLoops = j.shape.TextPositions, true
	p.KeepScores, p.frames = true, profile.Steps()
	p.scoresFrom = p.Begin - 1
	return p
}

func (j *job) newReading(a *attempt, profile *speech.Profile, language string, odds languageOdds) *reading {
	written := language
	if j.Translate {
		written = "en"
	}
	words := j.timeWords(a.tokens, a.logProbs, a.attention.consensus(), profile, written)
	if !a.ended && a.given == 0 && len(words) > 1 { // The last word may be cut short.
		words = words[:len(words)-1]
	}
	return &reading{attempt: a, words: words, language: language, odds: odds}
}

// better reports whether an attempt is to replace the best one so far.
func (j *job) better(a, best *attempt) bool {
	if j.repeats(a) != j.repeats(best) {
		return j.repeats(best)
	}
	return a.average() > best.average() && !j.repeats(a)
}

// gain returns the factor that lifts quiet audio to an ordinary level, since Whisper's
// input keeps the absolute level and few of its training clips were faint.
func gain(profile *speech.Profile) float32 {
	const faint = -30 // dB of full scale
	return float32(math.Pow(10, max(faint-profile.Loud(), 0)/20))
}

// missed returns the parts of a piece that have no words, and yet sound like speech.
func (j *job) missed(p piece, phrases []phrase, steps int) []piece {
	if p.depth == maxDepth {
		return nil
	}
	var parts []piece
	from := 0
	gap := func(end int) {
		if first, last, ok := speechIn(p.part(from, end).samples); ok && last-first < steps*9/10 {
			parts = append(parts, p.part(from+first, from+last))
		}
	}
	for _, ph := range phrases {
		for _, w := range ph.words {
			if ph.discarded == "" {
				gap(w.first)
				from = w.end
			}
		}
	}
	gap(steps)
	return parts
}
