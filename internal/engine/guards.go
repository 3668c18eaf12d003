package engine

import "github.com/whisper/whisper/internal/speech"

// shortestSpeech is the least length, in steps, of audio that is decoded.
const shortestSpeech = speech.StepsPerSecond / 10

func worthDecoding(profile *speech.Profile) bool {
	return profile.Steps() >= shortestSpeech && !profile.Steady()
}

// noise returns why a whole reading is taken for text without speech, or "".
func (j *job) noise(r *reading, _ *speech.Profile) string {
	if j.silent(r.attempt) {
		return "no speech"
	}
	return ""
}

// judge breaks a reading into phrases, and marks those that were not spoken or may not have been.
func (j *job) judge(r *reading, profile *speech.Profile) []phrase {
	phrases, noise := splitPhrases(r.words), j.noise(r, profile)
	for i := range phrases {
		phrases[i].discarded = noise
		if phrases[i].first() == phrases[i].end() {
			phrases[i].discarded = "no time to say it"
		}
	}
	return phrases
}

// speechIn returns the steps of a gap between words that sound like speech, if any do.
func speechIn(samples []float32) (first, end int, found bool) {
	const second = speech.StepsPerSecond
	if len(samples) < second*speech.Step {
		return 0, 0, false
	}
	profile := speech.Analyze(samples)
	if profile.Steady() {
		return 0, 0, false
	}
	first, end, _ = profile.Sound()
	return max(first-second/4, 0), min(end+second/4, profile.Steps()), profile.Voice(first, end).Gliding >= second/3
}
