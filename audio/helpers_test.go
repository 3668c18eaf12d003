package audio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// trickle hides that data can seek, and hands it over in pieces that split headers and samples.
func trickle(data []byte) io.Reader {
	source, turn := bytes.NewReader(data), 0
	return readerFunc(func(p []byte) (int, error) {
		turn++
		return source.Read(p[:min(len(p), []int{1, 7, 33, 501, 4093}[turn%5])])
	})
}

// sweep is a rising tone, so that no part of it looks like another.
func sweep(rate int, seconds float64) []float32 {
	samples := make([]float32, int(seconds*float64(rate)))
	for i := range samples {
		at := float64(i) / float64(rate)
		samples[i] = float32(math.Round(12000*math.Sin(2*math.Pi*at*(1200+70*at))) / (1 << 15))
	}
	return samples
}

func int16Bytes(samples []float32) (data []byte) {
	for _, sample := range samples {
		data = binary.LittleEndian.AppendUint16(data, uint16(int16(sample*(1<<15))))
	}
	return data
}

func floatBytes(samples []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, samples)
	return data
}

func chunk(name string, body []byte) []byte {
	data := append(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(body))), body...)
	return append(data, make([]byte, len(body)%2)...)
}

func formatChunk(tag, rate, channels, bits int) []byte {
	body, _ := binary.Append(nil, binary.LittleEndian, []uint32{
		uint32(tag | channels<<16), uint32(rate), uint32(rate * channels * bits / 8), uint32(channels*bits/8 | bits<<16),
	})
	return chunk("fmt ", body)
}

func riff(chunks ...[]byte) []byte {
	return chunk("RIFF", append([]byte("WAVE"), slices.Concat(chunks...)...))
}

func wavFile(rate, channels int, samples []float32) []byte {
	return riff(formatChunk(1, rate, channels, 16), chunk("data", int16Bytes(samples)))
}

// encode has ffmpeg write 16 kHz samples to a file, with the given output options.
func encode(t testing.TB, samples []float32, options string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "encoded")
	ffmpeg(t, wavFile(SampleRate, 1, samples), slices.Concat([]string{"-i", "-"}, strings.Fields(options), []string{path})...)
	return readFile(t, path)
}

func wantWarning(t *testing.T, warnings []string, want string) {
	t.Helper()
	if got := strings.Join(warnings, "; "); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("got the warnings %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}
