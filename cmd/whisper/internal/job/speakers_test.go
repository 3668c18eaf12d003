package job

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/transcript"
)

// holdingModel is cut off, and then hands over the text that waited for its speakers.
type holdingModel struct {
	*fakeModel
	cancel func()
}

func (m holdingModel) Run(ctx context.Context, _ whisper.Source, request whisper.Request, emit func(whisper.Update) error) (transcript.Info, error) {
	m.cancel()
	return transcript.Info{}, errors.Join(ctx.Err(), emit(updateFor(request, 0, 7, false)))
}

func TestStandardOutputGetsTheHeldTextAfterAnInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out strings.Builder
	job, _ := newJob(nil)
	job.Load = func(context.Context) (Model, error) { return holdingModel{new(fakeModel), cancel}, nil }
	job.Stdin, job.Stdout, job.Request.Diarize = strings.NewReader(say(7)), &out, &whisper.Diarization{}
	_, err := job.Run(ctx, mustPlan(t, Spec{Inputs: []string{Standard}}))
	expect(t, "interrupted", errors.Is(err, context.Canceled), true)
	expect(t, "output", out.String(), "7\n")
}
