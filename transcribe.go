package whisper

import (
	"context"
	"io"

	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/journal"
	"github.com/whisper/whisper/internal/pipeline"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/sequential"
	"github.com/whisper/whisper/transcript"
)

// Request says how to transcribe: the languages, the task, the prompt, word times, the search and
// its thresholds. The zero value gives the defaults. [request.Request] describes each field.
type Request = request.Request

// Sequential holds the settings that only openai/whisper's algorithm has: see [request.Sequential].
type Sequential = request.Sequential

// Resume says where a transcription keeps its work, so that it can be cut off: see [request.Resume].
type Resume = request.Resume

// Source is audio at 16 kHz in one channel, such as an *audio.Reader. It ends with io.EOF.
//
// A resumed transcription reads past the audio that is done. A Source saves that time with
// a method Skip(samples int64) (skipped int64, err error), which may be called before
// the first Read, and leaves out no more than that many samples.
type Source interface {
	Read(samples []float32) (int, error)
}

// Update is the result of the next window of audio.
type Update struct {
	// Segments follow those of the Update before. They include what was judged not to be
	// speech, marked as Discarded, which a transcript.Writer and Transcript.Add set aside.
	Segments []transcript.Segment
	// Language is the recording's language, once it is known, which may be after the first text.
	Language string
	// Position is how many seconds of the source are done. Request.Progress moves in between.
	Position float64
	// Resumed says that an earlier run did this window. Such updates come before all others.
	Resumed bool
	// Turns say who spoke when. With Request.Diarize, they come with the text.
	Turns []transcript.Turn
}

// Transcribe returns the transcript of a recording, in any format that package audio reads, or of Samples.
// With an error, it returns what was transcribed before it.
func (m *Model) Transcribe(ctx context.Context, recording io.Reader, r Request) (*transcript.Transcript, error) {
	result := new(transcript.Transcript)
	source, err := m.open(ctx, recording)
	if err != nil {
		return result, err
	}
	defer source.Close() //nolint:errcheck // Read has reported whatever went wrong
	result.Info, err = m.Run(ctx, source, r, func(update Update) error {
		for _, segment := range update.Segments {
			result.Add(segment)
		}
		result.Turns = append(result.Turns, update.Turns...)
		return nil
	})
	return result, err
}

// Run transcribes decoded audio, and hands over each window's text as soon as it is
// ready, so that memory does not grow with the recording. It calls emit in order of
// time and on the caller's goroutine. An error from emit ends the run.
//
// With Request.Diarize, the updates have no text until the last, which has it all and the turns. That
// one comes after a failure too, though without speakers if ctx has ended.
func (m *Model) Run(ctx context.Context, source Source, r Request, emit func(Update) error) (transcript.Info, error) {
	if source == nil || emit == nil {
		return transcript.Info{}, request.Invalidf("Run needs a source, and a function to hand the text to")
	}
	return m.run(ctx, blamed{source}, r, emit)
}

func (m *Model) run(ctx context.Context, source Source, r Request, emit func(Update) error) (transcript.Info, error) {
	checked, err := m.spec.Check(r)
	if err != nil {
		return transcript.Info{}, err
	}
	if r.Diarize != nil {
		return m.diarize(ctx, source, checked, emit)
	}
	return m.runChecked(ctx, source, checked, emit)
}

func (m *Model) runChecked(ctx context.Context, source Source, checked *request.Checked, emit func(Update) error) (_ transcript.Info, err error) {
	r := checked.Given
	var kept *journal.Journal
	from := join.Start(checked)
	if r.Resume != nil {
		kept, err = journal.Open(m.journalPath(checked.Given), checked, func(s join.Stretch) error {
			from = s.Next
			return emit(Update{Segments: s.Segments, Language: s.Next.Language, Position: s.Position, Resumed: true})
		})
		if err != nil {
			return transcript.Info{}, err
		}
		defer kept.Close()
	}
	deliver := func(s join.Stretch) error {
		s.Finish(checked)
		if err := kept.KeepStretch(s); err != nil {
			return err
		}
		return emit(Update{Segments: s.Segments, Language: s.Next.Language, Position: s.Position})
	}
	var info transcript.Info
	if decoder := decode.New(m.queue, checked); r.Sequential != nil {
		info, err = sequential.Run(ctx, decoder, source, from, func(s join.Stretch) error {
			err := deliver(s)
			if err == nil && r.Progress != nil && s.Position > 0 {
				r.Progress(s.Position)
			}
			return err
		})
	} else {
		info, err = pipeline.Run(ctx, decoder, kept, source, from, deliver)
	}
	info.Model = m.spec.Name
	return info, err
}

// Check returns the error, matching ErrInvalid, with which the model would refuse a request.
func (m *Model) Check(r Request) error {
	_, err := m.spec.Check(r)
	return err
}

// FitPrompt returns the end of a prompt, as much of it as the model has room for.
func (m *Model) FitPrompt(prompt string) (kept string) { return m.spec.FitPrompt(prompt) }
