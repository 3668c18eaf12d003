//go:build openai

package clients

import (
	"encoding/base64"
	"io"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/realtime"
)

func TestRealtime(t *testing.T) {
	client := newClient(t)
	connection, err := client.Realtime.Connect(t.Context(), realtime.RealtimeConnectionOptions{}, option.WithQuery("intent", "transcription"))
	check(t, err)
	defer connection.Abort()
	file, err := io.ReadAll(sample(t, "hello.wav"))
	check(t, err)

	var session realtime.RealtimeTranscriptionSessionCreateRequestParam
	input := &session.Audio.Input
	input.Format.OfAudioPCM = &realtime.RealtimeAudioFormatsAudioPCMParam{Type: "audio/pcm", Rate: 16000}
	input.Transcription = realtime.AudioTranscriptionParam{Model: realtime.AudioTranscriptionModelGPTLiveTranscribe, Language: openai.String("en")}
	for _, event := range []realtime.RealtimeClientEventUnionParam{
		{OfSessionUpdate: &realtime.SessionUpdateEventParam{Session: realtime.SessionUpdateEventSessionUnionParam{OfTranscription: &session}}},
		{OfInputAudioBufferAppend: &realtime.InputAudioBufferAppendEventParam{Audio: base64.StdEncoding.EncodeToString(file[44:])}},
		{OfInputAudioBufferCommit: &realtime.InputAudioBufferCommitEventParam{}},
	} {
		check(t, connection.Send(t.Context(), event))
	}
	for deltas := ""; ; {
		event, err := connection.Recv(t.Context())
		check(t, err)
		switch event := event.AsAny().(type) {
		case realtime.RealtimeErrorEvent:
			t.Fatal(event.RawJSON())
		case realtime.ConversationItemInputAudioTranscriptionDeltaEvent:
			deltas += event.Delta
		case realtime.ConversationItemInputAudioTranscriptionCompletedEvent:
			if event.Transcript != deltas || !strings.Contains(deltas, phrase) || !strings.Contains(event.Usage.RawJSON(), "5.49") {
				t.Errorf("got %s after %q", event.RawJSON(), deltas)
			}
			check(t, connection.Close())
			return
		}
	}
}
