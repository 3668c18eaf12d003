package engine

import (
	"math"
	"slices"

	"github.com/whisper/whisper/internal/speech"
)

// The guards weigh signs that text was spoken. Two tie it to the audio: the alignment
// heads are focused on its place, and a voice sounds there. The model's own confidence
// counts for less, since it is also sure of the stock phrases that it writes on noise.
// None is the no-speech probability, which some models lack; that can only cancel a sign.
const (
	// focusedSupport is the share of its attention that a spoken word gets in its place.
	focusedSupport = 0.55
	// likelyWord is the geometric mean probability of words that the model believes. A stock
	// phrase falls short by its first word.
	likelyWord = 0.4
	// stockWords is the most words of a stock phrase, such as "Thank you for watching."
	stockWords = 7
	// sureLanguage is the probability of the likeliest language when the model hears one.
	sureLanguage = 0.75
	// Under spoken words, the pitch glides for at least leastGlide steps, and one in glideShare.
	leastGlide, glideShare = 6, 8
)

// shortestSpeech is the least length, in steps, of audio that is decoded.
const shortestSpeech = speech.StepsPerSecond / 10

// The reasons for which a segment is discarded or doubtful.
const (
	reasonNoSpeech  = "no speech"
	reasonNoTime    = "no time to say it"
	reasonUnwritten = "a voice without words"
	reasonFaint     = "few signs of speech"
	reasonRepeats   = "repetitive"
	reasonUnlikely  = "low probability"
)

func worthDecoding(profile *speech.Profile) bool {
	return profile.Steps() >= shortestSpeech && !profile.Steady()
}

// signs counts the signs of speech in some words, up to enough. Confidence is a sign
// only beside one from the audio, or in a text too long to be a stock phrase.
func (j *job) signs(r *reading, words []timedWord, enough int) (count int) {
	// A model is always sure of a repetition.
	likely := !j.repeats(r.attempt) && mean(words, func(w timedWord) float64 { return math.Log(w.Probability) }) >= math.Log(likelyWord)
	if focused(words) {
		count++
	}
	settled := count > 0 && (enough == 1 || enough == 2 && likely)
	if !settled && voicedWords(words, r.profile) { // Tracking pitch is the costly one.
		count++
	}
	if likely && (count > 0 || len(words) > stockWords && !r.prompted) {
		count++
	}
	return count
}

func focused(words []timedWord) bool {
	return mean(words, func(w timedWord) float64 { return w.support }) >= focusedSupport
}

func voicedWords(words []timedWord, profile *speech.Profile) bool {
	var gliding, steps int
	for _, w := range words {
		gliding, steps = gliding+profile.Voice(w.first, w.end).Gliding, steps+w.end-w.first
	}
	return gliding >= leastGlide && gliding*glideShare >= steps
}

func mean(words []timedWord, of func(timedWord) float64) (total float64) {
	for _, w := range words {
		total += of(w)
	}
	return total / float64(len(words))
}

// heardLanguage returns the probability of the likeliest language, or 0 where that says
// nothing of the audio: in a model of one language, and after a prompt.
func (j *job) heardLanguage(r *reading) float64 {
	if !j.tokenizer.Multilingual() || r.prompted {
		return 0
	}
	return float64(slices.Max(newLanguageOdds(r.languages)))
}

// spoken reports whether a reading as a whole has two signs of speech.
func (j *job) spoken(r *reading) bool {
	needed := 2
	if j.heardLanguage(r) >= sureLanguage {
		needed--
	}
	if j.silent(r.attempt) {
		needed++
	}
	return len(r.words) > 0 && j.signs(r, r.words, needed) >= needed
}

// judge breaks a reading into phrases, and marks those that were not spoken or may not
// have been. Among speech one sign keeps a phrase, as does being enclosed by it;
// elsewhere it takes two, and focus must be one.
func (j *job) judge(r *reading) []phrase {
	phrases, spoken := splitPhrases(r.words), j.spoken(r)
	for i := range phrases {
		ph := &phrases[i]
		enclosed := enclosed(phrases, i)
		signs := j.signs(r, ph.words, 2)
		switch kept := spoken && (signs > 0 || enclosed) || signs >= 2 && focused(ph.words); {
		case !kept, !enclosed && overSilence(ph.words, r.profile):
			ph.discarded = reasonNoSpeech
		case crammed(ph.words):
			ph.discarded = reasonNoTime
		case j.repeats(r.attempt):
			ph.doubtful = reasonRepeats
		case signs == 0 || !spoken:
			ph.doubtful = reasonFaint
		case r.average() < j.logProbLimit:
			ph.doubtful = reasonUnlikely
		}
	}
	return phrases
}

// enclosed reports whether a phrase's sentence goes on after it, or it lies close between
// two others. Invented text comes at the end, or stands alone.
func enclosed(phrases []phrase, i int) bool {
	if i+1 == len(phrases) {
		return false
	}
	ph, next := phrases[i], phrases[i+1]
	return !EndsSentence(ph.words[len(ph.words)-1].Text, next.words[0].Text) && focused(next.words) ||
		i > 0 && phrases[i-1].discarded == "" && ph.first()-phrases[i-1].end() < phraseGap && next.first()-ph.end() < phraseGap
}

// crammed reports whether words got so little time that the audio cannot hold them, as
// when a model writes a sentence twice.
func crammed(words []timedWord) bool {
	const leastSteps = 3
	return slices.ContainsFunc(words, func(w timedWord) bool { return w.first == w.end }) ||
		len(words) > 1 && !focused(words) && mean(words, func(w timedWord) float64 { return float64(w.end - w.first) }) < leastSteps
}

// overSilence reports whether the model wrote words, without looking at them, where nothing sounds.
func overSilence(words []timedWord, profile *speech.Profile) bool {
	for _, w := range words {
		for step := w.first; step < w.end; step++ {
			if !profile.Quiet(step) {
				return false
			}
		}
	}
	return !focused(words)
}

// voiceIn is the part of a gap between words that sounds like speech.
type voiceIn struct {
	first, end int
	// plain says that there is too much of a voice for anything else to be likely.
	plain bool
}

// findVoice looks for speech in a gap. The gap is measured by itself, so that a speaker
// far quieter than those around it shows.
func findVoice(samples []float32) (voiceIn, bool) {
	const second, margin = speech.StepsPerSecond, speech.StepsPerSecond / 4
	profile := speech.Analyze(samples)
	if profile.Steady() {
		return voiceIn{}, false
	}
	first, end, sounding := profile.Sound()
	gliding := profile.Voice(first, end).Gliding
	// A short sound amid other words is a hesitation, but far from them it may be an answer.
	answer := profile.Steps() >= 3*second && gliding >= leastGlide && 3*gliding >= sounding
	return voiceIn{
		first: max(first-margin, 0), end: min(end+margin, profile.Steps()),
		plain: gliding >= second && 6*gliding >= end-first,
	}, gliding >= second/3 || answer
}
