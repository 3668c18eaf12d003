package app

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/wavfile"
	"github.com/whisper/whisper/internal/testenv"
)

func TestAPreviewHasTheBytesOfTheDecodedSound(t *testing.T) {
	path := testenv.Sample(t, "garden.mp3")
	file, err := os.Open(path)
	check(t, err)
	defer closeRead(file)
	source, err := audio.Open(t.Context(), file, audio.Options{})
	check(t, err)
	defer closeRead(source)
	var data []byte
	check(t, eachBlock(source, func(samples []float32) error {
		data = wavfile.AppendSamples(data, samples)
		return nil
	}))
	seconds := float64(len(data)/2) / audio.SampleRate
	count := int((seconds - 0.001) * audio.SampleRate)
	whole := append(wavfile.Header(audio.SampleRate, count), data[:2*count]...)
	for _, from := range []int{0, 3, wavfile.HeaderSize, 100001, 600000, len(whole) - 1} {
		request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
		if servePreview(response, request, path, seconds); response.Body.String() != string(whole[from:]) {
			t.Errorf("from byte %d: %d bytes differ from the %d of the whole", from, response.Body.Len(), len(whole)-from)
		}
	}
}
