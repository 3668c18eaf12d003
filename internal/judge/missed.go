package judge

import (
	"slices"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/cut"
)

// missed finds the parts of a piece that have no words, and yet sound like speech. It
// returns them to be decoded again or, after the last try, as lost.
func (r Reading) missed(p cut.Piece, phrases []Phrase) (again []cut.Extent, lost []cut.Piece) {
	kept := onlyKept(phrases)
	gained := covered(kept) >= progress
	if gained && p.Depth > 0 {
		p.Depth--
	}
	for _, gap := range gaps(kept, p.Steps(), r.Translated) {
		v := findVoice(p.Part(gap[0], gap[1]))
		part := p.Part(gap[0]+v.first, gap[0]+v.past)
		if !gained && len(kept) > 0 && p.Depth > 0 && gap[0]+v.first >= progress {
			part.Depth-- // Only a word was written, but the rest starts well after it.
		}
		// With no words and little to trim, only another way of decoding can give another result.
		same := gap[1]-gap[0] == p.Steps() && part.Steps() > p.Steps()*9/10
		v.plain = v.plain || v.found && len(kept) == 0 && r.heard()
		switch {
		case p.Depth == MaxDepth && (v.plain || v.found && r.Transducer && len(kept) == 0 && len(phrases) > 0):
			lost = append(lost, part)
		case !v.found || p.Depth == MaxDepth:
		case !same:
			again = append(again, part.Extent())
		case v.plain || r.Transducer:
			part.Depth = MaxDepth
			again = append(again, part.Extent())
		}
	}
	return again, lost
}

func onlyKept(phrases []Phrase) []Phrase {
	return slices.DeleteFunc(slices.Clone(phrases), func(ph Phrase) bool { return !ph.kept() })
}

func covered(phrases []Phrase) (steps int) {
	for _, ph := range phrases {
		steps += ph.past() - ph.first()
	}
	return steps
}

// gaps returns the first step and the end of each long stretch without a word.
func gaps(phrases []Phrase, steps int, translated bool) (gaps [][2]int) {
	from, shortest := 0, shortestGap
	if translated {
		shortest = looseGap
	}
	add := func(end int) {
		if end-from >= shortest {
			gaps = append(gaps, [2]int{from, end})
		}
	}
	for _, ph := range phrases {
		for _, w := range ph.Words {
			add(w.First)
			from = w.Past
		}
	}
	add(steps)
	return gaps
}

// voice is the part of a gap between words that may be speech.
type voice struct {
	first, past int
	// found says that it sounds like speech, and plain that nothing else is likely.
	found, plain bool
}

// findVoice looks for speech in a gap. The gap is measured by itself, so that a speaker
// far quieter than those around it shows.
func findVoice(gap cut.Piece) voice {
	profile := speech.Analyze(gap.Samples)
	if profile.Steady() {
		return voice{}
	}
	first, past, sounding := profile.Sound()
	gliding := profile.Voice(first, past).Gliding
	// A short sound amid other words is a hesitation, but far from them it may be an answer.
	answer := (profile.Steps() >= 3*second || gap.Spliced()) && gliding >= leastGlide && 3*gliding >= sounding
	// A whisper has no pitch, but it has the rhythm of syllables, and is brighter than knocks and rumble.
	syllables := profile.Syllables()
	whisper := syllables >= leastSyllables && 2*sounding >= past-first && 2*syllables*second >= 3*sounding &&
		profile.Brightness() >= dullestWhisper
	// A lull shows that no music or din is playing, so beside one a trace of both pitch and rhythm is enough.
	faint := gap.Spliced() && gliding >= leastGlide && syllables >= leastSyllables
	return voice{
		first: max(first-voiceMargin, 0), past: min(past+voiceMargin, profile.Steps()),
		found: gliding >= second/3 || answer || whisper || faint, plain: gliding >= second && 6*gliding >= past-first,
	}
}
