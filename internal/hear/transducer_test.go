package hear_test

import (
	"testing"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/hear"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
)

func TestATransducerTimesGivenWordsByThoseThatItHears(t *testing.T) {
	r := new(scripted.Recording).Pause(2).Speak(scripted.English)
	p := hear.New(new(scripted.Transducer).Decoder(t, request.Request{}), r.Samples, speech.Analyze(r.Samples))
	text, err := p.Follow(t.Context(), "en", scripted.Pieces().Encode(" The Train to the Ωμή was late, and we had a long wait."))
	if err != nil {
		t.Fatal(err)
	}
	words := align.Words(scripted.Pieces(), text, "en", p.Profile)
	if len(words) != len(r.Words) {
		t.Fatalf("got %+v", words)
	}
	for i, w := range words {
		middle := float64(w.First+w.Past) / 2 / speech.StepsPerSecond
		if !scripted.Within(middle, r.Words[i].Start, r.Words[i].End) || (w.Probability < 0.5) != (w.Text == " Ωμή") {
			t.Errorf("got %+v for %+v", w, r.Words[i])
		}
	}
}
