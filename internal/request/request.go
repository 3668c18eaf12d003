// Package request holds what a caller asks for, and checks it against a model. Every stage reads
// the one Checked value that comes of that.
package request

// Request says how to transcribe. The zero value gives the defaults.
type Request struct {
	// Languages are codes or English names. With several the language is detected among them,
	// and with "auto" among all. None is "auto", unless a fine-tune names a language of its own.
	// Unless there is just one, a passage in another of them is written in that. Chinese is
	// Simplified, unless it is given as zh-Hant or zh-TW, or the Prompt is Traditional.
	Languages []string
	// Multilingual lets each window choose its language, even among those that sound alike.
	Multilingual bool
	// Translate gives English text, whatever is spoken.
	Translate bool
	// Transcribe keeps the language that is spoken, even with a fine-tune whose own task is to translate.
	Transcribe bool
	// Prompt is text in the style, and with the spellings, that the transcript should have.
	// One that is longer than the model has room for, 223 tokens in Whisper, is refused.
	Prompt string
	// Vocabulary is up to 1,000 names and terms, each of up to 100 characters. One that is said
	// is written as it is here. It takes no room in the prompt.
	Vocabulary []string
	// WordTimes gives each segment its words, with their times and probabilities.
	WordTimes bool
	// Diarize, if set, gives each segment and word its speaker. The text then comes at the end,
	// since a voice is told from the others by the whole recording.
	Diarize *Diarization

	// BeamSize is how many sequences are searched at temperature 0. The default is 1.
	BeamSize int
	// Patience, times BeamSize, is how many finished sequences end a search. The default is 1.
	Patience float64
	// LengthPenalty is the exponent, from 0 to 1, by which length counts in ranking
	// sequences. If it is nil, they are ranked by their mean log-probability.
	LengthPenalty *float64
	// BestOf is how many sequences are sampled at a temperature above 0. The default is 5.
	BestOf int
	// Temperatures are tried in turn until a window's text passes the thresholds.
	// The default is 0 to 1 in steps of 0.2.
	Temperatures []float64
	// CompressionThreshold (default 2.4) and LogProbThreshold (-1, or -0.45 for Parakeet) fail text that repeats
	// itself or is improbable. NoSpeechThreshold (0.6) marks a window as silent.
	// An infinite one is off.
	CompressionThreshold, LogProbThreshold, NoSpeechThreshold *float64
	// Suppress lists tokens that are never written, where -1 stands for the symbols
	// that are not speech. Nil is the same as -1 alone.
	Suppress []int

	// Sequential, if set, runs openai/whisper's own algorithm, one window after the
	// other and without the guards against invented and dropped speech.
	Sequential *Sequential

	// Streaming says that the audio arrives slowly. The language is then settled on the
	// first window that leaves no doubt, and no window waits to fill the room of its pauses, so that text is not held back.
	Streaming bool
	// Offset is added to every time, in seconds.
	Offset float64
	// Resume, if set, keeps the work as it is done, and takes up what an earlier run left.
	Resume *Resume
	// Progress, if set, is told how many seconds of the source the work so far amounts to. That is an
	// estimate which counts windows in part, and it rises up to five times a second while the device works on
	// them; with Sequential, once a window. It is called on the caller's goroutine, and not by a Stream.
	Progress func(seconds float64)
}

// Sequential holds the settings that only openai/whisper's algorithm has.
type Sequential struct {
	// CarryPrompt puts the prompt before every window, where otherwise it scrolls away.
	CarryPrompt bool
	// NoHistory keeps the text of earlier windows out of the prompt.
	NoHistory bool
	// HallucinationSilence, in seconds, skips longer silences around suspect text. It needs WordTimes.
	HallucinationSilence float64
	// Clips are the starts and ends, in seconds, of the parts to transcribe. The last end may be left out.
	Clips []float64
	// PrependPunctuation and AppendPunctuation are the marks that join the next word and the one before.
	PrependPunctuation, AppendPunctuation *string
}

// Resume says where a transcription keeps its work, so that it can be cut off at any moment
// and lose only what was on the device. Given the same Resume, model and Request again, it
// gives the finished text at once, and carries on from there.
type Resume struct {
	// Dir is a folder that exists. Each transcription has a file in it, which no two may
	// use at once. The caller deletes the files once the transcript is safe.
	Dir string
	// Recording tells the audio from any other, as a file's name, size and time of change do.
	Recording string
}
