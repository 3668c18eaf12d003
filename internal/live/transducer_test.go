package live

import (
	"testing"

	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
)

func TestATransducerGoesOnAfterAPrefixThatItNowHearsOtherwise(t *testing.T) {
	r := new(scripted.Recording).Speak(scripted.English)
	decode := Passes(new(scripted.Transducer).Decoder(t, request.Request{}))
	for prefix, rest := range map[string]int{"": 0, " The train to the": 4, " The Train to a coast": 5, " The to the coast was": 6, " The train to the coast waits": 6} {
		heard, err := decode(t.Context(), Pass{Samples: r.Samples, Prefix: scripted.Pieces().Encode(prefix)})
		var got string
		for _, w := range heard.Words {
			got += w.Text
		}
		want := prefix + (&scripted.Recording{Words: r.Words[rest:]}).Text()
		if err != nil || got != want || heard.Language != "en" {
			t.Errorf("got %q in %q and %v, want %q", got, heard.Language, err, want)
		}
	}
}
