package live

import (
	"context"
	"math"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/transcript"
)

// occasion is why a step is taken.
type occasion int

const (
	flowing occasion = iota
	stalled
	ended
)

// The language is taken as known from a pass that is this sure of it, after this many
// seconds of words. Before that, a pass that is less sure makes no word final early.
const (
	languageShare   = 0.8
	languageSeconds = 4
)

// follower holds a stream's window and its words. It knows no clock: all its times are
// places in the audio.
type follower struct {
	decode  Decoder
	options Options
	policy  policy
	window  window
	// tentative are the last pass's words after the final ones, and tentativeHeard is where its audio ended.
	tentative      []word
	tentativeHeard float64
	// confirmed says that the pass before gave them too, and failed that a later one has skipped them.
	confirmed, failed bool
	// heard is the place up to which the audio has been through a pass, or needs none.
	heard  float64
	passes int

	language      string
	languageKnown bool
	// told is the end of the last final word, and shown the text of the last partial event.
	told  float64
	shown string
}

func newFollower(decode Decoder, options Options) *follower {
	return &follower{decode: decode, options: options, policy: policyFor(options.Latency)}
}

// wanted is the least audio for the next step, and room the most.
func (f *follower) wanted() int {
	wait := f.policy.step
	if f.resting() {
		// The step that may complete a pause needs no pass, so it can come early.
		if left := f.tentativeEnd() + f.policy.pause - f.window.end(); left > 0 {
			wait = min(wait, left+cut.Seconds(speech.Step))
		}
	}
	return min(samplesIn(wait), f.room())
}

func (f *follower) room() int { return cut.WindowSamples - len(f.window.samples) }

func (f *follower) tentativeEnd() float64 { return f.tentative[len(f.tentative)-1].End }

// resting reports whether two passes gave the tentative words, and only quiet has followed.
func (f *follower) resting() bool {
	return len(f.tentative) > 0 && f.confirmed && f.tentativeEnd() < f.heard-tailSeconds && f.window.quietSince(f.heard-tailSeconds)
}

// paused reports whether the speaker has paused after a word that ends at a place.
func (f *follower) paused(end float64) bool {
	from := f.window.end() - f.policy.pause
	return end <= from && f.window.quietSince(from+tailSeconds)
}

// nextWord returns the earliest place at which a word may follow the final ones. A source that has stalled has paused for good.
func (f *follower) nextWord(why occasion) float64 {
	switch {
	case len(f.tentative) > 0:
		return f.tentative[0].Start
	case why == stalled:
		return math.Inf(1)
	case f.window.quietSince(f.heard):
		return f.window.end()
	}
	return f.heard
}

// commit makes the first of the tentative words final, and returns them.
func (f *follower) commit(count int) (final []word) {
	final, f.tentative = f.tentative[:count], f.tentative[count:]
	f.window.final = append(f.window.final, final...)
	return final
}

// step takes more audio, and returns the events that follow from it.
func (f *follower) step(ctx context.Context, samples []float32, why occasion) (events []Event, err error) {
	f.window.add(samples)
	for {
		var final []word
		due := f.due(why)
		if due {
			if final, err = f.pass(ctx, why); err != nil {
				return events, err
			}
		} else if len(f.tentative) > 0 && f.paused(f.tentativeEnd()) {
			final = f.commit(len(f.tentative))
		}
		events = append(events, f.report(final)...)
		// At the end, what a pass left without words gets a pass of its own.
		first := f.window.first
		if afresh := f.trim(due, why); !afresh || why != ended || f.window.first == first {
			return events, nil
		}
	}
}

// due reports whether the audio since the last pass calls for another.
func (f *follower) due(why occasion) bool {
	w, now := &f.window, f.window.end()
	if len(f.tentative) > 0 {
		return why != flowing || !f.resting()
	}
	switch w.soundSince(f.heard) {
	case silence:
		f.heard = now
		return false
	case noise:
		// Whispering has no pitch, so noise too gets a pass now and then.
		return why != flowing || now-f.heard >= noiseSeconds
	}
	return true
}

