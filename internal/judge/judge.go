// Package judge decides which of a model's words were spoken, and what is to be tried next. It
// knows words and audio, not tokens, and all of it is pure functions.
//
// It weighs signs of speech. Two tie text to the audio: the alignment heads are focused on its
// place, and a voice sounds there. The model's own confidence counts for less, since it is also
// sure of the stock phrases that it writes on noise. None is the no-speech probability, which
// some models lack; that can only cancel a sign.
package judge

import (
	"slices"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/lexicon"
)

// Confidence is what a model thought of its own text.
type Confidence struct {
	// Repeats, Unlikely and Silent say which of the request's thresholds the text failed.
	Repeats, Unlikely, Silent bool
	// Speech says that the model has a no-speech probability, and that this is low.
	Speech bool
	// Transducer says that the model could have written nothing, so that its words' support is their probability.
	Transducer bool
	// Threshold is the mean log-probability under which a transducer's phrase is unlikely.
	Threshold float64
	// Prompted says that text came before it.
	Prompted bool
	// Language is the probability of the likeliest language, and Told of the one that it was told to
	// write. Both are 0 where they say nothing of the audio.
	Language, Told float64
}

// Reading is one attempt's words, beside their audio.
type Reading struct {
	Words []align.Word
	// Written is their language.
	Written string
	Profile *speech.Profile
	Confidence
	Translated bool
	// Share, where the language may change, is the probability of the one that was chosen. It is 0 elsewhere.
	Share float64
	// Rival is the probability of the likeliest other language that the recording may change to.
	Rival float64
	// Changed says that it is in another language than the recording, which may come back at any word.
	Changed bool
	// retried says that its audio has had a try in a larger piece.
	retried bool
}

// Verdict is what to keep of a reading, and what to try next.
type Verdict struct {
	Phrases []Phrase
	// Again are the parts to decode by themselves, and Lost those whose voice no try has put into words.
	Again []cut.Extent
	Lost  []cut.Piece
	// Suspects are parts whose words may be a translation of another language.
	Suspects []cut.Extent
	// Hotter says that a higher temperature may do better.
	Hotter bool
}

// WorthDecoding reports whether audio may hold speech at all.
func WorthDecoding(profile *speech.Profile) bool {
	return profile.Steps() >= shortestSpeech && !profile.Steady()
}

// Review returns the verdict on a reading of a piece.
func Review(p cut.Piece, r Reading) Verdict {
	r.retried = p.Depth > 0
	phrases := Phrases(r)
	if r.shouldHalve(p, phrases) {
		return Verdict{Again: p.Halves()}
	}
	v := Verdict{Phrases: phrases, Hotter: (r.Repeats || r.Unlikely) && r.spoken()}
	v.Again, v.Lost = r.missed(p, v.Phrases)
	v.Suspects = r.suspects(p, v.Phrases)
	return v
}

// shouldHalve reports whether a piece is better decoded in two halves. Half of a loop is seldom a
// loop, while what was truly repeated is simply written in two parts. So is speech that got no
// words, or none in a language that is heard. And where each window has its own language, doubt
// about that suggests a change.
func (r Reading) shouldHalve(p cut.Piece, phrases []Phrase) bool {
	if p.Depth >= MaxDepth-1 || p.Steps() < shortestSplit {
		return false
	}
	kept := slices.ContainsFunc(phrases, Phrase.kept)
	mixed := r.Rival >= strongRival && r.Rival < sureRival && (r.Told < unheardOwn || !kept)
	switch {
	case r.Repeats && kept:
		return true
	case r.Repeats || mixed:
		return r.heard() || findVoice(p).plain || mixed && r.SoundsForeign() && findVoice(p).found
	case !kept && r.Transducer:
		return p.Steps() > longestPhrase && findVoice(p).plain
	case !kept && p.Depth > 0:
		return r.Told >= sureRival && findVoice(p).plain
	}
	return r.Share > 0 && r.Share < oneLanguage && r.spoken()
}

// Phrases breaks a reading into phrases, and marks those that were not spoken or may not
// have been. Among speech one sign keeps a phrase, as does part focus or being enclosed;
// elsewhere it takes two, and focus must be one.
func Phrases(r Reading) []Phrase {
	phrases, spoken := r.split(), r.spoken()
	// Part focus is half that of the best phrase. A word said twice shares its attention, and
	// all support is lower in a translation or where the alignment heads are not known.
	var part float64
	for _, ph := range phrases {
		part = min(max(part, support(ph.Words)/2), partSupport)
	}
	for i := range phrases {
		ph := &phrases[i]
		enclosed := enclosed(phrases, i, part)
		signs := r.signs(ph.Words, 2)
		if r.Transducer {
			ph.Language = lexicon.Language(text(ph.Words), r.Written)
		}
		switch kept := spoken && (signs > 0 || enclosed || support(ph.Words) >= part) || signs >= 2 && r.focused(ph.Words); {
		case !kept, r.stock(), !enclosed && r.overSilence(ph.Words), r.guessed(ph.Words, enclosed):
			ph.Discarded = NoSpeech
		case r.crammed(ph.Words):
			ph.Discarded = NoTime
		case r.Repeats:
			ph.Doubtful = Repeats
		case r.short() && r.belief() < sureBelief, !r.short() && (signs == 0 || !spoken):
			ph.Doubtful = Faint
		case r.Unlikely, r.unsure(ph.Words), r.mixed(*ph):
			ph.Doubtful = Unlikely
		}
	}
	return phrases
}

// KeptWords counts the words of a reading that were spoken.
func KeptWords(r Reading) int { return len(wordsOf(onlyKept(Phrases(r)))) }

// enclosed reports whether a phrase's sentence goes on after it, or it lies close between
// two others. Invented text comes at the end, or stands alone.
func enclosed(phrases []Phrase, i int, leastSupport float64) bool {
	if i+1 == len(phrases) {
		return false
	}
	ph, next := phrases[i], phrases[i+1]
	return ph.open && support(next.Words) >= leastSupport ||
		i > 0 && phrases[i-1].kept() && ph.first()-phrases[i-1].past() < phraseGap && next.first()-ph.past() < phraseGap
}
