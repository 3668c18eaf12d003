package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/whisper/whisper"
)

func TestEventsTellTheProgressOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Options{Limits: DefaultLimits(), Log: func(string) {}, Models: []Model{counter{name: "base",
			before: func(_ context.Context, request whisper.Request, second int) error {
				for i := range 3 {
					time.Sleep(progressEvery / 2)
					request.Progress(float64(second) + float64(i+1)/5)
				}
				return nil
			},
		}}})
		defer s.Close()
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, fixture{s, t, "http://127.0.0.1"}.form(transcriptions, recording(1, 2), "stream=true"))
		want := ": progress 0.4/2.0\n" + `data: {"delta":"Level 1.","type":"transcript.text.delta"}` + "\n\n: progress 1.2/2.0\n: progress 1.6/2.0\ndata: "
		if got := answer.Body.String(); answer.Code != http.StatusOK || !strings.HasPrefix(got, want) {
			t.Errorf("got %d %s", answer.Code, got)
		}
	})
}