// pass decodes the window, and returns the words that became final.
func (f *follower) pass(ctx context.Context, why occasion) (final []word, err error) {
	w := &f.window
	request := Pass{Samples: w.samples, Prefix: w.prefix()}
	if f.languageKnown {
		request.Language = f.language
	}
	text, err := f.decode(ctx, request)
	if err != nil {
		return nil, err
	}
	words := w.newWords(text)
	if f.failed = text.Astray && f.skips(words); f.failed {
		if why == flowing && f.tentativeEnd() > w.end()-longPause {
			f.passes, f.heard = f.passes+1, w.end() // The next pass may do better.
			return nil, nil
		}
		// The earlier words stand, but for one that may have been cut short.
		words, text.Language = f.tentative, f.language
		if f.tentativeEnd() >= f.tentativeHeard-tailSeconds {
			words = words[:len(words)-1]
		}
	}
	f.passes, f.heard, f.confirmed = f.passes+1, w.end(), agreed(words, f.tentative) == len(words)
	if len(words) == 0 {
		f.tentative = nil
		return nil, nil
	}
	count := f.settle(words, text, why)
	if f.tentative, f.language = words, text.Language; !f.failed {
		f.tentativeHeard = w.end()
	}
	final = f.commit(count)
	f.languageKnown = f.languageKnown || text.LanguageShare >= languageShare && w.spoken() >= languageSeconds
	return final, nil
}

// skips reports whether a pass's new words leave out the place of the first tentative one.
func (f *follower) skips(words []word) bool {
	return len(f.tentative) > 0 && (len(words) == 0 || words[0].Start >= f.tentative[0].End)
}

// settle returns how many of a pass's new words are final.
func (f *follower) settle(words []word, text Heard, why occasion) int {
	rule, now, last := f.policy, f.window.end(), words[len(words)-1]
	trusted := f.confirmed || last.Doubtful == ""
	switch {
	case why == ended, trusted && f.paused(last.End):
		return len(words)
	case why == stalled:
		rule.patience = tailSeconds
	case text.LanguageShare < languageShare:
		rule.edge = rule.patience
	}
	return rule.settled(words, f.tentative, now)
}

// trim drops the audio that no pass needs any more. It reports whether there is sound
// after the last final word that is to be heard afresh.
func (f *follower) trim(passed bool, why occasion) (afresh bool) {
	w, wait := &f.window, longPause
	if why == ended && f.failed {
		wait = 0
	} else if why == ended {
		wait = leadSeconds
	}
	switch {
	case len(f.tentative) > 0 || len(w.final) > 0 && w.end()-w.lastEnd() < wait:
		w.shorten(f.language)
	case len(w.final) > 0:
		// A model that stopped short of the speech would do so again after the same prefix.
		at := w.lastEnd()
		if afresh = !w.quietSince(at + tailSeconds); afresh {
			f.heard = at
		} else {
			at = w.end() - leadSeconds
		}
		w.dropBefore(at)
		f.languageKnown = f.languageKnown && !f.options.Multilingual
	case passed:
		w.dropBefore(w.end() - wordlessSeconds)
	case f.heard == w.end():
		w.dropBefore(w.end() - leadSeconds)
	}
	if f.room() < audio.SampleRate {
		// No words gave a place to cut. Those that are tentative are near the end.
		w.dropBefore(w.end() - f.policy.patience - contextSeconds)
	}
	return afresh
}

// report returns the events for some final words and the tentative ones after them.
func (f *follower) report(final []word) (events []Event) {
	if len(final) > 0 {
		events = append(events, f.event(final, true))
	}
	partial := f.event(f.tentative, false)
	if len(final) > 0 || partial.Text != f.shown {
		events, f.shown = append(events, partial), partial.Text
	}
	return events
}

// event puts words on the stream's timeline. Passes differ a little in their times, so
// each word is moved to follow the one before.
func (f *follower) event(words []word, final bool) Event {
	shift := func(at float64) float64 { return milliseconds(at + f.options.Offset) }
	event, at := Event{Final: final, Language: f.language, Start: shift(f.told)}, f.told
	for _, w := range words {
		start := max(w.Start, at)
		at = max(w.End, min(start+cut.Seconds(speech.Step), f.window.end()))
		event.Words = append(event.Words, transcript.Word{Text: w.Text, Start: shift(start), End: shift(at), Probability: w.Probability})
	}
	if event.Text, event.End = textOf(event.Words), shift(at); len(words) > 0 {
		event.Start = event.Words[0].Start
	}
	if final {
		f.told = at
	}
	return event
}
