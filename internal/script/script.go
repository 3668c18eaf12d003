package script

import (
	"context"
	"math"

	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// NotFound is why a part of the text is discarded, or a cue is doubtful.
const NotFound = "not found in the recording"

// MaxText is in bytes: about 70 hours of English.
const MaxText = 4 << 20

// longestSegment, in seconds, is longer than a sentence. A text without marks is parted at its pauses.
const longestSegment = 40

// ErrNoWords is the error for a text without letters or digits.
var ErrNoWords = request.Invalidf("the text has no words")

// Check refuses a text that cannot be timed.
func Check(text string) error {
	switch {
	case len(text) > MaxText:
		return request.Invalidf("the text is larger than the limit of %d MiB", MaxText>>20)
	case len(appendKey(nil, text)) == 0:
		return ErrNoWords
	}
	return nil
}

// Time returns a text as a transcript, with a segment for each sentence. heard needs word times.
func Time(ctx context.Context, text string, heard *transcript.Transcript, force Forcer) (*transcript.Transcript, error) {
	words := sentenceWords(text, heard.Language)
	if err := place(words, transcriptWords(heard)); err != nil {
		return nil, err
	}
	f := &forcing{words, heard.Duration, force}
	if err := f.settlePassages(ctx); err != nil {
		return nil, err
	}
	if err := f.settleWords(ctx); err != nil {
		return nil, err
	}
	order(words)
	result := &transcript.Transcript{Info: heard.Info}
	runs(words, func(w word) bool { return !w.lost }, func(from, to int) { addSentence(result, words[from:to]) })
	runs(words, func(w word) bool { return w.lost }, func(from, to int) {
		result.Add(transcript.Segment{Start: words[from].Start, End: words[from].Start, Text: join(words[from:to]), Discarded: NotFound})
	})
	return result, nil
}

// order rounds the times, and keeps the words apart. One that is lost gets the end of the word before it.
func order(words []word) {
	var reached float64
	for i := range words {
		w := &words[i]
		if w.lost {
			w.Start, w.End = reached, reached
		}
		w.Start = max(round(w.Start), reached)
		w.End = max(round(w.End), w.Start)
		reached = w.End
	}
}

func round(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }

func addSentence(to *transcript.Transcript, words []word) {
	s := transcript.Segment{Start: words[0].Start, End: words[len(words)-1].End, Language: to.Language}
	if s.End-s.Start > longestSegment && len(words) > 1 {
		at := max(len(words)/4, 1)
		for i := at; i <= len(words)*3/4; i++ {
			if words[i].Start-words[i-1].End > words[at].Start-words[at-1].End {
				at = i
			}
		}
		addSentence(to, words[:at])
		addSentence(to, words[at:])
		return
	}
	s.Text, s.Words = join(words), plain(words)
	to.Add(s)
}

func plain(words []word) (result []transcript.Word) {
	for _, w := range words {
		result = append(result, w.Word)
	}
	return result
}
