package pipeline_test

import (
	"path/filepath"
	"reflect"
	"testing"
	"testing/synctest"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/journal"
	"github.com/whisper/whisper/internal/pipeline"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
)

// oneSide is three minutes of one side of a call: twelve sentences, far apart.
func oneSide() *scripted.Recording {
	r := new(scripted.Recording)
	for i := range 12 {
		r.Pause(float64(5+i)).Talk(scripted.FirstWord+10*i, 1)
	}
	return r
}

func TestLullsTakeNoRoomInAWindow(t *testing.T) {
	r, s := oneSide(), &scripted.Model{}
	o := transcribe(t, s, r, english)
	if r.Expect(t, &o.Transcript); len(s.Encoded) != 3 || len(o.Segments) != 12 || o.Duration != cut.Seconds(len(r.Samples)) {
		t.Errorf("%d windows gave %d segments in %g s", len(s.Encoded), len(o.Segments), o.Duration)
	}
}

func TestAStreamDoesNotWaitForAWindowToFillPastItsLulls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := new(scripted.Recording).Talk(scripted.FirstWord, 1).Pause(26)
		source, d, texts := &stalling{*r.Source(), make(chan struct{})}, new(scripted.Model).Decoder(t, request.Request{Streaming: true}), make(chan int, 3)
		go func() {
			if _, err := pipeline.Run(t.Context(), d, nil, source, join.Place{}, func(s join.Stretch) error { texts <- len(s.Segments); return nil }); err != nil {
				t.Error(err)
			}
		}()
		synctest.Wait()
		if len(texts) != 1 || <-texts != 1 {
			t.Error("the sentence had not come after 30 s of audio")
		}
		close(source.closed)
		synctest.Wait()
	})
}

func TestDraftsOfWindowsWithoutTheirLullsResume(t *testing.T) {
	r, path := oneSide(), filepath.Join(t.TempDir(), "journal")
	var outputs [2]scripted.Output
	var encoded [2]int
	for i := range outputs {
		s := &scripted.Model{Write: func(held []scripted.Pick, _ backend.Sequence) []scripted.Pick { return held[:min(len(held), 20)] }}
		d := s.Decoder(t, english)
		j, err := journal.Open(path, d.Request, nil)
		if err != nil {
			t.Fatal(err)
		}
		if outputs[i].Info, err = pipeline.Run(t.Context(), d, j, r.Source(), join.Start(d.Request), outputs[i].Deliver); err != nil {
			t.Error(err)
		}
		j.Close()
		r.Expect(t, &outputs[i].Transcript)
		encoded[i] = len(s.Encoded)
	}
	if encoded[0] <= 3 || encoded[1] != 0 || !reflect.DeepEqual(outputs[0], outputs[1]) {
		t.Errorf("the runs encoded %v pieces, and gave\n%+v\n%+v", encoded, outputs[0].Segments, outputs[1].Segments)
	}
}
