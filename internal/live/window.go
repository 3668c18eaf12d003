package live

import (
	"slices"
	"strings"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/transcript"
)

// A window is shortened when it passes either of these. The first bounds what a thinned pass costs,
// and the second leaves the decoder room in scripts that take many tokens a word.
const (
	longSeconds = 10
	longTokens  = 100
)

// Other lengths, in seconds.
const (
	// contextSeconds of final words stay in a window that is shortened.
	contextSeconds = 3
	// longPause without words ends a window.
	longPause = 2.5
	// tailSeconds is how long the sound of a word may outlast its time.
	tailSeconds = 0.25
	// What is kept of silence, in which a word may just be starting, and of sound that
	// gave no words.
	leadSeconds     = 1
	wordlessSeconds = 4
	// noiseSeconds is the step while the sound has no pitch.
	noiseSeconds = 3
)

// window is the audio of the next pass, and the final words that it starts with.
type window struct {
	samples []float32
	first   int64 // the place of samples[0] in the stream, at a whole step
	final   []word
	// measured is the samples' profile, or nil until one is needed.
	measured *speech.Profile
}

func (w *window) add(samples []float32) { w.samples, w.measured = append(w.samples, samples...), nil }

func (w *window) profile() *speech.Profile {
	if w.measured == nil {
		w.measured = speech.Analyze(w.samples)
	}
	return w.measured
}

func (w *window) start() float64   { return cut.Seconds(w.first) }
func (w *window) end() float64     { return cut.Seconds(w.first + int64(len(w.samples))) }
func (w *window) lastEnd() float64 { return w.final[len(w.final)-1].End }

// stepAt returns the step of the window's profile that holds a place in the stream.
func (w *window) stepAt(at float64) int {
	return min(max(int((at-w.start())*speech.StepsPerSecond+0.5), 0), len(w.samples)/speech.Step)
}

func (w *window) prefix() (tokens []int32) {
	for _, word := range w.final {
		tokens = append(tokens, word.Tokens...)
	}
	return tokens
}

// spoken is how long the final words last.
func (w *window) spoken() (total float64) {
	for _, word := range w.final {
		total += word.End - word.Start
	}
	return total
}

// newWords returns the words of a pass that follow the prefix, and gives the final
// words that pass's times, if it was forced to them. Where it has added to the last final word, such as a comma,
// the addition is a word of its own.
func (w *window) newWords(text Heard) (words []word) {
	tokens, known := len(w.prefix()), ""
	for _, word := range w.final {
		known += word.Text
	}
	var retimed []word
	for _, next := range text.Words {
		next.Start, next.End, next.Focus = next.Start+w.start(), next.End+w.start(), next.Focus+w.start()
		if tokens > 0 {
			given := min(tokens, len(next.Tokens))
			old := next
			if old.Tokens = next.Tokens[:given:given]; given < len(next.Tokens) {
				old.Text = known
			}
			retimed, tokens, known = append(retimed, old), tokens-given, strings.TrimPrefix(known, old.Text)
			next.Text, next.Tokens, next.Start = strings.TrimPrefix(next.Text, old.Text), next.Tokens[given:], next.End
		}
		if len(next.Tokens) > 0 && next.Discarded == "" && !w.repeats(next, text) {
			words = append(words, next)
		}
	}
	if tokens == 0 && !text.Unforced {
		w.final = retimed
	}
	if text.Looped {
		return withoutLoop(words)
	}
	return words
}

// repeats reports whether a word of a pass is in the place of final ones. Times differ between passes, so
// most of it is enough only if the pass lacks the last final word.
func (w *window) repeats(next word, text Heard) bool {
	if !text.Unforced || len(w.final) == 0 || next.Start >= next.End {
		return false
	}
	return next.End < w.lastEnd() || text.Astray && next.Start+next.End < 2*w.lastEnd()
}

// shorten cuts a long window between two final words. Some final words stay, and being
// forced, they keep an inexact cut from repeating or losing a word.
func (w *window) shorten(language string) {
	tokens := len(w.prefix())
	if cut.Seconds(len(w.samples)) < longSeconds && tokens < longTokens || len(w.final) == 0 {
		return
	}
	// The best cut is at a long gap and a sentence's end, and leaves a short window.
	at, best := w.final[0].Start-leadSeconds, -1.0
	for i, after := range w.final[1:] {
		before := w.final[i]
		tokens -= len(before.Tokens)
		score := min(after.Start-before.End, 1)
		if transcript.EndsSentence(before.Text, after.Text, language) {
			score++
		}
		context := w.lastEnd() - after.Start
		if context > longSeconds-2*contextSeconds || tokens > longTokens*2/3 {
			score = -1
		}
		if best < 0 || score >= best && context >= contextSeconds {
			at, best = max((before.End+after.Start)/2, after.Start-leadSeconds), score
		}
	}
	w.dropBefore(at)
}

// dropBefore removes the audio before a place, with the words that end there or earlier.
func (w *window) dropBefore(at float64) {
	count := w.stepAt(at) * speech.Step
	w.samples, w.first, w.measured = slices.Delete(w.samples, 0, count), w.first+int64(count), nil
	w.final = slices.DeleteFunc(w.final, func(word word) bool { return word.End <= at })
}

type sound int

const (
	silence sound = iota
	noise
	voice
)

// soundSince classifies the audio from a place on.
func (w *window) soundSince(from float64) sound {
	first, profile := w.stepAt(from), w.profile()
	switch {
	case profile.Steady() || w.quietSince(from):
		return silence
	case len(w.final) > 0 || profile.Voice(first-speech.StepsPerSecond/5, profile.Steps()).Pitched > 0:
		return voice
	}
	return noise
}

func (w *window) quietSince(from float64) bool {
	for step := w.stepAt(from); step < w.profile().Steps(); step++ {
		if !w.profile().Quiet(step) {
			return false
		}
	}
	return true
}
