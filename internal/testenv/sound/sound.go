// Package sound decodes audio for tests. It stands apart from testenv, which the tests of package audio import.
package sound

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/whisper/whisper/audio"
)

// Read returns the samples of a file.
func Read(t testing.TB, path string) []float32 {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return Decode(t, data, audio.Options{})
}

// Decode returns the samples of a recording.
func Decode(t testing.TB, data []byte, options audio.Options) (samples []float32) {
	t.Helper()
	reader, err := audio.Open(t.Context(), bytes.NewReader(data), options)
	for block := make([]float32, audio.SampleRate); err == nil; {
		var n int
		n, err = reader.Read(block)
		samples = append(samples, block[:n]...)
	}
	if reader == nil || !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	return samples
}
