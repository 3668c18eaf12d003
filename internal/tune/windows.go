package tune

import (
	"math"
	"slices"
	"strings"

	"github.com/whisper/whisper/transcript"
)

// window is up to 30 s of a recording, with its corrected text.
type window struct {
	// start and end are in the recording's time, and the phrases' times count from start.
	start, end float64
	phrases    []phrase
	// language is a code, and spoken that as the user gave it, which may name a script.
	language, spoken string
	// before is the text that leads up to it.
	before string
	// heard is what the model writes for it without an adapter.
	heard string
	// clip says that it is all of its recording.
	clip bool
	// rehearsed says that it is none of the user's: the model is to go on hearing it as it does.
	rehearsed             bool
	samples, mel, encoded shelved
}

// phrase is a sentence, or its part in a window.
type phrase struct {
	start, end float64
	text       string
}

func (w *window) text() string {
	var text strings.Builder
	for _, p := range w.phrases {
		text.WriteString(p.text)
	}
	return text.String()
}

// windowLengths are the most seconds of one window after another. Some are short, as clips and a file's end are.
var windowLengths = []float64{30, 30, 30, 10}

const (
	// longestGap is the most seconds between two words of a window. A longer one may hold speech that the text skips.
	longestGap = 3.0
	// edge is the most seconds that a window keeps before its first word, and after its last.
	edge = 0.5
	// timeTokens are those of a phrase.
	timeTokens = 2
)

// timedWord is a word with the index of its sentence, and the times at which a window may start and end with it.
type timedWord struct {
	transcript.Word
	sentence int
	from, to float64
	// gap is the pause after it, which is infinite if no window may go on.
	gap float64
}

// withoutName drops the "ANNA:" before a sentence, which takes no time. A heading that was dictated does, and stays.
func withoutName(words []transcript.Word) []transcript.Word {
	for i := 0; i < len(words) && words[i].End == words[i].Start; i++ {
		if strings.HasSuffix(words[i].Text, ":") {
			return words[i+1:]
		}
	}
	return words
}

func timedWords(timed *transcript.Transcript) (words []timedWord) {
	for i, segment := range timed.Segments {
		for _, word := range withoutName(segment.Words) {
			words = append(words, timedWord{word, i, max(word.Start-edge, 0), min(word.End+edge, timed.Duration), math.Inf(1)})
		}
	}
	for i := 1; i < len(words); i++ {
		last, next := &words[i-1], &words[i]
		middle := (last.End + next.Start) / 2
		last.to, next.from = min(last.to, middle), max(next.from, middle)
		lost := slices.ContainsFunc(timed.Discarded, func(s transcript.Segment) bool { return s.Start >= last.End && s.Start <= next.Start })
		if !lost && next.Start-last.End <= longestGap {
			last.gap = next.Start - last.End
		}
	}
	return words
}

// cutWindows parts a timed text as a transcription parts its audio: at the longest pause in a window's last third.
// Windows have each of the lengths in turn at most. A word takes so many tokens, of which a window has room for some.
func cutWindows(timed *transcript.Transcript, lengths []float64, tokens func(string) int, room int) (windows []*window) {
	before := ""
	for words := timedWords(timed); len(words) > 0; {
		count := wordsToTake(words, lengths[len(windows)%len(lengths)], tokens, room)
		if count > 0 {
			w := newWindow(words[:count])
			w.language, w.before = timed.Language, before
			windows, before = append(windows, w), w.text()
		}
		words = words[max(count, 1):]
	}
	return windows
}

// wordsToTake returns 0 if not even the first word fits.
func wordsToTake(words []timedWord, seconds float64, tokens func(string) int, room int) (count int) {
	used, widest := 0, -1.0
	for i, word := range words {
		if used += tokens(word.Text); i == 0 || word.sentence != words[i-1].sentence {
			used += timeTokens
		}
		full := max((word.to-words[0].from)/seconds, float64(used)/float64(room))
		switch {
		case full > 1:
			return count
		case math.IsInf(word.gap, 1):
			return i + 1
		case full < 2.0/3:
			count = i + 1
		case word.gap >= widest:
			count, widest = i+1, word.gap
		}
	}
	return count
}

func newWindow(words []timedWord) *window {
	w := &window{start: words[0].from, end: words[len(words)-1].to}
	for i, word := range words {
		if i == 0 || word.sentence != words[i-1].sentence {
			w.phrases = append(w.phrases, phrase{start: word.Start - w.start})
		}
		last := &w.phrases[len(w.phrases)-1]
		last.end, last.text = word.End-w.start, last.text+word.Text
	}
	return w
}
