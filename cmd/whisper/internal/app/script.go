package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/internal/script"
	"github.com/whisper/whisper/transcript"
)

const (
	// maxScript is in bytes: about 18 hours of English.
	maxScript = 1 << 20
	// leastUnscripted is how many words in a row the script must lack to make a place to check.
	leastUnscripted = 4
)

// postScript makes a new item, whose text is a script, timed by an item's transcript.
func (a *App) postScript(w http.ResponseWriter, r *http.Request, it *item) error {
	text, err := transcript.ReadText(io.LimitReader(r.Body, 2*maxScript+4))
	switch {
	case len(text) > maxScript || r.ContentLength > 2*maxScript:
		return webcheck.Refuse(http.StatusRequestEntityTooLarge, "the script is larger than the limit of 1 MiB")
	case err != nil:
		return webcheck.Refuse(http.StatusBadRequest, "the script is %v", err)
	case strings.Contains(text, " --> "):
		return webcheck.Refuse(http.StatusBadRequest, "this looks like subtitles: give the script as plain text")
	}
	heard, err := a.finishedText(it, nil)
	if err != nil {
		return err
	}
	d, unspoken, err := heard.withScript(r.Context(), text, a.forcer(it, cmp.Or(heard.Language, "en")))
	if errors.Is(err, script.ErrMismatch) {
		return webcheck.Refuse(http.StatusBadRequest, "%v", err)
	} else if err != nil {
		return err
	}
	next, err := a.createVersion(it, done, func(next *item) error {
		next.adopt(d)
		for _, s := range unspoken {
			next.Notices = append(next.Notices, fmt.Sprintf("Not found in the recording (%d characters):%s", len([]rune(strings.TrimSpace(s.Text))), opening(s.Text)))
		}
		return d.write(next.path(transcriptName))
	})
	if err != nil {
		return err
	}
	return reply(w, map[string]string{"id": next.ID})
}

func (a *App) forcer(it *item, language string) script.Forcer {
	play := func(ctx context.Context, start, end float64) ([]float32, error) {
		return a.readSound(ctx, it, start, end)
	}
	return script.NewForcer(play, func(ctx context.Context, samples []float32, text string) (words []transcript.Word, err error) {
		err = a.borrowModel(ctx, func(loaded *loadedModel) (err error) {
			words, err = loaded.model.TimeWords(ctx, samples, text, language)
			return err
		})
		return words, err
	})
}

// opening returns a text, or its first words and an ellipsis.
func opening(text string) string {
	const most = 80
	cut := fmt.Sprintf("%.*s", most, text)
	if cut == text {
		return text
	}
	if space := strings.LastIndexByte(text[:len(cut)+1], ' '); space > len(cut)/2 {
		cut = cut[:space]
	}
	return cut + "…"
}

// withScript returns a document of a script's sentences, with this one's speakers, and the passages that were not spoken.
// Speech that the script lacks is marked as left out.
func (d *document) withScript(ctx context.Context, text string, force script.Forcer) (*document, []transcript.Segment, error) {
	heard := d.export()
	for i := range heard.Segments {
		s := &heard.Segments[i]
		if heard.Duration = max(heard.Duration, s.End); len(s.Words) == 0 {
			s.Words = []transcript.Word{{Text: s.Text, Start: s.Start, End: s.End}}
		}
	}
	timed, err := script.Time(ctx, text, heard, force)
	if err != nil {
		return nil, nil, err
	}
	next := &transcript.Transcript{Info: d.Info, Turns: heard.Turns, Discarded: slices.Concat(heard.Discarded, timed.Discarded, unscripted(heard, timed))}
	slices.SortStableFunc(next.Discarded, byStart)
	lines := d.byTime()
	for _, sentence := range timed.Segments {
		sentence.Language = cmp.Or(lineAt(lines, sentence.Start, sentence.End).Language, sentence.Language)
		speaker := lineAt(lines, sentence.Start, sentence.End).Speaker
		for i := range slices.Backward(sentence.Words) { // a word without a time of its own goes with the next
			word := &sentence.Words[i]
			speaker = cmp.Or(lineAt(lines, word.Start, word.End).Speaker, speaker)
			word.Probability, word.Speaker = typed, speaker
		}
		for _, part := range sentence.BySpeaker(nil) {
			next.Add(part)
		}
	}
	return newDocument(next), timed.Discarded, nil
}

// lineAt returns the line that has most of a stretch, or an empty one.
func lineAt(lines timetable[line], from, to float64) *line {
	return cmp.Or(lines.most(from, to), new(line))
}

// unscripted returns the stretches in which several words were heard, and the script has none.
func unscripted(heard, timed *transcript.Transcript) (stretches []transcript.Segment) {
	written := newTimetable(wordsOf(timed), func(w *transcript.Word) (float64, float64) { return w.Start, w.End })
	said := wordsOf(heard)
	for past := 0; past < len(said); past++ {
		first := past
		for ; past < len(said); past++ {
			if margin := (said[past].End - said[past].Start) / 3; written.most(said[past].Start+margin, said[past].End-margin) != nil {
				break
			}
		}
		if past-first >= leastUnscripted {
			stretches = append(stretches, transcript.Segment{Start: said[first].Start, End: said[past-1].End, Discarded: "not in the script"})
		}
	}
	return stretches
}

// wordsOf parts a transcript at spaces, and around each character in scripts without them.
func wordsOf(text *transcript.Transcript) (words []transcript.Word) {
	for _, segment := range text.Segments {
		for _, word := range segment.Words {
			words = append(words, word.Pieces()...)
		}
	}
	return words
}
