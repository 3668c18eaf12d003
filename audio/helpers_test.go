package audio

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// decodeAll reads a source to its end.
func decodeAll(t testing.TB, source io.Reader, options Options) (samples []float32, warnings []string, err error) {
	options.Warn = func(message string) { warnings = append(warnings, message) }
	reader, err := Open(t.Context(), source, options)
	if err != nil {
		return nil, warnings, err
	}
	buffer := make([]float32, 4001)
	for err == nil {
		var n int
		n, err = reader.Read(buffer)
		samples = append(samples, buffer[:n]...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return samples, warnings, errors.Join(err, reader.Close())
}

func mustDecode(t testing.TB, data []byte, options Options) (samples []float32, warnings []string) {
	t.Helper()
	samples, warnings, err := decodeAll(t, bytes.NewReader(data), options)
	if err != nil {
		t.Fatal(err)
	}
	return samples, warnings
}
