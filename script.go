package whisper

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/script"
	"github.com/whisper/whisper/transcript"
)

// ErrMismatch is matched by the error of Align and AlignSubtitles for a text that is not
// that of the recording. So is ErrInvalid.
var ErrMismatch = script.ErrMismatch

// Align times a script or a transcript of up to 4 MiB against a recording of any length. The result has a segment for
// each sentence, with word times, and the text as it was given but for its white space. The text may skip
// speech. What was never spoken is listed as Discarded.
//
// The request gives the language, and may have Offset, Progress and Resume. It cannot translate, be Sequential or Diarize.
// The samples are kept in a temporary file meanwhile, which takes 115 MB an hour.
func (m *Model) Align(ctx context.Context, source Source, text string, r Request) (*transcript.Transcript, error) {
	checked, err := m.checkAlignment(source, text, r)
	if err != nil {
		return nil, err
	}
	checked.Complete = script.Completer(text)
	tape, err := script.NewTape(blamed{source})
	if err != nil {
		return nil, err
	}
	defer tape.Close()
	heard, err := m.listen(ctx, tape, checked)
	if err != nil {
		return nil, err
	}
	timed, err := script.Time(ctx, text, heard, script.NewForcer(tape.Play, func(ctx context.Context, samples []float32, text string) ([]transcript.Word, error) {
		return m.TimeWords(ctx, samples, text, heard.Language)
	}))
	return offset(timed, r.Offset), err
}

// AlignSubtitles is Align for the result of transcript.ReadSubtitles. It keeps the cues and mends their times: an offset, a
// drift, and scenes that were cut or put in. A cue whose time is not in the recording is Discarded, and any
// other that was not heard is Doubtful. Write the result with Options.KeepCues.
func (m *Model) AlignSubtitles(ctx context.Context, source Source, subtitles *transcript.Transcript, r Request) (*transcript.Transcript, error) {
	if subtitles == nil {
		return nil, request.Invalidf("AlignSubtitles needs subtitles")
	}
	checked, err := m.checkAlignment(source, subtitles.Text(), r)
	if err != nil {
		return nil, err
	}
	heard, err := m.listen(ctx, blamed{source}, checked)
	if err != nil {
		return nil, err
	}
	mended, err := script.Mend(subtitles.Segments, heard)
	return offset(mended, r.Offset), err
}

// checkAlignment returns the request by which a recording is heard. It leaves out the tries that only better the text.
func (m *Model) checkAlignment(source Source, text string, r Request) (*request.Checked, error) {
	switch {
	case source == nil:
		return nil, request.Invalidf("aligning needs a source")
	case m.spec.Transducer:
		return nil, m.spec.CannotAlign()
	case r.Translate || r.Sequential != nil || r.Diarize != nil:
		return nil, request.Invalidf("a text is aligned without Translate, Sequential and Diarize")
	}
	if err := cmp.Or(script.Check(text), m.Check(r)); err != nil {
		return nil, err
	}
	if r.Resume != nil { // What is heard depends on the text.
		r.Resume = &Resume{Dir: r.Resume.Dir, Recording: fmt.Sprintf("%s|%x", r.Resume.Recording, sha256.Sum256([]byte(text)))}
	}
	if r.Transcribe, r.WordTimes, r.Offset = true, true, 0; r.Temperatures == nil {
		r.Temperatures = []float64{0}
	}
	checked, err := m.spec.Check(r)
	if err == nil {
		checked.Unstyled = true
	}
	return checked, err
}

func (m *Model) listen(ctx context.Context, source Source, checked *request.Checked) (heard *transcript.Transcript, err error) {
	heard = new(transcript.Transcript)
	heard.Info, err = m.runChecked(ctx, source, checked, func(update Update) error {
		for _, segment := range update.Segments {
			heard.Add(segment)
		}
		return nil
	})
	return heard, err
}

// offset moves a transcript, which may be nil.
func offset(t *transcript.Transcript, seconds float64) *transcript.Transcript {
	if t == nil {
		return nil
	}
	for _, list := range [][]transcript.Segment{t.Segments, t.Discarded} {
		for i := range list {
			s := &list[i]
			s.Start, s.End, s.Words = s.Start+seconds, s.End+seconds, slices.Clone(s.Words)
			for k := range s.Words {
				s.Words[k].Start, s.Words[k].End = s.Words[k].Start+seconds, s.Words[k].End+seconds
			}
		}
	}
	return t
}
