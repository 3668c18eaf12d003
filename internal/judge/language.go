package judge

import (
	"slices"

	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/cut"
)

// A model that is told the wrong language skips the speech or translates it, with less
// confidence than it transcribes. An accent also raises another language's probability, but
// then the words are likelier in the recording's own.

// heard reports whether the model is sure that it hears the recording's language, or a mix of that and another.
func (r Reading) heard() bool { return r.Told+min(r.Rival, r.Told*mixedShare) >= heardSpeech }

// SoundsForeign reports whether a piece is worth a try in the rival language.
func (r Reading) SoundsForeign() bool {
	return r.Rival >= sureRival || r.Rival >= likelyRival && r.Told < unheardOwn
}

// Sure reports whether the model is sure of the language that it was told.
func (r Reading) Sure() bool { return r.Told >= sureRival }

// Outweighs reports whether a reading in the rival language is to replace that in the recording's own.
func (r Reading) Outweighs(own Reading) bool {
	kept, owns := onlyKept(Phrases(r)), onlyKept(Phrases(own))
	words := wordsOf(kept)
	if len(words) < fewWords || r.Repeats || likelihood(words) < foreignWord || !r.Translated && !r.focused(words) {
		return false
	}
	return own.Repeats || 2*covered(owns) < covered(kept) || likelihood(words) >= likelihood(wordsOf(owns))
}

func wordsOf(phrases []Phrase) (words []align.Word) {
	for _, ph := range phrases {
		words = append(words, ph.Words...)
	}
	return words
}

// Skipped returns the parts with a voice and no words, in a reading of audio that may mix languages.
func (r Reading) Skipped(p cut.Piece) (parts []cut.Extent) {
	if r.Rival >= faintRival || r.Changed {
		parts, _ = r.missed(p, Phrases(r))
	}
	return parts
}

// suspects returns the runs of weak phrases, with the pauses around them, in a piece that may hold another language.
func (r Reading) suspects(p cut.Piece, phrases []Phrase) (parts []cut.Extent) {
	if r.Transducer {
		return r.slips(p, phrases)
	}
	kept := onlyKept(phrases)
	if r.Rival == 0 || r.Translated || p.Depth >= MaxDepth-1 || len(kept) == 0 {
		return nil
	}
	limit := weakWord
	if r.Rival < faintRival && !r.Changed { // One sentence may not show in the odds, but it stands out among clear ones.
		strong := slices.DeleteFunc(slices.Clone(kept), func(ph Phrase) bool { return likelihood(ph.Words) < weakWord })
		if len(strong) == 0 {
			return nil
		}
		limit = likelihood(wordsOf(strong)) - oddWord
	}
	from, weak := 0, 0
	add := func(end int) {
		if weak >= shortestGap {
			parts = append(parts, p.Part(from, end).Extent())
		}
	}
	for _, ph := range kept {
		if likelihood(ph.Words) < limit {
			weak += ph.past() - ph.first()
			continue
		}
		add(ph.first())
		from, weak = ph.past(), 0
	}
	if from > 0 {
		add(p.Steps())
	} else if r.Rival >= strongRival && p.Steps() >= shortestSplit {
		parts = p.Halves()
	}
	return parts
}
